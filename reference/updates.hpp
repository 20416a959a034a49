// What a variant that updates H or its factor may have added and removed since it last rebuilt.
#pragma once

#include <span>
#include <vector>

#include "reference/hessian.hpp"

namespace truestep::reference {

// The flipped rows of one or more calls.
struct Churn {
  Matrix<Wide> size;  // Σ D·|J|ᵀ|J| over the flips, on the lower triangle
  Index flips = 0;
};

// One call of a sequence.
struct Update {
  bool rebuilt;  // it had to, or the variant says that it did
  Churn churn;
};

Churn churn_between(const HessianInput<Wide>& before, const HessianInput<Wide>& after);

struct History {
  std::size_t rebuilt_at;
  Churn churn;
};

// Every history that the last of `calls` may have, from "rebuilt in this call" backwards, for as long as the churn on
// each diagonal entry is within churn_limit times `fresh_diagonal`. A variant is held to the largest of their bounds.
// One that updates past the limit gets no more room, so whatever it lost by cancellation shows.
std::vector<History> admissible_histories(std::span<const Update> calls, const Vector<Wide>& fresh_diagonal);

}  // namespace truestep::reference
