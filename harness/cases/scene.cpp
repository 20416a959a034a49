#include "harness/cases/scene.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "harness/cases/solver_stages.hpp"
#include "harness/core/hash.hpp"

namespace truestep {
namespace {

// The values of every attribute whose name ends in `suffix`.
std::vector<std::string> attribute_values(const std::string& text, const std::string& suffix) {
  std::vector<std::string> values;
  for (auto at = text.find(suffix); at != std::string::npos; at = text.find(suffix, at + 1)) {
    const auto open = text.find_first_not_of(" \t\n=", at + suffix.size());
    if (open == std::string::npos || (text[open] != '"' && text[open] != '\'')) continue;
    values.push_back(text.substr(open + 1, text.find(text[open], open + 1) - open - 1));
  }
  return values;
}

// Looks for named files beside the file that names them, beside the model, and in the model's asset folders.
void add_to_digest(const fs::path& file, std::vector<fs::path>& folders, std::set<fs::path>& seen,
                   std::string& digests) {
  if (!seen.insert(fs::weakly_canonical(file)).second) return;
  const std::string text = read_text(file);
  digests += hash_text(text);
  folders.push_back(file.parent_path());
  for (const std::string& folder : attribute_values(text, "dir")) folders.push_back(folders.front() / folder);
  for (const char* attribute : {"file", "filename"}) {
    for (const std::string& name : attribute_values(text, attribute)) {
      for (const fs::path& folder : std::vector(folders)) {
        std::error_code ignored;
        if (fs::is_regular_file(folder / name, ignored)) add_to_digest(folder / name, folders, seen, digests);
      }
    }
  }
}

int run_program(std::vector<std::string> arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  pid_t process = 0;
  if (const int error = posix_spawn(&process, pointers[0], nullptr, nullptr, pointers.data(), environ); error != 0) {
    throw InputError("cannot run {}: {}\n  models need a build with MuJoCo, which `./run build capture` makes",
                     arguments[0], std::strerror(error));
  }
  int status = 0;
  waitpid(process, &status, 0);
  return status;
}

}  // namespace

std::map<std::string, std::string> describe_capture(const fs::path& model, const CaptureSettings& settings) {
  std::vector<fs::path> folders;
  std::set<fs::path> seen;
  std::string digests;
  add_to_digest(model, folders, seen, digests);
  return {{"scene_digest", hash_text(digests)},
          {"capture", fmt::format("steps={} samples={} seed={}", settings.steps, settings.samples, settings.seed)}};
}

Golden capture_inputs(const fs::path& model, const CaptureSettings& settings) {
  auto provenance = describe_capture(model, settings);
  const TemporaryFolder folder;
  const fs::path result = folder.path() / "result";
  const int status =
      run_program({installation_root() / "bin" / "truestep-capture", model, result, std::to_string(settings.steps),
                   std::to_string(settings.samples), std::to_string(settings.seed)});
  if (WIFSIGNALED(status)) throw InputError("{}: MuJoCo crashed: {}", model.string(), strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) {
    throw InputError("{}: {}", model.string(), fs::exists(result) ? read_text(result) : "truestep-capture failed");
  }
  Golden golden = read_golden_file(result);
  add_linked_stages(golden);
  golden.provenance.merge(provenance);
  golden.provenance["model"] = model.filename();
  return golden;
}

}  // namespace truestep
