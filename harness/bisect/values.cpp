#include "harness/bisect/values.hpp"

#include <bit>

namespace truestep {
namespace {

bool are_same(double a, double b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

std::int64_t place_among_floats(double value) {
  const std::int64_t size = std::bit_cast<std::int32_t>(static_cast<float>(std::abs(value)));
  return value < 0 ? -size : size;
}

}  // namespace

std::optional<std::size_t> pick_entry(const Array& good, const Array& bad, bool largest) {
  const std::size_t count = std::min(good.size(), bad.size());
  double mean = 1e-30;
  for (std::size_t i = 0; i < count; ++i) mean += std::abs(good.get(i)) / static_cast<double>(count);
  std::optional<std::size_t> picked;
  double most = -1;
  for (std::size_t i = 0; i < count && (largest || !picked); ++i) {
    const double share = std::abs(bad.get(i) - good.get(i)) / (std::abs(good.get(i)) + mean);
    if (are_same(good.get(i), bad.get(i)) || share <= most) continue;
    picked = i;
    most = std::isnan(share) ? HUGE_VAL : share;
  }
  return picked;
}

DifferingValue differing_value(const std::string& name, const Array& good, const Array& bad, std::size_t index) {
  DifferingValue value{name + bad.position(index), "", good.get(index), bad.get(index)};
  if (bad.type() == Type::float32 && std::isfinite(value.good) && std::isfinite(value.bad))
    value.ulps = std::abs(place_among_floats(value.good) - place_among_floats(value.bad));
  return value;
}

}  // namespace truestep
