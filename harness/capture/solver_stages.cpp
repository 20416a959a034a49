#include "harness/capture/solver_stages.hpp"

#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"

namespace truestep {

void add_solver_stages(Golden& golden, const std::vector<Arrays>& samples) {
  Arrays all = stack(samples);
  Arrays& mass = golden.stages["mass-factor"].in = pick(all, {"M", "dof_parentid", "dof_simplenum"});
  golden.stages["mass-solve"].in["y"] = all.at("qfrc_smooth");
  if (!all.contains("nefc")) return;

  mass.at("M") = for_each_sample(mass, [](const Arrays& sample) -> Arrays {
                   return {{"M", to_array(reference::to_sparse(forest_of(sample), to_matrix<double>(sample.at("M"))),
                                          Type::float32)}};
                 }).at("M");
  for (const char* option : {"noslip_iterations", "noslip_tolerance"})
    golden.stages["noslip"].in.insert(all.extract(option));
  golden.stages["solve"].in = all;
  add_linked_stages(golden);
}

void add_linked_stages(Golden& golden) {
  for (const char* linked : {"dual-build", "dual-finish"}) golden.stages.try_emplace(linked);
  for (const Stage* stage : all_stages()) {
    if (!golden.sampled.empty() && stage->is(step::on_model) && !golden.uncovered.contains(stage->name()))
      golden.stages.try_emplace(stage->name());
  }
}

}  // namespace truestep
