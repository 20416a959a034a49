#include "reference/float64_solver.hpp"

#include <map>
#include <utility>

#include "reference/cholesky.hpp"
#include "reference/islands.hpp"

namespace truestep::reference {
namespace {

using Problem = ConstraintProblem<double>;
using Doubles = Vector<double>;
using Point = Line<double>::Point;

// MuJoCo's line search.
class Search {
 public:
  Search(const Line<double>& line, double tolerance, int budget)
      : line_(line), tolerance_(tolerance), budget_(budget) {}

  double run() {
    Point behind = at(0);
    Point ahead = at(behind.newton_step());
    if (is_flat(ahead) && (ahead.cost < 0 || ahead.alpha == 0)) return ahead.alpha;
    const double direction = ahead.slope < 0 ? 1 : -1;
    while (direction * ahead.slope <= -tolerance_ && budget_ > 0) {
      behind = ahead;
      ahead = at(ahead.newton_step());
      if (is_flat(ahead) && ahead.cost < 0) return ahead.alpha;
    }
    return budget_ > 0 ? narrow({ahead, behind}) : ahead.alpha;
  }

 private:
  Point at(double alpha) {
    --budget_;
    return line_.at(alpha);
  }

  [[nodiscard]] bool is_flat(const Point& point) const { return std::abs(point.slope) < tolerance_; }

  double narrow(std::array<Point, 2> ends) {
    std::array next{at(ends[0].newton_step()), ends[0]};
    while (budget_ > 0) {
      const std::array candidates{next[0], next[1], at((ends[0].alpha + ends[1].alpha) / 2)};
      const Point& best = *std::min_element(candidates.begin(), candidates.end(), [&](const Point& a, const Point& b) {
        return std::pair(!is_flat(a), a.cost) < std::pair(!is_flat(b), b.cost);
      });
      if (is_flat(best)) return best.alpha;
      bool moved = false;
      for (int side = 0; side < 2; ++side) {
        const double before = ends[side].alpha;
        for (const Point& one : candidates) {
          if (one.slope * ends[side].slope > 0 && std::abs(one.slope) < std::abs(ends[side].slope)) ends[side] = one;
        }
        if (ends[side].alpha == before) continue;
        next[side] = at(ends[side].newton_step());
        moved = true;
      }
      if (!moved) return candidates[2].alpha;
    }
    const Point& best = ends[0].cost <= ends[1].cost ? ends[0] : ends[1];
    return best.cost < 0 ? best.alpha : 0;
  }

