// When a factorisation has broken down. The floor is relative, so scaling a row and its column changes nothing.
#pragma once

#include "gpu/common/arithmetic.hpp"

namespace truestep::gpu::cholesky {

// `diagonal` is the entry of H that the pivot started as.
template <class Real>
SIMT_DEVICE Real pivot_floor(Real diagonal) {
  return (planted(Fault::timid_pivot) ? static_cast<Real>(0.01) : epsilon<Real>)*magnitude(diagonal);
}

// True for NaN.
template <class Real>
SIMT_DEVICE bool is_bad_pivot(Real pivot, Real floor) {
  return !planted(Fault::unguarded_pivot) && !(pivot > floor);
}

// Raises a bad pivot to the floor, so that the factorisation can go on, and notes the breakdown.
template <class Real>
SIMT_DEVICE Real pivot_root(Real pivot, Real diagonal, bool& broke) {
  const Real floor = pivot_floor(diagonal);
  if (is_bad_pivot(pivot, floor)) {
    broke = true;
    pivot = floor > smallest_normal<Real> ? floor : smallest_normal<Real>;
  }
  return simt::sqrt(pivot);
}

}  // namespace truestep::gpu::cholesky
