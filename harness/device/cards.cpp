#include "harness/device/cards.hpp"

#include <algorithm>
#include <fstream>
#include <map>

#include "harness/core/error.hpp"
#include "harness/core/text.hpp"
#include "harness/core/workers.hpp"

namespace truestep {
namespace {

// The first letter of what the process that looks for cards sends. A card's name or a reason follows.
constexpr char card_found = '+', card_fails = '!', module_fails = '-', driver_fails = '?';

void report_cards(const std::string& kind, std::optional<int> to_open, const Send& send) {
  char failure = module_fails;
  try {
    const Module module(Module::path_of(kind));
    const truestep_runtime& runtime = *module.abi().runtime;
    failure = driver_fails;
    std::int32_t count = 0;
    throw_if_failed(runtime.count_devices(&count));
    for (int index = 0; index < count; ++index) {
      truestep_device card{.struct_size = sizeof(truestep_device)};
      const char* error = runtime.describe(index, &card);
      send(card_found + std::string(error != nullptr ? error : card.name));
    }
    failure = card_fails;
    if (to_open && *to_open < count) const Device opened({kind, *to_open}, module);
  } catch (const std::exception& error) {
    send(failure + join(split(error.what(), '\n'), " "));
  }
}

// The driver gives gfx90a as 90010. Any Radeon has this folder, the graphics inside a Ryzen too.
bool has_amd_card(const fs::path& root) {
  std::error_code absent;
  const std::vector<std::string> built_for = split(TRUESTEP_HIP_ARCHITECTURES, ' ');
  for (const fs::path& node : fs::directory_iterator(root / "sys/class/kfd/kfd/topology/nodes", absent)) {
    std::ifstream properties(node / "properties");
    std::string key;
    for (std::uint64_t value = 0; properties >> key >> value;) {
      const std::string name = fmt::format("gfx{}{:x}{:x}", value / 10000, value / 100 % 100, value % 100);
      if (key == "gfx_target_version" && std::ranges::count(built_for, name) > 0) return true;
    }
  }
  return false;
}

}  // namespace

bool machine_has_card(const std::string& kind, const fs::path& root) {
  if (kind == "hip") return fs::exists(root / "dev/kfd") && has_amd_card(root);
  // The others are those of WSL and of a Jetson.
  return fs::exists(root / "dev/nvidiactl") || fs::exists(root / "dev/dxg") || fs::exists(root / "dev/nvgpu");
}

std::string describe_missing(const std::string& module) {
  if (is_build_tree()) return fmt::format("the module {0} is not built (./run build {0})", module);
  return fmt::format("this installation lacks the module {}{}", module,
                     module == "cuda" ? " (install the wheel that `./run wheel --cuda` makes)" : "");
}

Cards find_cards(const std::string& kind, Probe probe, std::optional<int> to_open) {
  if (!fs::exists(Module::path_of(kind))) return {{.why_none = describe_missing(kind)}};
  Cards cards{{.why_none = "its module loads, and finds no card"}};
  Survey& found = cards.survey;
  const auto receive = [&](int, const std::string& message) {
    const char tag = message.front();
    const std::string text = message.substr(1);
    if (tag == card_found) {
      found.devices.push_back({kind, static_cast<int>(found.devices.size()), text});
    } else if (tag == card_fails) {
      cards.failure_to_open = text;
    } else {
      found.why_none = text;
      // A bundle may hold the module of a runtime that this machine has no use for.
      found.failed = tag == driver_fails || machine_has_card(kind);
    }
  };
  if (probe == Probe::in_this_process) {
    report_cards(kind, to_open, [&](const std::string& message) { receive(0, message); });
    return cards;
  }
  // Once this process uses a card, a child of it can open none, so no question is asked twice.
  static std::map<std::pair<std::string, std::optional<int>>, Cards> answers;
  if (answers.contains({kind, to_open})) return answers.at({kind, to_open});
  constexpr double patience = 120;
  run_in_workers({.count = 1,
                  .prepare = [&](int) { return kind; },
                  .work =
                      [&](const std::string& request, const Send& send) {
                        report_cards(request, to_open, send);
                        return false;
                      },
                  .receive = receive,
                  .finish =
                      [&](int, const std::optional<Death>& death) {
                        if (death) receive(0, driver_fails + ("its driver " + death->cause));
                      }},
                 1, patience);
  return answers[{kind, to_open}] = cards;
}

}  // namespace truestep
