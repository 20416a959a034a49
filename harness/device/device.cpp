#include "harness/device/device.hpp"

#include <algorithm>
#include <charconv>

#include "harness/core/error.hpp"
#include "harness/core/text.hpp"
#include "harness/core/workers.hpp"
#include "harness/device/plugins.hpp"

namespace truestep {
namespace {

// The first letter of what the process that looks for cards sends. A card's name or a reason follows.
constexpr char card_opens = '+', card_fails = '!', module_fails = '-', driver_fails = '?';

std::string on_one_line(char tag, const std::exception& error) { return tag + join(split(error.what(), '\n'), " "); }

void report_devices(const std::string& kind, const Send& send) {
  char failure = module_fails;
  try {
    const Module module(Module::path_of(kind));
    failure = driver_fails;
    std::int32_t count = 0;
    throw_if_failed(module.abi().runtime->count_devices(&count));
    for (int index = 0; index < count; ++index) {
      try {
        send(card_opens + std::string(Device({kind, index}, module).info().name));
      } catch (const DeviceError& error) {
        send(on_one_line(card_fails, error));
      }
    }
  } catch (const std::exception& error) {
    send(on_one_line(failure, error));
  }
}

struct Cards {
  Survey survey{};
  std::vector<std::string> failures{};  // for each card, and empty if it opens
  bool module_loads = true;
};

Cards find_cards(const std::string& kind, Probe probe) {
  if (!fs::exists(Module::path_of(kind)))
    return {{.why_none = fmt::format("its module is not built (./run build {})", kind)}};
  Cards cards{{.why_none = "its module loads, and finds no card"}};
  const auto fail = [&](const std::string& reason) {
    cards.survey.why_none = reason;
    cards.survey.failed = true;
  };
  const auto receive = [&](int, const std::string& message) {
    const char tag = message.front();
    const std::string text = message.substr(1);
    if (tag == card_opens) cards.survey.devices.push_back({kind, static_cast<int>(cards.failures.size()), text});
    if (tag == card_opens || tag == card_fails) cards.failures.push_back(tag == card_fails ? text : "");
    if (tag == module_fails) cards.module_loads = false;
    if (tag != card_opens) fail(text);
  };
  if (probe == Probe::in_this_process) {
    report_devices(kind, [&](const std::string& message) { receive(0, message); });
    return cards;
  }
  constexpr double patience = 120;
  run_in_workers({.count = 1,
                  .prepare = [&](int) { return kind; },
                  .work =
                      [](const std::string& request, const Send& send) {
                        report_devices(request, send);
                        return false;
                      },
                  .receive = receive,
                  .finish =
                      [&](int, const std::optional<Death>& death) {
                        if (death) fail("its driver " + death->cause);
                      }},
                 1, patience);
  return cards;
}

DeviceChoice choose_among(const Cards& cards, const std::string& kind, int index) {
  const Survey& found = cards.survey;
  const auto card = std::ranges::find(found.devices, index, &DeviceChoice::index);
  if (card != found.devices.end()) return *card;
  if (found.failed) {
    throw DeviceError("the {} back end failed: {}\n  to run on the emulator instead, give --device emu32", kind,
                      index < std::ssize(cards.failures) ? cards.failures[index] : found.why_none);
  }
  // CTest knows these first words, and shows the test as skipped.
  throw DeviceError("device not present: {}:{}: {}", kind, index,
                    found.devices.empty() ? found.why_none : fmt::format("there are {}", found.devices.size()));
}

DeviceChoice choose_gpu(const std::string& kind, int index, Probe probe) {
  return choose_among(find_cards(kind, probe), kind, index);
}

// The card that CTest has given this test, as "id:N,slots:1", or else the first.
int allotted_card() {
  const char* group = std::getenv("CTEST_RESOURCE_GROUP_0_GPUS");
  return group != nullptr && std::string_view(group).starts_with("id:") ? std::max(std::atoi(group + 3), 0) : 0;
}

DeviceChoice choose_automatically(Probe probe) {
  if (!plugins().empty()) {
    const std::string kind = plugins().front().abi().device_kind;
    return kind == "emulator" ? emulator(32) : choose_gpu(kind, allotted_card(), probe);
  }
  const char* setting = std::getenv("TRUESTEP_REQUIRE_GPU");
  const std::string required = setting != nullptr ? setting : "";
  if (required == "cuda" || required == "hip") return choose_gpu(required, allotted_card(), probe);
  std::vector<std::string> reasons;
  for (const std::string kind : {"cuda", "hip"}) {
    const Cards cards = find_cards(kind, probe);
    if (!cards.failures.empty())
      return choose_among(cards, kind, allotted_card() % static_cast<int>(cards.failures.size()));
    // A bundle may hold the module of a runtime that this machine lacks. CUDA's module needs none, so it is broken.
    const bool is_unsupported = !cards.module_loads && (kind == "hip" || !fs::exists("/dev/nvidiactl"));
    if (cards.survey.failed && !is_unsupported) return choose_among(cards, kind, 0);
    reasons.push_back(fmt::format("{}: {}", kind, cards.survey.why_none));
    if (cards.survey.failed) fmt::print(stderr, "warning: passing over {}\n", reasons.back());
  }
  if (required == "1") {
    throw DeviceError("TRUESTEP_REQUIRE_GPU is 1, and there is no GPU ({})", join(reasons, "; "));
  }
  return emulator(32);
}

}  // namespace

std::string DeviceChoice::option() const {
  const std::string card = index == 0 ? kind : fmt::format("{}:{}", kind, index);
  return (emulated() ? name : card) + (module.empty() ? "" : " --module " + shell_word(module)) + plugin_options();
}

std::string DeviceChoice::description() const {
  if (!engine.empty()) return engine;
  if (kind == "none") return "outputs made elsewhere";
  const std::string place = emulated() ? name + " (emulated on the CPU)" : fmt::format("{} ({}:{})", name, kind, index);
  return profile == "strict" ? place : fmt::format("{} in the {} profile", place, profile);
}

Module DeviceChoice::load_module(bool with_faults) const {
  if (!module.empty()) return Module(module).with_plugins();
  if (with_faults && profile != "strict") throw InputError("faults are built only in the strict profile");
  std::string target = with_faults ? kind + "-faults" : kind;
  if (profile != "strict") target += "-" + profile;
  if (!fs::exists(Module::path_of(target))) {
    throw DeviceError("the module {} is not built; run: ./run build {}", Module::path_of(target).string(), target);
  }
  return Module(Module::path_of(target)).with_plugins();
}

DeviceChoice emulator(int lanes) { return {"emulator", lanes == 64 ? 1 : 0, fmt::format("emu{}", lanes)}; }

Survey survey(const std::string& kind) {
  if (kind == "emulator") return {.devices = {emulator(32), emulator(64)}};
  return find_cards(kind, Probe::in_a_child).survey;
}

DeviceChoice choose_device(const std::string& option, Probe probe) {
  if (option == "auto") return choose_automatically(probe);
  if (option == "emu32" || option == "emu64") return emulator(option == "emu32" ? 32 : 64);
  const std::vector<std::string> parts = split(option, ':');
  const std::string number = parts.size() > 1 ? parts[1] : std::to_string(allotted_card());
  int index = -1;
  const char* end = std::from_chars(number.data(), number.data() + number.size(), index).ptr;
  if ((parts[0] != "cuda" && parts[0] != "hip") || parts.size() > 2 || index < 0 || *end != '\0') {
    throw InputError("--device is '{}', and should be auto, cuda[:N], hip[:N], emu32 or emu64", option);
  }
  return choose_gpu(parts[0], index, probe);
}

DeviceChoice choose_for_module(const fs::path& path, const DeviceChoice& preferred) {
  require_file(path);
  const Module module(fs::absolute(path));
  const std::string kind = module.abi().device_kind;
  if (module.abi().runtime == nullptr) throw InputError("the module {} has no runtime of its own", path.string());
  DeviceChoice choice = kind == preferred.kind ? preferred : choose_device(kind == "emulator" ? "emu32" : kind);
  choice.profile = module.abi().profile;
  choice.module = fs::absolute(path);
  return choice;
}

Device::Device(const DeviceChoice& choice, const Module& module) : module_(module), runtime_(*module.abi().runtime) {
  if (const char* error = runtime_.open(choice.index, &info_)) {
    throw DeviceError("cannot open {}:{}: {}", choice.kind, choice.index, error);
  }
}

std::shared_ptr<std::byte> Device::allocate(std::size_t bytes) const {
  if (bytes > static_cast<std::size_t>(info_.free_bytes)) {
    throw InputError("this needs {} MB of memory on {}, which has {} MB at hand", bytes >> 20, info_.name,
                     info_.free_bytes >> 20);
  }
  void* memory = nullptr;
  if (const char* error = runtime_.allocate(stream(), bytes, &memory)) {
    throw DeviceError("cannot allocate {} MB on {}: {}", bytes >> 20, info_.name, error);
  }
  return {static_cast<std::byte*>(memory), [this](std::byte* freed) { runtime_.release(stream(), freed); }};
}

void Device::copy(void* to, const void* from, std::size_t bytes) const {
  throw_if_failed(runtime_.copy(stream(), to, from, bytes));
}

}  // namespace truestep
