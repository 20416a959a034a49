// The samples that the stages with a rows × rows matrix take from `solve`.
#pragma once

#include "harness/stages/stage.hpp"

namespace truestep {

// A golden with this attribute keeps every sample, however large its matrix is.
inline constexpr const char* all_dual_samples = "all_dual_samples";

// Otherwise those with at most limit::dual_rows rows.
std::vector<int> dual_samples(const Golden& golden);

// Those samples of arrays that have all of the case's, without the rows that none of them uses. The array `sample`
// gives the number of each in its case.
Arrays for_dual_stages(const Golden& golden, const Arrays& arrays);

// A stage's truth, computed if the golden does not have it yet.
Arrays truth_in(const Golden& golden, const std::string& stage);

}  // namespace truestep
