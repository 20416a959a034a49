// The drivers with one kernel for each phase, inside a graph's loop.
#include <optional>

#include "gpu/cholesky/crout.hpp"
#include "gpu/module/part.hpp"
#include "gpu/solve/graph_loop.hpp"
#include "gpu/solve/phase_kernels.hpp"

namespace truestep::gpu::solve {
namespace {

// How a driver departs from `solve/graph`.
enum Feature : unsigned {
  device_counter = 1,
  parallel_start = 2,
  patch_and_fuse = 4,
  warp_gradient = 8,
  warp_save = 16,
  warp_direction = 32,
};

// For a fault.
struct FactorInPlace {
  Matrices<float> H;

  SIMT_DEVICE void operator()(int world, int /*item*/) const { cholesky::factor_serially(H[world], H.rows); }
};

// The `hessian` and `cholesky` variants that give Mgrad = H⁻¹g.
class NewtonSystem {
 public:
  NewtonSystem(Call& call, const Problem& problem, const std::string& hessian, const std::string& cholesky)
      : broke(call.workspace<std::int32_t>()),
        call_(call),
        live_(problem.live_newton.data),
        H_(call.workspace<float>(problem.dofs, problem.dofs)),
        hessian_(call, "hessian/" + hessian),
        cholesky_(call, "cholesky/" + cholesky) {
    for (Part* part : {&hessian_, &cholesky_}) {
      part->add("H", H_);
      part->add("rebuilt", call.workspace<std::int32_t>());
      part->add("contact_H", problem.contact_H);
      part->add("contact_efc_address", problem.contact_efc_address);
    }
    if (const Operand* L = cholesky_.operand("L"); L != nullptr && (L->flags & TRUESTEP_OPTIONAL) == 0)
      cholesky_.add("L", call.workspace<float>(problem.dofs, problem.dofs));
    if (call.planted(Fault::in_place_path) && cholesky == "serial") cholesky_.add("L", H_);
    if (cholesky_.operand("x") == nullptr || cholesky_.operand("breakdown") == nullptr)
      Call::decline("needs a cholesky that writes x and breakdown");
    cholesky_.add("b", problem.grad);
    cholesky_.add("x", problem.Mgrad);
    cholesky_.add("breakdown", broke);
    hessian_.settle();
    cholesky_.settle();
  }

  void solve(When when) {
    for (Part* part : {&hessian_, &cholesky_}) {
      if (when == When::start) part->reset(live_);
      if (part != &hessian_ || when == When::start || !call_.planted(Fault::frozen_hessian)) part->enqueue(live_);
    }
    if constexpr (faults_built_in) {
      if (when == When::start && call_.planted(Fault::factored_start))
        launch_per_item(call_, {call_.worlds().count, {live_}}, 1, FactorInPlace{H_});
    }
  }

  Scalars<std::int32_t> broke;

 private:
  Call& call_;
  const std::int32_t* live_;
  Matrices<float> H_;
  Part hessian_, cholesky_;
};

// The parts take one mask, so the flags of inactive worlds have to be clear too.
struct ClearFlag {
  Scalars<std::int32_t> flags;

  SIMT_DEVICE void operator()(int world, int /*item*/) const { flags[world] = 0; }
};

class GraphDriver {
 public:
  GraphDriver(Call& call, unsigned features)
      : call_(call), features_(features), problem_(call), loop_(call, problem_, has(device_counter)) {
    if (!problem_.any_newton) return;
    const bool fits = problem_.dofs <= by_size_dofs;
    if (has(patch_and_fuse) && fits && problem_.dofs >= 16) {
      newton_.emplace(call, problem_, "patch-adaptive", "tile16-fused");
      return;
    }
    const bool tuned = !has(patch_and_fuse);
    if (!tuned && call.planted(Fault::in_place_path)) {
      newton_.emplace(call, problem_, "patch-adaptive", "serial");
      return;
    }
    std::string cholesky = tuned ? call.choice("cholesky") : "by-size";
    if (cholesky == "by-size") cholesky = fits ? "crout-shared" : "serial";
    newton_.emplace(call, problem_, tuned ? call.choice("hessian") : "shared-tiled", cholesky);
  }

  void run() {
    loop_.run([&] { start(); }, [&] { iterate(); });
  }

