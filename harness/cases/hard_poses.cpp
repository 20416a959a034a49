#include "harness/cases/hard_poses.hpp"

#include "harness/cases/loose_shapes.hpp"
#include "harness/core/parallel.hpp"
#include "harness/step/model.hpp"
#include "reference/collision/height_field.hpp"

namespace truestep {
namespace {

using reference::Convex;
using reference::Point;
using Frame = std::array<Point, 3>;

constexpr double pose_margin = 0x1p-6;
constexpr int field_points = 5;
const reference::Mat3<double> unturned{{1, 0, 0, 0, 1, 0, 0, 0, 1}};

std::string_view kind_of(int pair) { return pose_kinds.at(pair / pairs_of_shapes % pose_kinds.size()); }

std::array<int, 2> types_of(int pair) {
  std::vector<std::array<int, 2>> all;
  for (int first = shape::plane; first <= shape::mesh; ++first) {
    for (int second = std::max(first, shape::sphere); second <= shape::mesh; ++second) all.push_back({first, second});
  }
  return all.at(pair % pairs_of_shapes);
}

// Rings of a regular polygon on an arched profile: a prism, a frustum or a barrel.
void turn_on_lathe(LooseShape& mesh, Random& random) {
  const int sides = std::array{3, 4, 4, 7, 16, 24}.at(random.below(6));
  const std::vector<double> radii =
      std::array<std::vector<double>, 4>{{{1, 1}, {1, 1}, {1, 0.6}, {0.5, 0.9, 1, 0.8, 0.3}}}.at(random.below(4));
  const int rings = static_cast<int>(radii.size());
  for (int vertex = 0; vertex < rings * sides; ++vertex) {
    const int ring = vertex / sides;
    const int next = ring * sides + (vertex + 1) % sides;
    const auto [cosine, sine] =
        reference::cosine_and_sine(reference::pi<double>() * (2 * (vertex % sides) + 1) / sides);
    mesh.values.insert(mesh.values.end(), {mesh.size[0] * radii[ring] * cosine, mesh.size[1] * radii[ring] * sine,
                                           mesh.size[2] * (2.0 * ring / (rings - 1) - 1)});
    if (ring + 1 < rings)
      mesh.faces.insert(mesh.faces.end(), {vertex, next, next + sides, vertex, next + sides, vertex + sides});
    if (vertex % sides == 0 || next % sides == 0) continue;
    if (ring == 0) mesh.faces.insert(mesh.faces.end(), {0, next, vertex});
    if (ring + 1 == rings) mesh.faces.insert(mesh.faces.end(), {ring * sides, vertex, next});
  }
}

LooseShape draw_shape(int type, std::string_view kind, bool is_odd_one, Random& random) {
  LooseShape drawn{type, {random.uniform(0.03, 0.1), random.uniform(0.05, 0.2), random.uniform(0.03, 0.1), 0}};
  if (type == shape::hfield) {
    drawn.size = {0.4, 0.3, random.uniform(0.02, 0.15), 0.1};
    drawn.columns = field_points;
    for (int k = 0; k < field_points * field_points; ++k)
      drawn.values.push_back(kind == "flush" || kind == "parallel" ? 0.5 : random.uniform(0, 1));
  }
  // A cylinder becomes a wire or a coin, an ellipsoid a lens, and a field a sheet.
  const std::map<int, int> thinnest{
      {shape::sphere, 0}, {shape::capsule, 0}, {shape::cylinder, random.below(2)}, {shape::hfield, 3}};
  if (kind == "thin" && is_odd_one) drawn.size.at(thinnest.contains(type) ? thinnest.at(type) : 2) = 0.001;
  for (double& entry : drawn.size) entry *= kind == "huge" && is_odd_one ? 200 : 1;
  if (type == shape::mesh) turn_on_lathe(drawn, random);
  return drawn;
}

std::vector<LoosePair> draw_pairs(int count, Random& random) {
  std::vector<LoosePair> pairs;
  for (int pair = 0; pair < count; ++pair) {
    const auto [first, second] = types_of(pair);
    const std::string_view kind = kind_of(pair);
    // A huge geom would lie on all of a field.
    const bool first_is_odd = first == shape::hfield || (first != shape::plane && random.chance(0.5));
    LoosePair& drawn = pairs.emplace_back(
        LoosePair{{draw_shape(first, kind, first_is_odd, random), draw_shape(second, kind, !first_is_odd, random)}});
    if (kind == "parallel" && first == second && random.chance(0.5)) drawn.shapes[1] = drawn.shapes[0];
    if (kind == "margin") drawn.margin = pose_margin;
  }
  return pairs;
}

// Two shapes are put together at a point of each, where both have the same normal.
class PoseMaker {
 public:
  PoseMaker(const reference::StepModel& m, Random& random) : m_(m), random_(random) {}

