// A batch of worlds that something steps: our kernels, the reference, a dump, or an engine in Python. `rollout`,
// `bisect` and `bench step` work on this interface.
#pragma once

#include "harness/check/dump.hpp"
#include "harness/results/result.hpp"
#include "harness/step/scenario.hpp"

namespace truestep {

struct WorldRange {
  std::int64_t first = 0;
  int count = 0;
};

// What is known of one world after a step; truestep/watch.hpp explains it.
struct Watched {
  std::uint64_t hash;
  std::int32_t events;
  float screened;
};

// What a step does besides stepping and watching.
struct Probes {
  bool screen = false, stage_hashes = false;
  bool dense_rows = false;  // its buffers will be written or compared as they lie on the device
  bool only_timed = false;  // no stage will be looked at or run again, so an engine keeps no room for that
};

// Some timed steps, and what the last of them has left.
struct Lap {
  double seconds = 0;
  std::optional<double> rows{}, iterations{};  // means over the worlds
  std::optional<int> troubled_world{};         // the first that is not finite or has a full buffer
};

// `counts` may have nefc and solver_niter of all worlds. The events are those of truestep/watch.hpp.
Lap lap_of(double seconds, const Arrays& counts, std::span<const Watched> watched);

// A stage whose inputs and outputs a stepper shows.
struct ShownStage {
  const Stage* stage;
  std::string variant;
  DumpOptions options{};
  // Those of a variant behind the ABI, which follows the stage's script. Any other kernel is judged as a dump is.
  std::optional<Abilities> abilities{};
};

// One stage of one world in one step, without the sample axis.
struct StageCall {
  const Stage* stage;
  Arrays in, out;
  // Not null in a brief call. That is plain (check/plain_calls.hpp), and its inputs leave out these constants, which
  // have been checked. `notes` is what reading it would assume. The stepper owns both.
  const Arrays* constants = nullptr;
  const std::set<std::string>* notes = nullptr;
};

inline StageCall whole_call(StageCall call) {
  if (call.constants != nullptr) call.in.insert(call.constants->begin(), call.constants->end());
  return {call.stage, std::move(call.in), std::move(call.out)};
}

// A world is counted from the start of the batch. A new stepper is at its start.
class Stepper {
 public:
  // The scenario must outlive it.
  Stepper(const Scenario& scenario, WorldRange worlds) : scenario_(scenario), worlds_(worlds) {}
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  virtual ~Stepper() = default;

  // Goes back to the scenario's first state.
  virtual void reset() = 0;
  // Takes the next step, under the scenario's controls. It may return before the step is done; all below wait for it.
  void step() {
    for (int evaluation = 0; evaluation < scenario_.evaluations(); ++evaluation) evaluate();
  }
  // Runs the stages once. That is a step, or under RK4 one of its four evaluations.
  virtual void evaluate() = 0;

  // Of the last evaluation, in order.
  [[nodiscard]] virtual std::vector<ShownStage> stages() const = 0;
  [[nodiscard]] virtual std::vector<StageCall> calls(int world) const = 0;
  // The same, but those that can be brief are, which saves copying the model.
  [[nodiscard]] virtual std::vector<StageCall> brief_calls(int world) const { return calls(world); }
  // An array of the step by its name in truestep/step.hpp. It is empty if the stepper does not show it.
  [[nodiscard]] virtual Array read(const std::string& array, int world) const = 0;
  // The same with a row for each world.
  [[nodiscard]] virtual Array read_all(const std::string& array) const;
  virtual std::span<const Watched> watch() = 0;
  // With Probes::stage_hashes: for each world and stage, a hash of its outputs in all steps so far.
  [[nodiscard]] virtual std::vector<std::uint64_t> stage_hashes() const = 0;

  // Runs a stage again on other inputs, and leaves the worlds as they are. It is empty if the stepper cannot.
  [[nodiscard]] virtual StageRunner runner(const Stage& /*stage*/) const { return {}; }
  // The same for the further calls of a judge, whose samples are the last evaluation of these worlds with other
  // options.
  [[nodiscard]] virtual StageRunner rerunner(const Stage& stage, const std::vector<int>& /*worlds*/) const {
    return runner(stage);
  }
  // Whether that still has the problem, and needs only the options and the start.
  [[nodiscard]] virtual bool reruns_in_place() const { return false; }
  // What the next step of all worlds will start from. It is empty if the stepper does not have that at hand.
  [[nodiscard]] virtual Arrays next_state() const { return {}; }
  // Goes on from this state of all worlds. Returns whether it can.
  virtual bool take_state(const Arrays& /*state*/) { return false; }

  // Whether it is another project's engine, whose `rerunner` needs the very evaluation that is being judged.
  [[nodiscard]] virtual bool is_engine() const { return false; }
  // Whether it runs no-slip or lets trees fall asleep in a way of its own, which no stage shows.
  [[nodiscard]] virtual bool has_unseen_choices() const { return false; }
  // Whether it says that each solve starts from the acceleration of the step before.
  [[nodiscard]] virtual bool keeps_warm_start() const { return false; }
  // What its last step has done wrong outside the arrays of all stages, or nothing.
  [[nodiscard]] virtual std::string broken_promise(int /*world*/) const { return ""; }
  // What it has done, or been asked for, and no stage shows.
  [[nodiscard]] virtual std::vector<Unjudged> unjudged() const { return {}; }

  // Whether Probes::screen fills in Watched::screened. If not, only judging a solve can show that it is right.
  [[nodiscard]] virtual bool has_screen() const { return false; }
  // Whether it plays back steps that were taken elsewhere, perhaps from another start or under other controls.
  [[nodiscard]] virtual bool is_recorded() const { return false; }
  // Whether the world has had the scenario's model, first state and controls so far.
  [[nodiscard]] virtual bool follows_scenario(int /*world*/) const { return true; }

  // The seconds that these steps or `work` keep the stepper busy, and the memory that it holds on a device.
  virtual Lap time_steps(int steps);
  [[nodiscard]] virtual double time(const std::function<void()>& work) const = 0;
  [[nodiscard]] virtual std::size_t bytes() const { return 0; }

  [[nodiscard]] const Scenario& scenario() const { return scenario_; }
  [[nodiscard]] WorldRange worlds() const { return worlds_; }

 private:
  const Scenario& scenario_;
  WorldRange worlds_;
};

// One stage of some worlds as a batch.
inline StageData stack_calls(const std::vector<const StageCall*>& calls) {
  std::vector<Arrays> in;
  std::vector<Arrays> out;
  for (const StageCall* call : calls) {
    in.push_back(call->in);
    out.push_back(call->out);
  }
  return {.in = stack(in), .out = stack(out)};
}

// The numbers of its contacts and its rows, as far as it has them.
inline Arrays counts_of(const StageCall& call) {
  Arrays counts = pick(call.out, {"ncon", "nefc"});
  counts.merge(pick(call.in, {"ncon", "nefc"}));
  return counts;
}

// The state that a world's evaluation has started from, as far as its stages show it.
inline Arrays state_of(const std::vector<StageCall>& calls) {
  static const std::vector<std::string> names = state_names();
  Arrays state;
  for (const StageCall& call : calls) state.merge(pick(call.in, names));
  return state;
}

// Null if the stage is not among them.
inline const StageCall* find_call(const std::vector<StageCall>& calls, const Stage& stage) {
  const auto found = std::ranges::find(calls, &stage, &StageCall::stage);
  return found != calls.end() ? &*found : nullptr;
}

}  // namespace truestep
