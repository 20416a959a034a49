// What feeds a growing motion: the work that each part of the model does on it in the true steps.
#pragma once

#include "harness/explain/recording.hpp"
#include "harness/step/names.hpp"

namespace truestep {

struct Source {
  enum Kind { actuator, joint, tendon, bias, equality, joint_limit, tendon_limit, contact };

  Kind kind;
  int id, second = -1;  // a contact has two geoms, and the bias force is that of one joint

  bool operator==(const Source&) const = default;
  bool operator<(const Source& other) const {
    return std::tie(kind, id, second) < std::tie(other.kind, other.id, other.second);
  }
};

std::string name_of_source(const ModelNames& names, const Source& source);

struct Rise {
  double factor = 1;            // of the speed in one step
  int dof = 0;                  // that gains the most energy
  double inertia = 0;           // that this dof has when all others are free
  std::vector<Source> sources;  // the few that do the most work, in that order
};

// The truth must blow up from this step.
Rise measure_rise(const Recording& recording, int from);

}  // namespace truestep
