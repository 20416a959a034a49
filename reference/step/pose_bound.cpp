// A pose is the product of the turns and shifts on the path from the world. The product is associative, so a kernel
// may go from parent to child, from child to parent, or by pointer jumping. In the last two a child's pose is not made
// from the pose that is shown for its parent, and the two carry unrelated errors of the whole path. So each pose is
// held to the truth, within the sum of what the path's factors can lose in any order.
//
// Errors are Euclidean lengths here, which turning leaves as they are. u = 2⁻²⁴.
//
// Orientation. However n quaternions are bracketed, there are n − 1 products, and their errors add up. So δ, the error
// of the quaternion, is the sum over the turns of the turn's own error, one product's and one normalisation's.
//
// Position. It is Σ R[<i]·t[i] over the shifts t. Each t[i] is turned, alone or within a partial sum, by partial
// products that together hold every earlier turn once. Their errors add up to at most δ[<i], and there are at most as
// many of them as turns. A partial sum is no longer than its terms together, so its error can be charged to them.
#include "reference/step/pose_bound.hpp"

#include "reference/step/kinematics.hpp"

namespace truestep::reference {
namespace {

class PathError {
 public:
  // By a unit quaternion with this error.
  void turn(double own_error) {
    quaternion_ += own_error + of_product + of_normalising;
    ++turns_;
  }

  // By a quaternion of the model, which float32 leaves within u of unit length. A product with 1 is exact, but the
  // kernel may normalise again, which rounds each entry.
  void turn_by_constant(const Quat<double>& q) {
    if (q.at == Quat<double>{{1}}.at) {
      quaternion_ += u;
    } else {
      turn(u);
    }
  }

  // The half angle has the rounding of qpos − qpos0, and the axis and its product with the sine have one each.
  void turn_by_hinge(double angle) { turn(of_sine_and_cosine + u * std::abs(angle) / 2 + 2 * u); }

  void turn_by_state() { turn(of_normalising); }

  // By a vector of this length in the present frame, which was made in so many roundings.
  void shift(double distance, int roundings = 0) {
    if (distance == 0) return;
    turned_ += distance * (of_direction() + roundings * u);
    reach_ += distance;
    ++shifts_;
  }

  [[nodiscard]] double of_quaternion() const { return quaternion_; }

  // A quaternion that is off by δ moves a unit vector by 2δ as q v q*, and by 4δ in the forms that take |q| for 1.
  // A product of rotation matrices loses 9u, so the bound holds for those too.
  [[nodiscard]] double of_direction() const { return 4 * quaternion_ + turns_ * of_turning; }

  // No shift is in more than shifts − 1 sums, and one more rounding stores a result of a wider type.
  [[nodiscard]] double of_position() const { return turned_ + shifts_ * u * (reach_ + turned_); }

 private:
  static constexpr double u = step_roundoff / 2;
  // Each entry is a sum of four products, whose sizes add up to at most 1. So it is within 4u, and all four within 8u.
  static constexpr double of_product = 8 * u;
  // Half of the 4u of the sum of squares, a root, a reciprocal and a product.
  static constexpr double of_normalising = 5 * u;
  // Nine entries of the matrix within 4u each, and three sums of three products: 12u + 3√3·u.
  static constexpr double of_turning = 18 * u;
  // CUDA's __sinf and __cosf are within 6.1u and 7.1u between −π and π, and a library's functions are closer.
  static constexpr double of_sine_and_cosine = 10 * u;

  double quaternion_ = 0, turned_ = 0, reach_ = 0;
  int turns_ = 0, shifts_ = 0;
};

}  // namespace

void bound_bodies(const StepModel& m, StepData<Bounded>& data) {
  StepData<double> truth;
  for (const char* name : {"qpos", "mocap_pos", "mocap_quat"}) {
    for (const Bounded& value : data.reals[name]) truth.reals[name].push_back(value.value());
  }
  place_bodies(m, truth);
  const auto qpos = truth.input("qpos");
  const auto output = [&](const char* name, int width) {
    return [values = truth.input(name), column = data.output(name), width](int index, double error) {
      for (int i = width * index; i < width * (index + 1); ++i) column.put(i, Bounded(values[i], error));
    };
  };
  const auto put_xpos = output("xpos", 3);
  const auto put_xquat = output("xquat", 4);
  const auto put_xanchor = output("xanchor", 3);
  const auto put_xaxis = output("xaxis", 3);

  const auto move = [&](PathError& path, int joint) {
    const int type = m.jnt_type[joint];
    const int q = m.jnt_qposadr[joint];
    if (type == joint_type::free) {
      path = {};
      path.shift(length(qpos.tuple<3>(0, q)));
      put_xaxis(joint, 0);
      put_xanchor(joint, path.of_position());
      path.turn_by_state();
      return;
    }
    const double pivot = length(Vec3<double>::load(m.jnt_pos, joint));
    PathError to_anchor = path;
    to_anchor.shift(pivot);
    put_xaxis(joint, path.of_direction());
    put_xanchor(joint, to_anchor.of_position());
    const double travel = qpos[q] - m.qpos0[q];
    if (type == joint_type::slide) {
      path.shift(std::abs(travel), 2);
      return;
    }
    // Out to the anchor, round it, and back.
    path = to_anchor;
    if (type == joint_type::ball) {
      path.turn_by_state();
    } else {
      path.turn_by_hinge(travel);
    }
    path.shift(pivot);
  };

  std::vector<PathError> paths(m.nbody);
  put_xpos(0, 0);
  put_xquat(0, 0);
  for (int body = 1; body < m.nbody; ++body) {
    PathError& path = paths[body] = paths[m.body_parentid[body]];
    if (const int mocap = m.body_mocapid[body]; mocap >= 0) {
      path.shift(length(truth.input("mocap_pos").vector(mocap)));
      path.turn_by_state();
    } else {
      path.shift(length(Vec3<double>::load(m.body_pos, body)));
      path.turn_by_constant(Quat<double>::load(m.body_quat, body));
    }
    for (int k = 0; k < m.body_jntnum[body]; ++k) move(path, m.body_jntadr[body] + k);
    put_xpos(body, path.of_position());
    put_xquat(body, path.of_quaternion());
  }
}

}  // namespace truestep::reference
