// Shapes without a model, the family of hard poses, and how far contacts are from the truth.
#include <fmt/ranges.h>
#include <nanobind/stl/array.h>

#include "harness/cases/hard_poses.hpp"
#include "harness/cases/loose_shapes.hpp"
#include "harness/core/parallel.hpp"
#include "harness/stages/collision/judge.hpp"
#include "harness/stages/stage_data.hpp"
#include "python/core/bindings.hpp"

namespace truestep {
namespace {

using ShapeValues = std::tuple<int, std::array<double, 4>, std::vector<double>, std::vector<std::int32_t>, int>;

Arrays loose_model(const std::vector<std::tuple<ShapeValues, ShapeValues, double>>& given) {
  const auto shape_of = [](const ShapeValues& values) {
    const auto& [type, size, reals, faces, columns] = values;
    return LooseShape{type, size, reals, faces, columns};
  };
  std::vector<LoosePair> pairs;
  pairs.reserve(given.size());
  for (const auto& [first, second, margin] : given) pairs.push_back({{shape_of(first), shape_of(second)}, margin});
  return model_of_loose_pairs(pairs);
}

Arrays hard_poses(int pairs, std::uint64_t seed, const std::vector<double>& distances, int first) {
  std::vector<SampleSettings> samples;
  samples.reserve(distances.size());
  for (const double distance : distances) samples.push_back({{"distance", distance}});
  return generate_poses(pairs, seed, samples, first);
}

// The sample, the two geoms, ε, the errors of the depth and the normal, the slacks used, and each failure's reason.
using PairErrors = std::tuple<int, int, int, double, double, double, std::string, std::map<std::string, std::string>>;

std::vector<PairErrors> contact_errors(const Arrays& in, const Arrays& out, bool sharp) {
  validate_inputs(stage_named("collision"), in);
  std::vector<std::vector<PairErrors>> of_samples(sample_count(in));
  parallel_for(sample_count(in), [&](int sample) {
    const Trial trial{
        .inputs = {sample_of(in, sample)}, .outputs = {sample_of(out, sample)}, .foreign = !sharp, .sharp = sharp};
    for (const auto& [geoms, judged] : judge_each_pair(trial)) {
      std::set<std::string> slacks;
      std::map<std::string, std::string> failures;
      for (const Finding& finding : judged.findings) {
        if (finding.verdict == Verdict::fail) failures[finding.check] = finding.reason;
        if (!finding.rule.empty()) slacks.insert(finding.rule);
      }
      of_samples[sample].emplace_back(sample, geoms.first, geoms.second, judged.bound, judged.depth_error,
                                      judged.normal_error(), fmt::format("{}", fmt::join(slacks, ", ")), failures);
    }
  });
  std::vector<PairErrors> all;
  for (const std::vector<PairErrors>& some : of_samples) all.insert(all.end(), some.begin(), some.end());
  return all;
}

}  // namespace

void define_colliders(nanobind::module_& module) {
  const nanobind::call_guard<nanobind::gil_scoped_release> unlocked;
  module.attr("pose_kinds") = std::vector<std::string>(pose_kinds.begin(), pose_kinds.end());
  module.attr("pairs_of_shapes") = pairs_of_shapes;
  module.def("loose_model", loose_model);
  module.def("hard_poses", hard_poses, unlocked);
  module.def("contact_errors", contact_errors, unlocked);
}

}  // namespace truestep
