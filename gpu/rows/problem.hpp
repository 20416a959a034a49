// The arrays of the `rows` stage.
//
// A source is something that may make rows: each equality, the friction loss of each dof and tendon, each side of the
// limit of each joint and tendon, and each place in the order of the contacts. Their rows follow each other in that
// order.
#pragma once

#include "gpu/common/jacobian.hpp"
#include "gpu/common/points.hpp"

namespace truestep::gpu::rows {

// One row, before it is stored. Its J is stored already.
struct Row {
  int type, id;
  float pos, R, aref;
};

// One row of J, by its dofs. It starts as zeros.
class Entries {
 public:
  SIMT_DEVICE explicit Entries(const Vector<float>& dense) : values_(dense) {}
  SIMT_DEVICE Entries(const Vector<float>& values, const RowSpans& spans)
      : values_(values),
        low_end_(spans.low.end()),
        low_shift_(spans.low.first),
        high_shift_(spans.high.first - spans.low.count) {}

  SIMT_DEVICE float& operator[](int dof) const { return values_[dof - (dof < low_end_ ? low_shift_ : high_shift_)]; }

 private:
  Vector<float> values_;
  int low_end_ = 0, low_shift_ = 0, high_shift_ = 0;
};

struct Problem {
  Worlds worlds;
  DeviceModel m;
  AppliedForces applied;
  Vectors<const float> qpos, qvel, ten_length, ten_J, dist, includemargin;
  Matrices<const float> xpos, xquat, subtree_com, cdof, cdof_dot, cvel;
  Matrices<const float> contact_pos, frame, friction, solref, solreffriction, solimp;
  Scalars<const std::int32_t> ncon;
  Vectors<const std::int32_t> tree_asleep, order, dim;
  Matrices<const std::int32_t> geom;

  Scalars<std::int32_t> nefc, rows_wanted;
  Vectors<std::int32_t> type, id, tree_island;
  Matrices<float> J;
  Matrices<std::int32_t> spans;  // only if J is packed
  Vectors<float> pos, D, aref, frictionloss, mu;
  Vectors<std::int32_t> first_row, awake;  // of each source, and one more; of each island

  explicit Problem(Call& call);

  SIMT_EITHER_SIDE
  template <class Visit>
  SIMT_ANYWHERE void for_arrays(const Visit& visit) {
    visit(qpos, qvel, dist, includemargin, subtree_com, cdof, contact_pos, frame, friction, solref, solimp, order, dim,
          geom, type, id, tree_island, J, spans, pos, D, aref, frictionloss, first_row);
  }

  [[nodiscard]] SIMT_ANYWHERE int first_tendon_friction() const { return m.neq + m.nv; }
  [[nodiscard]] SIMT_ANYWHERE int first_limit() const { return first_tendon_friction() + m.ntendon; }
  [[nodiscard]] SIMT_ANYWHERE int first_tendon_limit() const { return first_limit() + 2 * m.njnt; }
  [[nodiscard]] SIMT_ANYWHERE int first_contact() const { return first_tendon_limit() + 2 * m.ntendon; }
  [[nodiscard]] SIMT_DEVICE int contacts(int w) const { return smaller(ncon[w], order.size); }

  [[nodiscard]] SIMT_DEVICE int body_of(int w, int contact, int side) const {
    return m.geom_bodyid[geom[w](contact, side)];
  }

  // The trees of a tendon never sleep, so its equality joins none.
  [[nodiscard]] SIMT_DEVICE int operand_tree(int equality, int side) const {
    if (m.eq_type[equality] == equality_type::tendon) return -1;
    const int object = m.operand(equality, side);
    if (m.eq_type[equality] != equality_type::joint) return m.body_treeid[object];
    return object < 0 ? -1 : m.dof_treeid[m.jnt_dofadr[object]];
  }

  [[nodiscard]] SIMT_DEVICE bool is_awake(int w, int tree) const { return tree >= 0 && tree_island[w][tree] >= 0; }

  // The sum of both bodies' weights for translation (0) or rotation (1).
  [[nodiscard]] SIMT_DEVICE float weight(int a, int b, int turning) const {
    return m.body_invweight0[2 * a + turning] + m.body_invweight0[2 * b + turning];
  }

  // Stores entry(the column of a's Jacobian at its point, less that of b's) for each dof, and returns J·qvel. Dofs that
  // move both are left out if the points are the same.
  template <class Entry>
  // NOLINTNEXTLINE(modernize-use-nodiscard): some callers want only the row.
  SIMT_DEVICE float walk_chains(int w, const Entries& row, int a, const Vec3& on_a, int b, const Vec3& on_b,
                                bool same_point, const Entry& entry) const {
    float velocity = 0;
    for_relative_jacobian(*this, w, a, on_a, b, on_b, same_point, [&](int dof, const Spatial& column) {
      velocity = multiply_add(row[dof] = entry(column), qvel[w][dof], velocity);
    });
    return velocity;
  }
};

inline Problem::Problem(Call& call)
    : worlds(call.worlds()),
      m(call.prepared<ModelTables>().device),
      applied(call),
      qpos(call.vectors<const float>("qpos")),
      qvel(call.vectors<const float>("qvel")),
      ten_length(call.vectors<const float>("ten_length", m.ntendon == 0)),
      ten_J(call.vectors<const float>("ten_J", m.nJten == 0)),
      dist(call.vectors<const float>("contact_dist")),
      includemargin(call.vectors<const float>("contact_includemargin")),
      xpos(call.matrices<const float>("xpos")),
      xquat(call.matrices<const float>("xquat")),
      subtree_com(call.matrices<const float>("subtree_com")),
      cdof(call.matrices<const float>("cdof")),
      cdof_dot(call.matrices<const float>("cdof_dot")),
      cvel(call.matrices<const float>("cvel")),
      contact_pos(call.matrices<const float>("contact_pos")),
      frame(call.matrices<const float>("contact_frame")),
      friction(call.matrices<const float>("contact_friction")),
      solref(call.matrices<const float>("contact_solref")),
      solreffriction(call.matrices<const float>("contact_solreffriction")),
      solimp(call.matrices<const float>("contact_solimp")),
      ncon(call.scalars<const std::int32_t>("ncon")),
      tree_asleep(call.vectors<const std::int32_t>("tree_asleep")),
      order(call.vectors<const std::int32_t>("contact_order")),
      dim(call.vectors<const std::int32_t>("contact_dim")),
      geom(call.matrices<const std::int32_t>("contact_geom")),
      nefc(call.scalars<std::int32_t>("nefc")),
      rows_wanted(call.scalars<std::int32_t>("rows_wanted")),
      type(call.vectors<std::int32_t>("efc_type")),
      id(call.vectors<std::int32_t>("efc_id")),
      tree_island(call.vectors<std::int32_t>("tree_island")),
      J(call.matrices<float>("efc_J")),
      spans(call.matrices<std::int32_t>("efc_spans", Call::optional)),
      pos(call.vectors<float>("efc_pos")),
      D(call.vectors<float>("efc_D")),
      aref(call.vectors<float>("efc_aref")),
      frictionloss(call.vectors<float>("efc_frictionloss")),
      mu(call.vectors<float>("contact_mu")),
      first_row(call.workspace<std::int32_t>(first_contact() + order.size + 1)),
      awake(call.workspace<std::int32_t>(m.ntree)) {}

}  // namespace truestep::gpu::rows
