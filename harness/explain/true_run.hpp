// A recorded world under the float64 reference: with the recorded inputs, and then with the last of them held.
#pragma once

#include "harness/explain/recording.hpp"
#include "harness/steppers/reference_run.hpp"

namespace truestep {

// What a trial has otherwise than the recording.
struct Changes {
  std::function<void(Scenario&)> of_model{};
  std::function<void(reference::StepData<double>&)> of_inputs{};
  std::set<std::pair<int, int>> ignored_pairs{};  // of geoms, the lower first
  int substeps = 1;
  bool converged = false;  // or else each solve ends where the model's tolerance and cap end it
};

inline const std::vector<std::string> force_inputs{"ctrl", "qfrc_applied", "xfrc_applied"};
void clear_forces(reference::StepData<double>& data);

// Sets one entry of an array that others may share.
void change_entry(Arrays& arrays, const std::string& name, std::size_t index, double value);

// No step is taken from a state that is so many times over the limit, since the reference's searches may not end there.
inline constexpr double wild_speed_share = 1e4;

class TrueRun {
 public:
  // It starts at the state before the recording's step `from`, counted from its first.
  TrueRun(const Recording& recording, int from, Changes changes = {});
  TrueRun(const TrueRun&) = delete;
  TrueRun& operator=(const TrueRun&) = delete;

  // Takes one recorded step, and returns the speed after it. `evaluated` gets the number of each evaluation.
  double step(const std::function<void(int)>& evaluated = {});

  [[nodiscard]] reference::StepData<double>& data() { return run_.data; }
  [[nodiscard]] const ReferenceRun& reference() const { return run_; }

 private:
  const Recording& recording_;
  Changes changes_;
  Scenario scenario_;
  ReferenceRun run_;
  int next_;
  double speed_;
};

// The speed before the first step and after each, up to `extra` steps past the recording's end or until `stop`.
std::vector<double> true_speeds(const Recording& recording, int from, int extra, double stop, Changes changes = {});

// Whether the world passes the speed limit about when the recorded one did.
bool blows_up_in_truth(const Recording& recording, int from, const Changes& changes = {});

// Whether it stays well under the limit for long after that, and has stopped growing.
bool stays_sound(const Recording& recording, int from, const Changes& changes);

// The same over at least so many steps, since a change that only slows a growth is no cure.
inline constexpr int steps_of_a_cure = 2000;
bool stays_sound_for_long(const Recording& recording, int from, const Changes& changes);

// The last place from which the speeds rise to their end by more than this factor a step. All under `floor` are alike.
int onset_of(std::span<const double> speeds, double factor = 1.02, double floor = 1e-3);

}  // namespace truestep
