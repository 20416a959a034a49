// MuJoCo's own structs, for the tests that compare with it.
#pragma once

#include "harness/capture/capture.hpp"
#include "harness/capture/simulation.hpp"
#include "harness/capture/solver_problem.hpp"
#include "harness/mujoco/library.hpp"
#include "harness/step/features.hpp"
#include "reference/constraints.hpp"

namespace truestep::testing {

template <class T>
Array copy_of(const T* values, const Shape& shape) {
  Array array(std::is_integral_v<T> ? Type::int32 : Type::float64, shape);
  std::copy_n(values, array.size(), array.values<T>().begin());
  return array;
}

inline Arrays read_model_arrays(const mjModel& model) { return step_model(compiled_model(model), {}); }
inline Arrays read_state(const mjModel& model, const mjData& data) {
  return truestep::read_state(data_reader(model, data));
}
inline Arrays read_rows(const mjModel& model, const mjData& data) {
  return truestep::read_rows(compiled_model(model), data_reader(model, data));
}
inline Arrays read_solver_problem(const mjModel& model, const mjData& data) {
  return truestep::read_solver_problem(compiled_model(model), data_reader(model, data));
}

// The run that a capture samples.
class MujocoRun {
 public:
  MujocoRun(const mjModel& model, const CaptureSettings& settings)
      : data_(mj_makeData(&model), mj_deleteData),
        mujoco_(linked_mujoco(model, *data_)),
        simulation_(mujoco_, settings) {}

  bool step() { return simulation_.step(); }
  [[nodiscard]] const mjData& data() const { return *data_; }

 private:
  DataPointer data_;
  Mujoco mujoco_;
  Simulation simulation_;
};

// MuJoCo 4.1 dropped the last argument.
template <class Data>
void update_constraints(const mjModel& model, Data& data, const mjtNum* residuals) {
  if constexpr (requires { mj_constraintUpdate(&model, &data, residuals, nullptr); }) {
    mj_constraintUpdate(&model, &data, residuals, nullptr);
  } else {
    mj_constraintUpdate(&model, &data, residuals, nullptr, 0);
  }
}

// Later releases of MuJoCo keep theirs to themselves. A test holds these to the derivative of its gradient.
inline Array cone_blocks(const mjData& data, const mjtNum* residuals) {
  Array blocks(Type::float64, {data.ncon, cone_block_slots});
  const reference::ConstraintProblem<double> rows{.D = Eigen::Map<reference::Vector<double>>(data.efc_D, data.nefc)};
  for (int id = 0; id < data.ncon; ++id) {
    const mjContact& contact = data.contact[id];
    if (contact.efc_address < 0 || data.efc_state[contact.efc_address] != mjCNSTRSTATE_CONE) continue;
    reference::Constraint<double> cone{row_type::elliptic, contact.efc_address, contact.dim, 0, {contact.mu}};
    std::copy_n(contact.friction, contact.dim - 1, cone.scales.begin() + 1);
    const reference::Response<double> response = rows.respond(cone, residuals + cone.first);
    for (int a = 0; a < contact.dim; ++a) {
      for (int b = 0; b < contact.dim; ++b) blocks[id].set(a * contact.dim + b, rows.weight(cone, response, a, b));
    }
  }
  return blocks;
}

// efc_state, the cones' blocks and the gradient b at an acceleration, by MuJoCo's own functions.
inline Arrays linearise_at(const mjModel& model, mjData& data, const mjtNum* qacc) {
  std::vector<mjtNum> residual(data.nefc);
  mj_mulJacVec(&model, &data, residual.data(), qacc);
  mju_subFrom(residual.data(), data.efc_aref, data.nefc);
  update_constraints(model, data, residual.data());

  Arrays call{{"efc_state", copy_of(data.efc_state, {data.nefc})}, {"b", Array(Type::float64, {model.nv})}};
  const auto gradient = call["b"].values<double>();
  mj_mulM(&model, &data, gradient.data(), qacc);
  for (mjtSize i = 0; i < model.nv; ++i) gradient[i] -= data.qfrc_smooth[i] + data.qfrc_constraint[i];
  if (model.opt.cone == mjCONE_ELLIPTIC) call["contact_H"] = cone_blocks(data, residual.data());
  return call;
}

}  // namespace truestep::testing
