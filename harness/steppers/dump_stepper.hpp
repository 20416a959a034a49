// The dump of a rollout, played back step by step.
#pragma once

#include "harness/steppers/host_stepper.hpp"

namespace truestep {

// The number of each sample of a dump, by its step and its world.
class RecordedSteps {
 public:
  // Throws InputError if the dump has no /step, or has a step of a world twice. Under RK4 it has each
  // four times, in the order of the evaluations.
  RecordedSteps(const fs::path& path, DumpOptions dump_options);

  // Throws InputError if there is none.
  [[nodiscard]] std::int64_t sample(std::int64_t step, std::int64_t world, int evaluation) const;

  const Dump dump;
  const DumpOptions options;
  std::int64_t steps = 0;
  WorldRange worlds{};

 private:
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<std::int64_t>> samples_;
};

class DumpStepper final : public HostStepper {
 public:
  DumpStepper(const Scenario& scenario, WorldRange worlds, std::shared_ptr<const RecordedSteps> recorded);

  [[nodiscard]] bool is_recorded() const override { return true; }
  [[nodiscard]] bool follows_scenario(int world) const override { return follows_[world]; }

 private:
  void start(const Arrays& state) override;
  std::vector<std::vector<StageCall>> advance(std::int64_t step, int evaluation, const Array& controls) override;

  std::shared_ptr<const RecordedSteps> recorded_;
  Arrays first_state_;
  std::vector<bool> follows_;
};

}  // namespace truestep
