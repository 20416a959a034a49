// The stages around the solve. Each is built for Exact (goldens), double (rollouts) and Bounded (judges).
#pragma once

#include "reference/step/step_data.hpp"

namespace truestep::reference {

template <class Real>
void dynamics(const StepModel& m, StepData<Real>& data);

template <class Real>
void collision(const StepModel& m, StepData<Real>& data);

// The stable order of the contacts by their pair of bodies.
std::vector<std::int32_t> contact_order(const std::int32_t* geom_bodyid, const std::int32_t* contact_geom, int count);

template <class Real>
void rows(const StepModel& m, StepData<Real>& data);

// A judge must have observed qacc_step. It gets `imbalance`, the residual of that, which should be 0.
template <class Real>
void integrate(const StepModel& m, StepData<Real>& data);

#define TRUESTEP_BUILD_STAGE(stage)                         \
  template void stage(const StepModel&, StepData<Exact>&);  \
  template void stage(const StepModel&, StepData<double>&); \
  template void stage(const StepModel&, StepData<Bounded>&)

}  // namespace truestep::reference
