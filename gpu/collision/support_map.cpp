#include "gpu/collision/support_map.hpp"

#include <algorithm>
#include <numeric>

namespace truestep::gpu::collision {
namespace {

// Cuts the faces of the cube in four again and again. A square's vertices are among those of the square that it is in.
class CellCutter {
 public:
  CellCutter(const std::vector<HostPoint>& points, int side) : points_(points), side_(side), cells_(6 * side * side) {
    std::vector<int> all(points.size());
    std::iota(all.begin(), all.end(), 0);
    for (int face = 0; face < 6; ++face) cut(face, 0, 0, side, all);
  }

  [[nodiscard]] const std::vector<std::vector<int>>& cells() const { return cells_; }

 private:
  using Corners = std::array<HostPoint, 4>;

  [[nodiscard]] HostPoint direction(int face, double row, double column) const {
    const double out = face % 2 == 0 ? 1 : -1;
    const double u = 2 * row / side_ - 1;
    const double v = 2 * column / side_ - 1;
    return std::array{HostPoint{out, u, v}, HostPoint{u, out, v}, HostPoint{u, v, out}}[face / 2];
  }

  // Heights are linear in the direction, so what holds at the corners holds between them.
  [[nodiscard]] bool hides(int higher, int vertex, const Corners& corners) const {
    return std::ranges::all_of(corners,
                               [&](const HostPoint& n) { return n.dot(points_[higher] - points_[vertex]) > 0; });
  }

  void cut(int face, int row, int column, int size, std::vector<int> vertices) {
    // Rounding may put a direction in the cell beside its own.
    const double border = 1e-6 * side_;
    Corners corners;
    for (int k = 0; k < 4; ++k)
      corners[k] =
          direction(face, row + (k < 2 ? -border : size + border), column + (k % 2 == 0 ? -border : size + border));
    std::vector<int> rivals = vertices;
    if (constexpr std::size_t few = 32; vertices.size() > few) {
      rivals.clear();
      for (const HostPoint& n : {corners[0], corners[1], corners[2], corners[3], corners[0] + corners[3]})
        rivals.push_back(std::ranges::max(vertices, {}, [&](int vertex) { return n.dot(points_[vertex]); }));
    }
    std::erase_if(vertices, [&](int vertex) {
      return std::ranges::any_of(rivals, [&](int rival) { return hides(rival, vertex, corners); });
    });
    if (size == 1) {
      cells_[(face * side_ + row) * side_ + column] = vertices;
      return;
    }
    for (int k = 0; k < 4; ++k) cut(face, row + k / 2 * size / 2, column + k % 2 * size / 2, size / 2, vertices);
  }

  const std::vector<HostPoint>& points_;
  int side_;
  std::vector<std::vector<int>> cells_;
};

}  // namespace

void SupportLists::add_hull(const std::vector<HostPoint>& points, const std::vector<int>& numbers) {
  int side = 1;
  while (6 * side * side < std::ssize(points)) side *= 2;
  grids.push_back({static_cast<int>(cell_start.size()) - 1, side});
  const CellCutter cutter(points, side);
  for (const std::vector<int>& cell : cutter.cells()) {
    for (const int vertex : cell) {
      const auto [x, y, z] = points[vertex];
      vertices.push_back({{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)}, numbers[vertex]});
    }
    cell_start.push_back(static_cast<int>(vertices.size()));
  }
}

}  // namespace truestep::gpu::collision
