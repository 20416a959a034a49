// What holds for the outputs of every stage, whatever its judge says of them.
#pragma once

#include "harness/stages/stage.hpp"

namespace truestep {

// The stage's findings, and one more for a value that is not finite and that neither the judge nor the kernel's flag
// accounts for. Here and below, a finding that is `skipped` names in `check` a part that could not be judged.
std::vector<Finding> judge_trial(const Stage& stage, const Trial& trial);

// A finding for each output of one sample that the stage's judge cannot take.
std::vector<Finding> name_unjudged_outputs(const Stage& stage, const Arrays& in, const Arrays& out);

}  // namespace truestep
