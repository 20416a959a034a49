#include "harness/verify/twins.hpp"

#include "harness/core/text.hpp"

namespace truestep {

std::pair<Variant, Variant> twins_of(const truestep_twin& claim, const Variant& claimant, const Module& module) {
  Variant own = claimant;
  for (const std::string& setting : split(claim.given != nullptr ? claim.given : "", ':')) own.tune(setting);
  const std::vector<std::string> parts = split(claim.variant, ':');
  Variant twin = module.select(parts[0]).front();
  for (std::size_t i = 0; i < own.tunables().size(); ++i) twin.tune(own.setting(i));
  for (std::size_t i = 1; i < parts.size(); ++i) twin.tune(parts[i]);
  return {own, twin};
}

BitScope scope_of(const truestep_twin& claim, const Variant& claimant, const Calls& calls, const Run& run) {
  BitScope scope;
  if (claim.output != nullptr) scope.outputs = split(claim.output, ' ');
  for (const std::string& name : scope.outputs) {
    if ((claimant.operand(name)->flags & TRUESTEP_PARTIAL) != 0) scope.partial.push_back(name);
  }
  if (claim.where == nullptr) return scope;
  scope.holds = [&, parts = split(claim.where, '=')](std::size_t call, int world) {
    const double value = (run[call].contains(parts[0]) ? run[call] : calls.inputs[call]).at(parts[0]).get(world);
    return parts.size() > 1 ? value == std::stod(parts[1]) : value != 0;
  };
  return scope;
}

}  // namespace truestep
