// Whether a world that has blown up was blown up by the model and its controls, or by the kernels.
#pragma once

#include "harness/steppers/choice.hpp"

namespace truestep {

// A world whose state or acceleration is not finite after this step, or is past watch::largest_value.
struct BlowUp {
  std::int64_t world, step;
  std::uint64_t hash;                   // of its states up to there
  std::vector<StageCall> calls;         // of that step
  std::optional<Verdict> worst_so_far;  // of the steps before it, if all have been judged
  int evaluation = 0;                   // of RK4, within that step
  bool overflowed = false;              // it has only filled a buffer so far, as it explodes
};

// Whether the step starts from speeds that no mechanism has. Limbs then pass through each other, and fill any buffer.
bool is_exploding(const std::vector<StageCall>& calls);

// Says why the model is unstable in itself, if the reference shows that. Otherwise, or once `stop` says so, it is empty
// and the kernels are to blame.
std::optional<std::string> find_instability(const StepperChoice& choice, const BlowUp& blow_up,
                                            const std::function<bool()>& stop);

}  // namespace truestep
