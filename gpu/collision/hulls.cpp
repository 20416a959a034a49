#include "gpu/collision/hulls.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace truestep::gpu::collision {
namespace {

struct HullLists {
  std::vector<std::int32_t> cluster_start{0}, link_start{0}, links, corner_start{0}, corners, plane_start{0};
  std::vector<float> spheres, vertices, normals, planes;
  SupportLists supports;
};

void append_point(std::vector<float>& values, const HostPoint& point) {
  for (int k = 0; k < 3; ++k) values.push_back(static_cast<float>(point[k]));
}

// Equal keys keep their order. Clang warns of the library's stable sort, which uses a deprecated buffer.
template <class Key>
void sort_by(std::span<int> items, const Key& key) {
  std::multimap<double, int> sorted;
  for (const int item : items) sorted.emplace(key(item), item);
  std::transform(sorted.begin(), sorted.end(), items.begin(), [](const auto& entry) { return entry.second; });
}

class HullBuilder {
 public:
  HullBuilder(const Model<float>& m, int mesh, HullLists& lists) : lists_(lists) {
    for (int i = 0; i < m.hull_vertnum[mesh]; ++i) {
      const float* at = m.hull_vert + 3 * (m.hull_vertadr[mesh] + i);
      points_.push_back({at[0], at[1], at[2]});
      noise_ = std::max(noise_, 0x1p-22 * points_.back().length());
    }
    around_.resize(points_.size());
    for (int i = 0; i < m.hull_facenum[mesh]; ++i) add_triangle(m.hull_face + 3 * (m.hull_faceadr[mesh] + i));
  }

  void build(bool without_last_cluster) {
    std::vector<int> order(points_.size());
    std::iota(order.begin(), order.end(), 0);
    sort_into_clusters(order);
    while (order.size() % cluster_size != 0) order.push_back(order.back());
    numbers_.resize(points_.size());
    for (int i = static_cast<int>(order.size()); i-- > 0;)
      numbers_[order[i]] = static_cast<int>(lists_.vertices.size() / 3) + i;
    for (std::size_t first = 0; first < order.size(); first += cluster_size)
      add_cluster(std::span(order).subspan(first, cluster_size));
    lists_.cluster_start.push_back(static_cast<int>(lists_.spheres.size() / 4));
    add_supports(order, without_last_cluster);

    // A large triangle has the more accurate normal, so it starts a face.
    std::vector<int> by_area(triangles_.size());
    std::iota(by_area.begin(), by_area.end(), 0);
    sort_by(by_area, [&](int triangle) { return -triangles_[triangle].area; });
    for (const int seed : by_area) {
      if (triangles_[seed].face < 0 && triangles_[seed].supports) add_face(seed);
    }
    for (const int vertex : order) add_links(vertex);
  }

 private:
  struct Triangle {
    std::array<int, 3> corners;
    HostPoint normal;
    double area, offset = 0;
    bool supports = false;  // rounding turns the plane of a sliver into the hull
    int face = -1;
  };

  void add_triangle(const std::int32_t* corners) {
    const HostPoint& first = points_[corners[0]];
    const HostPoint across = (points_[corners[1]] - first).cross(points_[corners[2]] - first);
    Triangle triangle{
        {corners[0], corners[1], corners[2]}, across * (1 / std::max(across.length(), 1e-300)), across.length() / 2};
    double above = 0;
    double below = 0;
    for (const HostPoint& point : points_) {
      above = std::max(above, triangle.normal.dot(point - first));
      below = std::max(below, triangle.normal.dot(first - point));
    }
    if (above > below) triangle.normal = triangle.normal * -1;
    triangle.offset = triangle.normal.dot(first) + std::min(above, below);
    triangle.supports = triangle.area > 0 && std::min(above, below) <= noise_;
    for (const int corner : triangle.corners) around_[corner].push_back(static_cast<int>(triangles_.size()));
    triangles_.push_back(triangle);
  }

