#include "gpu/module/foreign.hpp"

#include <set>

namespace truestep::gpu {
namespace {

void require_success(const char* failure) {
  if (failure != nullptr) throw std::runtime_error(failure);
}

}  // namespace

bool register_foreign(const truestep_variant& foreign) {
  static std::set<const truestep_variant*> known;
  const std::string_view name = foreign.name;
  if (!name.starts_with("hessian/") && !name.starts_with("cholesky/")) return false;
  constexpr std::uint32_t needed = TRUESTEP_CAPTURABLE | TRUESTEP_STRIDED | TRUESTEP_MASKED;
  if ((foreign.claims & needed) != needed || (foreign.precisions & TRUESTEP_FLOAT32) == 0) return false;
  Variant variant{
      .name = foreign.name, .summary = foreign.summary, .claims = foreign.claims, .operands = {}, .foreign = &foreign};
  for (const truestep_operand* operand : std::span(foreign.operands, foreign.operand_count)) {
    if (operand->starts_as != nullptr) return false;
    variant.operands.push_back({operand->name, operand->format, operand->flags});
  }
  if (!known.insert(&foreign).second) return false;
  const Registration registration(std::move(variant));
  return true;
}

Foreign::Foreign(const truestep_variant& variant, Call& call) : call_(call) {
  std::vector<std::int32_t> tunables;
  for (const truestep_tunable* tunable : std::span(variant.tunables, variant.tunable_count))
    tunables.push_back(tunable->standard);
  const truestep_problem problem{.struct_size = sizeof(truestep_problem),
                                 .worlds = call.settings_.worlds,
                                 .precision = TRUESTEP_FLOAT32,
                                 .array_count = call.call_.array_count,
                                 .arrays = call.call_.arrays,
                                 .tunables = tunables.data(),
                                 .shared_bytes = static_cast<std::int64_t>(call.settings_.shared_bytes)};
  if (const char* reason = variant.declines(&variant, &problem)) Call::decline(reason);
  std::size_t bytes = 0;
  require_success(variant.workspace_bytes(&variant, &problem, &bytes));
  workspace_ = call.take(bytes);
  if (!call.keepsakes_.on_device) return;
  if (!call.keepsakes_.foreign.contains(&variant)) {
    require_success(variant.create(&variant, &problem, &instance_));
    call.keepsakes_.foreign[&variant].reset(instance_, variant.destroy);
  }
  instance_ = call.keepsakes_.foreign.at(&variant).get();
}

void Foreign::run(const char* (*function)(void*, const truestep_call*)) const {
  if (call_.is_dry_run()) return;
  truestep_call raw = call_.call_;
  raw.workspace = workspace_;
  require_success(function(instance_, &raw));
}

}  // namespace truestep::gpu
