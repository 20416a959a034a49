// The causes under which the true step is sound: `capacity`, `beyond-float32` and `fault`.
#include "harness/explain/causes.hpp"
#include "harness/explain/true_run.hpp"
#include "harness/stages/common/model_stage.hpp"
#include "harness/step/names.hpp"
#include "reference/cholesky.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

constexpr int steps_after_an_overflow = 16;
constexpr double telling_mass_ratio = 100;

// The body that most contacts or rows are of.
std::string busiest_body(const ModelNames& names, const Arrays& model, const Arrays& step) {
  std::map<int, int> counts;
  for (int end = 0; end < 2 * integer(step, "ncon"); ++end) {
    const int body = index_in(model, "geom_bodyid", index_in(step, "contact_geom", end));
    if (index_in(model, "body_weldid", body) != 0) ++counts[body];
  }
  if (counts.empty()) return "";
  const auto [body, count] = *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return fmt::format("The most contacts are those of {}, with {} of the true step's {}.", names.of_body(body), count,
                     integer(step, "ncon"));
}

// The lightest and the heaviest body of the dof's tree.
std::string blame_masses(const ModelNames& names, const Arrays& model, int dof, std::vector<int>& geoms) {
  const Array& masses = model.at("body_mass");
  int light = index_in(model, "dof_bodyid", dof);
  int heavy = light;
  for (int body = 1; body < masses.extent(0); ++body) {
    if (index_in(model, "body_treeid", body) != index_in(model, "dof_treeid", dof)) continue;
    if (masses.get(body) > masses.get(heavy)) heavy = body;
    if (index_in(model, "body_dofnum", body) > 0 && masses.get(body) < masses.get(light)) light = body;
  }
  geoms = geoms_of_bodies(model, {light, heavy});
  if (masses.get(heavy) < telling_mass_ratio * masses.get(light)) {
    return fmt::format("M does it: other joints can nearly undo a motion of {}, as in a long chain or a gimbal lock.",
                       names.of_joint(index_in(model, "dof_jntid", dof)));
  }
  const std::string first = names.of_body(heavy);
  const std::string second = names.of_body(light);
  return fmt::format("The masses do it: {} has {:.3g} kg, and {} in the same tree {:.3g} kg. M is weakest at {}.",
                     first, masses.get(heavy), second, masses.get(light),
                     names.of_joint(index_in(model, "dof_jntid", dof)));
}

}  // namespace

Explanation explain_overflow(const Inquiry& inquiry) {
  const Recording& recording = inquiry.recording;
  const int last = static_cast<int>(recording.steps.size()) - 1;
  Overflow overflow = *recording.overflow;
  const bool of_rows = overflow.buffer.starts_with("njmax");
  // The true steps of one world say nothing of a buffer that all share, or of one that holds pairs.
  const bool is_shared = overflow.buffer.starts_with("na");
  const bool is_counted = !is_shared && overflow.buffer != "multiplier_collision_broad_phase";
  Explanation found{.cause = Trouble::capacity, .step = last, .stage = of_rows ? "rows" : "collision"};
  found.sentences = {
      fmt::format("The buffer {} has room for {}, and the step {}.", overflow.buffer, overflow.capacity,
                  overflow.wanted > overflow.capacity ? fmt::format("needs {}", overflow.wanted) : "needs more")};
  if (is_shared) found.sentences.emplace_back("All worlds share that buffer.");
  const Arrays& step = inquiry.truth(inquiry.end - 1).arrays;
  if (!step.empty()) {
    TrueRun run(recording, last);
    for (int taken = 0; taken < steps_after_an_overflow && is_counted; ++taken) {
      if (!(run.step() < 1) && taken > 0) break;
      const auto entries = std::ranges::count_if(run.data().reals["efc_J"], [](double entry) { return entry != 0; });
      const std::int64_t count = run.data().integers[of_rows ? "nefc" : "ncon"].at(0);
      overflow.wanted = std::max(overflow.wanted, overflow.buffer == "njmax_nnz" ? entries : count);
    }
    const ModelNames names(recording.scenario, step);
    if (const std::string text = busiest_body(names, recording.scenario.model, step); !text.empty())
      found.sentences.push_back(text);
    found.names = names.mentioned();
  }
  overflow.wanted = std::max(overflow.wanted, overflow.capacity + 1);
  found.sentences.push_back(fmt::format("{} must be at least {}.", overflow.buffer, overflow.wanted));
  found.overflow = overflow;
  return found;
}

