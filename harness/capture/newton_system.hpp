// The inputs of `hessian` and `cholesky`, read from MuJoCo.
#pragma once

#include <algorithm>

#include "harness/capture/simulation.hpp"
#include "harness/core/array.hpp"

namespace truestep {

template <class T>
Array copy_of(const T* values, const Shape& shape) {
  Array array(std::is_integral_v<T> ? Type::int32 : Type::float64, shape);
  std::copy_n(values, array.size(), array.values<T>().begin());
  return array;
}

// Dense M, J, D and their kin as float64, without a sample axis. The constraints of `data` must be set up.
Arrays read_rows(const mjModel& model, const mjData& data);

// efc_state, the cones' blocks, and the solver's gradient b at an acceleration. Overwrites the forces in `data`.
Arrays linearise_at(const mjModel& model, mjData& data, const mjtNum* qacc);

// One float32 sample at the state in `data`. Its path is that of a Newton solve from a cold start, then the warm
// start, and then the solution, which is also the sample's own active set.
Arrays newton_sample(const mjModel& model, const mjData& data);

}  // namespace truestep
