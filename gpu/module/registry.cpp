#include "gpu/module/registry.hpp"

#include <algorithm>

#include "gpu/module/foreign.hpp"

namespace truestep::gpu {
namespace {

std::map<std::string_view, Variant>& registry() {
  static std::map<std::string_view, Variant> variants;
  return variants;
}

void add_variants_of_stage(Tunable& tunable) {
  const std::string prefix = std::string(tunable.stage) + "/";
  for (const auto& [name, variant] : registry()) {
    if (!name.starts_with(prefix)) continue;
    const std::string choice(name.substr(prefix.size()));
    if (std::count(tunable.choices.begin(), tunable.choices.end(), choice) == 0) tunable.choices.push_back(choice);
  }
}

bool is_stateful(const Variant& variant) { return (variant.claims & TRUESTEP_STATEFUL) != 0; }

struct Forget {
  static constexpr int max_threads = 128;
  Worlds worlds;
  Scalars<std::int32_t> primed;

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index();
    if (worlds.has(world)) primed[world] = 0;
  }
};

}  // namespace

Registration::Registration(Variant variant) { registry().emplace(variant.name, std::move(variant)); }

const std::map<std::string_view, Variant>& close_registry() {
  for (auto& [name, variant] : registry()) {
    for (Tunable& tunable : variant.tunables) {
      if (tunable.stage != nullptr) add_variants_of_stage(tunable);
      if (!tunable.choices.empty()) tunable.most = static_cast<std::int32_t>(tunable.choices.size()) - 1;
    }
  }
  return registry();
}

const Variant& find_variant(std::string_view name) {
  if (!registry().contains(name)) throw std::runtime_error("this module has no variant " + std::string(name));
  return registry().at(name);
}

void tune(Settings& settings, const Tunable& tunable, int value) {
  settings.tunables[tunable.name] = {value, tunable.choices.empty() ? "" : tunable.choices.at(value)};
}

void run_variant(const Variant& variant, Call& call, int precision) {
  if (variant.foreign != nullptr) return Foreign(*variant.foreign, call).run(variant.foreign->enqueue);
  if (is_stateful(variant)) call.workspace<std::int32_t>();  // Call::primed
  const auto enqueue = precision == TRUESTEP_FLOAT64 ? variant.float64 : variant.float32;
  if (enqueue == nullptr) Call::decline("is not built in this precision");
  enqueue(call);
}

void reset_variant(const Variant& variant, Call& call) {
  if (!is_stateful(variant)) return;
  if (variant.foreign != nullptr) return Foreign(*variant.foreign, call).run(variant.foreign->reset);
  call.launch(thread_per_world(call.worlds(), Forget::max_threads), Forget{call.worlds(), call.primed()});
}

}  // namespace truestep::gpu
