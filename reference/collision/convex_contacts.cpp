#include "reference/collision/convex_contacts.hpp"

#include "reference/collision/direction_search.hpp"
#include "reference/collision/separation.hpp"

namespace truestep::reference {
namespace {

// The point of b's core from which a's is `apart` along −n. The two are moved further apart along n, where they have
// the same nearest points, and Wolfe's algorithm finds those among mixtures of up to three supports.
Point nearest_of_second(const Convex& a, const Convex& b, const Point& n, double apart, double span) {
  struct Mixed {
    Point way, on_b;

    [[nodiscard]] Mixed towards(const Mixed& other, double share) const {
      return {way + (other.way - way) * share, on_b + (other.on_b - on_b) * share};
    }
  };
  const auto lowest = [&](const Point& direction) {
    const Point on_b = b.centre + b.support_offset(-direction);
    return Mixed{on_b - a.centre - a.support_offset(direction) + n * (span / 64 - apart), on_b};
  };
  Mixed best = lowest(n);
  std::vector kept{best};
  for (int step = 0; step < 100; ++step) {
    const Mixed newest = lowest(unit(best.way));
    if (dot(unit(best.way), best.way - newest.way) < 0x1p-48 * span) break;
    const std::vector<Mixed> before = kept;
    const auto consider = [&](const Mixed& mixture, std::vector<Mixed> parts) {
      // A support that is found again makes a mixture that is NaN.
      if (!(dot(mixture.way - best.way, mixture.way + best.way) < 0)) return;
      best = mixture;
      kept = std::move(parts);
    };
    consider(newest, {newest});
    for (std::size_t i = 0; i < before.size(); ++i) {
      const Point u = before[i].way - newest.way;
      consider(newest.towards(before[i], clamped(-dot(newest.way, u) / dot(u, u), 0.0, 1.0)), {newest, before[i]});
      for (std::size_t j = 0; j < i; ++j) {
        const Point v = before[j].way - newest.way;
        const Point across = cross(u, v);
        const double s = dot(cross(v, newest.way), across) / dot(across, across);
        const double t = dot(cross(newest.way, u), across) / dot(across, across);
        if (s > 0 && t > 0 && s + t < 1)
          consider(newest.towards(before[i].towards(before[j], t / (s + t)), s + t), {newest, before[i], before[j]});
      }
    }
  }
  return best.on_b;
}

// The deepest, the furthest from that, and the furthest on each side of their line.
std::vector<Touch<double>> four_corners(const std::vector<Touch<double>>& all, double same) {
  if (all.empty()) return {};
  std::vector chosen{std::ranges::min(all, {}, &Touch<double>::dist)};
  const Point start = chosen[0].pos;
  const auto add_furthest = [&](const auto& score) {
    const Touch<double> best =
        std::ranges::max(all, {}, [&](const Touch<double>& one) { return score(one.pos - start); });
    if (score(best.pos - start) > same) chosen.push_back(best);
  };
  add_furthest([](const Point& way) { return length(way); });
  const Point aside = unit(cross(chosen[0].normal, chosen.back().pos - start));
  for (const double side : {1, -1}) add_furthest([&](const Point& way) { return side * dot(aside, way); });
  return chosen;
}

std::vector<Touch<double>> with_patch(const Convex& a, const Convex& b, const Touch<double>& deepest, double reach,
                                      double same) {
  const std::vector<Axis> faces = face_axes_near(a, b, deepest.normal);
  const auto face =
      std::ranges::min_element(faces, {}, [&](const Axis& axis) { return length(axis.direction - deepest.normal); });
  if (face == faces.end() || length(face->direction - deepest.normal) > 0.1) return {deepest};
  const bool first = face->kind == Axis::face_of_first;
  std::vector<Touch<double>> corners;
  for (const auto& [position, gap] : contact_patch(a, b, *face)) {
    const double to_middle = first ? -(b.radius + gap / 2) : a.radius + gap / 2;
    if (gap <= reach && gap >= deepest.dist - same)
      corners.push_back({gap, position + face->direction * to_middle, face->direction});
  }
  corners = four_corners(corners, 8 * same);
  if (!corners.empty() && face->separation >= deepest.dist - same && corners[0].dist <= deepest.dist + same)
    return corners;
  std::erase_if(corners, [&](const Touch<double>& corner) { return length(corner.pos - deepest.pos) <= 8 * same; });
  corners.insert(corners.begin(), deepest);
  return corners;
}

}  // namespace

std::vector<Touch<double>> convex_contacts(const Convex& a, const Convex& b, double reach, bool several) {
  const double span = length(b.centre - a.centre) + a.extent() + b.extent();
  const bool on_plane = a.type == shape::plane;
  const DistanceInterval found = on_plane ? DistanceInterval{a.axes[2], separation(a, b, a.axes[2])}
                                          : signed_distance_between(a, b, 0x1p-44 * span, reach);
  if (found.lower > reach) return {};
  const Point& n = found.direction;
  const Point on_b =
      on_plane ? b.centre + b.support_offset(-n) : nearest_of_second(a, b, n, found.lower + a.radius + b.radius, span);
  const Touch<double> deepest{found.lower, on_b - n * (b.radius + found.lower / 2), n};
  return several || on_plane ? with_patch(a, b, deepest, reach, 0x1p-22 * span) : std::vector{deepest};
}

// Those of the prisms' tops come before those of their walls and edges, but the deepest comes first.
std::vector<Touch<double>> field_contacts(const HeightField& field, const Convex& other, double reach, bool several) {
  std::vector<std::pair<bool, Touch<double>>> all;
  for (const int number : field.prisms_near(other, std::max(reach, 0.0))) {
    const Convex prism = field.prism(number);
    std::vector<Touch<double>> own = convex_contacts(prism, other, reach, several);
    if (!own.empty() && own[0].dist < 0 && dot(own[0].normal, field.up()) < 0 &&
        field.height_over_underside(other.centre) >= 0)
      own = convex_contacts(field.prism(number, field.beyond(other)), other, reach, several);
    for (const Touch<double>& touch : own)
      all.emplace_back(length(touch.normal - *prism.normal_towards(field.up())) > 0.01, touch);
  }
  std::ranges::stable_sort(all, {}, [](const auto& entry) { return entry.second.dist; });
  if (!all.empty()) std::stable_partition(all.begin() + 1, all.end(), [](const auto& entry) { return !entry.first; });
  std::vector<Touch<double>> kept;
  for (const auto& entry : all) {
    const auto is_near = [&](const Touch<double>& touch) {
      return length(touch.pos - entry.second.pos) < other.extent() / 8;
    };
    if (kept.size() < most_contacts_of_a_pair && std::ranges::none_of(kept, is_near)) kept.push_back(entry.second);
  }
  return kept;
}

}  // namespace truestep::reference
