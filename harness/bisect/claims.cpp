#include "harness/bisect/claims.hpp"

#include <set>

#include "harness/verify/twins.hpp"

namespace truestep {
namespace {

// The variant itself, its twins for all outputs and worlds, their twins, and so on.
void add_twins(const Variant& variant, const Module& module, std::set<std::string>& names) {
  if (!names.insert(variant.name()).second) return;
  for (const truestep_twin* claim : variant.twins()) {
    if (claim->output != nullptr || claim->where != nullptr) continue;
    const auto [own, twin] = twins_of(*claim, variant, module);
    if (own.name() == variant.name()) add_twins(twin, module, names);
  }
}

}  // namespace

std::string claim_between(const Pipeline& good, const Pipeline& bad, const std::string& stage) {
  // Another build promises nothing about this one's bits.
  if (good.device.module != bad.device.module || good.device.profile != bad.device.profile) return "";
  const Variant& first = good.variants.at(stage);
  const Variant& second = bad.variants.at(stage);
  const bool elsewhere = good.device.option() != bad.device.option();
  if (elsewhere && !(first.claims(TRUESTEP_DEVICE_INVARIANT) && second.claims(TRUESTEP_DEVICE_INVARIANT))) return "";
  if (first.name() == second.name())
    return elsewhere ? fmt::format("{} claims the same bits on every device", first.name()) : "";
  std::set<std::string> of_first;
  std::set<std::string> of_second;
  add_twins(first, good.module, of_first);
  add_twins(second, bad.module, of_second);
  if (std::ranges::none_of(of_first, [&](const std::string& name) { return of_second.contains(name); })) return "";
  return fmt::format("{} and {} claim the same bits", second.name(), first.name());
}

}  // namespace truestep
