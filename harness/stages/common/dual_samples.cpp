#include "harness/stages/common/dual_samples.hpp"

#include <algorithm>

#include "harness/stages/stage_data.hpp"
#include "truestep/contract.hpp"

namespace truestep {

std::vector<int> dual_samples(const Golden& golden) {
  const Array& nefc = golden.stages.at("solve").in.at("nefc");
  const int most = golden.provenance.contains(all_dual_samples) ? limit::rows : limit::dual_rows;
  std::vector<int> samples;
  for (int sample = 0; sample < nefc.extent(0); ++sample) {
    if (nefc.get(sample) <= most) samples.push_back(sample);
  }
  return samples;
}

Arrays for_dual_stages(const Golden& golden, const Arrays& arrays) {
  const std::vector<int> samples = dual_samples(golden);
  if (samples.empty()) return {};
  const Array nefc = golden.stages.at("solve").in.at("nefc").gather(samples);
  const int rows = std::max(1, *std::ranges::max_element(nefc.values<std::int32_t>()));
  Arrays taken = gather(arrays, samples);
  for (auto& [name, array] : taken) array = block_of(array, with_length(name, array.shape(), "nefc", rows, 1));
  taken["sample"] = Array(Type::int32, {std::ssize(samples)});
  std::ranges::copy(samples, taken["sample"].values<std::int32_t>().begin());
  return taken;
}

Arrays truth_in(const Golden& golden, const std::string& stage) {
  const StageData& data = golden.stages.at(stage);
  return data.truth.empty() ? compute_truth(*find_stage(stage), data.in) : data.truth;
}

}  // namespace truestep
