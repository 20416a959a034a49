#include "harness/bench/catalogue.hpp"

#include <vector>

namespace truestep {

// Each scene and batch is our nearest to the published one. A file is one of cases/benchmarks, which have no goldens.
std::span<const Optimisation> catalogue() {
  static const std::vector<Optimisation> all{
      {"dynamics/parallel", "dynamics/serial", "cluttered_table", "", 1, 1.04, "Genesis #2947, step"},
      {"mass-factor/fused-gather", "mass-factor/level-atomic", "two_hands.xml", "", 8192, 1.18,
       "MuJoCo Warp #1965, step"},
      {"mass-factor/mixed", "mass-factor/fused-gather", "cluttered_table", "", 8192, 0, "MuJoCo Warp #1965"},
      {"mass-solve/tree-per-lane", "mass-solve/serial", "cluttered_table", "", 1, 0, "Genesis #2947"},
      {"contact-sort/shared-insertion", "contact-sort/global-insertion", "bussing.xml", "", 1, 1.24,
       "Genesis #2947, kernel"},
      {"contact-sort/warp-bitonic", "contact-sort/global-insertion", "humanoid", "", 1, 0, "Genesis #2947"},
      {"rows/parallel", "rows/serial", "bussing.xml", "", 1, 2.08, "Genesis #2947, step"},
      {"hessian/gemm-128", "hessian/gemm-96", "humanoid", "", 8192, 1.1, "MuJoCo Warp #1402, kernel"},
      {"cholesky/tile16", "cholesky/crout-shared", "n=64", "", 4096, 3, "Genesis #2659, factor alone"},
      {"cholesky/tile16-fused", "cholesky/tile16", "n=64", "", 4096, 1.16, "Genesis #2659, step"},
      {"cholesky/blocked-upper-scalar", "cholesky/blocked-upper-cublasdx", "n=81", "", 8192, 0,
       "MuJoCo Warp #1402, said to be faster"},
      {"solve/graph:hessian=patch-adaptive", "solve/graph", "hand", "Newton", 4096, 1.07, "Genesis #2659, step"},
      {"solve/graph:hessian=patch-adaptive", "solve/graph", "two_hands.xml", "Newton", 4096, 1.07,
       "Genesis #2659, step"},
      {"solve/graph-patch-fused", "solve/graph", "two_hands.xml", "Newton", 4096, 1.21, "Genesis #2659, step"},
      {"solve/graph-patch-fused", "solve/graph", "hand", "Newton", 4096, 1.21, "Genesis #2659, step"},
      {"solve/graph:cholesky=rank-one", "solve/graph:cholesky=serial", "humanoid", "Newton", 8192, 0, "Genesis"},
      {"solve/graph:cholesky=skip-unchanged", "solve/graph:cholesky=blocked-upper-scalar", "two_hands.xml", "Newton",
       2048, 1.9, "MuJoCo Warp #1297, kernel"},
      {"solve/monolith-wave64", "solve/monolith", "humanoid", "Newton", 8192, 0, "ROCm/Genesis #46"},
      {"solve/split", "solve/monolith", "humanoid", "Newton", 8192, 1.03, "ROCm/Genesis #46, step"},
      {"solve/lifted", "solve/monolith", "humanoid", "Newton", 8192, 1.03, "ROCm/Genesis #46, step"},
      {"solve/static-elementwise", "solve/monolith", "humanoid", "Newton", 8192, 1.06, "ROCm/Genesis #46, step"},
      {"solve/static-all", "solve/monolith", "humanoid", "Newton", 8192, 1.03, "ROCm/Genesis #46, step"},
      {"solve/auto", "solve/monolith", "humanoid", "Newton", 8192, 0, "ROCm/Genesis #46"},
      {"solve/graph-device-counter", "solve/graph", "cluttered_table", "CG", 1, 1, "Genesis #2947, step"},
      {"solve/parallel-init", "solve/graph", "cluttered_table", "CG", 1, 1.24, "Genesis #2947, step"},
      {"solve/cg-coop-gradient", "solve/graph", "cluttered_table", "CG", 1, 1.33, "Genesis #2947, step"},
      {"solve/cg-coop-save", "solve/graph", "cluttered_table", "CG", 1, 2.5, "Genesis #2947, kernel"},
      {"solve/cg-coop-direction", "solve/graph", "cluttered_table", "CG", 1, 1.08, "Genesis #2947, step"},
      {"solve/cg-coop", "solve/graph", "cluttered_table", "CG", 1, 1.44, "Genesis #2947, step"},
      {"solve/cg-warp-monolith", "solve/cg-coop", "cluttered_table", "CG", 1, 1.08, "Genesis #2947, step"},
      {"solve/cg-warp-monolith", "solve/cg-warp-graph", "cluttered_table", "CG", 1, 1.12, "Genesis #2947, step"},
      {"dual-build/parallel", "dual-build/serial", "cluttered_table", "", 1, 0, "Genesis #2947"},
      {"dual-build/skip-zero", "dual-build/parallel", "bussing.xml", "", 1, 2.19, "Genesis #2947, kernel"},
      {"noslip/warp", "noslip/serial", "bussing.xml", "", 1, 11.6, "Genesis #2947, kernel"},
      {"noslip/block", "noslip/warp", "bussing.xml", "", 1, 1.67, "Genesis #2947, kernel"},
      {"noslip/component", "noslip/block", "bussing.xml", "", 1, 1.07, "Genesis #2947, kernel"},
      {"dual-finish/warp", "dual-finish/serial", "bussing.xml", "", 1, 20.5, "Genesis #2947, kernel"},
      {"dual-finish/block", "dual-finish/warp", "bussing.xml", "", 1, 1.17, "Genesis #2947, kernel"},
      {"integrate/parallel", "integrate/serial", "cluttered_table", "", 1, 1.04, "Genesis #2947, step"},
  };
  return all;
}

}  // namespace truestep
