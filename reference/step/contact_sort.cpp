#include <algorithm>
#include <numeric>

#include "reference/step/stages.hpp"

namespace truestep::reference {

std::vector<std::int32_t> contact_order(const std::int32_t* geom_bodyid, const std::int32_t* contact_geom, int count) {
  std::vector<std::int32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int contact) {
    return std::minmax({geom_bodyid[contact_geom[2 * contact]], geom_bodyid[contact_geom[2 * contact + 1]]});
  });
  return order;
}

}  // namespace truestep::reference
