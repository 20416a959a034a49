// The spatial tendons that pull on the subtree of each body with a force or torque sensor. A muscle model has many
// others, and a reading would spend most of its time on walking their paths.
#pragma once

#include <vector>

#include "gpu/common/points.hpp"

namespace truestep::gpu::sensors {

struct FeltTendons {
  const std::int32_t *start, *tendons;  // `start` has an entry for each body, and one more

  // With Call::prepared.
  explicit FeltTendons(Call& call) {
    const Model<float>& m = call.prepared<ModelTables>().host;
    std::vector<bool> senses(m.nbody);
    for (int id = 0; id < m.nsensor; ++id) {
      if (m.sensor_type[id] == sensor::force || m.sensor_type[id] == sensor::torque)
        senses[m.site_bodyid[m.sensor_objid[id]]] = true;
    }
    std::vector<std::int32_t> starts{0};
    std::vector<std::int32_t> felt;
    for (int body = 0; body < m.nbody; ++body) {
      for (int id = 0; id < m.ntendon && senses[body]; ++id) {
        if (pulls_on(m, id, body)) felt.push_back(id);
      }
      starts.push_back(static_cast<int>(felt.size()));
    }
    start = call.table(starts);
    tendons = call.table(felt);
  }

 private:
  static bool pulls_on(const Model<float>& m, int tendon, int root) {
    for (int at = m.tendon_adr[tendon]; at < m.tendon_adr[tendon] + m.tendon_num[tendon]; ++at) {
      if (m.wrap_type[at] == wrap_kind::joint || m.wrap_type[at] == wrap_kind::pulley) continue;
      int body = (m.wrap_type[at] == wrap_kind::site ? m.site_bodyid : m.geom_bodyid)[m.wrap_objid[at]];
      while (body > root) body = m.body_parentid[body];
      if (body == root) return true;
    }
    return false;
  }
};

}  // namespace truestep::gpu::sensors
