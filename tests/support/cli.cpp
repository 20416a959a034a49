#include "tests/support/cli.hpp"

#include <sys/wait.h>

#include <fstream>
#include <sstream>

#include "harness/core/text.hpp"
#include "harness/storage/hdf5.hpp"

namespace truestep::testing {

std::string device() {
  const char* chosen = std::getenv("TRUESTEP_TEST_DEVICE");
  return chosen != nullptr ? chosen : "emu32";
}

std::set<std::string> Reply::checks(const std::string& verdict, const std::string& variant) const {
  std::set<std::string> found;
  for (const Json& result : json.at("results")) {
    if (result.at("verdict") == verdict && (variant.empty() || result.at("variant") == variant)) {
      found.insert(result.at("check").get<std::string>());
    }
  }
  return found;
}

Reply shell(const std::string& command) {
  const TemporaryFolder folder;
  const fs::path log = folder.path() / "log";
  // Each command gets the devices and the library that it names, whatever the environment of the tests says.
  const int status =
      std::system(fmt::format("unset TRUESTEP_REQUIRE_GPU TRUESTEP_LIBRARY; PATH={}:$PATH; ({}) >{} 2>&1",
                              word(installation_root() / "bin"), command, word(log))
                      .c_str());
  return {WEXITSTATUS(status), read_text(log), {}};
}

Reply cli(const std::string& arguments) {
  const TemporaryFolder folder;
  const fs::path json = folder.path() / "result.json";
  Reply reply = shell(fmt::format("truestep {} --json {}", arguments, word(json)));
  if (fs::exists(json)) reply.json = Json::parse(read_text(json));
  return reply;
}

std::string word(const fs::path& path) { return shell_word(path); }

ScratchLibrary::ScratchLibrary(bool with_scene) {
  fs::create_directory(path("cases"));
  write_file(path("cases/small.toml"), R"(generator = "rows"
sizes = [5, 18]
samples = ["rows=0", "rows=7", "rows=20", "rows=4 cones=1", "rows=9"]
)");
  if (!with_scene) return;
  write_file(path("cases/drop.toml"), "steps = 200\nsamples = 4\nrollout_steps = 30\n");
  write_file(path("cases/drop.xml"), R"(<mujoco>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body pos="0 0 0.2" euler="10 20 0"><freejoint/><geom type="box" size="0.1 0.07 0.05"/></body>
  </worldbody>
</mujoco>
)");
}

Reply ScratchLibrary::cli(const std::string& arguments) const {
  return testing::cli(arguments + " --library " + word(folder_.path()));
}

void tamper(const fs::path& path, const std::function<void(Arrays&)>& change) {
  Hdf5Content content = read_hdf5(path);
  change(content.arrays);
  write_hdf5(path, content);
}

std::string bytes_of(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

}  // namespace truestep::testing
