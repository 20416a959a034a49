#include "harness/device/module.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cfenv>
#include <charconv>
#include <limits>
#include <set>

#include "harness/core/error.hpp"
#include "harness/core/text.hpp"
#include "harness/device/plugins.hpp"
#include "harness/stages/stage.hpp"
#include "truestep/contract.hpp"

namespace truestep {
namespace {

// A library linked with -ffast-math turns on flush-to-zero for the whole process when it is loaded.
bool arithmetic_is_ieee() {
  volatile float value = std::numeric_limits<float>::min();
  value = value / 2;
  return value * 2 > 0 && std::fegetround() == FE_TONEAREST;
}

}  // namespace

Variant::Variant(const truestep_variant& described) : abi_(&described) {
  for (const truestep_tunable* tunable : tunables()) values_.push_back(tunable->standard);
}

std::string Variant::name() const {
  std::string text = base_name();
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (values_[i] != tunables()[i]->standard) text += ":" + setting(i);
  }
  return text;
}

std::vector<std::string> Variant::claim_names(std::uint32_t among) const {
  const std::vector<std::pair<std::uint32_t, const char*>> known{{TRUESTEP_REPEATABLE, "repeat"},
                                                                 {TRUESTEP_BATCH_INVARIANT, "batch"},
                                                                 {TRUESTEP_DEVICE_INVARIANT, "devices"},
                                                                 {TRUESTEP_CAPTURABLE, "capturable"},
                                                                 {TRUESTEP_STRIDED, "strided"},
                                                                 {TRUESTEP_MASKED, "masked"},
                                                                 {TRUESTEP_SHARP, "sharp"}};
  std::vector<std::string> names;
  for (const auto& [claim, name] : known) {
    if (claims(claim & among)) names.emplace_back(name);
  }
  return names;
}

std::string Variant::setting(std::size_t tunable) const {
  const truestep_tunable& described = *tunables()[tunable];
  const std::int32_t value = values_[tunable];
  return fmt::format("{}={}", described.name,
                     described.choices != nullptr ? split(described.choices, ' ').at(value) : std::to_string(value));
}

bool Variant::tune(const std::string& setting) {
  const std::vector<std::string> parts = split(setting, '=');
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const truestep_tunable& tunable = *tunables()[i];
    if (parts[0] != tunable.name) continue;
    const std::string& word = parts.back();
    std::int32_t& value = values_[i];
    if (tunable.choices != nullptr) {
      const std::vector<std::string> choices = split(tunable.choices, ' ');
      value = static_cast<std::int32_t>(std::find(choices.begin(), choices.end(), word) - choices.begin());
      if (value < std::ssize(choices)) return true;
      throw InputError("{}: in '{}', {} should be one of {}", base_name(), setting, tunable.name, join(choices, ", "));
    }
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc{} || end != word.data() + word.size() || value < tunable.least || value > tunable.most ||
        (value - tunable.least) % tunable.step != 0) {
      throw InputError("{}: in '{}', {} should be from {} to {} in steps of {}", base_name(), setting, tunable.name,
                       tunable.least, tunable.most, tunable.step);
    }
    return true;
  }
  return false;
}

fs::path Module::path_of(const std::string& name) { return installation_root() / "lib" / "truestep" / (name + ".so"); }

Module::Module(const fs::path& path) {
#ifdef TRUESTEP_EMULATOR_USES_FMA
  // An illegal instruction would be taken for a crash of the kernel.
  if (path.filename().string().starts_with("emulator") && !__builtin_cpu_supports("fma")) {
    throw DeviceError("{} was built for processors with FMA, which this one lacks; build truestep here", path.string());
  }
#endif
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw DeviceError("cannot load the module {}: {}", path.string(), dlerror());
  if (!arithmetic_is_ieee()) {
    std::fesetenv(FE_DFL_ENV);
    throw DeviceError("loading {} changed the floating-point mode; do not link it with -ffast-math", path.string());
  }
  const auto get_module = reinterpret_cast<decltype(&truestep_get_module)>(dlsym(library, "truestep_get_module"));
  abi_ = get_module != nullptr ? get_module() : nullptr;
  if (abi_ == nullptr) throw DeviceError("{} is no kernel module: it lacks truestep_get_module", path.string());
  if (abi_->abi_version != TRUESTEP_ABI_VERSION || abi_->struct_size < sizeof(truestep_module)) {
    throw DeviceError("{} has ABI version {} and struct_size {}; this release needs {} and at least {}", path.string(),
                      abi_->abi_version, abi_->struct_size, TRUESTEP_ABI_VERSION, sizeof(truestep_module));
  }
}