  // Halves along the longest side, at a multiple of the clusters' size.
  void sort_into_clusters(std::span<int> order) const {
    if (order.size() <= cluster_size) return;
    const auto [low, high] = box_around(order);
    const HostPoint sides = high - low;
    int axis = sides.y > sides.x ? 1 : 0;
    if (sides.z > sides[axis]) axis = 2;
    sort_by(order, [&](int vertex) { return points_[vertex][axis]; });
    const std::size_t half = (order.size() / cluster_size + 1) / 2 * cluster_size;
    sort_into_clusters(order.first(half));
    sort_into_clusters(order.subspan(half));
  }

  [[nodiscard]] std::pair<HostPoint, HostPoint> box_around(std::span<const int> vertices) const {
    HostPoint low = points_[vertices[0]];
    HostPoint high = low;
    for (const int vertex : vertices) {
      const HostPoint& p = points_[vertex];
      low = {std::min(low.x, p.x), std::min(low.y, p.y), std::min(low.z, p.z)};
      high = {std::max(high.x, p.x), std::max(high.y, p.y), std::max(high.z, p.z)};
    }
    return {low, high};
  }

  void add_supports(std::span<const int> order, bool without_last_cluster) {
    if (without_last_cluster && order.size() > cluster_size) order = order.first(order.size() - cluster_size);
    std::vector<HostPoint> points;
    std::vector<int> numbers;
    for (const int vertex : order) {
      if (!numbers.empty() && numbers.back() == numbers_[vertex]) continue;
      points.push_back(points_[vertex]);
      numbers.push_back(numbers_[vertex]);
    }
    lists_.supports.add_hull(points, numbers);
  }

  void add_cluster(std::span<const int> vertices) {
    const auto [low, high] = box_around(vertices);
    const HostPoint centre = (low + high) * 0.5;
    double radius = 0;
    for (const int vertex : vertices) {
      append_point(lists_.vertices, points_[vertex]);
      radius = std::max(radius, (points_[vertex] - centre).length());
    }
    append_point(lists_.spheres, centre);
    lists_.spheres.push_back(static_cast<float>(radius + 4 * noise_));
  }

  // The free triangles that hang together with the seed, and are within an angle of it or in its plane.
  [[nodiscard]] std::vector<int> grow(int seed, double angle) const {
    const Triangle& first = triangles_[seed];
    const auto is_in_plane = [&](int vertex) { return first.offset - first.normal.dot(points_[vertex]) <= 2 * noise_; };
    std::vector members{seed};
    std::set seen{seed};
    for (std::size_t next = 0; next < members.size(); ++next) {
      for (const int corner : triangles_[members[next]].corners) {
        for (const int other : around_[corner]) {
          const Triangle& one = triangles_[other];
          if (one.face >= 0 || !seen.insert(other).second) continue;
          if ((one.normal - first.normal).length() <= angle ||
              std::all_of(one.corners.begin(), one.corners.end(), is_in_plane))
            members.push_back(other);
        }
      }
    }
    return members;
  }

  // By gift wrapping about the normal, from the vertex that is furthest out.
  [[nodiscard]] std::vector<int> outline(const std::vector<int>& members, const HostPoint& normal) const {
    std::set<int> vertices;
    for (const int member : members)
      vertices.insert(triangles_[member].corners.begin(), triangles_[member].corners.end());
    const auto apart = [&](int a, int b) { return (points_[a] - points_[b]).cross(normal).length(); };
    const int any = *vertices.begin();
    std::vector corners{*std::max_element(vertices.begin(), vertices.end(),
                                          [&](int a, int b) { return apart(a, any) < apart(b, any); })};
    while (corners.size() <= vertices.size()) {
      const int from = corners.back();
      int to = from;
      for (const int vertex : vertices) {
        const double left = (points_[to] - points_[from]).cross(points_[vertex] - points_[from]).dot(normal);
        const bool further = apart(vertex, from) > apart(to, from);
        const double on_line = noise_ * apart(further ? vertex : to, from);
        if (left < -on_line || (left <= on_line && further)) to = vertex;
      }
      if (to == corners.front()) return corners;
      corners.push_back(to);
    }
    return {};
  }

