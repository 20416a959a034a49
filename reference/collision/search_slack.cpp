// The slacks of shapes without a closed form, which engines collide by GJK and EPA and then clip face against face.
#include "reference/collision/contact_slack.hpp"

namespace truestep::reference {
namespace {

// MuJoCo's compiler makes one polygon of the triangles whose normals round to the same two angles, in steps of 0.01.
constexpr double merged_angle = 0.02;

bool is_searched(const ShapePair& pair, const Point& /*n*/) { return pair.a.type != shape::plane; }

// The size of what is round in a shape, or has so many vertices that a search runs out before it has seen them.
double round_size(const Convex& one, int iterations) {
  if (one.type == shape::ellipsoid) return one.extent();
  if (one.type == shape::cylinder) return one.half[0];
  return one.hull && 2 * std::ssize(one.hull->vertices) > iterations ? one.extent() : one.radius;
}

// A polytope of N vertices misses a sphere of the radius R by 2.4·R/N at best. Where the overlap is shallow only a cap
// needs vertices, and each halving of the error takes a number of them that grows as 1/(1 − depth/R). That number is
// measured on MuJoCo 4.2, and so is the share of the depth that it never exceeds.
double error_at_last_iteration(const ShapePair& pair) {
  constexpr double vertices_of_a_halving = 2.5;
  constexpr double share_of_depth = 1.0 / 8;
  const int steps = std::max(pair.collider.iterations, 1);
  const double size = round_size(pair.a, steps) + round_size(pair.b, steps) + std::abs(pair.reach);
  const double depth = std::max(pair.reach - pair.distance, 0.0);
  const double deepest = std::min(size, std::min(pair.a.thickness(), pair.b.thickness()) / 2 + std::abs(pair.reach));
  const auto left_at = [&](double share) { return size * std::exp2(-steps * (1 - share) / vertices_of_a_halving); };
  return size > 0 ? std::min(left_at(std::min(depth / deepest, 1.0)), left_at(0) + share_of_depth * depth) : 0;
}

// It may report either of its two bounds.
Allowance for_last_iteration(const ShapePair& pair, const Point& /*n*/) {
  const double left = error_at_last_iteration(pair);
  return {.missing = left, .shallower = left, .deeper = left, .separation = left, .points = left};
}

bool is_inflated(const ShapePair& pair, const Point& n) { return is_searched(pair, n) && pair.reach > 0; }

// Each shape is grown by half the reach, which rounds its edges. A normal that is right to within an error there is
// turned as on a sphere of that radius, and the points are taken back along it.
Allowance for_inflation(const ShapePair& pair, const Point& /*n*/) {
  const double turn =
      turn_of_nearest_points(pair.reach, pair.error + pair.collider.tolerance + error_at_last_iteration(pair));
  return {.turn = turn, .points = pair.reach * turn / 2};
}

// As for two boxes. Along the normal of a face that is tilted against the best axis, the depth is greater too.
Allowance for_clipping(const ShapePair& pair, const Point& n, const std::vector<Axis>& /*faces*/) {
  const double depth = std::max(std::abs(pair.distance), std::abs(pair.reach));
  const double tilt = std::min(angle_between(n, pair.axes.front().direction), aligned_angle);
  const double slant = depth * (1 - std::cos(aligned_angle));
  // A capsule's edge is its axis, moved by the radius across itself or along the face's normal.
  double rolled = 0;
  for (const Convex* one : {&pair.a, &pair.b}) {
    if (one->type == shape::capsule)
      rolled = one->radius * (1 - std::max(length(cross(n, one->axes[2])), std::cos(aligned_angle)));
  }
  return {.shallower = slant + rolled,
          .deeper = slant + depth * std::tan(tilt) * std::tan(aligned_angle),
          .turn = aligned_angle,
          .points = depth * std::sin(aligned_angle),
          .inside = rolled};
}

// A patch of over four corners is cut down to the four of the largest area, and a cylinder's cap is a polygon to begin
// with. The deepest point may be lost either way.
Allowance for_few_corners(const ShapePair& pair, const Point& /*n*/, const std::vector<Axis>& faces) {
  double rise = 0;
  const bool has_cap = pair.a.type == shape::cylinder || pair.b.type == shape::cylinder;
  for (const Axis& face : faces) {
    const std::vector<PatchCorner> patch = contact_patch(pair.a, pair.b, face);
    for (const PatchCorner& corner : patch.size() > 4 || has_cap ? patch : std::vector<PatchCorner>{})
      rise = std::max(rise, std::min(corner.gap, pair.reach) - pair.distance);
  }
  return {.shallower = rise};
}

bool has_mesh(const ShapePair& pair, const Point& /*n*/) { return pair.b.type == shape::mesh; }

// The polygon is taken to be flat, and its corners to be in its plane. It may be the one next to the most level face.
Allowance for_merged_faces(const ShapePair& pair, const Point& /*n*/, const std::vector<Axis>& faces) {
  double uneven = 0;
  for (const Axis& face : faces) {
    const bool first = face.kind == Axis::face_of_first;
    const Convex& own = first ? pair.a : pair.b;
    if (own.type == shape::mesh)
      uneven += own.hull->unevenness(own.local(first ? face.direction : -face.direction), 2 * merged_angle);
  }
  if (uneven <= pair.error) return {};
  return {.shallower = 2 * uneven, .deeper = 2 * uneven, .points = 2 * uneven};
}

// Only the corners of the mesh's most level face are tried, four of them at most, so a resting edge may be missed.
bool rests_on_edge_of_mesh(const ShapePair& pair, const Point& n) {
  return pair.is(shape::plane, shape::mesh) && pair.flush_corners(n).size() < pair.b.face_towards(-n).size();
}

Allowance for_one_point(const ShapePair& /*pair*/, const Point& /*n*/) { return {.patch = HUGE_VAL}; }

bool is_refined(const ShapePair& pair, const Point& n) { return is_searched(pair, n) && !pair.collider.native; }

// Portal refinement follows the line between the centres, and not the shortest way. Its point is a mean of the centres
// and the portal's corners, and so is anywhere in the shapes. The normal is that of B − A where the line leaves it, so
// the overlap along the normal is at most that along the line.
Allowance for_portal(const ShapePair& pair, const Point& n) {
  const Point line = pair.b.centre - pair.a.centre;
  return {.shallower = pair.reach - pair.distance,
          .deeper = pair.distance - separation(pair.a, pair.b, n),
          .separation = length(line) > 0 ? pair.distance - separation(pair.a, pair.b, unit(line)) : 0,
          .turn = 1,
          .points = pair.a.extent() + pair.b.extent(),
          .patch = HUGE_VAL};
}

bool takes_top_plane(const ShapePair& pair, const Point& n) {
  if (!pair.leaves_by_top(n)) return false;
  const double turn =
      std::min(angle_between(n, *pair.a.normal_towards(pair.a.axes[2])), angle_between(n, pair.a.axes[2]));
  return turn <= pair.angle_error + turn_of_witnesses(pair);
}

// The plane across n at the prism's highest corner stands for the field, even beside the prism.
Allowance for_top_plane(const ShapePair& pair, const Point& n) {
  return {.points = pair.distance - separation(pair.a, pair.b, n)};
}

// No wall and no edge has a part in a contact with a peak. MuJoCo takes even that for a wall if its normal is far from
// the top's, and the limit is measured on 4.2.
bool is_left_sideways(const ShapePair& pair, const Point& /*n*/) {
  constexpr double sideways_cosine = 0.9;
  if (pair.a.type != shape::hfield) return false;
  const Point top = *pair.a.normal_towards(pair.a.axes[2]);
  return pair.leaves_by_top(top) && !(pair.on_peak && dot(pair.axes.front().direction, top) > sideways_cosine);
}

// In place of a contact with a wall, the geom's lowest point is put against the top, and may be over another prism.
Allowance for_wall(const ShapePair& pair, const Point& /*n*/) { return {.shallower = pair.reach - pair.distance}; }

Slack of_clipping(const char* name, decltype(Slack::applies) applies, decltype(Slack::of_faces) amount,
                  const char* source) {
  return {.name = name, .shapes = {}, .applies = applies, .amount = nullptr, .source = source, .of_faces = amount};
}

}  // namespace

// A sphere or an ellipsoid has nothing to clip.
std::vector<Axis> clipped_faces(const ShapePair& pair, const Point& n) {
  if (!pair.rests_on_several() || is_strictly_convex(pair.a.type) || is_strictly_convex(pair.b.type)) return {};
  std::vector<Axis> faces = face_axes_near(pair.a, pair.b, n);
  std::erase_if(faces,
                [&](const Axis& face) { return angle_between(face.direction, n) > aligned_angle + merged_angle; });
  const auto gave_it = [&](const Axis& face) {
    const Convex& own = face.kind == Axis::face_of_first ? pair.a : pair.b;
    const bool merged =
        own.hull && own.hull->unevenness(own.local(face.kind == Axis::face_of_first ? face.direction : -face.direction),
                                         merged_angle) > pair.error;
    return angle_between(face.direction, n) <= pair.angle_error + turn_of_witnesses(pair) + (merged ? merged_angle : 0);
  };
  return std::ranges::any_of(faces, gave_it) ? faces : std::vector<Axis>{};
}

std::vector<Slack> slacks_of_searches() {
  return {{"search-tolerance", {}, is_searched, for_tolerance, "the model's ccd_tolerance"},
          {"last-iteration", {}, is_searched, for_last_iteration, "the model's ccd_iterations"},
          {"search-normal", {}, is_searched, for_witness_normal, "GJK and EPA in MuJoCo Warp 4.2"},
          {"inflated", {}, is_inflated, for_inflation, "the margin in MuJoCo 4.2"},
          of_clipping("clipped", is_searched, for_clipping, "multi-contact in MuJoCo 4.2"),
          of_clipping("few-corners", is_searched, for_few_corners, "multi-contact in MuJoCo 4.2"),
          of_clipping("merged-faces", has_mesh, for_merged_faces, "the polygons of MuJoCo's meshes"),
          {"level-face", {}, rests_on_edge_of_mesh, for_one_point, "a mesh on a plane in MuJoCo 4.2"},
          {"portal", {}, is_refined, for_portal, "MuJoCo with the flag nativeccd off"},
          {"top-plane", {}, takes_top_plane, for_top_plane, "a height field in MuJoCo 4.2"},
          {"lowest-point", {}, is_left_sideways, for_wall, "a height field in MuJoCo and MuJoCo Warp 4.2"}};
}

}  // namespace truestep::reference
