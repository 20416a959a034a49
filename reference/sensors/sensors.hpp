// What each sensor reads. It is built for Exact (goldens) and Bounded (judges).
#pragma once

#include "reference/sensors/row_forces.hpp"

namespace truestep::reference {

template <class Real>
class SensorReadings {
 public:
  // A judge must have observed sensordata. Both arguments must outlive it.
  SensorReadings(const StepModel& model, StepData<Real>& data);

  // The values of a sensor that is covered, after its cutoff. No tie is shared between two calls.
  [[nodiscard]] std::vector<Real> read(int id) const;

 private:
  const StepModel& m;
  StepData<Real>& data_;
  RowForces<Real> rows_;
  std::vector<Real> centres_;  // subtree_com, of which a judge cannot take every entry as exact
};

}  // namespace truestep::reference