  // Over a notch in the members, a point of the outline would not be on their planes.
  [[nodiscard]] bool is_filled(const std::vector<int>& corners, const std::vector<int>& members) const {
    double area = 0;
    for (std::size_t i = 2; i < corners.size(); ++i)
      area +=
          (points_[corners[i - 1]] - points_[corners[0]]).cross(points_[corners[i]] - points_[corners[0]]).length() / 2;
    double filled = 0;
    for (const int member : members) filled += triangles_[member].area;
    return corners.size() >= 3 && area <= filled * (1 + 1e-5);
  }

  void add_face(int seed) {
    const HostPoint normal = triangles_[seed].normal;
    std::vector<int> members = grow(seed, flat_angle);
    if (!is_filled(outline(members, normal), members)) members = grow(seed, 0);
    if (!is_filled(outline(members, normal), members)) members = {seed};
    const std::vector<int> corners = outline(members, normal);
    if (corners.size() < 3) return;
    for (const int member : members) {
      Triangle& triangle = triangles_[member];
      triangle.face = static_cast<int>(lists_.normals.size() / 3);
      const auto is_lower = [&](int vertex) { return triangles_[seed].offset - normal.dot(points_[vertex]) > noise_; };
      const bool bends = std::any_of(triangle.corners.begin(), triangle.corners.end(), is_lower);
      if (member != seed && (!bends || triangle.normal.dot(normal) < 0.5)) continue;
      append_point(lists_.planes, triangle.normal);
      lists_.planes.push_back(static_cast<float>(triangle.offset));
    }
    append_point(lists_.normals, normal);
    for (const int corner : corners) lists_.corners.push_back(numbers_[corner]);
    lists_.corner_start.push_back(static_cast<int>(lists_.corners.size()));
    lists_.plane_start.push_back(static_cast<int>(lists_.planes.size() / 4));
  }

  // A closed hull has as many neighbours at a vertex as triangles, so one list holds both.
  void add_links(int vertex) {
    std::set<int> neighbours;
    for (const int triangle : around_[vertex])
      neighbours.insert(triangles_[triangle].corners.begin(), triangles_[triangle].corners.end());
    neighbours.erase(vertex);
    std::size_t k = 0;
    for (const int neighbour : neighbours) {
      lists_.links.push_back(numbers_[neighbour]);
      lists_.links.push_back(k < around_[vertex].size() ? triangles_[around_[vertex][k++]].face : -1);
    }
    lists_.link_start.push_back(static_cast<int>(lists_.links.size() / 2));
  }

  HullLists& lists_;
  std::vector<HostPoint> points_;
  std::vector<Triangle> triangles_;
  std::vector<std::vector<int>> around_;  // the triangles at each vertex
  std::vector<int> numbers_;              // of the vertices, in the tables
  double noise_ = 0;                      // how far rounding may have moved a vertex out of a plane
};

}  // namespace

HullTables::HullTables(Call& call) {
  const Model<float>& m = call.prepared<ModelTables>().host;
  HullLists lists;
  for (int mesh = 0; mesh < m.nmesh; ++mesh) HullBuilder(m, mesh, lists).build(call.planted(Fault::lost_cluster));
  device = {
      call.table(lists.cluster_start),
      call.table(lists.spheres),
      call.table(lists.vertices),
      call.table(lists.link_start),
      call.table(lists.links),
      call.table(lists.normals),
      call.table(lists.corner_start),
      call.table(lists.corners),
      call.table(lists.plane_start),
      call.table(lists.planes),
      {call.table(lists.supports.grids), call.table(lists.supports.cell_start), call.table(lists.supports.vertices)}};
}

}  // namespace truestep::gpu::collision
