// `capture`, `regen` and `diff`.
#include "harness/cases/goldens.hpp"

#include <nlohmann/json.hpp>

#include "harness/cases/scene.hpp"
#include "harness/cli/commands.hpp"
#include "harness/core/progress.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {

ExitStatus capture_command(const Options& options) {
  const fs::path model = options.names.front();
  Golden golden = capture_inputs(model, options.capture);
  compute_golden(golden, model);
  change_dialect(golden, options.dialect, model);
  write_golden_file(options.output, golden);

  const Arrays& rows = golden.stages.at("hessian").in;
  for (std::size_t i = 0; i < golden.sample_labels.size(); ++i) {
    fmt::print("sample {}: {:>5} rows at {}\n", i, rows.at("nefc").get(i), golden.sample_labels[i]);
  }
  fmt::print("Wrote {} samples of {} dofs to {}.\n", golden.sample_labels.size(), rows.at("M").extent(1),
             options.output);
  if (!options.json.empty()) {
    write_json(options.json, nullptr,
               {{"file", options.output}, {"content_hash", golden.content_hash()}, {"samples", golden.sample_labels}});
  }
  return exit_held;
}

ExitStatus regen_command(const Options& options) {
  const Library library(options.library);
  const std::vector<Case> cases = library.select(options.names);
  const char* stale_word = options.regen.check ? "stale" : "rewritten";
  Progress progress("regen", static_cast<int>(cases.size()));
  Json report = Json::array();
  int stale = 0;
  for (const Case& one : cases) {
    const auto [cause, changes] = regenerate(one, options.regen);
    progress.advance(one.name);
    report.push_back({{"name", one.name},
                      {"status", cause.empty() ? "unchanged" : stale_word},
                      {"cause", cause},
                      {"changes", changes}});
    if (cause.empty() && !options.verbose) continue;
    progress.clear();
    stale += cause.empty() ? 0 : 1;
    fmt::print("{}: {}\n", one.name, cause.empty() ? "unchanged" : fmt::format("{}, because {}", stale_word, cause));
    for (const Change& change : changes) fmt::print("  {}\n", change.line());
  }
  progress.clear();
  const std::vector<fs::path> unowned = options.names.empty() ? orphans(library) : std::vector<fs::path>{};
  for (const fs::path& path : unowned)
    fmt::print("{} belongs to no case; delete it or add its manifest\n", path.string());

  fmt::print("{} of {} goldens {}, {} unchanged.\n", stale, cases.size(), stale_word, std::ssize(cases) - stale);
  if (stale > 0)
    fmt::print("Next: truestep {}\n", options.regen.check ? "regen" : "baseline --update, if any inputs moved");
  if (!options.json.empty()) write_json(options.json, nullptr, {{"cases", report}, {"orphans", unowned}});
  return options.regen.check && (stale > 0 || !unowned.empty()) ? exit_failed : exit_held;
}

ExitStatus diff_command(const Options& options) {
  std::vector<Golden> files;
  for (const std::string& path : options.names) {
    const Golden& golden = files.emplace_back(open_golden(path));
    if (!golden.recorded_content_hash.empty() && golden.recorded_content_hash != golden.content_hash()) {
      fmt::print("note: {} does not match its content_hash, so it is damaged or was edited\n", path);
    }
  }
  for (const auto& [key, now] : files[1].provenance) {
    const std::string& was = files[0].provenance[key];
    if (was != now) fmt::print("note: {} was '{}', and is '{}'\n", key, was, now);
  }
  const std::vector<Change> changes = find_changes(files[0], files[1]);
  for (const Change& change : changes) fmt::print("{}\n", change.line());
  fmt::print("{}\n", changes.empty() ? "The arrays are the same." : fmt::format("{} arrays differ.", changes.size()));
  if (!options.json.empty()) write_json(options.json, nullptr, {{"changes", changes}});
  return changes.empty() ? exit_held : exit_failed;
}

}  // namespace truestep
