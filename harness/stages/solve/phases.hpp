// Finds the place inside a solve, from what the solver gives under a cap of 0, 1, 2, ... iterations.
#pragma once

#include "harness/stages/stage.hpp"

namespace truestep {

struct SolvePhase {
  int iteration;  // 0 is the start
  std::string name;
};

// The outputs of one sample under a cap, with those that are only given on request.
using CappedSolve = std::function<Arrays(int cap)>;

// The first phase whose result is wrong for its own inputs. The solves have a tolerance of 0, and the one as shipped
// took `iterations`.
SolvePhase first_wrong_phase(const Arrays& in, const Arrays& truth, const CappedSolve& solve, int iterations);

// The first phase whose bits differ, within `iterations`.
SolvePhase first_different_phase(const Arrays& in, const CappedSolve& one, const CappedSolve& other, int iterations);

}  // namespace truestep
