// How far rounding alone can take a world from its reference trajectory, until chaos makes the question pointless.
#pragma once

#include "harness/results/result.hpp"
#include "harness/step/scenario.hpp"

namespace truestep {

struct Envelope {
  static constexpr int worlds = 8, most_steps = 1000;

  // checkpoints [C] counts the steps done. qpos is [worlds,C,nq], and width [worlds,C]; it is −1 past a world's
  // horizon.
  Arrays arrays;

  // For the worlds from `first_world` on, on all cores. It ends early once `stop` says so.
  static Envelope compute(const Scenario& scenario, std::int64_t first_world, int count, std::int64_t steps,
                          const std::function<bool()>& stop = {});

  // As a golden of the scenario's first worlds.
  [[nodiscard]] Golden to_golden(const Scenario& scenario) const;
  // Empty if it is of another scenario. Throws InputError if it is damaged.
  static std::optional<Envelope> load(const fs::path& path, const Scenario& scenario);
};

// Follows a rollout's first worlds. Its steps are counted from 0.
class EnvelopeTest {
 public:
  EnvelopeTest(Envelope envelope, std::int64_t first_world, int count);

  // From here on the world may rightly leave its envelope, so its horizon ends.
  void release(int world) { released_[world] = true; }
  [[nodiscard]] bool is_following(int world) const;

  void observe(std::int64_t step, const std::function<Array(int world)>& read_qpos);

  // An Envelope's nearby trajectories have only M and the state disturbed. That is enough to pass most runs, and is
  // what goldens store. But it misses a contact that rounding makes or breaks, and a force that rounding turns. So if
  // the run would fail, this widens the envelope by trajectories in which every value is disturbed.
  void confirm(const Scenario& scenario, const std::function<bool()>& stop);

  [[nodiscard]] Result result() const;
  // For each world: its horizon, and its distance and the width at each checkpoint.
  [[nodiscard]] Json details() const;

 private:
  Envelope envelope_;
  std::int64_t first_world_;
  std::vector<std::vector<double>> distances_;
  std::vector<bool> released_;
  int next_ = 0;
  bool widened_ = false;
};

}  // namespace truestep
