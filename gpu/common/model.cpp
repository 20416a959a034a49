#include "gpu/common/model.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace truestep::gpu {
namespace {

// Points each array of the model into one of two blocks, in which they follow each other.
void point_into(Model<float>& model, const std::int32_t* integers, const float* reals) {
  model.for_each([&](const char*, auto& pointer, const char*, int count, int width) {
    const auto take = [&](auto& from) {
      pointer = from == nullptr || count == 0 ? nullptr : std::exchange(from, from + count * width);
    };
    if constexpr (std::is_same_v<decltype(pointer), const float*&>) {
      take(reals);
    } else {
      take(integers);
    }
  });
}

// `on_device` has the layout by rows, and gets that by columns from the one on the host.
SparseRows with_columns(Call& call, SparseRows on_device, const SparseRows& host, int rows, int dofs) {
  std::vector<std::int32_t> row_of_slot;
  for (int row = 0; row < rows; ++row) row_of_slot.insert(row_of_slot.end(), host.rownnz[row], row);
  if (row_of_slot.empty()) return on_device;
  std::vector<std::int32_t> slots(row_of_slot.size());
  std::iota(slots.begin(), slots.end(), 0);
  std::sort(slots.begin(), slots.end(),
            [&](int a, int b) { return std::pair(host.colind[a], a) < std::pair(host.colind[b], b); });
  std::vector<std::int32_t> start(dofs + 1);
  for (const int slot : slots) ++start[host.colind[slot] + 1];
  std::partial_sum(start.begin(), start.end(), start.begin());
  on_device.row_of_slot = call.table(row_of_slot);
  on_device.column_start = call.table(start);
  on_device.column_slots = call.table(slots);
  return on_device;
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
    for (int id = 0; id < host.nu && host.ntrn == 0; ++id) {
      if (host.actuator_trnid[2 * id] == joint) actuators.push_back(id);
    }
    actuator_start.push_back(static_cast<int>(actuators.size()));
  }
  device = {host, call.table(body_end), call.table(body_last_dof), call.table(actuator_start), call.table(actuators)};
  point_into(device, call.table(integers_), call.table(reals_));
  const auto of_tendons = [](const Model<float>& m) {
    return SparseRows{m.ten_J_rowadr, m.ten_J_rownnz, m.ten_J_colind};
  };
  const auto of_actuators = [](const Model<float>& m) {
    return SparseRows{m.actuator_J_rowadr, m.actuator_J_rownnz, m.actuator_J_colind};
  };
  device.tendon_rows = with_columns(call, of_tendons(device), of_tendons(host), host.ntendon, host.nv);
  device.actuator_rows = with_columns(call, of_actuators(device), of_actuators(host), host.ntrn, host.nv);
  if (host.nfluid > 0) list_fluid_elements(call);
}

// A body that has ellipsoids has no box.
void ModelTables::list_fluid_elements(Call& call) {
  std::vector<std::vector<std::int32_t>> ellipsoids(host.nbody);
  for (int geom = 0; geom < host.nfluidgeom; ++geom) {
    if (host.geom_fluid[12 * geom] > 0) ellipsoids[host.geom_bodyid[geom]].push_back(geom);
  }
  std::vector<std::int32_t> bodies;
  std::vector<std::int32_t> geoms;
  std::vector<std::int32_t> start{0};
  for (int body = 0; body < host.nbody; ++body) {
    if (host.body_mass[body] >= guard && body_last_dof[body] >= 0) {
      if (ellipsoids[body].empty()) geoms.push_back(-1);
      geoms.insert(geoms.end(), ellipsoids[body].begin(), ellipsoids[body].end());
      bodies.resize(geoms.size(), body);
    }
    start.push_back(static_cast<int>(geoms.size()));
  }
  device.fluid_elements = start.back();
  device.fluid_body = call.table(bodies);
  device.fluid_geom = call.table(geoms);
  device.fluid_start = call.table(start);
}

}  // namespace truestep::gpu
