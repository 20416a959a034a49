// What a bisect finds at one place.
#pragma once

#include <cmath>

#include "harness/stages/solve/phases.hpp"

namespace truestep {

enum class Cause { none, rounding, fault, race };

inline const char* name_of(Cause cause) {
  return std::array{"none", "rounding", "fault", "race"}.at(static_cast<std::size_t>(cause));
}

// One entry of an output on both sides.
struct DifferingValue {
  std::string entry, subject;  // "efc_aref[3]", and what it belongs to
  double good, bad;
  std::optional<std::int64_t> ulps{};  // between two finite reals
  std::optional<double> truth{};

  // "good", "bad" or "neither". There must be a truth.
  [[nodiscard]] const char* nearer() const {
    const double of_good = std::abs(good - *truth);
    const double of_bad = std::abs(bad - *truth);
    if (of_good < of_bad || std::isnan(of_bad)) return std::isnan(of_good) ? "neither" : "good";
    return of_good == of_bad ? "neither" : "bad";
  }
};

// One try on the way to the culprits.
struct Experiment {
  std::string what;
  bool still_shows;
};

struct Divergence {
  std::int64_t step, world;
  std::string stage;
  Cause cause = Cause::rounding;
  bool violation = false;  // a bound or a claim is broken
  std::vector<std::string> culprits{};
  std::string good_variant{}, bad_variant{};
  std::string check{}, reason{};
  std::optional<double> ratio{};
  std::optional<DifferingValue> value{};
  std::optional<SolvePhase> phase{};
  std::vector<Experiment> experiments{};
  std::optional<Drawing> drawing{};

  // For a reproducer: the stage's inputs, those of the step before and of the next world, and the bad side's outputs.
  Arrays inputs{}, earlier_inputs{}, neighbour_inputs{}, outputs{};
  std::map<std::string, StageData> whole_step{};  // of an engine, in place of those

  void blame(const Finding& failure) {
    cause = Cause::fault;
    violation = true;
    check = failure.check;
    reason = failure.reason;
    ratio = failure.ratio;
    drawing = failure.drawing;
  }
};

}  // namespace truestep
