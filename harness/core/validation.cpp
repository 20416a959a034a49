#include "harness/core/validation.hpp"

#include <cmath>

#include "harness/core/shape_error.hpp"

namespace truestep {

void require_range(const Arrays& sample, const std::string& name, double least, double most) {
  if (!sample.contains(name)) return;
  if (const double value = sample.at(name).get(0); !(value >= least && value <= most)) {
    throw InputError("{} is {}, and should be from {} to {}", name, value, least, most);
  }
}

void require_finite(const std::string& name, const Array& values, std::size_t count) {
  if (const std::size_t i = values.first_non_finite(count); i < count)
    throw InputError("{}{} is {}", name, values.position(i), values.get(i));
}

void require_symmetric(const std::string& name, const Array& matrix) {
  require_finite(name, matrix, matrix.size());
  const std::size_t n = matrix.extent(0);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (matrix.get(i * n + j) == matrix.get(j * n + i)) continue;
      throw ShapeError("{} is not symmetric: [{},{}] is {}, but [{},{}] is {}", name, i, j, matrix.get(i * n + j), j, i,
                       matrix.get(j * n + i));
    }
  }
}

void require_indices(const Arrays& sample, const std::string& name, int least, int limit, std::size_t count) {
  if (!sample.contains(name)) return;
  const Array& values = sample.at(name);
  for (std::size_t i = 0; i < std::min(count, values.size()); ++i) {
    if (values.get(i) >= least && values.get(i) < limit) continue;
    throw InputError("{}{} is {}, and should be from {} to {}", name, values.position(i), values.get(i), least,
                     limit - 1);
  }
}

}  // namespace truestep