  const Line<double>& line_;
  double tolerance_;
  int budget_;
};

struct Gradient {
  Doubles g, y;  // y is g preconditioned
};

double cg_beta(std::int32_t rule, const Gradient& now, const Gradient& old, const Doubles& p) {
  if (rule == cg_rule::polak_ribiere)
    return std::max(0.0, now.g.dot(now.y - old.y) / std::max(model_guard, old.g.dot(old.y)));
  const Doubles change = now.g - old.g;
  const double along = p.dot(change);
  if (along < model_guard) return 0;
  return std::max((change.dot(now.y) - 2 * change.dot(now.y - old.y) * p.dot(now.g) / along) / along,
                  -1 / std::max(model_guard, p.norm() * std::min(0.01, now.g.norm())));
}

// `threshold` is the tolerance over κ.
Solution iterate(const Problem& problem, const SolverOptions& options, double threshold, Doubles a) {
  const bool newton = options.solver == solver::newton;
  const bool genesis = options.stop_rule == stop_rule::genesis;
  std::optional<Factor<double>> factored;
  const auto stored = [&](const Doubles& x) {
    return options.narrow_vectors ? x.cast<float>().cast<double>().eval() : x;
  };
  const auto linearise = [&] {
    // If rounding makes H indefinite, the last factor still gives a direction of descent.
    if (auto of_H = newton ? factor(problem.hessian(problem.residuals(a))) : std::nullopt) factored = std::move(of_H);
    if (!factored) factored = factor(problem.M.dense);
    const Doubles g = stored(problem.gradient(a));
    return Gradient{g, stored(factored ? solve(*factored, g) : g)};
  };
  Gradient now = linearise();
  const auto promises_little = [&] { return now.g.dot(now.y) / 2 < threshold; };
  bool done = !genesis && promises_little() && (!newton || now.g.norm() < threshold);
  int count = 0;
  for (Doubles p = -now.y; !done && count < options.iterations && p.norm() >= model_guard; ++count) {
    const Line line(problem, a, p);
    const double alpha = Search(line, threshold * options.ls_tolerance * p.norm(), options.ls_iterations).run();
    if (!(std::abs(alpha) > (genesis ? std::numeric_limits<float>::epsilon() : 0))) break;
    const double decrease = -line.at(alpha).cost;
    if (options.gives_up && !(decrease > 0)) break;
    a = stored(a + alpha * p);
    if (options.visit && !options.islands) options.visit(a);
    const Gradient old = std::exchange(now, linearise());
    done = genesis
               ? !(now.g.norm() > threshold && decrease > threshold)
               : (0 < decrease && decrease < threshold) || now.g.norm() < threshold || (newton && promises_little());
    p = stored((newton ? 0 : cg_beta(options.cg_rule, now, old, p)) * p - now.y);
  }
  return {a, count};
}

struct Island {
  std::vector<Index> dofs, rows;
  std::vector<Constraint<double>> constraints;
};

std::map<Index, Island> find_islands(const Problem& problem, std::span<const std::int32_t> parents) {
  const Index n = problem.qfrc_smooth.size();
  Islands sets(n + std::ssize(problem.constraints));
  for (Index i = 0; i < n; ++i) {
    if (parents[i] >= 0) sets.join(i, parents[i]);
  }
  Index member = n;
  for (const Constraint<double>& c : problem.constraints) {
    for (Index row = c.first; row < c.first + c.size; ++row) {
      for (const Index j : problem.J.columns(row)) sets.join(member, j);
    }
    ++member;
  }
  std::map<Index, Island> islands;
  for (Index i = 0; i < n; ++i) islands[sets.of(i)].dofs.push_back(i);
  member = n;
  for (const Constraint<double>& c : problem.constraints) {
    Island& island = islands[sets.of(member++)];
    island.constraints.emplace_back(c).first = std::ssize(island.rows);
    for (Index k = 0; k < c.size; ++k) island.rows.push_back(c.first + k);
  }
  return islands;
}

}  // namespace

Doubles choose_start(const Problem& problem, const Doubles& smooth, const Doubles& warm) {
  return !problem.constraints.empty() && Line<double>(problem, smooth, warm - smooth).at(1).cost <= 0 ? warm : smooth;
}

Solution run_solver(const Problem& problem, const SolverOptions& options, const Doubles& smooth, const Doubles& warm) {
  const Doubles start = options.always_warm ? warm : choose_start(problem, smooth, warm);
  Solution whole{smooth};
  if (problem.constraints.empty()) return whole;
  if (!options.islands) return iterate(problem, options, options.tolerance * options.meaninertia * start.size(), start);
  for (const auto& [leader, island] : find_islands(problem, options.dof_parentid)) {
    const auto& [dofs, rows, constraints] = island;
    if (dofs.empty() || rows.empty()) continue;
    const Problem part{ListedMatrix<double>(problem.M.dense(dofs, dofs)),
                       ListedMatrix<double>(problem.J.dense(rows, dofs)),
                       problem.qfrc_smooth(dofs),
                       problem.D(rows),
                       problem.aref(rows),
                       constraints};
    const Solution own = iterate(part, options, options.tolerance * part.M.dense.trace(), start(dofs));
    whole.qacc(dofs) = own.qacc;
    whole.iterations = std::max(whole.iterations, own.iterations);
  }
  return whole;
}

Doubles within_one_step(const Problem& problem, const Doubles& minimiser, const Doubles& start) {
  const std::vector<std::int32_t> states = problem.states(problem.residuals(minimiser));
  Doubles offset = start - minimiser;
  for (int halvings = 0; halvings < 64 && problem.states(problem.residuals(minimiser + offset)) != states; ++halvings)
    offset /= 2;
  return minimiser + offset / 2;
}

}  // namespace truestep::reference
