// The last steps of one world, as the recorder has written them or a run has left them. docs/formats.md has the file.
#pragma once

#include "harness/results/result.hpp"
#include "harness/steppers/stepper.hpp"
#include "harness/storage/hdf5.hpp"

namespace truestep {

inline constexpr int recording_format_version = 1;

// In rad/s. A slide may go a tenth as fast, in m/s.
inline constexpr double usual_speed_limit = 1000;

struct RecordedStep {
  Arrays state;          // from which it started, with the controls and the applied forces
  Arrays left;           // as far as they are known: qpos_next, qvel_next, act_next, qacc and qfrc_smooth
  bool was_set = false;  // the state is not the one that the step before has left
};

struct Overflow {
  std::string buffer;  // by the engine's name for its size, such as njmax
  std::int64_t capacity, wanted;
};

struct StageFailure {
  std::int64_t step;
  std::string stage;
  Finding finding;
  std::vector<std::string> names{};
  std::map<std::string, StageData> dump{};
};

struct Recording {
  Scenario scenario;  // with the world's own model
  std::string engine{}, description{};
  std::int64_t world = 0, first_step = 0;
  double speed_limit = usual_speed_limit;
  std::vector<RecordedStep> steps{};
  std::optional<Overflow> overflow{};                      // in the last step
  std::map<std::int64_t, std::vector<StageCall>> shown{};  // the stages of some steps
  std::vector<StageFailure> failures{};                    // in the order of the steps
  bool has_inputs = true;                                  // or else its controls are a guess, and it has no forces
  std::vector<Unjudged> unknown{};
  // The worst verdict on the stages of a step as it was recorded, and that of all steps which are not listed.
  std::map<std::int64_t, Verdict> verdicts{};
  Verdict usual_verdict = Verdict::skipped;

  [[nodiscard]] Verdict verdict_on(int step) const {
    return verdicts.contains(first_step + step) ? verdicts.at(first_step + step) : usual_verdict;
  }
  [[nodiscard]] bool has_right_stages(int step) const {
    return verdict_on(step) != Verdict::skipped && verdict_on(step) != Verdict::fail;
  }

  // The fastest dof's share of its limit, which is infinite for a value that is not finite.
  [[nodiscard]] double speed(std::span<const double> qvel) const;
  [[nodiscard]] double speed(const Array& qvel) const;
  [[nodiscard]] double limit_of(int dof) const;
  [[nodiscard]] double limit_of_slides() const { return speed_limit / 10; }
  // Before a step, or after the last.
  [[nodiscard]] double speed_at(int step) const;
};

// It looks at the content, so a file that cannot be read throws InputError.
bool is_recording(const fs::path& path);

// The model may have values that are not finite, since those are a cause.
Scenario scenario_in(const Golden& golden, const std::string& name);

// These throw InputError. The stages that a file shows are judged.
Recording recording_in(const Hdf5Content& content, const std::string& name);
Recording read_recording(const fs::path& path);

}  // namespace truestep
