#include "reference/collision/height_field.hpp"

namespace truestep::reference {

HeightField::HeightField(const StepModel& m, int field, Convex frame)
    : frame_(std::move(frame)),
      size_(m.hfield_size + 4 * field),
      heights_(m.hfield_data + m.hfield_adr[field]),
      rows_(m.hfield_nrow[field]),
      columns_(m.hfield_ncol[field]) {}

Point HeightField::point_at(const Node& node) const {
  const auto [row, column] = node;
  return {{size_[0] * (2.0 * column / (columns_ - 1) - 1), size_[1] * (2.0 * row / (rows_ - 1) - 1),
           size_[2] * heights_[row * columns_ + column]}};
}

// The diagonal of a cell leads from its first corner to its last.
std::array<HeightField::Node, 3> HeightField::nodes_of(int number) const {
  const int row = number / 2 / (columns_ - 1);
  const int column = number / 2 % (columns_ - 1);
  return {Node{row, column}, Node{row + 1, column + 1},
          number % 2 == 0 ? Node{row, column + 1} : Node{row + 1, column}};
}

std::array<Point, 3> HeightField::top_of(int number) const {
  const auto [first, second, third] = nodes_of(number);
  return {point_at(first), point_at(second), point_at(third)};
}

bool HeightField::has_peak_towards(int number, const Point& n, double error) const {
  static constexpr std::array<Node, 6> edges{{{0, 1}, {1, 1}, {1, 0}, {0, -1}, {-1, -1}, {-1, 0}}};
  const Point own = frame_.local(n);
  const auto height = [&](const Node& node) { return dot(own, point_at(node)); };
  const Node peak = std::ranges::max(nodes_of(number), {}, height);
  const auto falls_away = [&](const Node& edge) {
    const Node next{peak[0] + edge[0], peak[1] + edge[1]};
    const bool outside = next[0] < 0 || next[0] >= rows_ || next[1] < 0 || next[1] >= columns_;
    return outside || height(next) < height(peak) - error;
  };
  return own[2] * (point_at(peak)[2] + size_[3]) > error && std::ranges::all_of(edges, falls_away);
}

std::vector<int> HeightField::prisms_near(const Convex& other, double reach) const {
  Point low;
  Point high;
  for (int k = 0; k < 3; ++k) {
    const double origin = dot(frame_.centre, frame_.axes[k]);
    low[k] = -other.support(-frame_.axes[k]) - origin - reach;
    high[k] = other.support(frame_.axes[k]) - origin + reach;
  }
  const auto cell = [&](const Point& x, int k) {
    const int cells = (k == 0 ? columns_ : rows_) - 1;
    return static_cast<int>(clamped((x[k] / size_[k] + 1) / 2 * cells, 0.0, cells - 1.0));
  };
  std::vector<int> near;
  if (high[2] < -size_[3] || low[0] > size_[0] || high[0] < -size_[0] || low[1] > size_[1] || high[1] < -size_[1])
    return near;
  for (int row = cell(low, 1); row <= cell(high, 1); ++row) {
    for (int half = 2 * cell(low, 0); half <= 2 * cell(high, 0) + 1; ++half) {
      const int number = 2 * row * (columns_ - 1) + half;
      if (std::ranges::any_of(top_of(number), [&](const Point& corner) { return corner[2] >= low[2]; }))
        near.push_back(number);
    }
  }
  return near;
}

Convex HeightField::prism(int number, double extension) const {
  static const std::vector<Triangle> triangles{{0, 1, 2}, {3, 4, 5}, {0, 1, 3}, {1, 4, 3},
                                               {1, 2, 4}, {2, 5, 4}, {2, 0, 5}, {0, 3, 5}};
  const std::array<Point, 3> top = top_of(number);
  std::vector<Point> corners(top.begin(), top.end());
  for (const Point& corner : top) corners.push_back({{corner[0], corner[1], -size_[3] - extension}});
  Convex one = frame_;
  one.hull = std::make_shared<const Hull>(corners, triangles);
  return one;
}

double HeightField::beyond(const Convex& other) const {
  return 3 * other.extent() + 2 * length(Point{{size_[0] / (columns_ - 1), size_[1] / (rows_ - 1), 0}});
}

}  // namespace truestep::reference
