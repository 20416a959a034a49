#include "reference/step/collision.hpp"

#include <set>

#include "reference/collision/box_box.hpp"
#include "reference/collision/convex_contacts.hpp"
#include "reference/collision/material.hpp"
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

template <class Real>
struct PairFunction {
  std::int32_t first, second;  // the lower type first
  void (*find_touches)(NarrowPhase<Real>& pair);
};

// Null for two shapes that have no closed form.
template <class Real>
const PairFunction<Real>* collider_of(int first, int second) {
  using Pair = NarrowPhase<Real>;
  static constexpr PairFunction<Real> table[]{
      {shape::plane, shape::sphere, [](Pair& pair) { pair.plane_sphere(pair.b.p); }},
      {shape::plane, shape::capsule, [](Pair& pair) { pair.plane_capsule(); }},
      {shape::plane, shape::box, [](Pair& pair) { pair.plane_box(); }},
      {shape::sphere, shape::sphere, [](Pair& pair) { pair.sphere_sphere(pair.a.p, pair.b.p); }},
      {shape::sphere, shape::capsule, [](Pair& pair) { pair.sphere_capsule(); }},
      {shape::sphere, shape::box, [](Pair& pair) { pair.sphere_box(to_local(pair.b.X, pair.a.p - pair.b.p)); }},
      {shape::capsule, shape::capsule, [](Pair& pair) { pair.capsule_capsule(); }},
      {shape::capsule, shape::box, [](Pair& pair) { pair.capsule_box(); }},
      {shape::box, shape::box, [](Pair& pair) { BoxBox<Real>(pair).collide(); }},
  };
  for (const PairFunction<Real>& entry : table) {
    if (entry.first == first && entry.second == second) return &entry;
  }
  return nullptr;
}

template <class Real>
Vec3<Real> standard_hint(const Vec3<Real>& normal) {
  Vec3<Real> hint;
  hint[is_less(magnitude(normal[1]), Real(0.5), "the tangent of a contact") ? 1 : 2] = 1;
  return hint;
}

// The hint less its part along the normal. Where little is left, two cross products give the same, and stay at right
// angles to the normal whatever rounding does. For a hint along the normal, the x axis and then the y axis stand in.
template <class Real>
Vec3<Real> tangent_towards(const Vec3<Real>& hint, const Vec3<Real>& normal) {
  Vec3<Real> across = hint - normal * dot(normal, hint);
  if (static_cast<double>(length(across)) >= least_projection) return unit(across);
  across = cross(normal, cross(hint, normal));
  for (int axis = 0; axis < 2 && is_less(length(across), Real(model_guard), "a capsule along a plane's normal");
       ++axis) {
    Vec3<Real> fallback;
    fallback[axis] = 1;
    across = cross(normal, cross(fallback, normal));
  }
  return unit(across);
}

template <class Real, int... N>
void append_tuples(std::vector<Real>& values, const Tuple<Real, N>&... tuples) {
  (std::ranges::copy(tuples.at, std::back_inserter(values)), ...);
}

// Of a height field, only the part that is near the other geom is looked at, so it needs none.
double bounding_radius(const StepModel& m, int geom) {
  if (m.geom_type[geom] == shape::hfield) return HUGE_VAL;
  return convex_of_geom(m, geom, {}, {{1, 0, 0, 0, 1, 0, 0, 0, 1}}).extent();
}

template <class To, class From, int N>
Tuple<To, N> converted(const Tuple<From, N>& values) {
  Tuple<To, N> result;
  for (int i = 0; i < N; ++i) result[i] = To(static_cast<double>(values[i]));
  return result;
}

// Shapes without a closed form are searched in float64, to a width far below any float32 kernel's rounding.
template <class Real>
std::vector<Touch<Real>> touches_of(const StepModel& m, const GeomPair& pair, const Geom<Real>& a, const Geom<Real>& b,
                                    const Real& reach) {
  if (const auto* collider = collider_of<Real>(m.geom_type[pair.first], m.geom_type[pair.second])) {
    NarrowPhase<Real> narrow(a, b, reach, m.rules);
    collider->find_touches(narrow);
    return narrow.found;
  }
  const Convex first = convex_of_geom(m, pair.first, converted<double>(a.p), converted<double>(a.X));
  const Convex second = convex_of_geom(m, pair.second, converted<double>(b.p), converted<double>(b.X));
  const auto within = static_cast<double>(reach);
  const bool several = *m.opt_multiccd != 0;
  std::vector<Touch<Real>> touches;
  for (const auto& [dist, pos, normal] :
       first.type == shape::hfield ? field_contacts({m, m.geom_dataid[pair.first], first}, second, within, several)
                                   : convex_contacts(first, second, within, several))
    touches.push_back({Real(dist), converted<Real>(pos), converted<Real>(normal)});
  return touches;
}

}  // namespace

