// Boost's arithmetic in 50 digits, against which ours is tested.
#pragma once

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <boost/multiprecision/eigen.hpp>

namespace truestep {

using Fifty = boost::multiprecision::cpp_bin_float_50;

// Three doubles hold any of our numbers that is within their range.
template <class Real>
Fifty in_fifty(Real value) {
  Fifty sum = 0;
  for (int part = 0; part < 3; ++part) {
    sum += static_cast<double>(value);
    value -= static_cast<double>(value);
  }
  return sum;
}

}  // namespace truestep
