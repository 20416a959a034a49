// What the steppers whose arrays are on the host have in common: the hashes and the events, from their stages' arrays.
#pragma once

#include "harness/steppers/stepper.hpp"

namespace truestep {

class HostStepper : public Stepper {
 public:
  // Its variants are named STAGE/KERNEL. A derived class ends its constructor with `reset`.
  HostStepper(const Scenario& scenario, WorldRange worlds, std::string kernel, DumpOptions options)
      : Stepper(scenario, worlds), kernel_(std::move(kernel)), options_(std::move(options)) {}

  void reset() final;
  void evaluate() final;
  [[nodiscard]] std::vector<ShownStage> stages() const final;
  [[nodiscard]] std::vector<StageCall> calls(int world) const final;
  [[nodiscard]] std::vector<StageCall> brief_calls(int world) const final { return calls_.at(world); }
  [[nodiscard]] Array read(const std::string& array, int world) const final;
  std::span<const Watched> watch() final { return watched_; }
  [[nodiscard]] std::vector<std::uint64_t> stage_hashes() const final { return stage_hashes_; }
  [[nodiscard]] double time(const std::function<void()>& work) const final;

 protected:
  [[nodiscard]] DumpOptions options_of(const Stage& stage) const;
  [[nodiscard]] Array controls_of(std::int64_t step) const;
  // `state` has the first state of every world.
  virtual void start(const Arrays& state) = 0;
  // Returns each world's calls of one evaluation. `controls` has a row for each world, and no columns if the model has
  // no actuators.
  virtual std::vector<std::vector<StageCall>> advance(std::int64_t step, int evaluation, const Array& controls) = 0;

 private:
  void watch_world(int world);

  std::string kernel_;
  DumpOptions options_;
  std::vector<std::vector<StageCall>> calls_;
  std::vector<Watched> watched_;
  std::vector<std::uint64_t> stage_hashes_;
  std::int64_t evaluations_ = 0;
};

}  // namespace truestep
