#include "gpu/module/part.hpp"

#include "gpu/module/registry.hpp"

namespace truestep::gpu {

Part::Part(Call& whole, const std::string& variant)
    : whole_(whole), variant_(find_variant(variant)), settings_(whole.settings_) {
  settings_.tunables.clear();
  for (const Tunable& tunable : variant_.tunables) tune(settings_, tunable, tunable.standard);
  for (int i = 0; i < whole.call_.array_count; ++i) arrays_.push_back(*whole.call_.arrays[i]);
}

void Part::add(truestep_array array) {
  array.struct_size = sizeof(truestep_array);
  array.shape[0] = settings_.worlds;
  // The first array of a name is the one that is found.
  arrays_.insert(arrays_.begin(), array);
}

const Operand* Part::operand(std::string_view name) const {
  for (const Operand& operand : variant_.operands) {
    if (operand.name == name) return &operand;
  }
  return nullptr;
}

Call Part::make_call(const std::int32_t* active, bool dry_run) {
  pointers_.clear();
  for (const truestep_array& array : arrays_) pointers_.push_back(&array);
  return {settings_,
          whole_.keepsakes_,
          {sizeof(truestep_call), static_cast<std::int32_t>(pointers_.size()), pointers_.data(), active, workspace_,
           whole_.call_.stream},
          dry_run};
}

void Part::settle() {
  Call sizing = make_call(nullptr, true);
  try {
    run_variant(variant_, sizing, settings_.precision);
  } catch (const Call::Declined& reason) {
    Call::decline(std::string("uses ") + variant_.name + ", which " + reason.what());
  }
  workspace_ = whole_.take(sizing.workspace_taken());
}

void Part::reset(const std::int32_t* active) {
  Call call = make_call(active, whole_.dry_run_);
  reset_variant(variant_, call);
}

void Part::enqueue(const std::int32_t* active) {
  Call call = make_call(active, whole_.dry_run_);
  run_variant(variant_, call, settings_.precision);
}

}  // namespace truestep::gpu
