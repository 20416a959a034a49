#include "harness/capture/newton_system.hpp"

#include "harness/capture/path.hpp"
#include "harness/capture/solver_problem.hpp"
#include "harness/stages/common/constraints.hpp"

namespace truestep {

Arrays linearise_at(const Arrays& problem, const Array& qacc) {
  const auto rows = constraint_problem<double>(problem);
  const auto point = to_vector<double>(qacc);
  const reference::Vector<double> residuals = rows.residuals(point);
  const reference::Vector<double> gradient =
      rows.M.times(point) - rows.qfrc_smooth - rows.J.transposed_times(rows.forces(residuals));
  Array states(Type::int32, {residuals.size()});
  Arrays call{{"efc_state", states}, {"b", to_array(gradient, Type::float64)}};
  if (problem.contains("contact_dim"))
    call["contact_H"] = Array(Type::float64, {problem.at("contact_dim").extent(0), cone_block_slots});
  for (const reference::Constraint<double>& constraint : rows.constraints) {
    const reference::Response<double> response = rows.respond(constraint, &residuals[constraint.first]);
    for (Index k = 0; k < constraint.size; ++k) states.set(constraint.first + k, response.state);
    if (response.state != zone::cone) continue;
    Array block = call.at("contact_H")[problem.at("efc_id").values<std::int32_t>()[constraint.first]];
    for (Index entry = 0; entry < constraint.size * constraint.size; ++entry)
      block.set(entry, rows.weight(constraint, response, entry / constraint.size, entry % constraint.size));
  }
  return call;
}

Arrays newton_sample(const Mujoco& mujoco) {
  constexpr int cold_iterates = 3;
  constexpr int to_convergence = 100;
  const MujocoData solved = mujoco.forward(to_convergence);
  Arrays sample = read_rows(mujoco.model, solved);
  const Arrays problem = read_solver_problem(mujoco.model, solved);
  const Arrays solution = linearise_at(problem, solved("qacc"));
  // At the solution the gradient is rounding noise, so the sample itself solves for the smooth force.
  Arrays last = solution;
  last["b"] = problem.at("qfrc_smooth");

  std::vector<Arrays> calls{linearise_at(problem, solved("qacc_smooth"))};
  for (int iterations = 1; iterations <= cold_iterates; ++iterations)
    calls.push_back(linearise_at(problem, mujoco.forward(iterations)("qacc")));
  calls.insert(calls.end(), {linearise_at(problem, mujoco.read("qacc_warmstart")), solution, last});
  sample.merge(with_path(calls));
  return in_float32(sample);
}

}  // namespace truestep
