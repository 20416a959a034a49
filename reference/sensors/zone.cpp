#include "reference/sensors/zone.hpp"

namespace truestep::reference {
namespace {

// The values of t ≥ 0 for which point + t·way has met every condition so far.
class RayInterval {
 public:
  RayInterval(const Vec3<double>& point, const Vec3<double>& way) : point_(point), way_(way) {}

  // Σ (x·weight)² ≤ 1. One weight makes a slab, two a tube, and three an ellipsoid.
  RayInterval& within(const Vec3<double>& weights) {
    const Vec3<double> p = scaled(point_, weights);
    const Vec3<double> d = scaled(way_, weights);
    const double speed = dot(d, d);
    const double room = speed == 0 ? 1 - dot(p, p) : speed - dot(cross(p, d), cross(p, d));
    if (room < 0) {
      last_ = -1;
    } else if (speed > 0) {
      first_ = std::max(first_, (-dot(p, d) - std::sqrt(room)) / speed);
      last_ = std::min(last_, (-dot(p, d) + std::sqrt(room)) / speed);
    }
    return *this;
  }

  [[nodiscard]] bool is_any() const { return first_ <= last_; }

 private:
  Vec3<double> point_, way_;
  double first_ = 0, last_ = HUGE_VAL;
};

int sizes_of_zone(int type) {
  if (type == shape::sphere) return 1;
  return type == shape::capsule || type == shape::cylinder ? 2 : 3;
}

double least_radius(int type, const Vec3<double>& size) {
  return type == shape::ellipsoid ? std::ranges::min(size.at) : size[0];
}

// A shape that is grown holds all that is within `growth` of the site's, and one that is shrunk nothing so near its
// surface.
bool meets_grown_zone(int type, Vec3<double> size, double growth, const Vec3<double>& point, const Vec3<double>& way) {
  const double least = least_radius(type, size);
  for (int k = 0; k < (type == shape::capsule ? 1 : sizes_of_zone(type)); ++k) {
    size[k] += type == shape::ellipsoid ? growth * size[k] / least : growth;
    if (!(size[k] > 0)) return false;
  }
  const double r = 1 / size[0];
  const auto meets_ball = [&](double z) {
    return RayInterval(point - Vec3<double>{{0, 0, z}}, way).within({{r, r, r}}).is_any();
  };
  RayInterval ray(point, way);
  if (type == shape::sphere) return meets_ball(0);
  if (type == shape::ellipsoid) return ray.within({{r, 1 / size[1], 1 / size[2]}}).is_any();
  if (type == shape::box)
    return ray.within({{r, 0, 0}}).within({{0, 1 / size[1], 0}}).within({{0, 0, 1 / size[2]}}).is_any();
  if (size[1] > 0 && ray.within({{r, r, 0}}).within({{0, 0, 1 / size[1]}}).is_any()) return true;
  return type == shape::capsule && (meets_ball(size[1]) || meets_ball(-size[1]));
}

}  // namespace

Meeting meet_zone(const StepModel& m, int site, const Vec3<double>& point, const Vec3<double>& way) {
  return {meets_grown_zone(m.site_type[site], Vec3<double>::load(m.site_size, site), 0, point, way)};
}

// A kernel's ray is off by the point's error, and by the way's times the distance at which it can meet the shape. A
// slab's test adds a few roundings of that distance. The discriminant of a round shape has a few roundings of the
// squared distance, which move its surface by that over twice the radius.
Meeting meet_zone(const StepModel& m, int site, const Vec3<Bounded>& point, const Vec3<Bounded>& way) {
  const int type = m.site_type[site];
  Vec3<double> size;
  std::copy_n(m.site_size + 3 * site, sizes_of_zone(type), size.at.begin());
  const auto p = Vec3<double>::load(point.at.data());
  const auto d = Vec3<double>::load(way.at.data());
  const double distance = length(p) + size[0] + size[1] + size[2];
  const double of_square = type == shape::box || size[0] <= 0 ? 0 : distance / least_radius(type, size);
  const double doubt =
      std::sqrt(3.0) * (point[0].error() + way[0].error() * distance) + step_roundoff * distance * (4 + 2 * of_square);
  const bool meets = meets_grown_zone(type, size, 0, p, d);
  return {meets, meets_grown_zone(type, size, meets ? -doubt : doubt, p, d) != meets};
}

}  // namespace truestep::reference