std::vector<GeomPair> geom_pairs(const StepModel& m) {
  std::vector<GeomPair> pairs;
  std::set<std::pair<int, int>> listed;
  const auto add = [&](int first, int second, int number) {
    if (m.geom_type[first] > m.geom_type[second]) std::swap(first, second);
    const bool is_tested = can_move(m, first, second) || (number >= 0 && follows(m, rule::no_rigid_contact));
    if (m.geom_type[second] > shape::hfield && is_tested) pairs.push_back({first, second, number});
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

bool have_closed_forms(const StepModel& m, std::span<const std::int32_t> geoms) {
  return std::ranges::all_of(geoms, [&](int geom) { return shape::is_primitive(m.geom_type[geom]); });
}

std::pair<double, double> margin_and_gap(const StepModel& m, const GeomPair& pair) {
  const auto [a, b, k] = pair;
  if (k >= 0) return {m.pair_margin[k], m.pair_gap[k]};
  return {m.geom_margin[a] + m.geom_margin[b], m.geom_gap[a] + m.geom_gap[b]};
}

std::vector<GeomPair> pairs_in_reach(const StepModel& m, const double* geom_xpos, const double* geom_xmat) {
  std::vector<double> radii(m.ngeom, -1);
  const auto radius = [&](int geom) { return radii[geom] < 0 ? radii[geom] = bounding_radius(m, geom) : radii[geom]; };
  std::vector<GeomPair> pairs = geom_pairs(m);
  std::erase_if(pairs, [&](const GeomPair& pair) {
    const auto [a, b, k] = pair;
    const auto from = Vec3<double>::load(geom_xpos, a);
    const Vec3<double> step = Vec3<double>::load(geom_xpos, b) - from;
    const auto [margin, gap] = margin_and_gap(m, pair);
    const double apart =
        m.geom_type[a] == shape::plane ? dot(axis_of(Mat3<double>::load(geom_xmat, a), 2), step) : length(step);
    // Two boxes measure their distance along one axis, which can be √3 times less than that of their corners.
    return apart > 1.01 * (radius(a) + radius(b)) + 2 * std::abs(margin + gap) + 1e-5 * (length(from) + length(step));
  });
  return pairs;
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
std::vector<Contact<Real>> collide(const StepModel& m, const GeomPair& pair, StepData<Real>& data) {
  const auto geom = [&](int id) -> Geom<Real> {
    return {data.input("geom_xpos").vector(id), data.input("geom_xmat").template tuple<9>(id),
            Vec3<Real>::load(m.geom_size, id)};
  };
  const Geom<Real> a = geom(pair.first);
  const Geom<Real> b = geom(pair.second);
  const Material<Real> material = material_of<Real>(m, pair);
  const bool along_capsule = m.geom_type[pair.first] == shape::plane && m.geom_type[pair.second] == shape::capsule;
  const Contact<Real> common = contact_parameters<Real>(m, pair);
  std::vector<Contact<Real>> contacts;
  for (const auto& [dist, pos, normal] : touches_of<Real>(m, pair, a, b, material.margin + material.gap)) {
    const Vec3<Real> hint = along_capsule ? b.z() : standard_hint(normal);
    const Vec3<Real> tangent = tangent_towards(hint, normal);
    std::vector<Real>& values = contacts.emplace_back(Contact<Real>{common.dim, {dist}}).values;
    append_tuples(values, isotropic(pos), isotropic(normal), isotropic(tangent), isotropic(cross(normal, tangent)));
    values.insert(values.end(), common.values.begin(), common.values.end());
  }
  return contacts;
}

template std::vector<Contact<Bounded>> collide(const StepModel&, const GeomPair&, StepData<Bounded>&);

template <class Real>
void collision(const StepModel& m, StepData<Real>& data) {
  const auto roughly = [&](const char* name) {
    std::vector<double> values;
    for (const Real& value : data.reals[name]) values.push_back(static_cast<double>(value));
    return values;
  };
  const std::vector<double> positions = roughly("geom_xpos");
  const std::vector<double> matrices = roughly("geom_xmat");
  auto& geoms = data.integer_output("contact_geom");
  auto& dims = data.integer_output("contact_dim");
  for (const auto& [name, width] : contact_arrays) data.reals[name].clear();
  for (const GeomPair& pair : pairs_in_reach(m, positions.data(), matrices.data())) {
    for (const Contact<Real>& contact : collide(m, pair, data)) {
      geoms.insert(geoms.end(), {pair.first, pair.second});
      dims.push_back(contact.dim);
      auto value = contact.values.begin();
      for (const auto& [name, width] : contact_arrays) {
        std::copy_n(value, width, std::back_inserter(data.reals[name]));
        value += width;
      }
    }
  }
  data.integer_output("ncon") = {static_cast<std::int32_t>(dims.size())};
}

template void collision(const StepModel&, StepData<Exact>&);
template void collision(const StepModel&, StepData<double>&);

}  // namespace truestep::reference
