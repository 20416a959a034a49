// Judges single steps of a rollout on the CPU, every stage from the kernels' own inputs. So chaos never enters.
#pragma once

#include "harness/results/result.hpp"
#include "harness/rollout/engine.hpp"

namespace truestep {

struct ShadowedStep {
  std::int64_t step, world;
  bool flagged, sampled;
  Arrays buffers{};
  std::map<std::string, std::vector<Finding>> findings{};  // by stage

  // Of the call that the rollout itself made.
  [[nodiscard]] Verdict verdict_of(const std::string& stage) const;
};

// The arrays of a link, from a snapshot.
Arrays arrays_at(const Arrays& buffers, const std::map<std::string, std::string>& bindings);
Arrays inputs_of(const Link& link, const Arrays& buffers);  // with the constants

void judge_stage(const Engine& engine, const Link& link, const truestep_fault* fault, std::vector<ShadowedStep>& steps);

// Fills in the findings of all stages. A stage that needs more calls than the rollout's own gets them on the engine's
// device.
void judge_steps(const Engine& engine, const truestep_fault* fault, std::vector<ShadowedStep>& steps);

}  // namespace truestep
