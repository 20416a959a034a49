// Seeded poses of two shapes, of the kinds in which colliders are known to fail.
#pragma once

#include <numbers>

#include "harness/core/random.hpp"
#include "harness/core/text.hpp"
#include "harness/stages/common/matrices.hpp"
#include "reference/collision/convex.hpp"
#include "truestep/model.hpp"

namespace truestep::testing {

inline const std::map<int, std::string> shape_names{
    {shape::plane, "plane"}, {shape::sphere, "sphere"}, {shape::capsule, "capsule"}, {shape::box, "box"}};

inline const std::vector<std::string> pose_kinds{"random", "flush",   "parallel", "grazing", "thin",
                                                 "huge",   "far-off", "deep",     "margin"};

class PoseMaker {
 public:
  using Point = reference::Point;
  using Quat = reference::Quat<double>;

  struct Pose {
    std::array<Point, 2> positions;  // float32 holds them
    std::array<reference::Mat3<double>, 2> matrices;
  };

  // The sizes are drawn here, and float32 holds them.
  PoseMaker(std::array<int, 2> types, std::string kind, Random& random)
      : types_(types), kind_(std::move(kind)), random_(random) {
    const int odd_one = types[0] == shape::plane ? 1 : random.below(2);
    for (int side = 0; side < 2; ++side) {
      Point& size = sizes_[side] =
          Point{{random.uniform(0.03, 0.1), random.uniform(0.05, 0.2), random.uniform(0.03, 0.1)}};
      if (kind_ == "thin" && side == odd_one) size[types[side] == shape::box ? 2 : 0] = 0.001;
      if (kind_ == "huge" && side == odd_one) size = size * 200;
      for (double& entry : size.at) entry = static_cast<float>(entry);
    }
    if (kind_ == "parallel" && types[0] == types[1] && random.chance(0.5)) sizes_[1] = sizes_[0];
  }

  [[nodiscard]] std::string xml() const {
    const auto geom = [&](int side) {
      const Point& size = sizes_[side];
      return fmt::format(R"(<geom type="{}" size="{} {} {}" margin="{}" gap="{}"/>)", shape_names.at(types_[side]),
                         size[0], size[1], size[2], margin() / 2, margin() / 8);
    };
    return fmt::format("<mujoco><worldbody>{}<body><freejoint/>{}</body></worldbody></mujoco>", geom(0), geom(1));
  }

  Pose next() {
    const bool flush = kind_ == "flush" || kind_ == "parallel" || (kind_ != "random" && random_.chance(0.5));
    const bool parallel = kind_ == "parallel" || (flush && kind_ != "flush" && random_.chance(0.3));
    const Point up{{0, 0, 1}};
    const Quat scene = random_.chance(0.5) ? any_rotation() : Quat{{1}};
    Quat turn = reference::rotation(up, parallel ? random_.below(4) * std::numbers::pi / 2 : random_.uniform(0, 7));
    if (flush && random_.chance(0.5)) turn = product(reference::rotation(any_direction(), power_of_ten(-8, -1)), turn);
    if (!flush) turn = any_rotation();
    Pose pose{{}, {matrix_of(product(scene, lying(0))), matrix_of(product(scene, product(turn, lying(1))))}};

    // The second shape slides along a line that starts inside the first, until the distance is the wanted one.
    const Point way = rotated(scene, flush || types_[0] == shape::plane ? up : any_direction());
    const reference::Convex first = shape_of(0, pose);
    const double spread = random_.chance(0.2) ? 0 : first.extent() + shape_of(1, pose).extent();
    Point start = rotated(scene, Point{{random_.uniform(), random_.uniform(), 0}} * spread);
    if (kind_ == "far-off") pose.positions[0] = any_direction() * power_of_ten(0, 3.5);
    const auto distance_at = [&](double t) {
      pose.positions[1] = pose.positions[0] + start + way * t;
      return separating_axes(shape_of(0, pose), shape_of(1, pose)).front().separation;
    };
    const double wanted = wanted_distance();
    for (int tries = 0; tries < 8 && distance_at(0) > wanted; ++tries) start = start * 0.5;
    std::array<double, 2> bracket{0, 200};
    for (int halving = 0; halving < 44; ++halving) {
      const double middle = (bracket[0] + bracket[1]) / 2;
      bracket[distance_at(middle) < wanted ? 0 : 1] = middle;
    }
    for (Point& position : pose.positions) {
      for (double& entry : position.at) entry = static_cast<float>(entry);
    }
    return pose;
  }

 private:
  [[nodiscard]] double margin() const { return kind_ == "margin" ? 0x1p-6 : 0; }

  [[nodiscard]] reference::Convex shape_of(int side, const Pose& pose) const {
    return {types_[side], pose.positions[side], pose.matrices[side], sizes_[side]};
  }

  // A capsule lies along x.
  [[nodiscard]] Quat lying(int side) const {
    return reference::rotation(Point{{0, 1, 0}}, types_[side] == shape::capsule ? std::numbers::pi / 2 : 0);
  }

  double wanted_distance() {
    if (kind_ == "grazing") return power_of_ten(-9, -4.5) * (random_.below(4) - 2);
    if (kind_ == "deep") return -random_.uniform(0.01, 0.12);
    if (kind_ == "margin") return random_.uniform(-0.3, 1.6) * margin();
    if (kind_ == "huge" || kind_ == "far-off") return -power_of_ten(-3.3, -2);
    return -power_of_ten(-4.5, kind_ == "thin" ? -3 : -2.3);
  }

  double power_of_ten(double least, double most) { return std::pow(10.0, random_.uniform(least, most)); }
  Point any_direction() { return unit(Point{{random_.uniform(), random_.uniform(), random_.uniform()}}); }
  Quat any_rotation() {
    return unit(Quat{{random_.uniform(), random_.uniform(), random_.uniform(), random_.uniform()}});
  }

  std::array<int, 2> types_;
  std::string kind_;
  Random& random_;
  std::array<Point, 2> sizes_;
};

}  // namespace truestep::testing