Explanation explain_conditioning(const Inquiry& inquiry, int step) {
  const Recording& recording = inquiry.recording;
  const Arrays& model = recording.scenario.model;
  const TrueStep& truth = inquiry.truth(step);
  Arrays rows;
  const ModelNames names(recording.scenario, rows);
  Explanation found{.cause = Trouble::beyond_float32, .step = step, .stage = "solve"};
  found.sentences = {
      fmt::format("The true step is sound, but no float32 solve can be trusted: H magnifies a rounding to {:.2g} of "
                  "the answer, and "
                  "{} is the most that can be judged.",
                  truth.worst_conditioning, thresholds::solve::worst_conditioning)};
  TrueRun run(recording, step);
  run.step([&](int evaluation) {
    if (evaluation != truth.worst_evaluation) return;
    rows = arrays_of(run.data(), fields_named("contact_geom efc_type efc_id"), 0);
    const auto& problem = run.reference().problem();
    const auto factored = reference::factor(problem.M.dense);
    const reference::Matrix<double> weights = factored ? inverse(*factored) : problem.M.dense;
    int dof = 0;
    const double of_mass = weights.diagonal().cwiseProduct(problem.M.dense.diagonal()).maxCoeff(&dof);
    // How many times the inertia behind it each row's stiffness is.
    const reference::Vector<double> stiffness =
        (problem.J.dense * weights).cwiseProduct(problem.J.dense).rowwise().sum().cwiseProduct(problem.D);
    int row = 0;
    if (!factored || stiffness.size() == 0 || stiffness.maxCoeff(&row) < of_mass) {
      found.sentences.push_back(blame_masses(names, model, dof, found.geoms));
      return;
    }
    found.sentences.push_back(fmt::format("It is {} that does it, which is {:.2g} times as stiff as its inertia.",
                                          names.of_row(row), stiffness[row]));
    if (index_in(rows, "efc_type", row) < row_type::frictionless) return;
    const int contact = index_in(rows, "efc_id", row);
    found.geoms = {index_in(rows, "contact_geom", 2 * contact), index_in(rows, "contact_geom", 2 * contact + 1)};
    found.sentences.push_back(fmt::format(
        "Its friction is {:.3g} and impratio is {:.3g}. Rows grow stiffer as the first falls and the second rises.",
        run.data().reals["contact_friction"][5 * contact], model.at("opt_impratio").get(0)));
  });
  found.names = names.mentioned();
  return found;
}

Explanation explain_failure(const Recording& recording, const StageFailure& failure) {
  return {.cause = Trouble::fault,
          .step = static_cast<int>(failure.step - recording.first_step),
          .stage = failure.stage,
          .names = failure.names,
          .sentences = {fmt::format("{} has left its bound in the stage {}, where the true step is sound.",
                                    recording.description, failure.stage),
                        fmt::format("{}: {}", failure.finding.check, failure.finding.reason)},
          .failure = failure,
          .drawing = failure.finding.drawing};
}

Explanation explain_departure(const Inquiry& inquiry, int step) {
  const Recording& recording = inquiry.recording;
  const Arrays& left = recording.steps[step].left;
  const Arrays& truth = inquiry.truth(step).arrays;
  const auto error = [&](const char* name) {
    reference::Vector<double> errors =
        (to_vector<double>(left.at(name)) - to_vector<double>(truth.at(name))).cwiseAbs();
    for (double& one : errors) one = std::isnan(one) ? HUGE_VAL : one;
    return errors;
  };
  const auto is_off = [&](const char* name) {
    return left.contains(name) &&
           error(name).maxCoeff() > 0.1 * to_vector<double>(truth.at(name)).cwiseAbs().maxCoeff() + 1e-3;
  };
  // Under RK4 the arrays that a step leaves are those of its last evaluation.
  const bool shows_evaluation = !recording.scenario.is_rk4();
  const double timestep = recording.scenario.model.at("opt_timestep").get(0);
  const char* array = "qvel_next";
  std::string stage = "integrate";
  if (shows_evaluation && is_off("qfrc_smooth")) {
    std::tie(array, stage) = std::pair("qfrc_smooth", "dynamics");
  } else if (shows_evaluation && is_off("qacc") &&
             !(timestep * error("qacc").maxCoeff() < 0.01 * error(array).maxCoeff())) {
    std::tie(array, stage) = std::pair("qacc", "solve");
  }
  int entry = 0;
  error(array).maxCoeff(&entry);
  const Arrays& model = recording.scenario.model;
  int id = index_in(model, "dof_jntid", entry);
  if (const auto stray = stray_position(left, truth);
      stray && !is_far_off(recording, left.at("qvel_next"), truth.at("qvel_next"))) {
    std::tie(array, stage, entry) = std::tuple("qpos_next", "integrate", *stray);
    id = joint_at_position(model, entry);
  }
  const ModelNames names(recording.scenario, truth);
  const std::string joint = names.of_joint(id);
  Explanation found{.cause = Trouble::fault, .step = step, .stage = stage, .names = names.mentioned()};
  found.geoms = geoms_at_dof(model, index_in(model, "jnt_dofadr", id));
  found.sentences = {
      fmt::format("{} has left the true step, which is sound: {}[{}], of {}, is {:.6g} and should be {:.6g}.",
                  recording.description, array, entry, joint, left.at(array).get(entry), truth.at(array).get(entry))};
  if (inquiry.creeps)
    found.sentences.emplace_back("The steps after it gain in the same way, and that makes most of the speed.");
  if (stage == "solve")
    found.sentences.emplace_back("The contacts and the rows were not recorded, so the fault may be in those.");
  if (recording.shown.contains(recording.first_step + step))
    found.sentences.emplace_back("When the engine took that step again, for this world alone, no stage failed.");
  return found;
}

}  // namespace truestep
