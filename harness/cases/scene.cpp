#include "harness/cases/scene.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <pugixml.hpp>
#include <set>

#include "harness/capture/solver_stages.hpp"
#include "harness/core/hash.hpp"

namespace truestep {
namespace {

// A digest of a model's file and of all the files that it names.
class SceneDigest {
 public:
  // The digest of format 1 also took in the files that a comment names.
  explicit SceneDigest(bool with_comments) : with_comments_(with_comments) {}

  // Looks for named files beside the file that names them, beside the model, and in the model's asset folders.
  void add(const fs::path& file) {
    if (!seen_.insert(fs::weakly_canonical(file)).second) return;
    const std::string text = read_text(file);
    digests += hash_text(text);
    folders_.push_back(file.parent_path());
    for (const std::string& folder : attribute_values(text, "dir")) folders_.push_back(folders_.front() / folder);
    for (const char* attribute : {"file", "filename"}) {
      for (const std::string& name : attribute_values(text, attribute)) {
        for (const fs::path& folder : std::vector(folders_)) {
          std::error_code ignored;
          if (fs::is_regular_file(folder / name, ignored)) add(folder / name);
        }
      }
    }
  }

  std::string digests;

 private:
  // Of every attribute whose name ends in `suffix`. A mesh or an image is no XML, and has none.
  [[nodiscard]] std::vector<std::string> attribute_values(const std::string& text, const std::string& suffix) const {
    pugi::xml_document document;
    document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_comments | pugi::parse_fragment);
    pugi::xpath_node_set nodes = document.select_nodes("//* | //comment()");
    nodes.sort();
    std::vector<std::string> values;
    for (const pugi::xpath_node& found : nodes) {
      for (const pugi::xml_attribute& attribute : found.node().attributes()) {
        if (std::string_view(attribute.name()).ends_with(suffix)) values.emplace_back(attribute.value());
      }
      if (with_comments_ && found.node().type() == pugi::node_comment)
        std::ranges::move(attribute_values(found.node().value(), suffix), std::back_inserter(values));
    }
    return values;
  }

  bool with_comments_;
  std::vector<fs::path> folders_;
  std::set<fs::path> seen_;
};

int run_program(std::vector<std::string> arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  pid_t process = 0;
  if (const int error = posix_spawn(&process, pointers[0], nullptr, nullptr, pointers.data(), environ); error != 0) {
    throw InputError("cannot run {}: {}{}", arguments[0], std::strerror(error),
                     error == ENOENT ? "\n  models need a build with MuJoCo, which `./run build capture` makes" : "");
  }
  int status = 0;
  waitpid(process, &status, 0);
  return status;
}

void run_capture(const fs::path& model, const fs::path& result, const CaptureSettings& settings) {
  const int status =
      run_program({installation_root() / "bin" / "truestep-capture", model, result, std::to_string(settings.steps),
                   std::to_string(settings.samples), std::to_string(settings.seed)});
  if (WIFSIGNALED(status)) throw InputError("{}: MuJoCo crashed: {}", model.string(), strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) {
    throw InputError("{}: {}", model.string(), fs::exists(result) ? read_text(result) : "truestep-capture failed");
  }
}

}  // namespace

Golden compile_model(const fs::path& model) {
  const TemporaryFolder folder;
  run_capture(model, folder.path() / "result", {.steps = 0});
  return model_in(read_hdf5(folder.path() / "result"));
}

std::map<std::string, std::string> describe_capture(const fs::path& model, const CaptureSettings& settings,
                                                    std::int64_t format_version) {
  SceneDigest digest(format_version < 2);
  digest.add(model);
  return {{"scene_digest", hash_text(digest.digests)},
          {"capture", fmt::format("steps={} samples={} seed={}", settings.steps, settings.samples, settings.seed)}};
}

Golden capture_inputs(const fs::path& model, const CaptureSettings& settings) {
  auto provenance = describe_capture(model, settings);
  const TemporaryFolder folder;
  const fs::path result = folder.path() / "result";
  run_capture(model, result, settings);
  Golden golden = read_golden_file(result);
  add_linked_stages(golden);
  golden.provenance.merge(provenance);
  golden.provenance["model"] = model.filename();
  return golden;
}

}  // namespace truestep
