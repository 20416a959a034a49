#include "harness/capture/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "harness/capture/newton_system.hpp"
#include "harness/core/error.hpp"
#include "harness/core/progress.hpp"

namespace truestep {
namespace {

constexpr double never = -std::numeric_limits<double>::infinity();

// The most by which a pivot of H is smaller than its diagonal entry. Cones are left out: this only ranks steps.
double cancellation(const mjModel& model, const mjData& data) {
  const auto n = static_cast<int>(model.nv);
  const Arrays rows = read_rows(model, data);
  const auto H = rows.at("M").values<double>();
  for (int row = 0; row < data.nefc; ++row) {
    if (data.efc_state[row] != mjCNSTRSTATE_QUADRATIC) continue;
    const auto J = rows.at("efc_J")[row].values<double>();
    for (int i = 0; i < n; ++i) {
      if (J[i] != 0) mju_addToScl(&H[std::size_t{1} * i * n], J.data(), data.efc_D[row] * J[i], i + 1);
    }
  }
  std::vector<double> diagonal(n);
  for (int i = 0; i < n; ++i) diagonal[i] = H[i * n + i];
  mju_cholFactor(H.data(), n, mjMINVAL);
  double worst = 1;
  for (int i = 0; i < n; ++i) worst = std::max(worst, diagonal[i] / (H[i * n + i] * H[i * n + i]));
  return worst;
}

// The step with the highest score so far, for each reason in order of importance.
class Records {
 public:
  Records(const mjModel& model, int steps) : model_(model) {
    constexpr double affordable_operations = 2e10;
    conditioning_interval_ = 1 + static_cast<int>(std::pow(model.nv, 3) * steps / affordable_operations);
  }

  void observe(int step, const mjData& data) {
    const auto n = static_cast<int>(model_.nv);
    const auto cones = static_cast<double>(std::count(data.efc_state, data.efc_state + data.nefc, mjCNSTRSTATE_CONE));
    const auto asleep = static_cast<double>(
        std::count_if(data.tree_asleep, data.tree_asleep + model_.ntree, [](int state) { return state >= 0; }));
    const double force = mju_norm(data.qfrc_constraint, n);
    const auto when = [](bool applies, double score) { return applies ? score : never; };

    const std::initializer_list<std::pair<const char*, double>> scores{
        {"most rows", when(data.nefc > 0, data.nefc)},
        {data.nefc == 0 ? "no rows" : "fewest rows", -data.nefc},
        {"impact", when(step > 0 && force > force_, force - force_)},
        {"worst conditioning", step % conditioning_interval_ == 0 ? cancellation(model_, data) : never},
        {"nearest rest", when(step > 0 && data.nefc > 0, -mju_norm(data.qvel, n))},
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

  const mjModel& model_;
  std::vector<Best> best_;
  int conditioning_interval_;
  double force_ = 0, asleep_ = 0;
};

}  // namespace

ChosenSteps choose_steps(const mjModel& model, const CaptureSettings& settings) {
  Simulation simulation(model, settings);
  Records records(model, settings.steps);
  Progress progress("capture", settings.steps);
  int steps = 0;
  int most_contacts = 0;
  int most_rows = 0;
  for (; steps < settings.steps && simulation.step(); ++steps) {
    records.observe(steps, simulation.data());
    most_contacts = std::max(most_contacts, simulation.data().ncon);
    most_rows = std::max(most_rows, simulation.data().nefc);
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
