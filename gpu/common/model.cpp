#include "gpu/common/model.hpp"

#include <bit>
#include <utility>

namespace truestep::gpu {
namespace {

// Points each array of the model into one of two blocks, in which they follow each other.
void point_into(Model<float>& model, const std::int32_t* integers, const float* reals) {
  model.for_each([&](const char*, auto& pointer, const char*, int count, int width) {
    const auto take = [&](auto& from) {
      pointer = from == nullptr ? nullptr : std::exchange(from, from + count * width);
    };
    if constexpr (std::is_same_v<decltype(pointer), const float*&>) {
      take(reals);
    } else {
      take(integers);
    }
  });
}

}  // namespace

ModelTables::ModelTables(Call& call) {
  host.for_each([&](const char* name, auto& pointer, const char*, int& count, int width) {
    const auto words = call.constant(name, Call::optional);
    if (count == 0) count = static_cast<int>(words.size()) / width;
    if (std::ssize(words) != count * width) throw std::runtime_error(std::string(name) + " has the wrong length");
    for (const std::int32_t word : words) {
      if constexpr (std::is_same_v<decltype(pointer), const float*&>) {
        reals_.push_back(std::bit_cast<float>(word));
      } else {
        integers_.push_back(word);
      }
    }
  });
  point_into(host, integers_.data(), reals_.data());
  host.rules = rules_of(call);

  std::vector<std::int32_t> body_end(host.nbody);
  for (int body = host.nbody - 1; body >= 0; --body) {
    body_end[body] = std::max(body_end[body], body + 1);
    body_end[host.body_parentid[body]] = std::max(body_end[host.body_parentid[body]], body_end[body]);
  }
  for (int body = 0; body < host.nbody; ++body) {
    const int inherited = body > 0 ? body_last_dof[host.body_parentid[body]] : -1;
    body_last_dof.push_back(host.body_dofnum[body] > 0 ? host.body_dofadr[body] + host.body_dofnum[body] - 1
                                                       : inherited);
  }
  std::vector<std::int32_t> actuator_start{0};
  std::vector<std::int32_t> actuators;
  for (int joint = 0; joint < host.njnt; ++joint) {
    for (int id = 0; id < host.nu; ++id) {
      if (host.actuator_trnid[2 * id] == joint) actuators.push_back(id);
    }
    actuator_start.push_back(static_cast<int>(actuators.size()));
  }
  device = {host, call.table(body_end), call.table(body_last_dof), call.table(actuator_start), call.table(actuators)};
  point_into(device, call.table(integers_), call.table(reals_));
}

}  // namespace truestep::gpu
