#include "harness/steppers/engine_process.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "harness/core/descriptors.hpp"
#include "harness/core/text.hpp"

namespace truestep {
namespace {

// The options of the request "start".
Json parse(const std::string& text, const DeviceChoice& standard) {
  const std::vector<std::string> placed = find_groups("^(.*)@([a-z]+(:[0-9]+)?)$", text);
  const std::vector<std::string> named =
      find_groups("^engine:([^:@]+)(:[a-z]+=.+)?$", placed.empty() ? text : placed[1]);
  if (named.empty()) throw InputError("'{}' should be engine:NAME[:path=DIR][:python=EXE][@DEVICE]", text);
  Json options{{"do", "start"}, {"engine", named[1]}};
  options["device"] = !placed.empty() ? placed[2] : standard.kind == "cuda" ? standard.option() : "auto";
  // The settings are taken from the end, because a path may hold colons.
  for (std::string settings = named[2]; !settings.empty();) {
    const std::vector<std::string> last = find_groups("^(.*):([a-z]+)=(.+)$", settings);
    if (last.empty()) throw InputError("in '{}', '{}' has no value", text, settings.substr(1));
    const std::string& key = last[2];
    if (!step::has_word("path python deterministic", key))
      throw InputError("in '{}', {} is none of path, python and deterministic", text, key);
    if (key == "deterministic" && last[3] != "0" && last[3] != "1")
      throw InputError("in '{}', deterministic should be 0 or 1", text);
    options.emplace(key, last[3]);
    settings = last[1];
  }
  return options;
}

// A wheel's installation is the package's folder. A build has the package under python/, beside the name of the Python
// that it was built for.
std::vector<std::string> command_for(const Json& options) {
  const fs::path& root = installation_root();
  const bool is_build = fs::exists(root / "python/interpreter");
  const char* of_wheel = std::getenv("TRUESTEP_PYTHON");
  const std::string usual = of_wheel != nullptr ? of_wheel
                            : is_build          ? read_text(root / "python/interpreter")
                                                : "python3";
  const fs::path host = (is_build ? root / "python/truestep" : root) / "engine_host.py";
  if (fs::exists(host)) return {options.value("python", usual), host};
  return {options.value("python", usual), "-m", "truestep.engine_host"};
}

// A message is a line of JSON, which lists its arrays, and then their bytes. The engine's standard input carries both
// directions, and what it prints goes to standard error.
class EngineProcess {
 public:
  EngineProcess(std::string text, std::vector<std::string> command) : text_(std::move(text)) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail(std::strerror(errno));
    socket_.reset(fdopen(ends[0], "r"));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    std::vector<char*> words(command.size() + 1);
    std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
    const int error = posix_spawnp(&process_, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) fail(fmt::format("cannot run {}: {}", command[0], std::strerror(error)));
  }
  EngineProcess(const EngineProcess&) = delete;
  EngineProcess& operator=(const EngineProcess&) = delete;
  ~EngineProcess() {
    socket_.reset();
    if (process_ != 0) waitpid(process_, nullptr, 0);
  }

  Message ask(const Message& request) {
    send(request);
    Message reply = receive();
    if (!reply.body.contains("error")) {
      has_stepped_ = has_stepped_ || request.body.at("do") == "step";
      return reply;
    }
    const std::string error = reply.body.at("error");
    if (reply.body.at("status") == exit_bad_input) throw InputError("{}", error);
    fail(error);
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    if (has_stepped_) throw KernelError(cause);
    throw DeviceError("{} failed to start: {}", text_, cause);
  }

  void send(const Message& message) {
    Json header{{"body", message.body}, {"arrays", Json::array()}};
    for (const auto& [name, values] : message.arrays)
      header["arrays"].push_back({name, name_of(values.type()), values.shape()});
    write_all(fileno(socket_.get()), to_text(header) + '\n');
    for (const auto& [name, values] : message.arrays)
      write_all(fileno(socket_.get()), {reinterpret_cast<const char*>(values.bytes().data()), values.bytes().size()});
  }

  Message receive() {
    std::string line;
    for (int letter = std::fgetc(socket_.get()); letter != '\n'; letter = std::fgetc(socket_.get())) {
      if (letter == EOF) report_death();
      line += static_cast<char>(letter);
    }
    const Json header = Json::parse(line);
    Message message{header.at("body")};
    for (const Json& entry : header.at("arrays")) {
      const Type type = entry[1] == name_of(Type::int32) ? Type::int32 : real_type(entry[1] == "float64" ? 64 : 32);
      const std::span<std::byte> bytes = (message.arrays[entry[0]] = Array(type, entry[2])).bytes();
      if (std::fread(bytes.data(), 1, bytes.size(), socket_.get()) != bytes.size()) report_death();
    }
    return message;
  }

  [[noreturn]] void report_death() {
    int status = 0;
    waitpid(std::exchange(process_, 0), &status, 0);
    fail(WIFSIGNALED(status) ? fmt::format("its process crashed: {}", strsignal(WTERMSIG(status)))
                             : fmt::format("its process ended with the status {}", WEXITSTATUS(status)));
  }

  std::string text_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> socket_{nullptr, std::fclose};
  pid_t process_ = 0;
  bool has_stepped_ = false;
};

}  // namespace

EngineLink start_engine(const std::string& text, const Scenario& scenario, const DeviceChoice& standard) {
  Json options = parse(text, standard);
  if (scenario.source.empty())
    throw InputError("{} has no model's file, which an engine needs; name the model in its place", scenario.name);
  options["model"] = fs::absolute(scenario.source).string();
  const auto engine = std::make_shared<EngineProcess>(text, command_for(options));
  engine->ask({options});
  return [engine](const Message& request) { return engine->ask(request); };
}

std::vector<fs::path> convert_mjlab_dump(const fs::path& dump, const fs::path& model, const fs::path& folder) {
  const Json request{{"do", "mjlab"}, {"dump", dump.string()}, {"model", model.string()}, {"folder", folder.string()}};
  const std::vector<std::string> files =
      EngineProcess("the reader of mjlab's dumps", command_for(request)).ask({request}).body.at("files");
  return {files.begin(), files.end()};
}

}  // namespace truestep
