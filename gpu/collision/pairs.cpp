#include "gpu/collision/pairs.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace truestep::gpu::collision {
namespace {

using Host = Model<float>;

struct Pair {
  int first, second, dim;
  std::array<float, material::size> values{};
};

bool is_filtered(const Host& m, int a, int b) {
  const int body_a = m.geom_bodyid[a];
  const int body_b = m.geom_bodyid[b];
  const int weld_a = m.body_weldid[body_a];
  const int weld_b = m.body_weldid[body_b];
  if (weld_a == weld_b) return true;
  if (((m.geom_contype[a] & m.geom_conaffinity[b]) | (m.geom_contype[b] & m.geom_conaffinity[a])) == 0) return true;
  const auto hangs_on = [&](int child, int parent) {
    return parent != 0 && m.body_weldid[m.body_parentid[child]] == parent;
  };
  if (*m.opt_filterparent != 0 && (hangs_on(weld_a, weld_b) || hangs_on(weld_b, weld_a))) return true;
  const std::int32_t* end = m.exclude_signature + m.nexclude;
  return std::find(m.exclude_signature, end, (std::min(body_a, body_b) << 16) + std::max(body_a, body_b)) != end;
}

Pair listed_pair(const Host& m, int k) {
  Pair pair{m.pair_geom1[k], m.pair_geom2[k], m.pair_dim[k], {m.pair_margin[k], m.pair_margin[k] + m.pair_gap[k]}};
  std::copy_n(m.pair_friction + 5 * k, 5, &pair.values[material::friction]);
  std::copy_n(m.pair_solref + 2 * k, 2, &pair.values[material::solref]);
  std::copy_n(m.pair_solreffriction + 2 * k, 2, &pair.values[material::solreffriction]);
  std::copy_n(m.pair_solimp + 5 * k, 5, &pair.values[material::solimp]);
  return pair;
}

float mixed_friction(const Host& m, float a, float b) {
  if (a != b && (m.rules & rule::geometric_friction) != 0) return std::sqrt(std::max(a, 0.0F) * std::max(b, 0.0F));
  return (m.rules & rule::lesser_friction) != 0 ? std::min(a, b) : std::max(a, b);
}

double harmonic_mean(double a, double b) { return a > 0 && b > 0 ? 2 / (1 / a + 1 / b) : 0; }

// In double, since a compliance is the square of a short time. A solref with one entry of each form is left as it is.
void put_in_series(const float* a, const float* b, float* solref) {
  if ((a[0] > 0) != (a[1] > 0) || (b[0] > 0) != (b[1] > 0)) return;
  if (a[0] == 0 || b[0] == 0) {
    solref[0] = 0;
    solref[1] = a[0] == b[0] ? static_cast<float>(-harmonic_mean(-a[1], -b[1])) : (a[0] == 0 ? a : b)[1];
    return;
  }
  const auto stiffness = [](const float* one) {
    return one[0] > 0 ? 1 / std::pow(double{one[0]} * one[1], 2) : -one[0];
  };
  const auto ratio = [](const float* one) { return one[0] > 0 ? one[1] : -one[1] / (2 * std::sqrt(-double{one[0]})); };
  const double both = harmonic_mean(stiffness(a), stiffness(b));
  const double damping = (ratio(a) * stiffness(b) + ratio(b) * stiffness(a)) / (stiffness(a) + stiffness(b));
  const bool timed = a[0] > 0 && b[0] > 0;
  solref[0] = static_cast<float>(timed ? 1 / (std::sqrt(both) * damping) : -both);
  solref[1] = static_cast<float>(timed ? damping : -2 * damping * std::sqrt(both));
}

Pair mixed_pair(const Host& m, int a, int b, bool larger_margin) {
  const float margin =
      larger_margin ? std::max(m.geom_margin[a], m.geom_margin[b]) : m.geom_margin[a] + m.geom_margin[b];
  Pair pair{a, b, 0, {margin, margin + (m.geom_gap[a] + m.geom_gap[b])}};
  if (m.geom_priority[a] > m.geom_priority[b]) b = a;
  if (m.geom_priority[b] > m.geom_priority[a]) a = b;
  pair.dim = std::max(m.geom_condim[a], m.geom_condim[b]);
  const float mix_a = m.geom_solmix[a] < guard ? 0 : m.geom_solmix[a];
  const float mix_b = m.geom_solmix[b] < guard ? 0 : m.geom_solmix[b];
  const float share = mix_a + mix_b > 0 && (m.rules & rule::equal_solmix) == 0 ? mix_a / (mix_a + mix_b) : 0.5F;
  const auto blend = [&](const float* values, int width, int k) {
    return share * values[width * a + k] + (1 - share) * values[width * b + k];
  };
  for (int k = 0; k < 5; ++k) {
    const int kind = k < 2 ? 0 : std::min(k - 1, 2);
    pair.values[material::friction + k] =
        mixed_friction(m, m.geom_friction[3 * a + kind], m.geom_friction[3 * b + kind]);
    pair.values[material::solimp + k] = blend(m.geom_solimp, 5, k);
  }
  for (int k = 0; k < 2; ++k) {
    pair.values[material::solref + k] = m.geom_solref[2 * a] > 0 && m.geom_solref[2 * b] > 0
                                            ? blend(m.geom_solref, 2, k)
                                            : std::min(m.geom_solref[2 * a + k], m.geom_solref[2 * b + k]);
  }
  if (a == b || (m.rules & rule::series_solmix) == 0) return pair;
  for (int k = 0; k < 2; ++k)
    pair.values[material::solimp + k] =
        static_cast<float>(harmonic_mean(m.geom_solimp[5 * a + k], m.geom_solimp[5 * b + k]));
  put_in_series(m.geom_solref + 2 * a, m.geom_solref + 2 * b, &pair.values[material::solref]);
  return pair;
}

using Bounds = std::array<float, bounds::size>;

// `points` are three values each.
Bounds bounds_of_points(std::span<const float> points, bool centred) {
  Bounds all{};
  for (int k = 0; k < 3 && !points.empty(); ++k) {
    float low = points[k];
    float high = low;
    for (std::size_t i = k; i < points.size(); i += 3) {
      low = std::min(low, points[i]);
      high = std::max(high, points[i]);
    }
    all[bounds::centre + k] = centred ? 0 : (low + high) / 2;
    all[bounds::half + k] = (high - low) / 2;
  }
  for (std::size_t i = 0; i < points.size(); i += 3) {
    const float squared = points[i] * points[i] + points[i + 1] * points[i + 1] + points[i + 2] * points[i + 2];
    all[bounds::extent] = std::max(all[bounds::extent], std::sqrt(squared));
  }
  return all;
}

Bounds bounds_of(const Host& m, int geom, bool centred) {
  const int data = m.geom_dataid != nullptr ? m.geom_dataid[geom] : -1;
  const auto [x, y, z] = std::array{m.geom_size[3 * geom], m.geom_size[3 * geom + 1], m.geom_size[3 * geom + 2]};
  switch (m.geom_type[geom]) {
    case shape::sphere:
      return {0, 0, 0, x, x, x, x};
    case shape::capsule:
      return {0, 0, 0, x, x, x + y, x + y};
    case shape::ellipsoid:
      return {0, 0, 0, x, y, z, std::max({x, y, z})};
    case shape::cylinder:
      return {0, 0, 0, x, x, y, std::sqrt(x * x + y * y)};
    case shape::box:
      return {0, 0, 0, x, y, z, std::sqrt(x * x + y * y + z * z)};
    case shape::mesh:
      return bounds_of_points(
          {m.hull_vert + 3 * m.hull_vertadr[data], 3 * static_cast<std::size_t>(m.hull_vertnum[data])}, centred);
    case shape::hfield: {
      const float* size = m.hfield_size + 4 * data;
      const float* heights = m.hfield_data + m.hfield_adr[data];
      const float top = size[2] * *std::max_element(heights, heights + m.hfield_nrow[data] * m.hfield_ncol[data]);
      return bounds_of_points(std::array{-size[0], -size[1], -size[3], size[0], size[1], top}, false);
    }
    default:
      return {};
  }
}

// The explicit ones, and then the others by their geoms.
std::vector<Pair> list_pairs(const ModelTables& tables, bool larger_margin) {
  const Host& m = tables.host;
  const auto moves = [&](int a, int b) {
    return std::max(tables.body_last_dof[m.geom_bodyid[a]], tables.body_last_dof[m.geom_bodyid[b]]) >= 0;
  };
  std::vector<Pair> pairs;
  std::set<std::pair<int, int>> taken;
  for (int k = 0; k < m.npair; ++k) {
    if (!moves(m.pair_geom1[k], m.pair_geom2[k]) && (m.rules & rule::no_rigid_contact) == 0) continue;
    Pair& pair = pairs.emplace_back(listed_pair(m, k));
    if (m.geom_type[pair.first] > m.geom_type[pair.second]) std::swap(pair.first, pair.second);
    taken.insert({{pair.first, pair.second}, {pair.second, pair.first}});
  }
  for (int a = 0; a < m.ngeom; ++a) {
    for (int b = 0; b < m.ngeom; ++b) {
      if (std::pair(m.geom_type[a], a) < std::pair(m.geom_type[b], b) && moves(a, b) && !is_filtered(m, a, b) &&
          !taken.contains({a, b}))
        pairs.push_back(mixed_pair(m, a, b, larger_margin));
    }
  }
  return pairs;
}

}  // namespace

