// Adds up what the screen and the judges find over a rollout, in constant memory.
#pragma once

#include <nlohmann/json.hpp>

#include "harness/results/scorecard.hpp"
#include "harness/results/tail.hpp"
#include "harness/rollout/bias.hpp"
#include "harness/rollout/shadow.hpp"

namespace truestep {

class RolloutScore {
 public:
  // `world_steps` is the size of the whole run, over all its shards.
  explicit RolloutScore(std::int64_t world_steps) : tolerated_stops_(tolerated_early_stops(world_steps)) {}

  // Returns whether the reference has to look at the step.
  bool add_screened(float ratio);
  // Of a flagged step that used up its iterations, and that the reference does not get to see.
  void add_capped() { solves_ += {.unconverged = 1, .unexamined = 1}; }
  // Marks the early stops among its findings as excused.
  void add(ShadowedStep& step);

  [[nodiscard]] bool has_failure() const { return worst_ == Verdict::fail || early_stops_ > tolerated_stops_; }
  [[nodiscard]] Verdict worst() const { return worst_; }
  [[nodiscard]] std::int64_t flagged() const { return flagged_; }

  // Its results and its coverage. The solve's are those of every screened step.
  void fill(const std::string& stage, Outcome& outcome) const;
  [[nodiscard]] Json details() const;

 private:
  // Counts of ratios, by their half-decade: bin k is from 10^(k/2) up to the next.
  using Histogram = std::map<int, std::int64_t>;

  void weigh(Finding& finding, const ShadowedStep& step);
  [[nodiscard]] Result tail() const;

  Result first_early_stop_{};
  std::int64_t tolerated_stops_, early_stops_ = 0, screened_ = 0, flagged_ = 0, sampled_ = 0, ties_ = 0;
  std::map<std::string, Scorecard> stages_;
  Coverage solves_;
  std::map<std::string, Histogram> tails_;
  std::map<std::string, std::int64_t> misses_;
  Json missed_ = Json::array();
  Json unflagged_ = Json::array();  // the solves that the screen passed, and that miss their gate as shipped
  BiasTest bias_;
  Verdict worst_ = Verdict::pass;
};

}  // namespace truestep
