#include "reference/collision/contact_bound.hpp"

#include "reference/collision/direction_search.hpp"
#include "truestep/thresholds.hpp"

namespace truestep::reference {
namespace {

constexpr double float32_roundoff = 0x1p-24;

// The signed distance moves no further than the shapes do, even where faces or edges are parallel. So ε counts how far
// rounding moves a point on its way to a contact. Relative to the shapes that is the step between the centres (1), a
// corner or an end (3), the turn into the other shape's axes (3), a clip or a projection (4), the turn back (3) and the
// distance or the midpoint (2). An engine that keeps quaternions has 8 more in each matrix.
constexpr double roundings_between_shapes = 24;

// A kernel may also add a centre to a corner or an end, to a witness point, and to the contact's position.
constexpr double roundings_of_a_centre = 3;

// A unit vector takes the 8 roundings of a matrix, a turn (3) and a normalisation (3). A tangent is then projected from
// a hint that is at least 30° from the normal, which doubles those, and a product of two axes rounds 3 times more.
constexpr double roundings_of_a_frame = 32;

// The interval that holds the distance is this many times narrower than ε, and its width is added to ε.
constexpr double search_refinement = 256;

}  // namespace

ShapePair::ShapePair(Convex first, Convex second, double pair_margin, double gap, const Collider& of_engine,
                     bool has_contacts)
    : a(std::move(first)), b(std::move(second)), margin(pair_margin), reach(pair_margin + gap), collider(of_engine) {
  // A matrix that is not quite orthonormal gives one shape by itself and another by its transpose.
  const double skew = a.skew + b.skew;
  const double span = length(b.centre - a.centre) + a.extent() + b.extent();
  error = (roundings_between_shapes * float32_roundoff + 2 * skew) * span +
          roundings_of_a_centre * float32_roundoff * (length(a.centre) + length(b.centre));
  if (is_primitive() || a.type == shape::plane) {
    axes = separating_axes(a, b);
  } else {
    const DistanceInterval found =
        signed_distance_between(a, b, error / search_refinement, has_contacts ? HUGE_VAL : reach);
    if (has_contacts || found.lower <= reach) axes = face_axes_near(a, b, found.direction);
    axes.insert(axes.begin(), {Axis::points, found.direction, found.lower});
    if (has_contacts || found.lower <= reach) error += found.upper - found.lower;
  }
  // A point on a sliver of a hull may be that far under the surface.
  for (const Convex* one : {&a, &b}) error += one->hull ? one->hull->dent : 0;
  distance = axes.front().separation;
  core_distance = distance + a.radius + b.radius;
  frame_error = roundings_of_a_frame * float32_roundoff + 4 * skew;
  angle_error = frame_error;
  // The normal of a round shape is the line between the nearest points of the cores.
  if (a.radius > 0 && core_distance > -error) angle_error += turn_of_nearest_points(core_distance, error);
}

bool ShapePair::leaves_by_top(const Point& n) const {
  if (a.type != shape::hfield) return false;
  const Point top = *a.normal_towards(a.axes[2]);
  const Point& best = axes.front().direction;
  return separation(a, b, top) < distance - error / 2 && (dot(n - best, a.axes[2]) > 0 || dot(n - best, top) > 0);
}

const Axis* ShapePair::face_nearest(const Point& n) const {
  const Axis* nearest = nullptr;
  for (const Axis& axis : axes) {
    if (axis.is_face() && (nearest == nullptr || dot(axis.direction, n) > dot(nearest->direction, n))) nearest = &axis;
  }
  return nearest;
}

double ShapePair::separation_near(const Point& n, double turn) const {
  double best = separation(a, b, n);
  if (!is_primitive() && a.type != shape::plane) {
    if (best >= distance - error / 16) return best;
    if (angle_between(n, axes.front().direction) <= turn) return distance;
    return std::max(best, separation_within(a, b, n, std::min(turn, 1.0), error / search_refinement).upper);
  }
  for (const Axis& axis : axes) {
    if (axis.separation <= best) break;
    const Point aside = unit(axis.direction - n * dot(axis.direction, n));
    const bool reached = angle_between(n, axis.direction) <= turn;
    best =
        std::max(best, reached ? axis.separation : separation(a, b, unit(n * std::cos(turn) + aside * std::sin(turn))));
  }
  return best;
}

double ShapePair::turn_to_best(const Point& n) const {
  std::array<double, 2> bracket{float32_roundoff, angle_between(n, axes.front().direction)};
  if (a.type == shape::plane) return bracket[1];
  if (separation(a, b, n) >= distance - error) return 0;
  while (bracket[1] > 1.05 * bracket[0]) {
    const double middle = std::sqrt(bracket[0] * bracket[1]);
    bracket[separation_near(n, middle) >= distance - error ? 1 : 0] = middle;
  }
  return bracket[1];
}

std::vector<PatchCorner> ShapePair::flush_corners(const Point& n, bool widened) const {
  const auto face = std::ranges::find_if(axes, [&](const Axis& axis) {
    return axis.is_face() && angle_between(axis.direction, n) < 2 * thresholds::contact::flush_slope;
  });
  if (face == axes.end()) return {};
  // Once a face is tilted at all, two edges may part the shapes a little better than it does. Past a slight tilt a
  // collider may take those two, and their one contact.
  const bool level = angle_between(face->direction, axes.front().direction) < thresholds::contact::level_angle;
  const double behind = std::max(error, level ? preferred_share * std::abs(distance) - 2 * error : 0);
  if (face->separation < distance - behind) return {};
  // On the facets of a rounded hull a body is meant to roll, and colliders choose different ones.
  for (const auto& [one, outwards] : {std::pair(&a, n), std::pair(&b, -n)}) {
    if (one->hull && one->hull->is_rounded_towards(one->local(outwards))) return {};
  }
  const auto flush_among = [&](const std::vector<PatchCorner>& corners) {
    std::vector<PatchCorner> flush = corners;
    // Against the deepest corner alone, a steep face would count as flush near the far end of its lowest edge.
    std::erase_if(flush, [&](const PatchCorner& corner) {
      const auto is_steeply_below = [&](const PatchCorner& other) {
        return corner.gap >
               other.gap + thresholds::contact::flush_slope * length(corner.position - other.position) + error;
      };
      return corner.gap > margin - error - collider.tolerance || std::ranges::any_of(corners, is_steeply_below);
    });
    return flush;
  };
  const std::vector<PatchCorner> all = contact_patch(a, b, *face, error, thresholds::contact::flush_slope);
  std::vector<PatchCorner> patch = flush_among(all);
  // Two edges that nearly coincide cross wherever rounding has it, and may not cross at all.
  std::vector<PatchCorner> outer = flush_among(contact_patch(a, b, *face, -error, thresholds::contact::flush_slope));
  if (outer.size() < 2) return {};
  // A collider may choose a few corners of a large patch first, and only then see which of them touch.
  if (!is_primitive() && all.size() > 4 && patch.size() < all.size()) return {};
  // Its polygon for a cylinder's cap may reach further than ours, by 0.4 radii along a chord, and its corners rise.
  for (const Convex* one : {&a, &b}) {
    if (one->type != shape::cylinder || patch.size() < 2 || std::abs(dot(one->axes[2], n)) < 0.5) continue;
    const auto [low, high] = std::ranges::minmax(patch, {}, &PatchCorner::gap);
    if (high.gap + (high.gap - low.gap) * 0.4 * one->half[0] / (length(high.position - low.position) + error) >
        margin - error)
      return {};
  }
  return widened ? outer : patch;
}

// Along the shortest line any two points are at least `distance` apart, which limits the cosine.
double turn_of_nearest_points(double distance, double error) {
  return distance > 0 ? std::acos((distance - error) / (distance + error)) : pi<double>();
}

double width_along(const std::vector<Point>& points, const Point& direction) {
  const auto [low, high] = std::ranges::minmax(points, {}, [&](const Point& point) { return dot(point, direction); });
  return dot(high - low, direction);
}

Point longest_chord(const std::vector<Point>& points) {
  Point longest;
  for (const Point& from : points) {
    for (const Point& to : points) {
      if (dot(to - from, to - from) > dot(longest, longest)) longest = to - from;
    }
  }
  return longest;
}

std::vector<Point> positions_of(const std::vector<PatchCorner>& patch) {
  std::vector<Point> positions(patch.size());
  std::ranges::transform(patch, positions.begin(), &PatchCorner::position);
  return positions;
}

}  // namespace truestep::reference
