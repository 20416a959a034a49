#include "harness/rollout/subjects.hpp"

#include "harness/core/text.hpp"
#include "harness/step/names.hpp"

namespace truestep {
namespace {

std::string subject_in(const std::string& reason, const ModelNames& names, const StageCall& failed) {
  if (const auto pair = find_groups("between geoms ([0-9]+) and ([0-9]+)", reason); !pair.empty())
    return fmt::format("\nthose are {} and {}", names.of_shape(std::stoi(pair[1])), names.of_shape(std::stoi(pair[2])));
  const std::vector<std::string> found = find_groups(R"((\w+)\[([0-9]+(,[0-9]+)*)\])", reason);
  if (found.empty()) return "";
  // The residual of the implicit step has an entry for each dof.
  const std::string name = found[1] == "imbalance" ? "qvel_next" : found[1];
  if (!failed.out.contains(name)) return "";
  const auto field = std::ranges::find(failed.stage->outputs(), name, &Field::name);
  const Array& values = failed.out.at(name);
  const std::vector<std::string> indices = split(found[2], ',');
  if (field == failed.stage->outputs().end() || indices.size() != values.shape().size()) return "";
  std::size_t index = 0;
  for (std::size_t axis = 0; axis < indices.size(); ++axis)
    index = index * values.extent(axis) + std::stoul(indices[axis]);
  const std::string subject = index < values.size() ? names.of_entry(*field, values, index) : "";
  return subject.empty() ? "" : fmt::format("\n{} is of {}", found[0], subject);
}

}  // namespace

Arrays arrays_of_step(const StageCall& own, const std::vector<StageCall>& calls) {
  Arrays step = own.out;
  step.insert(own.in.begin(), own.in.end());
  for (const StageCall& call : calls) step.insert(call.out.begin(), call.out.end());
  return step;
}

std::string subject_of(const std::string& reason, const Scenario& scenario, const StageCall& failed,
                       const std::vector<StageCall>& calls, std::vector<std::string>* bare_names) {
  const Arrays step = arrays_of_step(failed, calls);
  const ModelNames names(scenario, step);
  std::string subject = subject_in(reason, names, failed);
  if (bare_names != nullptr) *bare_names = names.mentioned();
  return subject;
}

void name_subjects(ShadowedStep& step, const Scenario& scenario) {
  for (auto& [stage, findings] : step.findings) {
    for (Finding& finding : findings) {
      if (finding.verdict == Verdict::fail)
        finding.reason += subject_of(finding.reason, scenario, *find_call(step.calls, *find_stage(stage)), step.calls);
    }
  }
}

}  // namespace truestep
