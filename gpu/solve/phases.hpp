// The phases of a solve, from which every driver is made. The caller places the barriers between them.
//
// Each takes the number of dofs as a `Size`. Those that reduce over the dofs are outlined, so that drivers which agree
// on that type run the very same code, whatever a compiler may reorder in it. Their `_inline` forms let a
// driver keep its World in registers, and leave the `final_force` to it.
#pragma once

#include "gpu/solve/balance.hpp"
#include "gpu/solve/line_search.hpp"
#include "gpu/solve/stall.hpp"

namespace truestep::gpu::solve {

// The start first keeps the smooth acceleration's products in Ma and Jaref, and the warm start's in Mv and Jv.
template <class Size>
SIMT_DEVICE void start_dof(const World& w, int dof, Size n) {
  w.Ma[dof] = dot(w.M.row(dof), w.qacc_smooth, n);
  w.Mv[dof] = dot(w.M.row(dof), w.warmstart, n);
}

template <class Size>
SIMT_DEVICE void start_row(const World& w, int row, Size n) {
  w.Jaref[row] = dot(w.J.row(row), w.qacc_smooth, n, -w.aref[row]);
  w.Jv[row] = dot(w.J.row(row), w.warmstart, n, -w.aref[row]);
}

template <class Team, class Size>
SIMT_DEVICE bool warm_start_is_cheaper_inline(const auto& w, Size n) {
  float difference = 0;
  for_own<Team>(n, [&](int dof) {
    const float mean_gradient = (w.Ma[dof] + w.Mv[dof]) / 2 - w.qfrc_smooth[dof];
    difference = multiply_add(w.warmstart[dof] - w.qacc_smooth[dof], mean_gradient, difference);
  });
  for_own<Team>(w.rows, [&](int row) { difference += cost_difference(w, row); });
  return w.rows > 0 && Team::sum(difference) <= 0 && !planted(Fault::cold_start);
}

template <class Team = Solo, class Size>
SIMT_OUTLINE bool warm_start_is_cheaper(const World& w, Size n) {
  return warm_start_is_cheaper_inline<Team>(w, n);
}

template <class Team, class Size>
SIMT_DEVICE void take_start(const World& w, bool warm, Size n) {
  for_own<Team>(n, [&](int dof) {
    w.qacc[dof] = warm ? w.warmstart[dof] : w.qacc_smooth[dof];
    if (planted(Fault::stale_step) && w.rows > 0) w.last_Mgrad[dof] = w.qacc_smooth[dof] - w.warmstart[dof];
    if (planted(Fault::stale_step) && w.rows == 0 && is_finite(w.last_Mgrad[dof])) w.qacc[dof] -= w.last_Mgrad[dof];
    if (warm) w.Ma[dof] = w.Mv[dof];
  });
  for_own<Team>(w.rows, [&](int row) {
    if (warm) w.Jaref[row] = w.Jv[row];
    // A warm start that is not finite must not reach a cone through 0·Jv.
    w.Jv[row] = 0;
  });
}

// Items are the dofs and then the rows.
template <class Size>
SIMT_DEVICE void multiply_search(const World& w, int item, Size n) {
  if (item < n) {
    w.Mv[item] = dot(w.M.row(item), w.search, n);
  } else {
    w.Jv[item - n] = dot(w.J.row(item - n), w.search, n);
  }
}

// A world whose line search finds nothing cheaper is done.
template <class Search, class AnyWorld, class Size>
SIMT_DEVICE void search_line_inline(const AnyWorld& w, Progress& progress, Size n) {
  Line<typename Search::Team, AnyWorld> line(w, n);
  Point point = line.length < static_cast<float>(model_guard) ? Point{} : Search::run(line);
  if (planted(Fault::cost_difference)) point.cost = (whole_cost(w) + point.cost) - whole_cost(w);
  // CG's direction has the size of a force, so the curvature along it can overflow on very stiff rows.
  progress.broke = progress.broke || !is_finite(point.curvature);
  const float least_step = w.options.stop_rule == stop_rule::genesis ? epsilon<float> : 0;
  progress.live = point.cost < 0 && magnitude(point.alpha) > least_step;
  progress.alpha = progress.live ? point.alpha * (planted(Fault::short_step) ? 0.9F : 1) : 0;
  progress.decrease = -point.cost;
  progress.stiff = line.is_stiff(point);
  spoil_answer<typename Search::Team>(w, progress);
}

template <class Search, class Size>
SIMT_OUTLINE void search_line(const World& w, Progress& progress, Size n) {
  search_line_inline<Search>(w, progress, n);
  if (!progress.live) settle_force<typename Search::Team>(w);
}

template <class Team, class Size>
SIMT_DEVICE void take_step(const World& w, float alpha, Size n) {
  for_own<Team>(n, [&](int dof) {
    w.qacc[dof] = multiply_add(alpha, w.search[dof], w.qacc[dof]);
    w.Ma[dof] = multiply_add(alpha, w.Mv[dof], w.Ma[dof]);
  });
  for_own<Team>(w.rows, [&](int row) { w.Jaref[row] = multiply_add(alpha, w.Jv[row], w.Jaref[row]); });
}

// Stiff rows can lead the search through iterates far larger than the answer, whose rounding stays in Ma and Jaref.
// A residual that is still within 4 roundings is kept, since only its increments can resolve the force of a stiff row.
template <class Team>
SIMT_DEVICE void mend_products_inline(const auto& w) {
  Team::sync();
  for_own<Team>(w.dofs + w.rows, [&](int item) {
    const int row = item - w.dofs;
    float fresh = row < 0 ? 0 : -w.aref[row];
    float size = magnitude(fresh);
    SIMT_NO_UNROLL
    for (int dof = 0; dof < w.dofs; ++dof) {
      const float entry = row < 0 ? w.M(item, dof) : w.J(row, dof);
      fresh = multiply_add(entry, w.qacc[dof], fresh);
      size = multiply_add(magnitude(entry), magnitude(w.qacc[dof]), size);
    }
    float& kept = row < 0 ? w.Ma[item] : w.Jaref[row];
    if (magnitude(kept - fresh) > 2 * epsilon<float> * size) kept = fresh;
  });
}

template <class Team>
SIMT_OUTLINE void mend_products(const World& w) {
  mend_products_inline<Team>(w);
}

template <class Team, class Size>
SIMT_DEVICE void save_gradient(const World& w, Size n) {
  for_own<Team>(n, [&](int dof) {
    w.last_grad[dof] = w.grad[dof];
    w.last_Mgrad[dof] = w.Mgrad[dof];
  });
}

SIMT_DEVICE void sum_constraint_force(const World& w, int dof) {
  if (planted(Fault::stale_force) && w.rows == 0) return;
  w.qfrc_constraint[dof] = spoil_force(w, dof, dot(w.J.transposed().row(dof), w.force, w.rows));
}

// Also copies g to Mgrad, where CG solves in place.
template <class Team, class Size>
SIMT_DEVICE void form_gradient(const World& w, Size n) {
  for_own<Team>(n, [&](int dof) {
    const float smooth = w.qfrc_smooth[dof] * (planted(Fault::biased_gradient) ? 1.0001F : 1);
    w.Mgrad[dof] = w.grad[dof] = (w.Ma[dof] - smooth) - w.qfrc_constraint[dof];
  });
}

template <class Team, class Size>
SIMT_DEVICE float cg_beta(const World& w, float gradient_length, Size n) {
  constexpr auto guard = static_cast<float>(model_guard);
  if (w.options.cg_rule == cg_rule::polak_ribiere || planted(Fault::other_cg_rule)) {
    const Floats<2> sums = team_dots<Team, 2>(n, [&](int dof) {
      return Floats<4>{{w.grad[dof], w.Mgrad[dof] - w.last_Mgrad[dof], w.last_grad[dof], w.last_Mgrad[dof]}};
    });
    return at_least(sums.at[0] / at_least(sums.at[1], guard), 0);
  }
  const Floats<5> sums = team_dots<Team, 5>(n, [&](int dof) {
    const float p = w.search[dof];
    const float g_change = w.grad[dof] - w.last_grad[dof];
    const float y_change = w.Mgrad[dof] - w.last_Mgrad[dof];
    return Floats<10>{{p, g_change, g_change, w.Mgrad[dof], g_change, y_change, p, w.grad[dof], p, p}};
  });
  const auto [along, rise, change, slope, squares] = sums.at;
  const float length = simt::sqrt(squares);
  const float least = -1 / at_least(length * clamped(gradient_length, 0, 0.01F), guard);
  return along < guard ? 0 : at_least(multiply_add(-2 * change, slope / along, rise) / along, least);
}

// On very stiff rows ‖g‖² can overflow while g is finite. Newton's method has that square only in its stop test.
template <class Team, class Size>
SIMT_DEVICE bool is_gradient_usable(const auto& w, float length, Size n) {
  if (is_finite(length) || !w.is_newton()) return is_finite(length);
  float size = 0;
  for_own<Team>(n, [&](int dof) { size += magnitude(w.grad[dof]); });
  return is_finite(Team::sum(size));
}

// Counts the iteration, unless this is the start, and applies the stop rule. Returns β.
template <class Team, class Size>
SIMT_DEVICE float decide_inline(const auto& w, Progress& progress, bool at_start, Size n) {
  const float threshold = w.options.threshold;
  const float length = simt::sqrt(team_dot<Team>(w.grad, w.grad, n));
  const float promise = team_dot<Team>(w.grad, w.Mgrad, n) / 2;
  const bool small_promise = promise < threshold;
  bool converged = false;
  if (w.options.stop_rule == stop_rule::genesis) {
    converged = !at_start && !(length > threshold && progress.decrease > threshold);
  } else if (at_start) {
    converged = small_promise && (!w.is_newton() || length < threshold);
  } else {
    converged = progress.decrease < threshold || length < threshold || (w.is_newton() && small_promise);
  }
  if (!at_start) ++progress.iterations;
  const bool usable = is_gradient_usable<Team>(w, length, n);
  progress.broke = progress.broke || !usable;
  progress.live = w.rows > 0 && !converged && usable && progress.iterations < w.options.iterations &&
                  !has_stalled<Team>(w, progress, promise);
  spoil_answer<Team>(w, progress);
  return at_start || w.is_newton() ? 0 : cg_beta<Team>(w, length, n);
}

template <class Team, class Size>
SIMT_OUTLINE float decide(const World& w, Progress& progress, bool at_start, Size n) {
  const float beta = decide_inline<Team>(w, progress, at_start, n);
  if (!progress.live) settle_force<Team>(w);
  return beta;
}

template <class Team, class Size>
SIMT_DEVICE void turn_search(const World& w, float beta, Size n) {
  for_own<Team>(n, [&](int dof) {
    w.search[dof] = beta == 0 ? -w.Mgrad[dof] : multiply_add(beta, w.search[dof], -w.Mgrad[dof]);
  });
}

}  // namespace truestep::gpu::solve
