// truestep._core: the harness, for the package around it. Reports cross as JSON text.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "harness/cases/goldens.hpp"
#include "harness/check/check.hpp"
#include "harness/check/judging.hpp"
#include "harness/core/text.hpp"
#include "harness/report/pages.hpp"
#include "harness/report/verdicts.hpp"
#include "harness/results/merge.hpp"
#include "harness/stages/solve_script.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/storage/hdf5.hpp"
#include "harness/storage/outputs.hpp"
#include "harness/verify/runs.hpp"
#include "python/core/arrays.hpp"

namespace truestep {
namespace {

using Layout = std::tuple<bool, std::string, std::optional<int>, std::optional<int>, bool>;
using StageArrays = std::map<std::string, std::pair<Arrays, Arrays>>;

DumpOptions options_of(const Layout& layout) {
  const auto& [world_last, triangle, dofs, precision, sharp] = layout;
  return {world_last, triangle, dofs, precision, sharp};
}

const Stage& stage_named(const std::string& name) {
  if (const Stage* stage = find_stage(name)) return *stage;
  throw InputError("'{}' is no stage{}", name, suggestion(name, stage_names()));
}

StageDump dump_of(const std::string& stage, const Arrays& in, const Arrays& out) {
  StageDump dump{&stage_named(stage)};
  for (const auto& [name, values] : in) dump.in.emplace(name, lazy(values));
  for (const auto& [name, values] : out) dump.out.emplace(name, lazy(values));
  return dump;
}

// In the stage's own form, with a sample axis and the defaults.
Arrays standard_inputs(const std::string& stage, const Arrays& in, const Layout& layout, Type precision) {
  const StageDump dump = dump_of(stage, in, {});
  const DumpReader reader(dump, options_of(layout));
  std::set<std::string> assumed;
  return prepare_inputs(*dump.stage, reader.read(0, reader.count(), assumed).in, precision, 0, assumed);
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

auto load(const std::string& name, const fs::path& library, int steps, int samples, std::int64_t seed) {
  if (steps < 1 || samples < 1 || samples > CaptureSettings::most_samples)
    throw InputError("steps should be positive, and samples from 1 to {}", CaptureSettings::most_samples);
  const auto cases = names_a_file(name) ? std::vector<Case>{} : Library(library).select({name});
  if (cases.size() > 1) throw InputError("'{}' stands for {} cases; truestep.cases lists them", name, cases.size());
  const Golden golden = cases.empty() ? golden_of_file(name, {steps, samples, seed}) : load_golden(cases.front());
  StageArrays stages;
  for (const auto& [stage, data] : golden.stages) stages[stage] = {last_call_of(data.in), data.truth};
  return std::tuple(stages, golden.sample_labels, golden.provenance, golden.start,
                    cases.empty() ? fs::path(name) : cases.front().scene,
                    cases.empty() ? "" : cases.front().expectation());
}

auto describe_fields(const std::string& stage) {
  std::map<std::string, std::tuple<std::vector<std::string>, bool, bool>> inputs;
  decltype(inputs) outputs;
  for (const Field& field : dump_inputs(stage_named(stage)))
    inputs[field.name] = {field.axes, field.optional, field.constant};
  for (const Field& field : dump_outputs(stage_named(stage))) outputs[field.name] = {field.axes, true, false};
  return std::pair(inputs, outputs);
}

Arrays reference_outputs(const std::string& stage, const Arrays& in, const Layout& layout) {
  const Type precision = real_type(options_of(layout).precision.value_or(64));
  return compute_truth(stage_named(stage), standard_inputs(stage, in, layout, precision));
}

std::string as_report(const CheckReport& report) {
  const DeviceChoice device = no_device();
  return to_text(Tally(as_merged(with_header(&device, check_as_json(report)))).json());
}

std::string check_arrays(const std::string& name, const std::string& kernel, const std::string& stage, const Arrays& in,
                         const Arrays& out, const Layout& layout, const std::optional<Array>& steps,
                         const std::optional<Array>& worlds, std::int64_t whole_run) {
  return as_report(check_dump({name, name, {dump_of(stage, in, out)}, steps, worlds},
                              {.options = options_of(layout), .kernel = kernel, .whole_run = whole_run}));
}

std::string check_file(const fs::path& path, const Layout& layout) {
  return as_report(check_dump(open_dump(path),
                              {.options = options_of(layout), .command = command_to_check(path, options_of(layout))}));
}

// The inputs of the polished call and of the one step.
std::pair<Arrays, Arrays> further_calls(const Arrays& in, const Array& answer) {
  const Arrays shipped = standard_inputs("solve", in, {}, Type::float32);
  const Stage& stage = stage_named("solve");
  const Arrays truth = for_each_sample(shipped, [&](const Arrays& sample) { return stage.truth_for_judge(sample); });
  return {polishing_call(shipped, answer), one_step_call(shipped, starts_within_one_step({shipped, truth}))};
}

Arrays run_variant(const std::string& name, const Arrays& in, const std::string& where) {
  const DeviceChoice choice = choose_device(where, Probe::in_this_process);
  const Device device(choice, choice.load_module(false));
  const std::vector<Variant> found = device.module().select(name);
  if (found.size() > 1) throw InputError("'{}' stands for {} variants", name, found.size());
  const Stage& stage = stage_named(stage_of(found.front().name()));
  const Arrays call =
      stage.single_call(standard_inputs(stage.name(), in, {}, Type::float32), found.front().abilities());
  Session session(device, stage, found.front(), call, {});
  Arrays out = run_calls(device, session, {call}, {}, [] {}).front();
  // What a single call cannot judge, such as a solve's probes, would leave the caller's check incomplete.
  for (const auto& [output, why] : stage.unjudged_outputs(sample_of(call, 0), sample_of(out, 0))) {
    if (std::ranges::count(stage.truth_fields(), output, &Field::name) == 0) out.erase(output);
  }
  return out;
}

void save_dump(const fs::path& path, const StageArrays& stages, const Arrays& labels) {
  std::map<std::string, StageData> data;
  for (const auto& [stage, arrays] : stages)
    data[stage_named(stage).name()] = {.in = arrays.first, .out = arrays.second};
  write_dump(path, data, labels);
}

std::string tally_reports(const std::vector<std::string>& reports, bool one_command,
                          const std::optional<fs::path>& known) {
  std::vector<Json> parsed;
  parsed.reserve(reports.size());
  for (const std::string& report : reports) parsed.push_back(Json::parse(report));
  if (parsed.empty()) parsed.push_back(Json::parse(as_report({})));
  return to_text(Tally(merge_results(parsed, one_command), read_known(known.value_or(""))).json());
}

void require_safe_reports(const std::vector<std::pair<fs::path, std::string>>& reports,
                          const std::vector<fs::path>& inputs) {
  const std::map<std::string, FileKind> kinds{{"json", FileKind::result},
                                              {"html", FileKind::html},
                                              {"junit", FileKind::junit},
                                              {"markdown", FileKind::markdown}};
  std::vector<Output> outputs;
  outputs.reserve(reports.size());
  for (const auto& [path, form] : reports) outputs.push_back({"the report", path, kinds.at(form)});
  require_safe_outputs(outputs, inputs);
}

std::string render(const std::string& report, const std::string& form) {
  const Tally tally(as_merged(Json::parse(report)));
  if (form == "html") return as_html(tally);
  if (form == "markdown") return as_markdown(tally);
  if (form == "junit") return as_junit(tally);
  if (form == "json") return to_text(tally.json(), 1) + "\n";
  if (form == "table") return describe_outcomes(tally.outcomes(), false);
  if (form == "ending") return describe_ending(tally, false);
  return describe_outcomes(tally.outcomes(), form == "verbose") + describe_ending(tally, form == "verbose");
}

}  // namespace
}  // namespace truestep

NB_MODULE(_core, module) {
  using namespace truestep;
  const nanobind::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  const nanobind::exception<DeviceError> device_error(module, "DeviceError", PyExc_RuntimeError);
  module.attr("version") = TRUESTEP_VERSION;
  module.def("set_root", [](const fs::path& root) { installation_root() = root; });
  module.def("stages", stage_names);
  module.def("fields", describe_fields);
  // HDF5 is not safe for threads, so what reads or writes a file keeps the interpreter's lock.
  module.def("cases", list_cases);
  module.def("load", load);
  module.def("check_file", check_file);
  module.def("write_dump", save_dump);
  const nanobind::call_guard<nanobind::gil_scoped_release> unlocked;
  module.def("reference", reference_outputs, unlocked);
  module.def("further_calls", further_calls, unlocked);
  module.def("run", run_variant);
  module.def("write_text", [](const fs::path& path, const std::string& text) { write_file(path, text); });
  module.def("require_safe_reports", require_safe_reports);
  module.def("render", render);
  using nanobind::arg;
  module.def("check", check_arrays, arg(), arg(), arg(), arg(), arg(), arg(), arg().none(), arg().none(), arg(),
             unlocked);
  module.def("tally", tally_reports, arg(), arg(), arg().none());
}
