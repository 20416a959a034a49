// The order of the loops of `dynamics`, and what its variants share besides.
#pragma once

#include "gpu/common/loops.hpp"
#include "gpu/dynamics/extended_forces.hpp"
#include "gpu/dynamics/positions.hpp"
#include "gpu/dynamics/tendons.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::dynamics {

// All that follows the frames of the bodies and of the geoms.
template <class P, class... First>
using AfterFrames = std::conditional_t<
    std::is_same_v<P, Extended>,
    InTurn<P, First..., InertialFrames, Centres, Inertias, DofAxes, Tendons, Composites, MassRows, TendonInertia,
           AxisRates, BodyForces, TendonForces, FluidForces, Transmissions, ActuatorLimits, ExtendedDofForces>,
    InTurn<P, First..., InertialFrames, Centres, Inertias, DofAxes, Composites, MassRows, AxisRates, BodyForces,
           Actuators, DofForces>>;

// Calls enqueue(problem), with the kind of problem that the model needs.
template <class Enqueue>
void with_problem(Call& call, const Enqueue& enqueue) {
  if (has_extended_forces(call.prepared<ModelTables>().host)) {
    enqueue(Extended(call));
  } else {
    enqueue(Problem(call));
  }
}

// The bodies by their distance from the world.
struct BodyLevels {
  Levels device;
  const std::int32_t* of_place;  // the level of each place in that order

  explicit BodyLevels(Call& call);
};

std::vector<Operand> outputs();

}  // namespace truestep::gpu::dynamics
