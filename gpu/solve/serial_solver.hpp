// A whole solve by one thread, with the iterative search. Newton keeps its factor and changes it by rank one.
#pragma once

#include "gpu/cholesky/rank_one.hpp"
#include "gpu/hessian/serial.hpp"
#include "gpu/solve/phases.hpp"

namespace truestep::gpu::solve {

struct SerialWorkspace {
  Matrices<float> L;
  Vectors<float> diagonal;
  cholesky::RankOneUpdates updates;

  SerialWorkspace(Call& call, const Problem& problem)
      : L(call.workspace<float>(problem.any_newton ? problem.dofs : 0, problem.dofs)),
        diagonal(call.workspace<float>(problem.dofs)),
        updates(call, problem.rows, problem.dofs, call.workspace<std::int32_t>()) {}
};

namespace serially {

template <class Size>
SIMT_OUTLINE void multiply_starts(const World& w, Size n) {
  for (int dof = 0; dof < n; ++dof) start_dof(w, dof, n);
  for (int row = 0; row < w.rows; ++row) start_row(w, row, n);
}

template <class Size>
SIMT_OUTLINE void multiply_searches(const World& w, Size n) {
  for (int item = 0; item < n + w.rows; ++item) multiply_search(w, item, n);
}

template <class Size>
SIMT_OUTLINE void update_forces(const World& w, Size n) {
  for (int row = 0; row < w.rows; ++row) update_row(w, row);
  for (int dof = 0; dof < n; ++dof) sum_constraint_force(w, dof);
}

// Mgrad = H⁻¹g. Returns whether a factorisation broke down.
template <class Size>
SIMT_OUTLINE bool solve_newton(const World& w, const Rows& batch, const SerialWorkspace& work, Size n) {
  const WorldRows rows = batch[w.index];
  const Matrix<float> L = work.L[w.index];
  const Vector<float> diagonal = work.diagonal[w.index];
  const int flips = work.updates.log.advance(w.index, batch);
  // The updates measure their churn and their pivots against the diagonal of the new H. With flips, there is no cone.
  for (int dof = 0; dof < n && flips > 0; ++dof) {
    float sum = w.M(dof, dof);
    SIMT_UNROLL_16
    for (int row = 0; row < w.rows; ++row) {
      const float entry = w.J(row, dof);
      sum = multiply_add(entry, entry * w.D[row] * static_cast<float>(w.state[row] == zone::quadratic), sum);
    }
    diagonal[dof] = sum;
  }
  bool broke = false;
  if (!work.updates.apply(w.index, flips, rows, L, diagonal.read_only(), n)) {
    hessian::build_serially(w.M, rows, L, n);
    broke = work.updates.factor_afresh(w.index, L, n);
  }
  cholesky::substitute_serially(L, w.grad.read_only(), w.Mgrad, n);
  return broke;
}

SIMT_OUTLINE void solve_with_mass(const World& w) { w.factor.solve<Solo>(w.Mgrad); }

}  // namespace serially

// `Reduced` is the type of n in functions that reduce over the dofs, and `Elementwise` in all others.
template <class Reduced = int, class Elementwise = int>
struct SerialSolver {
  Problem problem;
  SerialWorkspace work;
  Reduced reduced;
  Elementwise elementwise;

  SIMT_DEVICE void start(const World& w, Progress& progress) const {
    progress = {};
    work.updates.log.forget(w.index);
    serially::multiply_starts(w, reduced);
    take_start<Solo>(w, warm_start_is_cheaper(w, reduced), elementwise);
    update(w, progress, true);
  }

  // Part (a) of an iteration.
  SIMT_DEVICE void step(const World& w, Progress& progress) const {
    serially::multiply_searches(w, reduced);
    search_line<IterativeSearch>(w, progress, reduced);
    if (progress.live) take_step<Solo>(w, progress.alpha, elementwise);
    if (progress.live && progress.stiff) mend_products<Solo>(w);
  }

  // Part (b).
  SIMT_DEVICE void update(const World& w, Progress& progress, bool at_start = false) const {
    if (!at_start && !w.is_newton()) save_gradient<Solo>(w, elementwise);
    serially::update_forces(w, reduced);
    form_gradient<Solo>(w, elementwise);
    if (!w.is_newton() || w.rows == 0) {
      serially::solve_with_mass(w);
    } else if (serially::solve_newton(w, problem.rows, work, reduced)) {
      progress.broke = true;
    }
    turn_search<Solo>(w, decide<Solo>(w, progress, at_start, reduced), elementwise);
  }
};

enum class Span { start, step, update, iteration, loop };

// One thread for each world runs that much of a solve.
template <class Solver, Span Part>
struct SerialKernel {
  static constexpr int max_threads = 64;
  Solver solver;
  int pass = 0;  // for a fault

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index();
    if (!solver.problem.worlds.has(world)) return;
    Progress progress{};
    if (Part != Span::start) {
      progress = solver.problem.load(world);
      const bool gateless = planted(Fault::no_gate) || (planted(Fault::hidden_candidate) && Part == Span::iteration);
      const bool ungated = gateless && solver.problem.rows.nefc[world] > 0 && pass < solver.problem.iterations[world];
      if (!progress.live && !ungated) return;
      if (!progress.live && Part != Span::update) return step_again(solver.problem[world], progress);
      if (!progress.live) return;
    }
    const World w = solver.problem[world];
    if (Part == Span::start) solver.start(w, progress);
    if (Part == Span::step) solver.step(w, progress);
    if (Part == Span::update) solver.update(w, progress);
    while ((Part == Span::iteration || Part == Span::loop) && progress.live) {
      solver.step(w, progress);
      if (progress.live) solver.update(w, progress);
      if (Part == Span::iteration) break;
    }
    solver.problem.template store<Solo>(world, progress);
  }

  // For a fault: what a converged world does when nothing holds it back.
  SIMT_DEVICE void step_again(const World& w, Progress progress) const {
    solver.step(w, progress);
    if (progress.live) solver.update(w, progress);
  }
};

template <Span Part, class Solver>
void launch_span(Call& call, const Solver& solver, int width, int pass = 0) {
  call.launch(thread_per_world(solver.problem.worlds, width), SerialKernel<Solver, Part>{solver, pass});
}

template <class Reduced, class Elementwise>
void run_monolith(Call& call, int width, Reduced reduced, Elementwise elementwise) {
  const Problem problem(call);
  const SerialSolver<Reduced, Elementwise> solver{problem, {call, problem}, reduced, elementwise};
  launch_span<Span::start>(call, solver, width);
  launch_span<Span::loop>(call, solver, width);
}

}  // namespace truestep::gpu::solve
