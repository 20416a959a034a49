// What differs between two goldens or dumps, and by how much.
#pragma once

#include "harness/results/result.hpp"

namespace truestep {

// One array that differs.
struct Change {
  std::string stage, array;  // such as "cholesky" and "truth/x"
  std::string description;
  std::optional<double> ratio{};  // the largest move in units of the stage's float32 bound for the new inputs
  std::optional<int> sample{};    // of the largest move

  [[nodiscard]] std::string line() const;
};

std::vector<Change> find_changes(const Golden& before, const Golden& after);

void to_json(Json& json, const Change& change);

}  // namespace truestep
