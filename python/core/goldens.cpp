// Goldens: of the library, of a file, or captured by the user's own MuJoCo.
#include "harness/cases/goldens.hpp"

#include "harness/capture/capture.hpp"
#include "harness/capture/solver_stages.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/step/dialects.hpp"
#include "harness/step/features.hpp"
#include "harness/storage/hdf5.hpp"
#include "harness/storage/outputs.hpp"
#include "python/core/bindings.hpp"

namespace truestep {
namespace {

using CompiledFields = std::tuple<std::string, MujocoFields, MujocoFields>;
using Settings = std::tuple<int, int, std::int64_t, std::string>;  // the steps, the samples, the seed and a dialect

CaptureSettings settings_of(const Settings& given) {
  const auto& [steps, samples, seed, dialect] = given;
  if (steps < 1 || samples < 1 || samples > CaptureSettings::most_samples)
    throw InputError("steps should be positive, and samples from 1 to {}", CaptureSettings::most_samples);
  return {steps, samples, seed};
}

CompiledModel model_from(const CompiledFields& given) {
  return {std::get<0>(given), std::get<1>(given), std::get<2>(given)};
}

auto content_of(const Golden& golden) {
  StageArrays stages;
  for (const auto& [stage, data] : golden.stages) stages[stage] = {last_call_of(data.in), data.truth};
  return std::tuple(stages, golden.sample_labels, golden.provenance, golden.start, golden.uncovered);
}

auto list_cases(const std::vector<std::string>& patterns, const fs::path& library) {
  std::map<std::string, std::vector<std::string>> cases;
  for (const Case& one : Library(library).select(patterns)) {
    std::vector<std::string>& stages = cases[one.name];
    for (const auto& [path, array] : open_hdf5(one.golden).arrays) {
      const std::string stage = split(path.substr(1), '/').front();
      if (find_stage(stage) != nullptr && std::ranges::count(stages, stage) == 0) stages.push_back(stage);
    }
  }
  return cases;
}

auto load(const std::string& name, const fs::path& library, const Settings& given) {
  const CaptureSettings settings = settings_of(given);
  const auto cases = names_a_file(name) ? std::vector<Case>{} : Library(library).select({name});
  if (cases.size() > 1) throw InputError("'{}' stands for {} cases; truestep.cases lists them", name, cases.size());
  Golden golden = cases.empty() ? golden_of_file(name, settings) : load_golden(cases.front());
  change_dialect(golden, std::get<std::string>(given), name);
  return std::tuple(content_of(golden), cases.empty() ? fs::path(name) : cases.front().scene,
                    cases.empty() ? "" : cases.front().expectation());
}

// `running` has the methods of python/truestep/compiled.py.
Mujoco mujoco_from(const CompiledFields& model, const nanobind::handle& running) {
  Mujoco mujoco{.model = model_from(model)};
  const auto take = [&]<class T>(T& member, const char* method) { member = nanobind::cast<T>(running.attr(method)); };
  take(mujoco.names, "names");
  take(mujoco.reset, "reset");
  take(mujoco.set_controls, "set_controls");
  take(mujoco.step, "step");
  take(mujoco.read, "read");
  take(mujoco.forward, "forward");
  return mujoco;
}

Arrays start_of(const CompiledFields& model, const nanobind::handle& running) {
  return capture_start(mujoco_from(model, running), {.samples = 1});
}

auto model_at_start(const CompiledFields& model, const nanobind::handle& running) {
  const Golden golden = capture_model(mujoco_from(model, running));
  return std::tuple(golden.model(), golden.uncovered, golden.start, golden.provenance);
}

// The golden is also written, if there is a path.
auto capture_running(const std::string& name, const CompiledFields& model, const nanobind::handle& running,
                     const Settings& given, const std::optional<fs::path>& path) {
  if (path) require_safe_outputs({{"the golden", *path, FileKind::golden}});
  const Mujoco mujoco = mujoco_from(model, running);
  Golden golden;
  try {
    golden = capture(mujoco, settings_of(given));
  } catch (const InputError& error) {
    throw InputError("{}: {}", name, error.what());
  }
  add_linked_stages(golden);
  compute_golden(golden, name);
  change_dialect(golden, std::get<std::string>(given), name);
  if (path) write_golden_file(*path, golden);
  return content_of(golden);
}

std::pair<Arrays, Uncovered> model_for_stages(const CompiledFields& given) {
  const CompiledModel model = model_from(given);
  const Uncovered uncovered = uncovered_features(model);
  return {step_model(model, uncovered), uncovered};
}

}  // namespace

void define_goldens(nanobind::module_& module) {
  using nanobind::arg;
  module.attr("plain_model") = plain_model;
  module.def("cases", list_cases);
  module.def("load", load);
  module.def("capture", capture_running, arg(), arg(), arg(), arg(), arg().none());
  module.def("start_of", start_of);
  module.def("model_at_start", model_at_start);
  module.def("step_model", model_for_stages);
  module.def("rules", rules_named);
}

}  // namespace truestep
