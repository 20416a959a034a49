// Why a world has blown up. docs/explain.md gives the method.
#pragma once

#include "harness/explain/recording.hpp"

namespace truestep {

enum class Trouble { none, bad_input, unstable_model, deep_contact, capacity, beyond_float32, fault };

inline const char* name_of(Trouble cause) {
  return std::array{"none", "bad-input", "unstable-model", "deep-contact", "capacity", "beyond-float32", "fault"}.at(
      static_cast<std::size_t>(cause));
}

// Of the state before a step.
struct Moment {
  std::int64_t step;
  double energy, speed, depth, conditioning;
};

struct Explanation {
  Trouble cause = Trouble::none;
  int step = 0;  // in which it began, counted from the recording's first
  std::string stage{};
  std::vector<std::string> names{};
  std::vector<std::string> sentences{};
  std::vector<std::string> cures{};  // each has been tried
  std::optional<double> growth{};    // of the speed in one step
  std::optional<Overflow> overflow{};
  std::optional<StageFailure> failure{};
  std::vector<int> geoms{};  // that are worth drawing
  std::optional<Drawing> drawing{};
  std::vector<Moment> history{};
  std::string gap{};  // why no cause can be given, though something is wrong
};

// How much is done once the cause is known. A brief explanation has no cures and no pictures.
enum class Detail { brief, full };

Explanation explain(const Recording& recording, Detail detail);

}  // namespace truestep
