#include "harness/cli/outputs.hpp"

#include "harness/storage/outputs.hpp"

namespace truestep {
namespace {

std::vector<fs::path> inputs_of(const std::string& command, const Options& options) {
  std::vector<fs::path> inputs{options.known, options.module, options.model};
  inputs.insert(inputs.end(), options.plugins.begin(), options.plugins.end());
  const bool takes_only_files = command == "check" || command == "report" || command == "diff" || command == "capture";
  for (const std::string& name : options.names) {
    if (takes_only_files || names_a_file(name)) inputs.emplace_back(name);
  }
  if (!options.update) inputs.emplace_back(options.speed_baseline);
  // Each of these may be FILE, trace:FILE, dump:FILE or PIPELINE@MODULE.
  for (const std::string& side :
       {options.rollout.pipeline, options.rollout.against, options.bisect.good, options.bisect.bad}) {
    if (names_a_file(side)) inputs.emplace_back(side);
    for (const char mark : {':', '@'}) {
      if (const std::size_t at = side.find(mark); at != std::string::npos) inputs.emplace_back(side.substr(at + 1));
    }
  }
  return inputs;
}

FileKind kind_of_output(const std::string& command) {
  if (command == "reduce") return FileKind::reduction;
  return command == "capture" ? FileKind::golden : FileKind::reproducer;
}

}  // namespace

fs::path reproducer_path(const Options& options, const std::string& case_name, const std::string& stage,
                         std::int64_t step) {
  if (!options.output.empty()) return fs::absolute(options.output);
  const std::string stem = fmt::format("{}-{}-step-{}", case_name, stage, step);
  fs::path path = fs::absolute(stem + ".h5");
  for (int number = 2; fs::exists(path); ++number) path = fs::absolute(fmt::format("{}-{}.h5", stem, number));
  return path;
}

void require_safe_outputs(const std::string& command, const Options& options) {
  require_safe_outputs({{"--json", options.json, FileKind::result},
                        {"--junit", options.junit, FileKind::junit},
                        {"--html", options.html, FileKind::html},
                        {"--markdown", options.markdown, FileKind::markdown},
                        {"--resources", options.resources, FileKind::resources},
                        {"--record", options.rollout.record, FileKind::trace},
                        {"--output", options.output, kind_of_output(command)},
                        {"--baseline", options.update ? options.speed_baseline : "", FileKind::speeds}},
                       inputs_of(command, options));
}

}  // namespace truestep
