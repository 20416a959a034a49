#include "harness/capture/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "harness/capture/solver_problem.hpp"
#include "harness/core/error.hpp"
#include "harness/core/progress.hpp"
#include "harness/stages/common/newton_rows.hpp"
#include "reference/cholesky.hpp"

namespace truestep {
namespace {

constexpr double never = -std::numeric_limits<double>::infinity();

// The most by which a pivot of H is smaller than its diagonal entry. Cones are left out: this only ranks steps.
double cancellation(const Mujoco& mujoco) {
  const Arrays rows = read_rows(mujoco.model, mujoco.read);
  const Array states = mujoco.read("efc_state");
  const reference::ListedMatrix<double> J(jacobian_of<double>(rows));
  reference::Matrix<double> H = to_matrix<double>(rows.at("M"));
  for (Index row = 0; row < J.dense.rows(); ++row) {
    if (states.get(row) != zone::quadratic) continue;
    for (const Index i : J.columns(row)) {
      for (const Index j : J.columns(row)) H(i, j) += rows.at("efc_D").get(row) * J.dense(row, i) * J.dense(row, j);
    }
  }
  const auto factored = reference::factor(H);
  return factored ? H.diagonal().cwiseQuotient(factored->D).maxCoeff() : HUGE_VAL;
}

// The step with the highest score so far, for each reason in order of importance.
class Records {
 public:
  Records(const Mujoco& mujoco, int steps) : mujoco_(mujoco) {
    constexpr double affordable_operations = 2e10;
    conditioning_interval_ =
        1 + static_cast<int>(std::pow(mujoco.model.count("nv"), 3) * steps / affordable_operations);
  }

  void observe(int step) {
    const Array states = mujoco_.read("efc_state");
    const Array trees = mujoco_.read("tree_asleep");
    const double rows = mujoco_.read("nefc").get(0);
    const auto cones = static_cast<double>(std::ranges::count(states.values<std::int32_t>(), zone::cone));
    const auto asleep =
        static_cast<double>(std::ranges::count_if(trees.values<std::int32_t>(), [](int state) { return state >= 0; }));
    const double force = to_vector<double>(mujoco_.read("qfrc_constraint")).norm();
    const auto when = [](bool applies, double score) { return applies ? score : never; };

    const std::initializer_list<std::pair<const char*, double>> scores{
        {"most rows", when(rows > 0, rows)},
        {rows == 0 ? "no rows" : "fewest rows", -rows},
        {"impact", when(step > 0 && force > force_, force - force_)},
        {"worst conditioning", step % conditioning_interval_ == 0 ? cancellation(mujoco_) : never},
        {"nearest rest", when(step > 0 && rows > 0, -to_vector<double>(mujoco_.read("qvel")).norm())},
        {"most cones", when(cones > 0, cones)},
        {"most trees asleep", when(asleep > 0, asleep)},
        {"waking", when(asleep < asleep_, asleep_ - asleep)}};
    best_.resize(scores.size());
    auto best = best_.begin();
    for (const auto& [reason, score] : scores) {
      if (score > best->score) *best = {score, step, reason};
      ++best;
    }
    force_ = force;
    asleep_ = asleep;
  }

  [[nodiscard]] std::map<int, std::string> first(std::size_t count) const {
    std::map<int, std::string> chosen;
    for (const auto& [score, step, reason] : best_) {
      if (score == never || (chosen.size() == count && !chosen.contains(step))) continue;
      chosen[step] += (chosen[step].empty() ? "" : ", ") + reason;
    }
    return chosen;
  }

 private:
  struct Best {
    double score = never;
    int step = 0;
    std::string reason;
  };

  const Mujoco& mujoco_;
  std::vector<Best> best_;
  int conditioning_interval_;
  double force_ = 0, asleep_ = 0;
};

}  // namespace

ChosenSteps choose_steps(const Mujoco& mujoco, const CaptureSettings& settings) {
  Simulation simulation(mujoco, settings);
  Records records(mujoco, settings.steps);
  Progress progress("capture", settings.steps);
  int steps = 0;
  int most_contacts = 0;
  int most_rows = 0;
  for (; steps < settings.steps && simulation.step(); ++steps) {
    records.observe(steps);
    most_contacts = std::max(most_contacts, static_cast<int>(mujoco.read("ncon").get(0)));
    most_rows = std::max(most_rows, static_cast<int>(mujoco.read("nefc").get(0)));
    progress.advance("steps");
  }
  progress.clear();
  if (steps == 0) throw InputError("MuJoCo finds its very first step unstable");
  if (steps < settings.steps) {
    fmt::print(stderr, "warning: MuJoCo finds step {} unstable, so only the steps before it are sampled\n", steps);
  }

  const std::size_t count = std::min(settings.samples, steps);
  std::map<int, std::string> chosen = records.first(count);
  const std::size_t missing = count - chosen.size();
  for (std::size_t i = 0; i < missing; ++i) {
    auto step = static_cast<int>((2 * i + 1) * steps / (2 * missing));
    while (chosen.contains(step)) step = (step + 1) % steps;
    chosen[step] = "evenly spaced";
  }
  return {chosen, most_contacts, most_rows};
}

}  // namespace truestep
