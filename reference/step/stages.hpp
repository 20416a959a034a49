// The stages around the solve. Each is built for Exact (goldens), double (rollouts) and Bounded (judges).
#pragma once

#include "reference/step/sheet.hpp"

namespace truestep::reference {

template <class Real>
void dynamics(const StepModel& m, Sheet<Real>& sheet);

template <class Real>
void collision(const StepModel& m, Sheet<Real>& sheet);

// The stable order of the contacts by their pair of bodies.
std::vector<std::int32_t> contact_order(const std::int32_t* geom_bodyid, const std::int32_t* contact_geom, int count);

template <class Real>
void rows(const StepModel& m, Sheet<Real>& sheet);

// A judge must have observed qacc_step. It gets `imbalance`, the residual of that, which should be 0.
template <class Real>
void integrate(const StepModel& m, Sheet<Real>& sheet);

#define TRUESTEP_BUILD_STAGE(stage)                      \
  template void stage(const StepModel&, Sheet<Exact>&);  \
  template void stage(const StepModel&, Sheet<double>&); \
  template void stage(const StepModel&, Sheet<Bounded>&)

}  // namespace truestep::reference
