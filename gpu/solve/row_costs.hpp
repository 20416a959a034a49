// The cost, force and curvature of each kind of row, as functions of z = J·a − aref.
#pragma once

#include "gpu/solve/planted.hpp"

namespace truestep::gpu::solve {

inline constexpr float largest_float = 0x1.fffffep127F;

// A row outside a cone is quadratic from `low` to `high`, and linear beyond: its force is −D·clamp(z).
struct Zone {
  float low, high;
};

SIMT_DEVICE bool has_friction_loss(int type) {
  return type == row_type::dof_friction || type == row_type::tendon_friction;
}

template <class AnyWorld>
SIMT_DEVICE Zone quadratic_zone(const AnyWorld& w, int row) {
  if constexpr (AnyWorld::is_on_chip) {
    const float reach = w.scale[row];
    return {reach < 0 ? -largest_float : -reach, reach < 0 ? 0 : reach};
  }
  if (w.type[row] == row_type::equality) return {-largest_float, largest_float};
  if (!has_friction_loss(w.type[row])) return {-largest_float, 0};
  const float reach = w.reach(row);
  return {-reach, reach};
}

// An elliptic contact at z = from + alpha·Jv, and its cost's derivatives along Jv.
struct Cone {
  int dim, state;
  float mu, Dm;     // D₀ / (μ²(1 + μ²))
  float T, excess;  // |U|, and N − μT
  float cost = 0, slope = 0, curvature = 0;
  // Of the terms that their rounding depends on. On a stiff cone that slides, N and μT are far larger than `excess`.
  float slope_size = 0, cost_size = 0;