 private:
  [[nodiscard]] bool has(Feature feature) const { return (features_ & feature) != 0; }

  template <template <class> class Phase, class... Members>
  void launch_by(Feature by_warp, When when, const Members&... members) {
    has(by_warp) ? launch_teams(call_, problem_, when, Phase<WarpTeam>{members...})
                 : launch_teams(call_, problem_, when, Phase<Solo>{members...});
  }

  void start() {
    if (newton_ && problem_.worlds.active.data != nullptr)
      launch_per_item(call_, {problem_.worlds.count}, 1, ClearFlag{problem_.live_newton});
    if (has(parallel_start)) launch_items<phase::StartRows>(call_, problem_, When::start);
    launch_teams(call_, problem_, When::start, phase::Start{has(parallel_start)});
    if (has(parallel_start)) launch_items<phase::Forces>(call_, problem_, When::start);
    find_direction(When::start);
  }

  void iterate() {
    launch_items<phase::MultiplySearch>(call_, problem_, When::loop);
    if (call_.choice("search") == "grid") {
      launch_teams<phase::Step<GridSearch>>(call_, problem_, When::loop);
    } else {
      launch_teams<phase::Step<IterativeSearch>>(call_, problem_, When::loop);
    }
    if (problem_.any_cg) launch_by<phase::Save>(warp_save, When::loop);
    launch_items<phase::Forces>(call_, problem_, When::loop);
    find_direction(When::loop);
  }

  void find_direction(When when) {
    launch_items<phase::ConstraintForce>(call_, problem_, when);
    launch_by<phase::Gradient>(warp_gradient, when);
    if (newton_) newton_->solve(when);
    launch_by<phase::Direction>(warp_direction, when, newton_ ? newton_->broke : Scalars<std::int32_t>{});
  }

  Call& call_;
  unsigned features_;
  Problem problem_;
  GraphLoop loop_;
  std::optional<NewtonSystem> newton_;
};

template <unsigned Features>
Variant graph_driver(const char* name, const char* summary, const std::vector<Twin>& twins) {
  const bool cg_only = (Features & (warp_gradient | warp_save | warp_direction)) != 0;
  std::vector<Tunable> tunables{choice("search", {"grid", "iterative"}), GraphLoop::tunable()};
  if (!cg_only && (Features & patch_and_fuse) == 0) {
    tunables.insert(tunables.end(),
                    {choice("hessian", {"shared-tiled"}, "hessian"), choice("cholesky", {"by-size"}, "cholesky")});
  }
  return {.name = name,
          .summary = summary,
          .claims = deterministic,
          .operands = cg_only ? operands_for({solver::cg}) : operands_for({solver::cg, solver::newton}),
          .tunables = std::move(tunables),
          .twins = twins,
          .float32 = [](Call& call) { GraphDriver(call, Features).run(); }};
}

const Twin graph{"solve/graph"};

const Registration registrations[]{
    Registration{graph_driver<0>("solve/graph", "a kernel for each phase, in a graph's while-loop",
                                 {{"solve/graph:loop=host"}})},
    Registration{graph_driver<device_counter>("solve/graph-device-counter",
                                              "graph, with a kernel and not the host setting the counter", {graph})},
    Registration{graph_driver<patch_and_fuse>("solve/graph-patch-fused",
                                              "graph with hessian/patch-adaptive and cholesky/tile16-fused", {})},
    Registration{
        graph_driver<parallel_start>("solve/parallel-init", "graph, with a thread for each row at the start", {graph})},
    Registration{graph_driver<warp_gradient>(
        "solve/cg-coop-gradient", "graph, with a warp forming the gradient and solving a tree on each lane", {graph})},
    Registration{graph_driver<warp_save>("solve/cg-coop-save", "graph, with a warp saving the gradient", {graph})},
    Registration{graph_driver<warp_direction>("solve/cg-coop-direction",
                                              "graph, with a warp summing for the stop test and the direction", {})},
    Registration{graph_driver<warp_gradient | warp_save | warp_direction>(
        "solve/cg-coop", "graph with all three cooperative kernels", {{"solve/cg-coop-direction"}})},
};

}  // namespace
}  // namespace truestep::gpu::solve
