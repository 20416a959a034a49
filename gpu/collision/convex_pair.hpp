// The contacts of two convex shapes that have no closed form.
#pragma once

#include "gpu/collision/epa.hpp"
#include "gpu/collision/patch.hpp"

namespace truestep::gpu::collision {

inline constexpr Axes no_turn{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

// Adds the contacts to `out`, in the pair's frame.
template <class Team = Solo>
SIMT_OUTLINE void rest_on_patch(Touches& out, ConvexPair& pair, const Touch& deepest) {
  Patch<Team>(pair, deepest, out.margin).give([&](const Touch& touch) { out.found[out.count++] = touch; });
}

// This search is serial, so one lane runs it for the team.
template <class Team>
SIMT_DEVICE bool find_deepest_for(ConvexPair& pair, float reach, Touch& deepest) {
  if (Team::ballot(Team::lane() == 0 && find_deepest(pair, reach, deepest)) == 0) return false;
  deepest = {Team::shuffle(deepest.dist, 0), of_lane<Team>(deepest.pos, 0), of_lane<Team>(deepest.normal, 0)};
  return true;
}

// The work is done in the frame of the larger shape, so that a small one loses little to rounding beside a huge one.
// With `several`, a flush face gets more than one contact; on a plane it always does.
template <class Team = Solo>
SIMT_OUTLINE void convex_convex(Touches& out, const Convex& a, const Convex& b, bool several) {
  const bool on_plane = a.type == shape::plane;
  const Geom frame = on_plane || a.extent >= b.extent ? a : b;
  ConvexPair pair{a, b, length(b.p - a.p) + a.extent + b.extent};
  Convex& large = on_plane || a.extent >= b.extent ? pair.a : pair.b;
  Convex& small = &large == &pair.a ? pair.b : pair.a;
  small.p = frame.X.to_local(small.p - frame.p);
  small.X = {frame.X.to_local(small.X.x), frame.X.to_local(small.X.y), frame.X.to_local(small.X.z)};
  large.p = {};
  large.X = no_turn;

  Touch deepest{};
  if (on_plane) {
    const Vec3 lowest = pair.b.support({0, 0, -1});
    const float dist = lowest.z - pair.b.radius();
    deepest = {dist, lowest.with(2, dist / 2), {0, 0, 1}};
    if (!(dist <= out.margin)) return;
  } else if (!find_deepest_for<Team>(pair, out.margin, deepest)) {
    return;
  }
  if ((several || on_plane) && !planted(Fault::one_point_face)) {
    rest_on_patch<Team>(out, pair, deepest);
  } else {
    out.found[out.count++] = deepest;
  }
  for (int k = 0; k < out.count; ++k) {
    out.found[k].pos = frame.p + frame.X.to_world(out.found[k].pos);
    out.found[k].normal = unit(frame.X.to_world(out.found[k].normal));
  }
}

}  // namespace truestep::gpu::collision
