// For each cell of directions, the few vertices of a hull that can be furthest along one of them.
//
// The cells are a grid on each face of a cube. Climbing from neighbour to neighbour can stall where rounding has dented
// a hull, and a search of these lists cannot.
#pragma once

#include <vector>

#include "gpu/collision/host_point.hpp"
#include "gpu/common/geometry.hpp"

namespace truestep::gpu::collision {

struct alignas(16) NumberedVertex {
  Vec3 point;
  std::int32_t number;
};

struct SupportMap {
  struct alignas(8) Grid {
    std::int32_t first_cell, side;
  };

  const Grid* grids;               // of each mesh
  const std::int32_t* cell_start;  // it has one more entry
  const NumberedVertex* vertices;

  [[nodiscard]] SIMT_DEVICE NumberedVertex furthest(int mesh, const Vec3& n) const {
    const Grid grid = grids[mesh];
    const int side = grid.side;
    const int axis = largest(magnitudes(n));
    const float half = static_cast<float>(side) / 2;
    const float scale = half * simt::clamped_reciprocal(magnitude(n[axis]));
    const auto place = [&](float along) {
      const float exact = multiply_add(along, scale, half);
      return exact > 0 ? smaller(static_cast<int>(exact < 2 * half ? exact : 2 * half), side - 1) : 0;
    };
    const int face = 2 * axis + (n[axis] < 0 ? 1 : 0);
    const int cell =
        grid.first_cell + (face * side + place(axis == 0 ? n.y : n.x)) * side + place(axis == 2 ? n.y : n.z);
    const int end = cell_start[cell + 1];
    int best = cell_start[cell];
    float most = dot(n, NumberedVertex{vertices[best]}.point);
    // Several loads are in flight at once. The last batch repeats the last vertex.
    constexpr int batch = 4;
    SIMT_NO_UNROLL
    for (int first = best + 1; first < end; first += batch) {
      SIMT_UNROLL
      for (int k = 0; k < batch; ++k) {
        const int other = smaller(first + k, end - 1);
        const float height = dot(n, NumberedVertex{vertices[other]}.point);
        best = height > most ? other : best;
        most = height > most ? height : most;
      }
    }
    return vertices[best];
  }
};

// Its tables on the host.
struct SupportLists {
  std::vector<SupportMap::Grid> grids;
  std::vector<std::int32_t> cell_start{0};
  std::vector<NumberedVertex> vertices;

  void add_hull(const std::vector<HostPoint>& points, const std::vector<int>& numbers);
};

}  // namespace truestep::gpu::collision