  void place(int pair, double distance, const Array& positions, const Array& matrices) {
    kind_ = kind_of(pair);
    const bool flush = kind_ == "flush" || kind_ == "parallel" || (kind_ != "random" && random_.chance(0.5));
    const bool parallel = kind_ == "parallel" || (flush && kind_ != "flush" && random_.chance(0.3));
    const bool centred = random_.chance(0.2);
    const Resting first = rest(2 * pair, flush, centred);
    const Resting second = rest(2 * pair + 1, flush, centred);

    const Frame scene = random_.chance(0.5) ? any_frame() : frame_about({{0, 0, 1}}, {{1, 0, 0}});
    const Point spin = parallel ? scene.at(random_.below(4) / 3) : any_direction();
    const Point tilt = flush && random_.chance(0.5) ? any_vector(between(1e-8, 0.1)) : Point{};
    const std::array<Convex, 2> shapes{turned(first, scene), turned(second, frame_about(unit(tilt - scene[2]), spin))};
    const Point meeting = shapes[0].turned(first.point) - shapes[1].turned(second.point);
    const double apart = -shapes[1].support(-scene[2]) + dot(scene[2], meeting) - shapes[0].support(scene[2]);
    const Point origin = any_vector(distance * between(0.01, 1));
    const std::array<Point, 2> centres{origin, origin + meeting + scene[2] * (wanted_distance() - apart)};
    for (int side = 0; side < 2; ++side) {
      for (int k = 0; k < 9; ++k) matrices[2 * pair + side].set(k, shapes[side].axes[k % 3][k / 3]);
      for (int k = 0; k < 3; ++k) positions[2 * pair + side].set(k, centres[side][k]);
    }
  }

 private:
  // In the shape's own frame: a point of its surface, and the normal and a tangent there.
  struct Resting {
    Convex shape;
    Point point;
    Frame frame;
  };

  static Frame frame_about(const Point& normal, const Point& hint) {
    const Point across = unit(cross(normal, hint));
    return {cross(across, normal), across, normal};
  }

  static Convex turned(const Resting& resting, const Frame& to) {
    Convex shape = resting.shape;
    for (int k = 0; k < 3; ++k)
      shape.axes[k] = to[0] * resting.frame[0][k] + to[1] * resting.frame[1][k] + to[2] * resting.frame[2][k];
    return shape;
  }

  // On a face or an edge if it is to be flush, and else on a corner too.
  Resting rest(int geom, bool flush, bool centred) {
    Convex shape = convex_of_geom(m_, geom, {}, unturned);
    Point n = any_direction();
    const bool is_ground = shape.type <= shape::hfield;
    if (shape.type == shape::hfield)
      shape = reference::HeightField(m_, m_.geom_dataid[geom], shape)
                  .prism(random_.below(2 * (field_points - 1) * (field_points - 1)));
    const double draw = random_.uniform(0, flush ? 0.8 : 1.4);
    if (is_ground || (draw < 0.5 && shape.normal_towards(n))) {
      n = *shape.normal_towards(is_ground ? Point{{0, 0, 1}} : n);
    } else if (draw < 0.8 && shape.type == shape::mesh) {
      const std::vector<Point> edge = shape.hull->edge_towards(n);
      n = frame_about(unit(edge[1] - edge[0]), n)[0];
    } else if (draw < 0.8) {
      n[shape.type == shape::box ? random_.below(3) : 2] = 0;
      n = unit(n);
    }
    std::vector<Point> corners = shape.face_towards(n, 0.1);
    std::erase_if(corners, [&](const Point& corner) {
      return dot(n, corner) < dot(n, shape.support_offset(n)) - 1e-6 * shape.extent();
    });
    if (corners.empty()) corners = {shape.support_offset(n)};
    Point sum;
    double total = 0;
    for (const Point& corner : corners) {
      const double weight = centred ? 1 : between(1e-4, 1);
      sum += corner * weight;
      total += weight;
    }
    return {shape, sum * (1 / total) + n * shape.radius,
            frame_about(n, corners.size() > 1 ? corners[1] - corners[0] : any_direction())};
  }

  double wanted_distance() {
    if (kind_ == "grazing") {
      const double step = between(1e-9, 3e-5);
      return step * (random_.below(4) - 2);
    }
    if (kind_ == "deep") return -random_.uniform(0.01, 0.12);
    if (kind_ == "margin") return random_.uniform(-0.3, 1.4) * pose_margin;
    if (kind_ == "huge") return -between(5e-4, 0.01);
    return -between(3e-5, kind_ == "thin" ? 1e-3 : 5e-3);
  }

  // Each power of ten is as likely.
  double between(double least, double most) { return least * interpolate_ratio(most / least, random_.uniform(0, 1)); }
  Point any_direction() { return unit(Point{{random_.uniform(), random_.uniform(), random_.uniform()}}); }
  // Compilers evaluate the operands of one expression in different orders, so no expression draws twice.
  Point any_vector(double size) { return any_direction() * size; }
  Frame any_frame() {
    const Point hint = any_direction();
    return frame_about(any_direction(), hint);
  }

  const reference::StepModel& m_;
  Random& random_;
  std::string_view kind_;
};

}  // namespace

Arrays generate_poses(int pairs, std::uint64_t seed, const std::vector<SampleSettings>& samples, int first_sample) {
  Random of_sizes(seed);
  const Arrays model = model_of_loose_pairs(draw_pairs(pairs, of_sizes));
  const ModelView m(model);
  std::vector<Arrays> all(samples.size(), model);
  parallel_for(static_cast<int>(samples.size()), [&](int sample) {
    Random random(seed + 1 + first_sample + sample);
    const Array positions = all[sample]["geom_xpos"] = Array(Type::float32, {m->ngeom, 3});
    const Array matrices = all[sample]["geom_xmat"] = Array(Type::float32, {m->ngeom, 9});
    PoseMaker maker(*m, random);
    for (int pair = 0; pair < pairs; ++pair)
      maker.place(pair, setting(samples[sample], "distance", 0), positions, matrices);
  });
  return stack(all);
}

}  // namespace truestep
