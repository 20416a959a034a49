#include <set>

#include "harness/cases/goldens.hpp"
#include "harness/cli/commands.hpp"
#include "harness/core/progress.hpp"
#include "harness/core/text.hpp"
#include "harness/device/plugins.hpp"

namespace truestep {
namespace {

Subject load_file(const fs::path& path, const CaptureSettings& settings) {
  Subject subject{path.stem(), shell_word(path), golden_of_file(path, settings)};
  if (names_a_golden(path)) return subject;
  const CaptureSettings standard;
  if (settings.steps != standard.steps) subject.arguments += fmt::format(" --steps {}", settings.steps);
  if (settings.samples != standard.samples) subject.arguments += fmt::format(" --samples {}", settings.samples);
  if (settings.seed != standard.seed) subject.arguments += fmt::format(" --seed {}", settings.seed);
  return subject;
}

}  // namespace

DeviceChoice Options::chosen_device() const {
  DeviceChoice choice = choose_device(device);
  choice.profile = profile;
  if (!module.empty()) choice = choose_for_module(module, choice);
  const auto fits = [&](const Module& plugin) { return plugin.abi().device_kind == choice.kind; };
  if (!plugins.empty() && std::ranges::none_of(truestep::plugins(), fits))
    throw InputError("the plug-in {} is for the device kind {}, and the device is {}", plugins.front(),
                     truestep::plugins().front().abi().device_kind, choice.description());
  return choice;
}

std::vector<Subject> load_subjects(const std::vector<std::string>& names, const Options& options) {
  std::vector<std::string> patterns;
  std::vector<std::string> files;
  for (const std::string& name : names) (names_a_file(name) ? files : patterns).push_back(name);

  std::vector<Subject> subjects;
  if (!patterns.empty() || files.empty()) {
    const std::vector<Case> cases = Library(options.library).select(patterns);
    const std::string library = options.library.empty() ? "" : " --library " + shell_word(options.library);
    Progress progress("load", static_cast<int>(cases.size()));
    for (const Case& one : cases) {
      subjects.push_back({one.name, shell_word(one.name) + library, load_golden(one), true, one.expectation()});
      progress.advance(one.name);
    }
  }
  std::set<std::string> taken;
  for (const Subject& subject : subjects) taken.insert(subject.name);
  for (const std::string& file : files) {
    Subject& subject = subjects.emplace_back(load_file(file, options.capture));
    if (!taken.insert(subject.name).second) subject.name = file;
  }
  for (Subject& subject : subjects) {
    if (options.dialect.empty()) continue;
    change_dialect(subject.golden, options.dialect, subject.name);
    subject.arguments += " --dialect " + options.dialect;
    subject.in_library = false;
  }
  return subjects;
}

}  // namespace truestep