PairTables::PairTables(Call& call) {
  const ModelTables& tables = call.prepared<ModelTables>();
  const Host& m = tables.host;
  std::vector<std::int32_t> dims;
  std::vector<float> reach;
  std::vector<float> materials;
  std::vector<float> all_bounds(static_cast<std::size_t>(m.ngeom) * bounds::size);
  std::vector<bool> bounded(m.ngeom);
  extents.resize(m.ngeom);
  // Only a geom that collides has its hull or its field in the model.
  const auto radius_of = [&](int geom) {
    float* own = &all_bounds[static_cast<std::size_t>(geom) * bounds::size];
    if (!bounded[geom]) std::copy_n(bounds_of(m, geom, call.planted(Fault::tight_box)).begin(), bounds::size, own);
    bounded[geom] = true;
    all_primitive = all_primitive && shape::is_primitive(m.geom_type[geom]);
    return extents[geom] = own[bounds::extent];
  };
  for (auto [a, b, dim, values] : list_pairs(tables, call.planted(Fault::larger_margin))) {
    if (m.geom_type[b] <= shape::hfield) continue;
    first.push_back(a);
    second.push_back(b);
    dims.push_back(dim);
    margins.push_back(values[material::reported]);
    // Two boxes measure their distance along one axis, which can be √3 times less than that of their corners.
    reach.push_back(1.001F * (radius_of(a) + radius_of(b)) + 2 * std::abs(values[material::reported]));
    for (float& friction : std::span(values).subspan(material::friction, 5))
      friction = std::max(friction, static_cast<float>(least_friction));
    materials.insert(materials.end(), values.begin(), values.end());
  }
  device = {
      static_cast<int>(reach.size()), call.table(first),     call.table(second), call.table(dims), call.table(reach),
      call.table(materials),          call.table(all_bounds)};
}

}  // namespace truestep::gpu::collision
