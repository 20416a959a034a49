// One stage of steps that were taken elsewhere. Each is judged by itself, since each world may have a model of its own.
#pragma once

#include "harness/rollout/shadow.hpp"

namespace truestep {

// Fills in the stage's findings, and returns what had to be assumed.
std::set<std::string> judge_foreign_steps(const ShownStage& shown, const Stepper& stepper,
                                          const std::vector<ShadowedStep*>& steps);

}  // namespace truestep
