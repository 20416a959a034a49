// The path of a spatial tendon. `p` is the problem of any stage that has the kinematics.
#pragma once

#include "gpu/common/points.hpp"
#include "gpu/common/wrap.hpp"

namespace truestep::gpu {

// Calls visit(site, the element of the path before the next site or −1, that next site, 1 over the last pulley's
// divisor).
template <class Visit>
SIMT_DEVICE void for_each_span(const DeviceModel& m, int id, const Visit& visit) {
  float share = 1;
  for (int at = m.tendon_adr[id]; at + 1 < m.tendon_adr[id] + m.tendon_num[id]; ++at) {
    if (m.wrap_type[at] == wrap_kind::pulley && !planted(Fault::lost_pulley)) share = 1 / m.wrap_prm[at];
    if (m.wrap_type[at] != wrap_kind::site || m.wrap_type[at + 1] == wrap_kind::pulley) continue;
    const bool wraps = m.wrap_type[at + 1] != wrap_kind::site;
    visit(m.wrap_objid[at], wraps ? at + 1 : -1, m.wrap_objid[at + (wraps ? 2 : 1)], share);
  }
}

// Calls straight(body, point, next body, next point) for each straight part, and returns the whole length.
template <class Problem, class Straight>
SIMT_DEVICE float follow_span(const Problem& p, int w, int from, int around, int to, const Straight& straight) {
  const DeviceModel& m = p.m;
  const Vec3 a = site_pose(p, w, from).p;
  const Vec3 b = site_pose(p, w, to).p;
  // Without a wrap the first part ends at b.
  Vec3 on = b;
  Vec3 off{};
  int middle = m.site_bodyid[to];
  Wrap wrap{};
  if (around >= 0) {
    const int geom = m.wrap_objid[around];
    const auto side = static_cast<int>(m.wrap_prm[around]);
    const Vec3 centre = load_vec3(p.geom_xpos[w].row(geom));
    const Axes X = load_axes(p.geom_xmat[w].row(geom));
    wrap = wrap_around(m, m.wrap_type[around] == wrap_kind::sphere, m.geom_size[3 * geom], X.to_local(a - centre),
                       X.to_local(b - centre), side >= 0,
                       side >= 0 ? X.to_local(site_pose(p, w, side).p - centre) : Vec3{});
    if (wrap.touches)
      on = centre + X.to_world(wrap.on), off = centre + X.to_world(wrap.off), middle = m.geom_bodyid[geom];
  }
  // One call serves all lanes, whether their spans wrap or not.
  SIMT_NO_UNROLL
  for (int part = 0; part < (wrap.touches ? 2 : 1); ++part) {
    straight(part == 0 ? m.site_bodyid[from] : middle, part == 0 ? a : off, part == 0 ? middle : m.site_bodyid[to],
             part == 0 ? on : b);
  }
  return wrap.touches ? length(on - a) + wrap.length + length(b - off) : length(b - a);
}

// These two are the acceleration of a length when every qacc is 0.
template <class Problem>
SIMT_DEVICE float drift_of_span(const Problem& p, int w, int from, int to) {
  const int first = p.m.site_bodyid[from];
  const int second = p.m.site_bodyid[to];
  if (first == second) return 0;
  const Vec3 a = site_pose(p, w, from).p;
  const Vec3 b = site_pose(p, w, to).p;
  const Vec3 n = unit(b - a);
  const Vec3 parting = load_spatial(p.cvel[w].row(second)).at(arm_to(p, w, second, b)) -
                       load_spatial(p.cvel[w].row(first)).at(arm_to(p, w, first, a));
  const float along = dot(n, drift_at(p, w, second, b).linear - drift_at(p, w, first, a).linear);
  const float distance = length(b - a);
  return distance > guard ? along + dot(parting, parting.plus(n, -dot(n, parting))) / distance : along;
}

template <class Problem>
SIMT_DEVICE float tendon_drift(const Problem& p, int w, int id) {
  float acceleration = 0;
  for_each_span(p.m, id, [&](int from, int /*around*/, int to, float share) {
    acceleration = multiply_add(drift_of_span(p, w, from, to), share, acceleration);
  });
  return acceleration;
}

}  // namespace truestep::gpu
