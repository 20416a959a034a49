#include "gpu/module/call.hpp"

#include <cstdlib>
#include <limits>

namespace truestep::gpu {

Worlds Call::worlds() const { return {settings_.worlds, {planted(Fault::ignored_mask) ? nullptr : call_.active}}; }

int Call::tunable(std::string_view name) const {
  for (const auto& [known, value] : settings_.tunables) {
    if (known == name) return value;
  }
  throw std::runtime_error("the variant reads the tunable '" + std::string(name) + "', which it does not declare");
}

const truestep_array* Call::find(std::string_view name) const {
  for (int i = 0; i < call_.array_count; ++i) {
    if (call_.arrays[i]->name == name) return call_.arrays[i];
  }
  return nullptr;
}

const truestep_array& Call::array(std::string_view name, int type, int rank, bool may_be_absent) const {
  static constexpr truestep_array absent{};
  const truestep_array* found = find(name);
  const auto subject = [&] { return "the array '" + std::string(name) + "'"; };
  if (found == nullptr) {
    if (may_be_absent) return absent;
    throw std::runtime_error(subject() + " is missing");
  }
  if (found->type != type || found->rank != rank || found->shape[0] != settings_.worlds) {
    throw std::runtime_error(subject() + " has the wrong type, rank or number of worlds");
  }
  std::int64_t reach = 0;
  for (int axis = 1; axis < rank; ++axis) reach += found->shape[axis] * std::abs(found->stride[axis]);
  if (reach > std::numeric_limits<int>::max()) decline("one world of " + subject() + " spans over 2^31 elements");
  return *found;
}

void* Call::take(std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  void* piece = dry_run_ ? nullptr : static_cast<char*>(call_.workspace) + taken_;
  taken_ += (bytes + alignment - 1) / alignment * alignment;
  return piece;
}

}  // namespace truestep::gpu
