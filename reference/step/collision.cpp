#include "reference/step/collision.hpp"

#include <set>

#include "reference/step/box_box.hpp"
#include "reference/step/stages.hpp"

namespace truestep::reference {
namespace {

bool can_move(const StepModel& m, int first, int second) {
  return last_dof(m, m.geom_bodyid[first]) >= 0 || last_dof(m, m.geom_bodyid[second]) >= 0;
}

bool passes_filters(const StepModel& m, int first, int second) {
  if ((m.geom_contype[first] & m.geom_conaffinity[second]) == 0 &&
      (m.geom_contype[second] & m.geom_conaffinity[first]) == 0)
    return false;
  const auto [low, high] = std::minmax(m.geom_bodyid[first], m.geom_bodyid[second]);
  const int a = m.body_weldid[low];
  const int b = m.body_weldid[high];
  const bool related = m.body_weldid[m.body_parentid[a]] == b || m.body_weldid[m.body_parentid[b]] == a;
  if (a == b || (*m.opt_filterparent != 0 && a != 0 && b != 0 && related)) return false;
  return std::count(m.exclude_signature, m.exclude_signature + m.nexclude, (low << 16) + high) == 0;
}

// What the contacts of a pair have in common.
template <class Real>
struct Material {
  int dim;
  Real margin, gap;
  Tuple<Real, 5> friction;
  Tuple<Real, 2> solref, solreffriction;
  Tuple<Real, 5> solimp;
};

template <class Real>
Real share_of_first(const StepModel& m, int a, int b) {
  if (m.geom_solmix[a] < model_guard) return m.geom_solmix[b] < model_guard ? 0.5 : 0;
  if (m.geom_solmix[b] < model_guard) return 1;
  return Real(m.geom_solmix[a]) / (Real(m.geom_solmix[a]) + Real(m.geom_solmix[b]));
}

template <class Real>
Material<Real> material_of(const StepModel& m, const GeomPair& pair) {
  using Two = Tuple<Real, 2>;
  using Five = Tuple<Real, 5>;
  if (const int k = pair.listed; k >= 0) {
    return {m.pair_dim[k],
            m.pair_margin[k],
            m.pair_gap[k],
            Five::load(m.pair_friction, k),
            Two::load(m.pair_solref, k),
            Two::load(m.pair_solreffriction, k),
            Five::load(m.pair_solimp, k)};
  }
  Material<Real> mixed{.margin = Real(m.geom_margin[pair.first]) + Real(m.geom_margin[pair.second]),
                       .gap = Real(m.geom_gap[pair.first]) + Real(m.geom_gap[pair.second])};
  // The geom of higher priority is mixed with itself.
  const int a = m.geom_priority[pair.first] >= m.geom_priority[pair.second] ? pair.first : pair.second;
  const int b = m.geom_priority[pair.second] >= m.geom_priority[pair.first] ? pair.second : pair.first;
  const Real w = share_of_first<Real>(m, a, b);
  mixed.dim = std::max(m.geom_condim[a], m.geom_condim[b]);
  constexpr std::array kind_of_friction{0, 0, 1, 2, 2};
  for (int k = 0; k < 5; ++k)
    mixed.friction[k] =
        std::max(m.geom_friction[3 * a + kind_of_friction[k]], m.geom_friction[3 * b + kind_of_friction[k]]);
  mixed.solimp = Five::load(m.geom_solimp, a) * w + Five::load(m.geom_solimp, b) * (Real(1) - w);
  mixed.solref = Two::load(m.geom_solref, a) * w + Two::load(m.geom_solref, b) * (Real(1) - w);
  for (int k = 0; k < 2 && std::min(m.geom_solref[2 * a], m.geom_solref[2 * b]) <= 0; ++k)
    mixed.solref[k] = std::min(m.geom_solref[2 * a + k], m.geom_solref[2 * b + k]);
  return mixed;
}

template <class Real>
void find_touches(NarrowPhase<Real>& pair, int first_type, int second_type) {
  const Geom<Real>& b = pair.b;
  if (first_type == shape::plane) {
    if (second_type == shape::sphere) pair.plane_sphere(b.p);
    if (second_type == shape::box) pair.plane_box();
    if (second_type != shape::capsule) return;
    pair.plane_sphere(b.p + b.half_axis());
    pair.plane_sphere(b.p - b.half_axis());
  } else if (first_type == shape::sphere) {
    if (second_type == shape::sphere) pair.sphere_sphere(pair.a.p, b.p);
    if (second_type == shape::capsule) pair.sphere_capsule();
    if (second_type == shape::box) pair.sphere_box(to_local(b.X, pair.a.p - b.p));
  } else if (first_type == shape::capsule) {
    second_type == shape::capsule ? pair.capsule_capsule() : pair.capsule_box();
  } else {
    BoxBox<Real>(pair).collide();
  }
}

template <class Real>
Vec3<Real> standard_hint(const Vec3<Real>& normal) {
  Vec3<Real> hint;
  hint[is_less(magnitude(normal[1]), Real(0.5), "the tangent of a contact") ? 1 : 2] = 1;
  return hint;
}

template <class Real, int... N>
void append_tuples(std::vector<Real>& values, const Tuple<Real, N>&... tuples) {
  (std::ranges::copy(tuples.at, std::back_inserter(values)), ...);
}

double bounding_radius(const StepModel& m, int geom) {
  const auto size = Vec3<double>::load(m.geom_size, geom);
  if (m.geom_type[geom] == shape::box) return length(size);
  return m.geom_type[geom] == shape::plane ? 0 : size[0] + (m.geom_type[geom] == shape::capsule ? size[1] : 0);
}

}  // namespace

std::vector<GeomPair> geom_pairs(const StepModel& m) {
  std::vector<GeomPair> pairs;
  std::set<std::pair<int, int>> listed;
  const auto add = [&](int first, int second, int number) {
    if (m.geom_type[first] > m.geom_type[second]) std::swap(first, second);
    if (m.geom_type[second] != shape::plane && can_move(m, first, second)) pairs.push_back({first, second, number});
  };
  for (int k = 0; k < m.npair; ++k) {
    listed.insert(std::minmax(m.pair_geom1[k], m.pair_geom2[k]));
    add(m.pair_geom1[k], m.pair_geom2[k], k);
  }
  const auto explicit_count = std::ssize(pairs);
  for (int first = 0; first < m.ngeom; ++first) {
    for (int second = first + 1; second < m.ngeom; ++second) {
      if (passes_filters(m, first, second) && !listed.contains({first, second})) add(first, second, -1);
    }
  }
  std::ranges::sort(pairs.begin() + explicit_count, pairs.end(), {},
                    [](const GeomPair& pair) { return std::pair(pair.first, pair.second); });
  return pairs;
}

std::pair<double, double> margin_and_gap(const StepModel& m, const GeomPair& pair) {
  const auto [a, b, k] = pair;
  if (k >= 0) return {m.pair_margin[k], m.pair_gap[k]};
  return {m.geom_margin[a] + m.geom_margin[b], m.geom_gap[a] + m.geom_gap[b]};
}

bool are_far_apart(const StepModel& m, const GeomPair& pair, const double* geom_xpos, const double* geom_xmat) {
  const auto [a, b, k] = pair;
  const auto from = Vec3<double>::load(geom_xpos, a);
  const Vec3<double> step = Vec3<double>::load(geom_xpos, b) - from;
  const auto [margin, gap] = margin_and_gap(m, pair);
  const double apart =
      m.geom_type[a] == shape::plane ? dot(axis_of(Mat3<double>::load(geom_xmat, a), 2), step) : length(step);
  // Two boxes measure their distance along one axis, which can be √3 times less than that of their corners.
  return apart > 1.01 * (bounding_radius(m, a) + bounding_radius(m, b)) + 2 * std::abs(margin + gap) +
                     1e-5 * (length(from) + length(step));
}

template <class Real>
Contact<Real> contact_parameters(const StepModel& m, const GeomPair& pair) {
  Material<Real> material = material_of<Real>(m, pair);
  for (Real& friction : material.friction.at) friction = larger(friction, inexact<Real>(least_friction));
  Contact<Real> common{material.dim, {material.margin}};
  append_tuples(common.values, material.friction, material.solref, material.solreffriction, material.solimp);
  return common;
}

template Contact<Bounded> contact_parameters(const StepModel&, const GeomPair&);

template <class Real>
std::vector<Contact<Real>> collide(const StepModel& m, const GeomPair& pair, Sheet<Real>& sheet) {
  const auto geom = [&](int id) -> Geom<Real> {
    return {sheet.input("geom_xpos").vector(id), sheet.input("geom_xmat").template tuple<9>(id),
            Vec3<Real>::load(m.geom_size, id)};
  };
  const Geom<Real> a = geom(pair.first);
  const Geom<Real> b = geom(pair.second);
  const Material<Real> material = material_of<Real>(m, pair);
  NarrowPhase<Real> narrow(a, b, material.margin + material.gap);
  find_touches(narrow, m.geom_type[pair.first], m.geom_type[pair.second]);

  const bool along_capsule = m.geom_type[pair.first] == shape::plane && m.geom_type[pair.second] == shape::capsule;
  const Contact<Real> common = contact_parameters<Real>(m, pair);
  std::vector<Contact<Real>> contacts;
  for (const auto& [dist, pos, normal] : narrow.found) {
    const Vec3<Real> hint = along_capsule ? b.z() : standard_hint(normal);
    const Vec3<Real> tangent = unit(hint - normal * dot(normal, hint));
    std::vector<Real>& values = contacts.emplace_back(Contact<Real>{common.dim, {dist}}).values;
    append_tuples(values, isotropic(pos), isotropic(normal), isotropic(tangent), isotropic(cross(normal, tangent)));
    values.insert(values.end(), common.values.begin(), common.values.end());
  }
  return contacts;
}

template std::vector<Contact<Bounded>> collide(const StepModel&, const GeomPair&, Sheet<Bounded>&);

template <class Real>
void collision(const StepModel& m, Sheet<Real>& sheet) {
  const auto roughly = [&](const char* name) {
    std::vector<double> values;
    for (const Real& value : sheet.reals[name]) values.push_back(static_cast<double>(value));
    return values;
  };
  const std::vector<double> positions = roughly("geom_xpos");
  const std::vector<double> matrices = roughly("geom_xmat");
  auto& geoms = sheet.integer_output("contact_geom");
  auto& dims = sheet.integer_output("contact_dim");
  for (const auto& [name, width] : contact_arrays) sheet.reals[name].clear();
  for (const GeomPair& pair : geom_pairs(m)) {
    if (are_far_apart(m, pair, positions.data(), matrices.data())) continue;
    for (const Contact<Real>& contact : collide(m, pair, sheet)) {
      geoms.insert(geoms.end(), {pair.first, pair.second});
      dims.push_back(contact.dim);
      auto value = contact.values.begin();
      for (const auto& [name, width] : contact_arrays) {
        std::copy_n(value, width, std::back_inserter(sheet.reals[name]));
        value += width;
      }
    }
  }
  sheet.integer_output("ncon") = {static_cast<std::int32_t>(dims.size())};
}

template void collision(const StepModel&, Sheet<Exact>&);
template void collision(const StepModel&, Sheet<double>&);

}  // namespace truestep::reference
