// The hashes of a run, to hold another run to its bits. docs/formats.md describes the file.
#pragma once

#include "harness/results/result.hpp"
#include "harness/steppers/choice.hpp"

namespace truestep {

inline constexpr int trace_format_version = 1;

// Of a whole batch after one step.
std::uint64_t digest_of(std::span<const Watched> worlds);

// A long or wide run keeps only every so many steps, so a trace has a bounded size. Each hash covers all steps before
// it.
class Trace {
 public:
  Trace(const StepperChoice& choice, WorldRange worlds, std::int64_t planned_steps);
  explicit Trace(const fs::path& path);

  // The stepper has Probes::stage_hashes.
  void record(Stepper& stepper);
  void save(const fs::path& path) const;

  [[nodiscard]] WorldRange worlds() const { return worlds_; }
  [[nodiscard]] std::int64_t steps() const { return steps_; }
  [[nodiscard]] std::int64_t planned_steps() const { return planned_steps_; }

  // Of two runs of the same worlds and plan.
  struct Parting {
    std::int64_t step, world;
    std::string stage;
    bool exact;  // or else steps are missing, and this is where the difference first shows
  };
  [[nodiscard]] std::optional<Parting> first_difference(const Trace& other) const;

  // Only a pipeline of variants can be run again from its name.
  [[nodiscard]] bool is_of_kernels() const { return !provenance.contains("stepper"); }
  [[nodiscard]] std::string variant_of(const std::string& stage) const;

  // Texts: the pipeline, its variants, its device and its profile, and what the run's own judges found.
  std::map<std::string, std::string> provenance;

  // Throws InputError unless the trace is of this scenario, and has all of these worlds and steps.
  void require_covers(const Scenario& scenario, WorldRange worlds, std::int64_t steps, const std::string& name) const;

  // The same for the scenario and the worlds of another trace.
  void require_same_run(const Trace& other, std::int64_t steps, const std::string& name) const;

  // Null for a step that it does not keep.
  [[nodiscard]] const std::uint64_t* hashes_after(std::int64_t step, WorldRange worlds) const;
  [[nodiscard]] const std::uint64_t* digest_after(std::int64_t step, WorldRange worlds) const;

 private:
  // Every `interval`th step, and the last.
  struct Series {
    std::int64_t interval = 1;
    std::vector<std::uint64_t> values{};
  };

  void plan_series(const Stepper& stepper);
  [[nodiscard]] const std::uint64_t* find(const Series& series, int width, std::int64_t step) const;
  [[nodiscard]] std::vector<std::string> stages() const;

  std::string scenario_;
  WorldRange worlds_;
  std::int64_t steps_ = 0, planned_steps_ = 0;
  Series hashes_, digests_, stage_hashes_, stage_digests_;
};

// The check `against`, on another pipeline that runs alongside or on a trace.
class BitTest {
 public:
  BitTest(const std::string& other, const Scenario& scenario, const DeviceChoice& standard, WorldRange worlds,
          std::int64_t steps);

  void observe(std::int64_t step, std::span<const Watched> watched);
  [[nodiscard]] Result result() const;

 private:
  std::string name_;
  WorldRange worlds_;
  std::optional<Trace> trace_;
  std::optional<StepperChoice> choice_;
  std::unique_ptr<Stepper> stepper_;
  std::int64_t last_same_ = -1;
  std::optional<std::int64_t> step_, world_, seen_at_;
  int differing_ = 0;
};

}  // namespace truestep
