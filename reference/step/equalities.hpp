// What an equality holds together.
#pragma once

#include "reference/step/kinematics.hpp"

namespace truestep::reference {

// The bodies of a connect or a weld, or the joints of a joint equality. The second joint may be −1.
inline std::array<int, 2> operands_of(const StepModel& m, int id) {
  const std::array objects{m.eq_obj1id[id], m.eq_obj2id[id]};
  if (m.eq_objtype[id] != site_operands) return objects;
  return {m.site_bodyid[objects[0]], m.site_bodyid[objects[1]]};
}

// Of one side of a connect or a weld.
template <class Real>
Pose<Real> operand_frame(const StepModel& m, StepData<Real>& data, int id, int side) {
  using V = Vec3<Real>;
  using Q = Quat<Real>;
  const int body = operands_of(m, id)[side];
  const Pose<Real> pose{data.input("xpos").vector(body), orientation(data, body)};
  const int site = side == 0 ? m.eq_obj1id[id] : m.eq_obj2id[id];
  if (m.eq_objtype[id] == site_operands) return pose.then(V::load(m.site_pos, site), Q::load(m.site_quat, site));
  const bool weld = m.eq_type[id] == equality_type::weld;
  const double* anchors = m.eq_data + 11 * id;
  return pose.then(V::load(anchors, weld ? 1 - side : side), weld && side == 0 ? Q::load(anchors + 6) : Q{{Real(1)}});
}

}  // namespace truestep::reference
