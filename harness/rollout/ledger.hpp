// Adds up what the screen and the judges find over a rollout, in constant memory.
#pragma once

#include <nlohmann/json.hpp>

#include "harness/rollout/bias.hpp"
#include "harness/rollout/shadow.hpp"

namespace truestep {

class Ledger {
 public:
  // `world_steps` is the size of the whole run.
  explicit Ledger(std::int64_t world_steps) : world_steps_(world_steps) {}

  // Returns whether the reference has to look at the step.
  bool add_screened(float ratio);
  // Of a flagged step that used up its iterations, and that the reference does not get to see.
  void add_capped() { ++solves_.unconverged; }
  void add(const ShadowedStep& step);

  [[nodiscard]] bool has_failure() const { return failed_; }
  [[nodiscard]] std::int64_t flagged() const { return flagged_; }

  // Its results and its coverage. The solve's are those of every screened step.
  void fill(const std::string& stage, Outcome& outcome) const;
  [[nodiscard]] Json details() const;

 private:
  struct Entry {
    std::map<std::string, Result> worst;  // by check; of failures, the first
    Coverage coverage;
    std::int64_t steps = 0, ties = 0;
  };

  // Counts of ratios, by their half-decade: bin k is from 10^(k/2) up to the next.
  using Histogram = std::map<int, std::int64_t>;

  Finding weigh(Finding finding, const ShadowedStep& step);

  std::int64_t world_steps_, screened_ = 0, flagged_ = 0, sampled_ = 0;
  std::map<std::string, Entry> stages_;
  Coverage solves_;
  std::map<std::string, Histogram> tails_;
  std::map<std::string, std::int64_t> misses_;
  Json missed_ = Json::array();
  BiasTest bias_;
  bool failed_ = false;
};

}  // namespace truestep
