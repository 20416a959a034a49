#include "reference/collision/contact_slack.hpp"

#include "truestep/model.hpp"
#include "truestep/thresholds.hpp"

namespace truestep::reference {
namespace {

// Among separating axes a face is preferred to two edges within this cosine of it.
constexpr double preferred_cosine = 0.99;

bool in_any_pose(const ShapePair& /*pair*/, const Point& /*n*/) { return true; }

// The best of the axes that a test of separating axes tries, and the best of the faces.
const Axis& best_tested_axis(const ShapePair& pair) {
  return *std::ranges::find_if(pair.axes, [](const Axis& axis) { return axis.kind != Axis::points; });
}

const Axis& best_face_axis(const ShapePair& pair) { return *std::ranges::find_if(pair.axes, &Axis::is_face); }

bool is_face_normal(const ShapePair& pair, const Point& n) {
  return angle_between(pair.face_nearest(n)->direction, n) <= pair.angle_error + turn_of_witnesses(pair);
}

// One face is clipped by the other, and the normal is that of either. A point is projected along one normal and back
// along the other, which moves it by the sine of their angle and shortens its dist by the cosine.
Allowance for_aligned_faces(const ShapePair& pair, const Point& /*n*/) {
  const double depth = std::abs(pair.distance);
  const double shortened = depth * (1 - std::cos(aligned_angle));
  return {.shallower = shortened,
          .deeper = shortened,
          .turn = aligned_angle,
          .points = std::max(depth, std::abs(pair.reach)) * std::sin(aligned_angle)};
}

bool may_prefer_a_face(const ShapePair& pair, const Point& /*n*/) {
  return std::ranges::any_of(pair.axes, [&](const Axis& axis) {
    return axis.kind == Axis::edges && axis.separation >= pair.distance - pair.error &&
           dot(pair.face_nearest(axis.direction)->direction, axis.direction) > preferred_cosine - pair.frame_error;
  });
}

// Along the face's normal the depth is 1/cosine of the true one. Where the share of the depth is less than rounding,
// the edges may win over a flush face, and give one contact.
Allowance for_preferred_face(const ShapePair& pair, const Point& /*n*/) {
  const double depth = std::abs(pair.distance);
  const double slant = depth * (1 / preferred_cosine - 1);
  return {.missing = pair.distance > 0 ? slant : 0,
          .shallower = slant,
          .deeper = slant,
          .separation = depth * preferred_share / (1 - preferred_share),
          .patch = depth * preferred_share < pair.error ? HUGE_VAL : 0};
}

// From the deepest corner of a patch of over four to its shallowest one within the reach. 0 for any smaller patch.
double rise_of_large_patch(const ShapePair& pair, const Point& n) {
  double rise = 0;
  for (const Axis& axis : pair.axes) {
    if (!axis.is_face() || angle_between(axis.direction, n) > 2 * aligned_angle) continue;
    std::vector<PatchCorner> patch = contact_patch(pair.a, pair.b, axis);
    std::erase_if(patch, [&](const PatchCorner& corner) { return corner.gap > pair.reach + pair.error; });
    if (patch.size() > 4) rise = std::max(rise, std::ranges::max(patch, {}, &PatchCorner::gap).gap - pair.distance);
  }
  return rise;
}

bool has_large_patch(const ShapePair& pair, const Point& n) { return rise_of_large_patch(pair, n) > 0; }

// The four corners of the largest area are kept, and the deepest may not be among them.
Allowance for_four_points(const ShapePair& pair, const Point& n) {
  return {.shallower = (1 - thresholds::contact::least_span) * rise_of_large_patch(pair, n)};
}

bool are_apart_beside_a_face(const ShapePair& pair, const Point& /*n*/) {
  if (pair.distance < -pair.error) return false;
  return std::ranges::any_of(pair.axes, [&](const Axis& axis) {
    if (!axis.is_face() || axis.separation < best_face_axis(pair).separation - pair.error) return false;
    const auto is_nearest = [&](const PatchCorner& corner) { return corner.gap < pair.distance + 2 * pair.error; };
    return std::ranges::none_of(contact_patch(pair.a, pair.b, axis, pair.error), is_nearest);
  });
}

// A separating axis can give √3 times less than the distance. Two edges then have their nearest points beside each
// other. A face is clipped, which finds only points that are further off, or none.
Allowance for_boxes_apart(const ShapePair& pair, const Point& /*n*/) {
  const Axis& best = best_tested_axis(pair);
  const Axis& face = best_face_axis(pair);
  const bool clips = dot(best.direction, face.direction) > preferred_cosine - pair.frame_error ||
                     face.separation > best.separation - pair.error;
  const double unseen = pair.distance - (clips ? face : best).separation;
  const double room = clips ? std::max(pair.reach - pair.distance, 0.0) : 0;
  return {.missing = room,
          .spurious = unseen,
          .shallower = room,
          .deeper = unseen,
          .separation = unseen,
          .points = std::abs(pair.distance),
          .patch = HUGE_VAL};
}

// The contact is that of a sphere about a point of the axis. Its point c + r·n is r·sin(n, axis) from the axis.
Allowance for_spheres_on_the_axis(const ShapePair& pair, const Point& n) {
  double inside = 0;
  for (const Convex* one : {&pair.a, &pair.b}) {
    if (one->type == shape::capsule) inside = std::max(inside, one->radius * (1 - length(cross(n, one->axes[2]))));
  }
  return {.inside = inside};
}

double sine_between_axes(const ShapePair& pair) { return length(cross(pair.a.axes[2], pair.b.axes[2])); }

// The test for it is on the squared cross product of the half axes.
bool may_count_as_parallel(const ShapePair& pair, const Point& /*n*/) {
  return (sine_between_axes(pair) - pair.frame_error) * pair.a.half[2] * pair.b.half[2] < std::sqrt(model_guard);
}

// If both ends of the first capsule are within reach, they are the two contacts, even where they overhang the second.
Allowance for_parallel_ends(const ShapePair& pair, const Point& /*n*/) {
  std::vector<Point> ways;
  for (const Point& end : pair.a.vertices()) ways.push_back(pair.b.nearest_in_core(end) - end);
  const auto [nearer, further] = std::ranges::minmax(ways, {}, [](const Point& way) { return length(way); });
  if (length(further) - pair.a.radius - pair.b.radius > pair.reach + pair.error) return {};
  return {.shallower = length(nearer) - pair.core_distance,
          .turn = angle_between(unit(nearer), pair.axes.front().direction)};
}

bool is_nearly_parallel(const ShapePair& pair, const Point& /*n*/) {
  return sine_between_axes(pair) - pair.frame_error < std::sqrt(parallel_sine_squared);
}

// The axes may be nearest anywhere in their overlap. From there to one of its ends they drift sideways by at most this.
Allowance for_ends_of_overlap(const ShapePair& pair, const Point& /*n*/) {
  const double drift = 2 * std::min(pair.a.half[2], pair.b.half[2]) * (sine_between_axes(pair) + pair.frame_error);
  const double apart = std::max(pair.core_distance, 0.0);
  return {.shallower = std::hypot(apart, drift) - apart, .turn = std::atan2(drift, apart)};
}

bool has_axis_in_box(const ShapePair& pair, const Point& /*n*/) { return pair.core_distance < pair.error; }

// The collider takes any point of the axis that is in the box, and its nearest face.
Allowance for_point_in_box(const ShapePair& pair, const Point& /*n*/) {
  return {.shallower = std::max(-pair.core_distance, 0.0)};
}

// Another moves the capsule out by −d along the best axis, and takes that off each dist, whatever the contact's own
// normal.
Allowance for_axis_in_box(const ShapePair& pair, const Point& n) {
  return {
      .separation = HUGE_VAL, .others = -pair.distance * length(n - pair.axes.front().direction), .patch = HUGE_VAL};
}

// The moved capsule is a radius r from the box, so a point of its axis that is nearest to within the error e has a
// normal that is turned by up to √(2e/r). The way back then misses the witness points by half its length times the
// turn.
Allowance for_moving_back(const ShapePair& pair, const Point& n) {
  double turn = HUGE_VAL;
  for (const Axis& axis : pair.axes) {
    if (axis.separation >= pair.axes.front().separation - pair.error) turn = std::min(turn, length(n - axis.direction));
  }
  return {.points = turn <= std::sqrt(2 * pair.error / pair.a.radius) ? -pair.distance * turn / 2 : 0};
}

// The second sphere is at least half the patch from the first, and is left out within a tenth of the radius.
Allowance for_short_patch(const ShapePair& pair, const Point& /*n*/) { return {.patch = pair.a.radius / 5}; }

bool is_perturbed(const ShapePair& pair, const Point& /*n*/) { return pair.collider.perturbation > 0; }

// The shapes are turned against each other about the first contact. A further one is the deepest point of that pose,
// with the first one's dist. It is found only where the patch rises by less than the turn.
Allowance for_perturbation(const ShapePair& pair, const Point& n) {
  const double turn = 2 * pair.collider.perturbation;
  const double extent = pair.a.type == shape::plane ? pair.b.extent() : std::min(pair.a.extent(), pair.b.extent());
  const std::vector<PatchCorner> patch = pair.flush_corners(n);
  const double width = length(longest_chord(positions_of(patch)));
  const bool rises = std::ranges::any_of(
      patch, [&](const PatchCorner& corner) { return corner.gap - pair.distance > width * turn / 2; });
  return {.turn = turn, .others = 2 * extent * turn, .patch = rises ? HUGE_VAL : 0};
}

std::vector<Slack> slacks_of_primitives() {
  constexpr std::pair plane_capsule{shape::plane, shape::capsule};
  constexpr std::pair capsules{shape::capsule, shape::capsule};
  constexpr std::pair capsule_box{shape::capsule, shape::box};
  constexpr std::pair boxes{shape::box, shape::box};
  return {
      {"tolerance", {capsule_box, boxes}, in_any_pose, for_tolerance, "the model's ccd_tolerance"},
      {"witness-normal", {boxes}, in_any_pose, for_witness_normal, "GJK and EPA in MuJoCo Warp 4.2"},
      {"aligned-faces", {boxes}, is_face_normal, for_aligned_faces, "multi-contact in MuJoCo Warp 4.2"},
      {"four-points", {boxes}, has_large_patch, for_four_points, "multi-contact in MuJoCo Warp 4.2"},
      {"preferred-face", {boxes}, may_prefer_a_face, for_preferred_face, "separating axes in MuJoCo 3.12"},
      {"boxes-apart", {boxes}, are_apart_beside_a_face, for_boxes_apart, "separating axes in MuJoCo 3.12"},
      {"axis-spheres", {plane_capsule, capsules, capsule_box}, in_any_pose, for_spheres_on_the_axis, "MuJoCo 3.12"},
      {"parallel-ends", {capsules}, may_count_as_parallel, for_parallel_ends, "MuJoCo 3.12", 0, rule::capsule_overlap},
      {"nearly-parallel", {capsules}, is_nearly_parallel, for_ends_of_overlap, "MuJoCo 3.17", rule::capsule_overlap},
      {"point-in-box", {capsule_box}, has_axis_in_box, for_point_in_box, "MuJoCo 3.12", 0, rule::capsule_moved_out},
      {"axis-in-box", {capsule_box}, has_axis_in_box, for_axis_in_box, "MuJoCo 3.12 and MuJoCo Warp 4.2"},
      {"moved-back", {capsule_box}, has_axis_in_box, for_moving_back, "MuJoCo 4.1", rule::capsule_moved_out},
      {"short-patch", {capsule_box}, in_any_pose, for_short_patch, "truestep's reference"},
      {"perturbation", {plane_capsule, capsule_box, boxes}, is_perturbed, for_perturbation, "Genesis 1.4"}};
}

}  // namespace

// GJK and EPA stop once their bounds on the distance are this near. On a capsule that leaves the normal open too.
Allowance for_tolerance(const ShapePair& pair, const Point& /*n*/) {
  const double t = pair.collider.tolerance;
  return {.missing = t,
          .spurious = t,
          .shallower = t,
          .deeper = t,
          .separation = t,
          .turn = pair.a.radius > 0 ? turn_of_nearest_points(pair.a.radius, t) : 0,
          .points = t};
}

// The normal is the line between two witness points. They are |d| apart, or |d − margin| once the margin has inflated
// the shapes. However near they are, a normal that is not even aligned with the true one is wrong.
double turn_of_witnesses(const ShapePair& pair) {
  const double apart = std::min(std::abs(pair.distance), std::abs(pair.distance - pair.margin));
  const double of_search = pair.distance > 0 ? turn_of_nearest_points(pair.distance, pair.error) : 0;
  return std::min(aligned_angle, pair.error / apart + of_search);
}

Allowance for_witness_normal(const ShapePair& pair, const Point& /*n*/) {
  const double turn = turn_of_witnesses(pair);
  return {.turn = turn, .points = turn * std::max(std::abs(pair.distance), std::abs(pair.reach)) / 2};
}

const std::vector<Slack>& contact_slacks() {
  static const std::vector<Slack> table = [] {
    std::vector<Slack> all = slacks_of_primitives();
    std::ranges::copy(slacks_of_searches(), std::back_inserter(all));
    return all;
  }();
  return table;
}

Allowance& Allowance::operator+=(const Allowance& more) {
  for (double Allowance::*part :
       {&Allowance::missing, &Allowance::spurious, &Allowance::shallower, &Allowance::deeper, &Allowance::separation,
        &Allowance::turn, &Allowance::points, &Allowance::inside, &Allowance::others, &Allowance::patch})
    this->*part += more.*part;
  return *this;
}

Slacks::Slacks(const ShapePair& pair, const Point& n) {
  const bool is_general = !pair.is_primitive() && !pair.collider.exact;
  const std::vector<Axis> faces = is_general ? clipped_faces(pair, n) : std::vector<Axis>{};
  for (const Slack& slack : contact_slacks()) {
    const bool of_pair =
        slack.shapes.empty() ? is_general : std::ranges::count(slack.shapes, std::pair(pair.a.type, pair.b.type)) > 0;
    if (!of_pair || !slack.holds_under(pair.collider.rules) || !slack.applies(pair, n)) continue;
    if (slack.of_faces == nullptr) {
      total += each_.emplace_back(&slack, slack.amount(pair, n)).second;
    } else if (!faces.empty()) {
      total += each_.emplace_back(&slack, slack.of_faces(pair, n, faces)).second;
    }
  }
}

std::vector<const Slack*> Slacks::adding_to(std::initializer_list<double Allowance::*> parts) const {
  std::vector<const Slack*> adding;
  for (const auto& entry : each_) {
    if (std::ranges::any_of(parts, [&](double Allowance::*part) { return entry.second.*part > 0; }))
      adding.push_back(entry.first);
  }
  return adding;
}

bool has_one_answer(const ShapePair& pair) {
  if (!pair.is_primitive()) return false;
  // Cores that just meet have no one normal.
  if (pair.a.type == shape::sphere) return std::abs(pair.core_distance) > pair.error;
  if (pair.is(shape::plane, shape::capsule)) return pair.collider.perturbation == 0;
  if (!pair.is(shape::plane, shape::box)) return pair.a.type == shape::plane;
  // Of a box that has over four corners within reach, one collider reports the lower four and another all.
  const auto is_near = [&](const Point& corner) { return pair.a.signed_distance(corner) < pair.reach + pair.error; };
  return std::ranges::count_if(pair.b.vertices(), is_near) <= 4;
}

}  // namespace truestep::reference
