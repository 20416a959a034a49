// A recording beside the true step from each of its states. Steps are counted from the recording's first.
#pragma once

#include "harness/explain/recording.hpp"

namespace truestep {

struct TrueStep {
  Arrays arrays;  // what the reference has made in the first evaluation, and its next state; empty for a wild state
  double energy = NAN, depth = NAN;
  // Of H, times 2⁻²⁴: at the answer, and the worse of that and of H with all rows active.
  double conditioning = NAN, worst_conditioning = NAN;
  int worst_evaluation = 0;  // which those are of
  bool differs = false;      // the recorded step ends far from this one
  bool departs = false;      // and its stages are not known to be right
};

class Inquiry {
 public:
  // The recording must outlive it, and have a finite model.
  explicit Inquiry(const Recording& of);

  [[nodiscard]] const TrueStep& truth(int step) const { return truths_.at(step - first); }
  [[nodiscard]] std::optional<int> first_departure() const;
  // The first step of the episode from which the speed rises by this factor a step.
  [[nodiscard]] int rise_from(double factor, double floor) const;

  const Recording& recording;
  int end;              // the first state that is past the limit, or the one after the last step
  int episode;          // the last state before that which was set from outside
  int first;            // the first step that is looked into
  int onset;            // from where the speed rises to the end
  bool blows_up;        // in the recording
  bool creeps = false;  // no step is far off, but their small gains over the truth make most of its speed

 private:
  std::vector<TrueStep> truths_;
};

// The steps whose stages say most, the best first.
std::vector<int> telling_steps(const Recording& recording);

// Whether a velocity is further from the true one than other contact points and an early stop can explain.
bool is_far_off(const Recording& recording, const Array& qvel, const Array& true_qvel);
// The first entry of qpos_next that is far from the true one.
std::optional<int> stray_position(const Arrays& left, const Arrays& truth);
bool ends_far_off(const Recording& recording, const Arrays& left, const Arrays& truth);

}  // namespace truestep