  SIMT_DEVICE Cone(const auto& w, int first, const Vector<float>& from, float alpha)
      : dim(w.cone_dim(first)), mu(w.cone_scale(first, 0)) {
    float UU = 0;
    float UV = 0;
    float VV = 0;
    SIMT_NO_UNROLL
    for (int k = 0; k < dim; ++k) {
      const float v = w.Jv[first + k];
      const float z = multiply_add(alpha, v, from[first + k]);
      const float D = w.D[first + k];
      cost = multiply_add(D * z, z / 2, cost);
      slope = multiply_add(D * z, v, slope);
      slope_size += magnitude(D * z * v);
      curvature = multiply_add(D * v, v, curvature);
      if (k == 0) continue;
      const float scale = w.cone_scale(first, k);
      UU = multiply_add(scale * z, scale * z, UU);
      UV = multiply_add(scale * z, scale * v, UV);
      VV = multiply_add(scale * v, scale * v, VV);
    }
    const float N = mu * multiply_add(alpha, w.Jv[first], from[first]);
    T = simt::sqrt(UU);
    excess = multiply_add(-mu, T, N);
    Dm = w.D[first] / (mu * mu * multiply_add(mu, mu, 1.0F));
    if (excess >= 0) {
      state = zone::satisfied;
      cost = slope = curvature = slope_size = 0;
    } else if (multiply_add(mu, N, T) <= 0) {
      state = zone::quadratic;
    } else {
      state = zone::cone;
      const float along = UV / T;
      const float rate = mu * (w.Jv[first] - along);
      const float bend = -mu * at_least(multiply_add(-along, along, VV), 0) / T;
      cost = Dm * excess * excess / 2;
      cost_size = -Dm * excess * (magnitude(N) + mu * T);
      slope = Dm * excess * rate;
      curvature = Dm * multiply_add(rate, rate, excess * bend);
      slope_size = Dm * (magnitude(N) + mu * T) * magnitude(rate) - Dm * excess * mu * magnitude(along);
    }
  }
};

// What a line search needs of a cone at α = 0.
struct ConeAtStart {
  int state;
  float cost, slope, cost_size;
};

// A world on chip keeps it for all points of the search. A cone has at least three rows.
SIMT_DEVICE void remember_start(const auto& w, int first) {
  const Cone cone(w, first, w.Jaref, 0);
  w.memo[first] = cone.cost, w.memo[first + 1] = cone.slope, w.memo[first + 2] = cone.cost_size;
}

template <class AnyWorld>
SIMT_DEVICE ConeAtStart cone_at_start(const AnyWorld& w, int first) {
  if constexpr (AnyWorld::is_on_chip) {
    return {w.state[first], w.memo[first], w.memo[first + 1], w.memo[first + 2]};
  } else {
    const Cone cone(w, first, w.Jaref, 0);
    return {cone.state, cone.cost, cone.slope, cone.cost_size};
  }
}

// s(Jv) − s(Jaref) of a row or a cone, for the choice of the start.
SIMT_DEVICE float cost_difference(const auto& w, int row) {
  if (is_in_cone(w, row)) return w.continues_cone(row) ? 0 : Cone(w, row, w.Jv, 0).cost - Cone(w, row, w.Jaref, 0).cost;
  const Zone zone = quadratic_zone(w, row);
  const auto cost = [&](float z) {
    const float inside = clamped(z, zone.low, zone.high);
    return inside * (z - inside / 2);
  };
  return w.D[row] * (cost(w.Jv[row]) - cost(w.Jaref[row]));
}

// W = Dm·Λ[e eᵀ + (μ(μT − N) / T)·diag(0, 1 − UUᵀ/T²)]Λ, where e = (1, −μU/T).
SIMT_DEVICE void write_cone_block(const World& w, int first, const Cone& cone) {
  const int contact = w.id[first];
  const float bend = -cone.mu * cone.excess / cone.T;
  const auto scale = [&](int k) { return k == 0 ? cone.mu : w.friction(contact, k - 1); };
  const auto unit = [&](int k) { return scale(k) * w.Jaref[first + k] / cone.T; };
  const auto e = [&](int k) { return k == 0 ? 1 : -cone.mu * unit(k); };
  w.contact_efc_address[contact] = first;
  for (int a = 0; a < cone.dim; ++a) {
    for (int b = 0; b <= a; ++b) {
      const float across = b == 0 ? 0 : multiply_add(-unit(a), unit(b), a == b ? 1.0F : 0.0F);
      const float entry = cone.Dm * scale(a) * scale(b) * multiply_add(bend, across, e(a) * e(b));
      w.contact_H(contact, a * cone.dim + b) = w.contact_H(contact, b * cone.dim + a) = entry;
    }
  }
}

// The same W, as Dm·μ²·(1, −q)(1, −q)ᵀ + Dm·bend·(diag(0, Λ²) − (0, q)(0, q)ᵀ), with q = ΛU/T. On the cone `bend` is
// at most 1 + μ², so the terms that cancel are no larger than those of a contact that sticks. Jv is not in use between
// two searches.
SIMT_DEVICE void keep_cone_weights(const auto& w, int first, const Cone& cone) {
  const float inverse = 1 / cone.T;
  const float bent = -cone.Dm * cone.mu * cone.excess * inverse;
  w.Jv[first] = cone.Dm * cone.mu * cone.mu;
  w.memo[first] = bent;
  SIMT_NO_UNROLL
  for (int row = first + 1; row < first + cone.dim; ++row) {
    w.Jv[row] = w.scale[row] * (w.scale[row] * w.Jaref[row] * inverse);
    w.memo[row] = bent * w.scale[row] * w.scale[row];
  }
}

template <class AnyWorld>
SIMT_DEVICE void update_cone_inline(const AnyWorld& w, int first) {
  const Cone cone(w, first, w.Jaref, 0);
  const float normal = -cone.Dm * cone.excess * cone.mu;
  SIMT_NO_UNROLL
  for (int k = 0; k < cone.dim; ++k) {
    const float z = w.Jaref[first + k];
    float force = cone.state == zone::quadratic ? -w.D[first + k] * z : 0;
    if (cone.state == zone::cone) {
      const float scale = k == 0 ? 0 : w.cone_scale(first, k);
      force = k == 0 ? normal : -normal * scale * (scale * z / cone.T);
    }
    w.force[first + k] = force * stiffness_error(w);
    w.state[first + k] = cone.state;
  }
  if (cone.state != zone::cone || !w.is_newton()) return;
  if constexpr (AnyWorld::is_on_chip) {
    keep_cone_weights(w, first, cone);
  } else {
    write_cone_block(w, first, cone);
  }
}

SIMT_OUTLINE void update_cone(const World& w, int first) { update_cone_inline(w, first); }

// The force and the state of a row, from Jaref.
template <class AnyWorld>
SIMT_DEVICE void update_row(const AnyWorld& w, int row) {
  if (is_in_cone(w, row)) {
    if (w.continues_cone(row)) return;
    if constexpr (AnyWorld::is_on_chip) {
      update_cone_inline(w, row);
    } else {
      update_cone(w, row);
    }
    return;
  }
  const Zone zone = quadratic_zone(w, row);
  const float z = w.Jaref[row];
  const bool lossy = has_friction_loss(w.type[row]);
  if (z <= zone.low && lossy) {
    w.state[row] = zone::linear_negative;
    w.force[row] = w.frictionloss[row];
  } else if (z >= zone.high) {
    w.state[row] = lossy ? zone::linear_positive : zone::satisfied;
    w.force[row] = lossy ? -w.frictionloss[row] : 0;
  } else {
    w.state[row] = zone::quadratic;
    w.force[row] = -w.D[row] * z * stiffness_error(w);
  }
}

}  // namespace truestep::gpu::solve
