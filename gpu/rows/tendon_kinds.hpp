// The rows of tendons: friction loss, limits and equalities.
#pragma once

#include "gpu/rows/kinds.hpp"

namespace truestep::gpu::rows {

// A tendon that no dof moves has no rows. `id` may be −1.
SIMT_DEVICE bool tendon_moves(const Problem& p, int w, int id) {
  if (id < 0) return false;
  for (int slot = p.m.tendon_rows.rowadr[id]; slot < p.m.tendon_rows.end(id); ++slot) {
    if (p.ten_J[w][slot] != 0) return true;
  }
  return false;
}

// Adds a multiple of the tendon's Jacobian to the row, and returns what that adds to the row's velocity.
SIMT_DEVICE float add_tendon(const Problem& p, int w, const Entries& row, int id, float scale) {
  const SparseRows& layout = p.m.tendon_rows;
  for (int slot = layout.rowadr[id]; slot < layout.end(id); ++slot) {
    float& entry = row[layout.colind[slot]];
    entry = multiply_add(scale, p.ten_J[w][slot], entry);
  }
  return scale * layout.times(id, p.ten_J[w], p.qvel[w]);
}

SIMT_DEVICE Row tendon_friction_row(const Problem& p, int w, const Entries& row, int id) {
  const Softness soft(p.m, p.m.tendon_solref_fri + 2 * id, p.m.tendon_solimp_fri + 5 * id, 0);
  const float velocity = add_tendon(p, w, row, id, 1);
  return {row_type::tendon_friction, id, 0, soft.regulariser(p.m.tendon_invweight0[id]), soft.reference(velocity, 0)};
}

SIMT_DEVICE float tendon_clearance(const Problem& p, int w, int id, int side) {
  const float inside = p.ten_length[w][id] - p.m.tendon_range[2 * id + side];
  return side == 0 ? inside : -inside;
}

SIMT_DEVICE Row tendon_limit_row(const Problem& p, int w, const Entries& row, int id, int side) {
  const DeviceModel& m = p.m;
  const float pos = tendon_clearance(p, w, id, side);
  const float violation = pos - (planted(Fault::lost_tendon_margin) ? 0 : m.tendon_margin[id]);
  const float velocity = add_tendon(p, w, row, id, side == 0 ? 1 : -1);
  const Softness soft(m, m.tendon_solref_lim + 2 * id, m.tendon_solimp_lim + 5 * id, violation);
  return {row_type::tendon_limit, id, pos, soft.regulariser(m.tendon_invweight0[id]),
          soft.reference(velocity, violation)};
}

SIMT_DEVICE Row tendon_equality_row(const Problem& p, int w, const Entries& row, int id) {
  const DeviceModel& m = p.m;
  const auto shift = [&](int tendon) { return p.ten_length[w][tendon] - m.tendon_length0[tendon]; };
  const float* c = m.eq_data + 11 * id;
  const int first = m.eq_obj1id[id];
  const int second = m.eq_obj2id[id];
  const float y = second >= 0 ? shift(second) : 0;
  const float pos = shift(first) - polynomial(y, c[0], c[1], c[2], c[3], c[4]);
  float velocity = add_tendon(p, w, row, first, 1);
  float weight = m.tendon_invweight0[first];
  if (second >= 0) {
    const float slope = planted(Fault::linear_coupling) ? c[1] : polynomial(y, c[1], 2 * c[2], 3 * c[3], 4 * c[4]);
    add_tendon(p, w, row, second, -slope);
    weight += m.tendon_invweight0[second];
    // From the stored row, since the two tendons may cancel in it.
    velocity = 0;
    for (int dof = 0; dof < m.nv; ++dof) velocity = multiply_add(row[dof], p.qvel[w][dof], velocity);
  }
  const Softness soft(m, m.eq_solref + 2 * id, m.eq_solimp + 5 * id, pos);
  return {row_type::equality, id, pos, soft.regulariser(weight), soft.reference(velocity, pos)};
}

}  // namespace truestep::gpu::rows
