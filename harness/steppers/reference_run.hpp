// One world stepped by the reference, in float64.
#pragma once

#include <set>

#include "harness/step/model.hpp"
#include "harness/step/scenario.hpp"
#include "reference/constraints.hpp"
#include "reference/mass_solve.hpp"

namespace truestep {

class ReferenceRun {
 public:
  // Each solve is the minimiser if `converged`, and else what the scenario's solver gives at its tolerance and cap.
  // `state` is that of truestep/step.hpp; what it lacks of that is 0.
  ReferenceRun(const Scenario& scenario, std::int64_t world, const Arrays& state, bool converged);

  // What the noise of a nearby trajectory reaches: M and the next state, or also every value on the way to them.
  enum class Disturbed { state, everything };
  void disturb(Disturbed reach, const reference::Noise& noise);

  // Under RK4 it ends the step that the state is in. `evaluated` is called after each evaluation.
  void step(std::span<const double> controls, const std::function<void()>& evaluated = {});

  // Whether the last step's solve was too ill-conditioned for float32.
  [[nodiscard]] bool is_beyond_float32() const;

  // How much its H magnifies a rounding of float32: with the rows that are active at the answer, or with all.
  [[nodiscard]] double conditioning(bool all_rows) const;
  [[nodiscard]] const reference::ConstraintProblem<double>& problem() const { return problem_; }

  // The contacts of these two geoms, the lower first, get no rows.
  std::set<std::pair<int, int>> ignored_pairs;
  // The state is the next step's, and the other arrays the last one's.
  reference::StepData<double> data;

 private:
  void evaluate();

  // One for each stage.
  void find_dynamics();
  void factor_mass();
  void solve_mass();
  void collide();
  void sort_contacts();
  void make_rows();
  void solve();
  void build_dual();
  void remove_slip();
  void finish_dual();
  void integrate();

  void show_solution(const reference::Vector<double>& qacc);

  const Scenario& scenario_;
  const ModelView model_;
  bool converged_;
  reference::Noise noise_;
  reference::ConstraintProblem<double> problem_;
  std::vector<void (ReferenceRun::*)()> stages_;
  Arrays sample_;  // the inputs of the solve and of no-slip
  reference::MassFactor<double> factor_;
  reference::Vector<double> smooth_, answer_, force_;
};

}  // namespace truestep
