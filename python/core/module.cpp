// truestep._core: the harness, for the package around it. Reports cross as JSON text.
#include "harness/check/check.hpp"
#include "harness/check/judging.hpp"
#include "harness/report/pages.hpp"
#include "harness/report/verdicts.hpp"
#include "harness/results/merge.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/storage/outputs.hpp"
#include "harness/verify/runs.hpp"
#include "python/core/bindings.hpp"

namespace truestep {
namespace {

using Layout = std::tuple<bool, std::string, std::optional<int>, std::optional<int>, bool, std::string>;

DumpOptions options_of(const Layout& layout) {
  const auto& [world_last, triangle, dofs, precision, sharp, dialect] = layout;
  return {world_last, triangle, dofs, precision, sharp, dialect};
}

// In the stage's own form, with a sample axis and the defaults.
Arrays standard_inputs(const std::string& stage, const Arrays& in, const Layout& layout, Type precision) {
  const StageDump dump = dump_of(stage_named(stage), in, {});
  const DumpReader reader(dump, options_of(layout));
  std::set<std::string> assumed;
  return prepare_inputs(*dump.stage, reader.read(0, reader.count(), assumed).in, precision, 0, assumed);
}

// For each array: its axes, whether it may be absent, whether it is constant, and what counts its first axis.
auto describe_fields(const std::string& stage) {
  std::array<std::map<std::string, std::tuple<std::vector<std::string>, bool, bool, std::string>>, 2> sides;
  for (const bool inputs : {true, false}) {
    for (const Field& field : inputs ? dump_inputs(stage_named(stage)) : dump_outputs(stage_named(stage))) {
      sides[inputs ? 0 : 1][field.name] = {field.axes, field.optional || !inputs, field.constant,
                                           field.count() != nullptr ? field.count() : ""};
    }
  }
  return std::pair(sides[0], sides[1]);
}

Arrays reference_outputs(const std::string& stage, const Arrays& in, const Layout& layout) {
  const Type precision = real_type(options_of(layout).precision.value_or(64));
  return compute_truth(stage_named(stage), standard_inputs(stage, in, layout, precision));
}

std::string as_report(const CheckReport& report) { return report_text(check_as_json(report)); }

std::string check_arrays(const std::string& name, const std::string& kernel, const std::string& stage, const Arrays& in,
                         const Arrays& out, const Layout& layout, const std::optional<Array>& steps,
                         const std::optional<Array>& worlds) {
  return as_report(check_dump({name, name, {dump_of(stage_named(stage), in, out)}, steps, worlds},
                              {.options = options_of(layout), .kernel = kernel}));
}

std::string check_file(const fs::path& path, const Layout& layout) {
  return as_report(check_dump(open_dump(path),
                              {.options = options_of(layout), .command = command_to_check(path, options_of(layout))}));
}

std::pair<Arrays, Arrays> with_further_calls(const std::string& stage, const Arrays& in, const Arrays& out,
                                             const StageRunner& run) {
  const StageData all = with_further_results(stage_named(stage), {.in = in, .out = out}, {}, run);
  return {all.in, all.out};
}

Arrays run_variant(const std::string& name, const Arrays& in, const std::string& where) {
  const DeviceChoice choice = choose_device(where, Probe::in_this_process);
  const Device device(choice, choice.load_module(false));
  const std::vector<Variant> found = device.module().select(name);
  if (found.size() > 1) throw InputError("'{}' stands for {} variants", name, found.size());
  const Stage& stage = stage_named(stage_of(found.front().name()));
  // A dump may also have the inputs of the judge's further calls.
  const Arrays taken = pick(standard_inputs(stage.name(), in, {}, Type::float32), names_of(stage.inputs()));
  const Arrays call = stage.single_call(taken, found.front().abilities());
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

std::string render(const std::string& report, const std::string& form, bool verbose) {
  const Tally tally(as_merged(Json::parse(report)));
  if (form == "html") return as_html(tally);
  if (form == "markdown") return as_markdown(tally);
  if (form == "junit") return as_junit(tally);
  if (form == "json") return to_text(tally.json(), 1) + "\n";
  const std::string table = form != "ending" ? describe_outcomes(tally.outcomes(), verbose) : "";
  return table + (form != "table" ? describe_ending(tally, verbose) : "");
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
  define_colliders(module);
  // HDF5 is not safe for threads, so what reads or writes a file keeps the interpreter's lock.
  define_goldens(module);
  define_recordings(module);
  define_rollouts(module);
  module.def("check_file", check_file);
  module.def("write_dump", save_dump);
  const nanobind::call_guard<nanobind::gil_scoped_release> unlocked;
  module.def("reference", reference_outputs, unlocked);
  module.def("further_results", with_further_calls);
  module.def("run", run_variant);
  module.def("write_text", [](const fs::path& path, const std::string& text) { write_file(path, text); });
  module.def("require_safe_reports", require_safe_reports);
  module.def("render", render);
  using nanobind::arg;
  module.def("check", check_arrays, arg(), arg(), arg(), arg(), arg(), arg(), arg().none(), arg().none(), unlocked);
  module.def("tally", tally_reports, arg(), arg(), arg().none());
}
