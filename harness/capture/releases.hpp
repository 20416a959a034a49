// What differs between MuJoCo 3.12, whose conventions the stages follow, and later releases. Each function is a
// template so that it can ask what the headers have.
#pragma once

#include <mujoco/mujoco.h>

#include <string>
#include <vector>

namespace truestep {

// MuJoCo 4 adds a twelfth, which only tells its compiler to work out the pose of a weld.
inline constexpr int equality_parameters = 11;

template <class Data>
void update_constraints(const mjModel& model, Data& data, const mjtNum* residuals) {
  if constexpr (requires { mj_constraintUpdate(&model, &data, residuals, nullptr); }) {
    mj_constraintUpdate(&model, &data, residuals, nullptr);
  } else {
    mj_constraintUpdate(&model, &data, residuals, nullptr, 0);
  }
}

// A shallow copy. Where geoms have no solmix they count alike, so `ones` stands in.
template <class Model>
auto with_solmix(const Model& model, const std::vector<mjtNum>& ones) {
  if constexpr (requires { model.geom_solmix; }) {
    return model;
  } else {
    struct Extended : Model {
      const mjtNum* geom_solmix;
    };
    return Extended{model, ones.data()};
  }
}

template <class Model>
std::vector<std::string> later_features(const Model& m) {
  constexpr int known_enable_flags = 6;
  std::vector<std::string> found;
  if (m.opt.integrator > mjINT_IMPLICITFAST) found.emplace_back("the discrete integrator");
  if (m.opt.enableflags >> known_enable_flags != 0) found.emplace_back("flags that MuJoCo 3.12 lacks");
  if constexpr (requires { m.opt.solmix + m.opt.fricmix; }) {
    if (m.opt.solmix != 0 || m.opt.fricmix != 0) found.emplace_back("other rules of solmix or fricmix");
  }
  if constexpr (requires { m.nplastic; }) {
    if (m.nplastic > 0) found.emplace_back("plasticity");
  }
  return found;
}

}  // namespace truestep
