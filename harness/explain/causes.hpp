// The test for each cause. One that finds its cause returns the step, the stage, the names and the words.
#pragma once

#include "harness/explain/explanation.hpp"
#include "harness/explain/inquiry.hpp"

namespace truestep {

using Found = std::optional<Explanation>;

// A parameter, a state that was set or an input that no step can take.
Found find_unfit_value(const Recording& recording);

// A dof that moves nothing, and so takes any force to an infinite acceleration.
Found find_missing_inertia(const Recording& recording, int step);

// An activation that runs away, though a clamp keeps it from the joints.
Found find_runaway_activation(const Recording& recording, Detail detail);

// The truth blows up from the step `from` in these four.
Found find_absurd_setting(const Inquiry& inquiry, int from);
Found find_absurd_input(const Inquiry& inquiry, int from);
Found find_deep_contact(const Inquiry& inquiry, int from);
Explanation explain_instability(const Inquiry& inquiry, int from, Detail detail);

// For a step whose stages are right, and which still ends far from the true one.
Explanation explain_other_contacts(const Inquiry& inquiry, int step);

Explanation explain_overflow(const Inquiry& inquiry);
Explanation explain_conditioning(const Inquiry& inquiry, int step);
Explanation explain_failure(const Recording& recording, const StageFailure& failure);
// For a step that is far from the true one, of which no stage is known to fail.
Explanation explain_departure(const Inquiry& inquiry, int step);

std::vector<int> geoms_of_bodies(const Arrays& model, const std::set<int>& bodies);
// Those of a dof's body and of its parent.
std::vector<int> geoms_at_dof(const Arrays& model, int dof);

inline std::string describe_growth(double factor) {
  return factor < 1.5 ? fmt::format("by {:.2g}%", 100 * (factor - 1)) : fmt::format("{:.3g} times", factor);
}

inline int index_in(const Arrays& arrays, const std::string& name, std::size_t index) {
  return static_cast<int>(arrays.at(name).get(index));
}

}  // namespace truestep
