// The acceptance rule of the `cholesky` stage.
#pragma once

#include "harness/stages/stage.hpp"

namespace truestep {

std::vector<Finding> judge_cholesky(const Trial& trial);

// Stage::distance, for L and x.
std::optional<double> cholesky_distance(const Arrays& sample, const std::string& name, const Array& before,
                                        const Array& after);

}  // namespace truestep
