#include "harness/rollout/whole_step.hpp"

#include "harness/core/random.hpp"
#include "harness/rollout/shadow.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/steppers/reference_run.hpp"
#include "reference/cholesky.hpp"
#include "reference/step/collision.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

constexpr const char* check = "whole-step";
using Values = reference::Vector<double>;

Finding not_comparable(const std::string& reason) {
  return {.check = check, .verdict = Verdict::skipped, .reason = reason, .uncovered = true, .of_whole_stage = true};
}

// Follows the evaluations of the reference's runs, for what would make another next state right too.
class Evaluations {
 public:
  explicit Evaluations(const reference::StepModel& m) : m_(m) {}

  void look_at(ReferenceRun& run) {
    const std::vector<std::int32_t>& geoms = run.data.integers["contact_geom"];
    if (!first_geoms_) first_geoms_ = geoms;
    has_rows = has_rows || run.data.integers["nefc"].front() > 0;
    beyond_float32 = beyond_float32 || run.is_beyond_float32();
    has_choice = has_choice || !reference::have_closed_forms(m_, geoms);
    // The engine's first contacts are known to be the reference's. Later ones may differ where a box meets a capsule or
    // a box, since no rule fixes their points.
    for (std::size_t i = 0; i < geoms.size() && geoms != *first_geoms_; i += 2) {
      const auto [simpler, other] = std::minmax(m_.geom_type[geoms[i]], m_.geom_type[geoms[i + 1]]);
      has_choice = has_choice || (simpler >= shape::capsule && other == shape::box);
    }
  }

  bool has_rows = false, beyond_float32 = false, has_choice = false;

 private:
  const reference::StepModel& m_;
  std::optional<std::vector<std::int32_t>> first_geoms_;
};

// The most that the engine's solves may add to an entry of the velocity. An error of E in the norm of M moves entry i
// of the acceleration by at most E √M⁻¹[i,i]. E is the tolerance's, or what the engine's first solve shows if that is
// more.
double slack_of_solves(const reference::StepModel& m, const StageCall& solve, const Values& true_qacc) {
  const auto M = to_matrix<double>(solve.in.at("M"));
  const Values error = to_vector<double>(solve.out.at("qacc")) - true_qacc;
  const double tolerance = solve.in.contains("tolerance") ? solve.in.at("tolerance").get(0) : 0;
  const double inertia = solve.in.contains("meaninertia") ? solve.in.at("meaninertia").get(0) * m.nv : M.trace();
  const double E = std::sqrt(std::max(2 * tolerance * inertia, error.dot(M * error)));
  const auto factored = reference::factor(M);
  if (!factored) return std::numeric_limits<double>::infinity();
  return thresholds::envelope::solves_in_a_step * m.opt_timestep[0] * E *
         std::sqrt(inverse(*factored).diagonal().maxCoeff());
}

}  // namespace

bool is_whole_step(const StageCall& call) {
  return call.out.contains("qvel_next") && !call.in.contains("rk_done") && call.in.contains("opt_integrator") &&
         call.in.at("opt_integrator").get(0) == integrator::rk4;
}

std::vector<Finding> judge_whole_step(const Scenario& scenario, std::int64_t world,
                                      const std::vector<StageCall>& calls) {
  const Arrays& out = std::ranges::find_if(calls, is_whole_step)->out;
  const StageCall* solve = find_call(calls, *find_stage("solve"));
  if (!scenario.is_covered() || scenario.has_noslip() || solve == nullptr)
    return {not_comparable("the reference cannot take the engine's whole step of RK4")};
  const std::string other_contacts = "steps of RK4 whose contacts have more than one right answer are not compared";
  if (!has_reference_answers(calls)) return {not_comparable(other_contacts)};

  const ModelView model(scenario.model_of(world));
  Arrays state = pick(state_of(calls), state_names());
  state.merge(scenario.initial_state(world));
  const Values controls = state.contains("ctrl") ? to_vector<double>(state.at("ctrl")) : Values();
  Evaluations seen(*model);
  Values first_qacc;
  const auto take_step = [&](ReferenceRun& run) {
    run.step({controls.data(), static_cast<std::size_t>(controls.size())}, [&] {
      if (first_qacc.size() == 0) first_qacc = to_vector(run.data.reals["qacc"]);
      seen.look_at(run);
    });
  };
  ReferenceRun exact(scenario, world, state, true);
  take_step(exact);

  Random random(scenario.seed ^ world << 20);
  std::map<std::string, double> widths;
  for (int count = 0; count < thresholds::envelope::nearby_trajectories; ++count) {
    ReferenceRun nearby(scenario, world, state, false);
    for (const auto reach : {ReferenceRun::Disturbed::state, ReferenceRun::Disturbed::everything})
      nearby.disturb(reach, [&] { return thresholds::envelope::disturbance * random.uniform(); });
    take_step(nearby);
    for (const auto& [name, values] : pick(out, {"qpos_next", "qvel_next", "act_next"})) {
      const Values apart = to_vector(nearby.data.reals[name]) - to_vector(exact.data.reals[name]);
      widths[name] = std::max(widths[name], apart.cwiseAbs().maxCoeff());
    }
  }
  if (seen.has_choice) return {not_comparable(other_contacts)};
  if (seen.beyond_float32)
    return {{.check = check, .verdict = Verdict::beyond_float32, .reason = "a solve of the step is ill-conditioned"}};

  const double of_solves = seen.has_rows ? slack_of_solves(*model, *solve, first_qacc) : 0;
  std::vector<Finding> findings;
  for (const auto& [name, width] : widths) {
    const Array& values = out.at(name);
    const WideVector truth = to_vector(exact.data.reals[name]).cast<Wide>();
    if (std::ssize(truth) != static_cast<std::int64_t>(values.size()))
      throw InputError("the engine's {} has {} entries, and should have {}", name, values.size(), truth.size());
    const double slack = name == "qvel_next" ? of_solves : of_solves * model->opt_timestep[0];
    const WideVector bound =
        thresholds::envelope::disturbance * truth.cwiseAbs().array() +
        (thresholds::envelope::tolerated_widths * width + slack + std::numeric_limits<float>::min());
    const auto entry = [&, &array = name](Index i) { return array + values.position(i); };
    findings.push_back(compare_entries(check, entry, to_vector(values), truth, bound));
  }
  return {worst_of(findings)};
}

}  // namespace truestep
