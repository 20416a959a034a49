#include "harness/device/device.hpp"

#include <algorithm>
#include <charconv>

#include "harness/core/error.hpp"
#include "harness/core/text.hpp"
#include "harness/device/cards.hpp"
#include "harness/device/plugins.hpp"

namespace truestep {
namespace {

DeviceChoice choose_among(const Cards& cards, const std::string& kind, int index) {
  const Survey& found = cards.survey;
  if (found.failed || !cards.failure_to_open.empty()) {
    throw DeviceError("the {} back end failed: {}\n  to run on the emulator instead, give --device emu32", kind,
                      found.failed ? found.why_none : cards.failure_to_open);
  }
  if (index < std::ssize(found.devices)) return found.devices[index];
  // CTest knows these first words, and shows the test as skipped.
  throw DeviceError("device not present: {}:{}: {}", kind, index,
                    found.devices.empty() ? found.why_none : fmt::format("there are {}", found.devices.size()));
}

DeviceChoice choose_gpu(const std::string& kind, int index, Probe probe) {
  return choose_among(find_cards(kind, probe, index), kind, index);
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
    const int index = allotted_card();
    const Cards cards = find_cards(kind, probe, index);
    const auto count = static_cast<int>(cards.survey.devices.size());
    if (count > 0 && index >= count) return choose_gpu(kind, index % count, probe);
    if (count > 0 || cards.survey.failed) return choose_among(cards, kind, index);
    reasons.push_back(fmt::format("{}: {}", kind, cards.survey.why_none));
    // In a build tree ./run has said why.
    if (machine_has_card(kind) && !is_build_tree()) fmt::print(stderr, "note: passing over {}\n", reasons.back());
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
  if (!fs::exists(Module::path_of(target)))
    throw DeviceError("{}{}", describe_missing(target), emulated() || is_build_tree() ? "" : "; try --device emu32");
  return Module(Module::path_of(target)).with_plugins();
}

DeviceChoice emulator(int lanes) { return {"emulator", lanes == 64 ? 1 : 0, fmt::format("emu{}", lanes)}; }

Survey survey(const std::string& kind) {
  if (kind == "emulator") return {.devices = {emulator(32), emulator(64)}};
  return find_cards(kind, Probe::in_a_child, std::nullopt).survey;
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

Device::Device(const DeviceChoice& choice, const Module& module)
    : module_(module), runtime_(*module.abi().runtime), index_(choice.index) {
  if (const char* error = runtime_.open(choice.index, &info_)) {
    throw DeviceError("cannot open {}:{}: {}", choice.kind, choice.index, error);
  }
}

void* Device::stream() const {
  // The module of an earlier release cannot select. A card that fails to will fail the next call too.
  if (runtime_.struct_size > offsetof(truestep_runtime, select)) runtime_.select(index_);
  return info_.stream;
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