std::vector<Variant> Module::variants() const {
  std::vector<Variant> all;
  all.reserve(abi_->variant_count);
  for (int i = 0; i < abi_->variant_count; ++i) all.emplace_back(*abi_->variants[i]);
  all.insert(all.end(), added_.begin(), added_.end());
  return all;
}

Module Module::with_plugins() const {
  Module extended = *this;
  for (const Module& plugin : plugins()) {
    if (std::string_view(plugin.abi().device_kind) != abi_->device_kind) continue;
    for (const Variant& variant : plugin.variants()) {
      extended.added_.push_back(variant);
      if (abi_->adopt != nullptr) extended.abi_ = abi_->adopt(&variant.abi());
    }
  }
  return extended;
}

std::vector<Variant> Module::select(const std::string& pattern) const {
  const std::vector<std::string> parts = split(pattern, ':');
  std::vector<Variant> selected;
  std::vector<std::string> names;
  for (const Variant& variant : variants()) {
    names.push_back(variant.base_name());
    if (matches_glob(parts[0], names.back())) selected.push_back(variant);
  }
  if (selected.empty()) {
    throw InputError("no variant matches '{}' (see: truestep list variants){}", parts[0], suggestion(parts[0], names));
  }
  for (const std::string& setting : std::span(parts).subspan(1)) {
    for (Variant& variant : selected) {
      if (!variant.tune(setting)) {
        throw InputError("{} has no tunable for '{}' (see: truestep list variants)", variant.base_name(), setting);
      }
    }
  }
  return selected;
}

std::vector<Variant> Module::select(const std::vector<std::string>& patterns, const std::string& stage) const {
  std::vector<Variant> selected;
  std::set<std::string> seen;
  for (const std::string& pattern : patterns.empty() ? std::vector<std::string>{"*"} : patterns) {
    for (const Variant& variant : select(pattern)) {
      if (variant.name().starts_with(stage + "/") && seen.insert(variant.name()).second) selected.push_back(variant);
    }
  }
  return selected;
}

Variant Module::instrument(const std::string& name) const {
  for (const truestep_variant* one : std::span(abi_->instruments, abi_->instrument_count)) {
    if (one->name == "instrument/" + name) return Variant(*one);
  }
  throw DeviceError("the {} module has no instrument/{}, so it cannot run a rollout", abi_->device_kind, name);
}

const truestep_fault& Module::fault(const std::string& name) const {
  std::vector<std::string> names;
  for (const truestep_fault* fault : faults()) {
    if (lower_case(fault->name) == lower_case(name)) return *fault;
    names.emplace_back(fault->name);
  }
  throw InputError("there is no fault '{}' (see: truestep list faults){}", name, suggestion(name, names));
}

std::map<std::string, std::string> parts_of(const Variant& variant, int dofs) {
  std::map<std::string, std::string> parts;
  for (std::size_t i = 0; i < variant.tunables().size(); ++i) {
    const std::vector<std::string> setting = split(variant.setting(i), '=');
    const Stage* stage = find_stage(setting[0]);
    if (stage == nullptr || !stage->is(step::in_solve)) continue;
    const char* by_size = dofs <= by_size_dofs ? "crout-shared" : "serial";
    parts[setting[0]] = setting[1] == "by-size" ? by_size : setting[1];
  }
  return parts;
}

bool holds_fault(const Variant& variant, const truestep_fault& fault) {
  std::vector<std::string> names{variant.base_name()};
  for (const auto& [stage, part] : parts_of(variant, 0)) names.push_back(fmt::format("{}/{}", stage, part));
  return std::ranges::any_of(split(fault.variants, ' '), [&](const std::string& pattern) {
    return std::ranges::any_of(names, [&](const std::string& name) { return matches_glob(pattern, name); });
  });
}

void require_fault_in(const std::vector<Variant>& variants, const truestep_fault* fault) {
  if (fault != nullptr && std::ranges::none_of(variants, [&](const Variant& one) { return holds_fault(one, *fault); }))
    throw InputError("the fault {} is in {}, which this run would not reach", fault->name, fault->variants);
}

}  // namespace truestep
