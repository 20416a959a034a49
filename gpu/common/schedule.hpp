// The factor of M and its substitutions as lists of multiply-adds on one array in shared memory.
//
// The host deals them to passes of a warp. Each goes to the first pass that comes after those which write its operands
// and has a lane free. So branches and trees are worked on side by side, while every entry takes its terms in the
// serial order, and a lane needs one load to know its work.
#pragma once

#include "gpu/common/forest.hpp"
#include "gpu/common/teams.hpp"

namespace truestep::gpu {

// V[target] −= V[left]·V[right], where V[left] is first multiplied by V[scale] in a factorisation. The places are in
// bytes, and a lane without work has a float of its own to spoil, so a pass needs neither arithmetic nor a branch for
// them. In a pass of reciprocals, V[target] = 1 / V[left].
struct alignas(16) Update {
  std::int32_t target, left, right, scale;
};

struct Passes {
  static constexpr std::int32_t of_reciprocals = -1;  // as the `scale` of all lanes
  int count;                                          // a multiple of `unrolled`
  const Update* updates;                              // 32 for each pass, and null without any

  static constexpr int unrolled = 4;

  // By a warp. It has a barrier before and after it.
  template <bool Factors>
  SIMT_DEVICE void run(float* V) const {
    char* const start = reinterpret_cast<char*>(V);
    const auto at = [&](int bytes) -> float& { return *reinterpret_cast<float*>(start + bytes); };
    SIMT_NO_UNROLL
    for (int pass = 0; pass < count; pass += unrolled) {
      const Update* const next = updates + 32 * pass + simt::Warp::lane();
      Update own[unrolled];
      SIMT_UNROLL
      for (int k = 0; k < unrolled; ++k) own[k] = next[32 * k];
      SIMT_UNROLL
      for (const auto& [target, left, right, scale] : own) {
        WarpTeam::sync();
        if (Factors && scale == of_reciprocals) {
          at(target) = 1 / (left == target ? 1 : at(left));
        } else {
          at(target) = multiply_add(Factors ? -(at(left) * at(scale)) : -at(left), at(right), at(target));
        }
      }
    }
    WarpTeam::sync();
  }
};

// V has the entries of the whole forest, then x, then 1 / D, and then a float for each lane. With Call::prepared.
struct Schedule {
  explicit Schedule(Call& call);

  // Whether V leaves enough warps on a multiprocessor, and the lists stay in its cache. If not, they are empty.
  bool fits = false;
  int entries, dofs;
  Passes factor{}, forward{}, backward{};
  const std::int32_t* scale_of_entry = nullptr;  // its place in V, or −1 on the diagonal

  [[nodiscard]] SIMT_ANYWHERE int floats() const { return entries + 2 * dofs + 32; }
  [[nodiscard]] SIMT_DEVICE float* x(float* V) const { return V + entries; }
  [[nodiscard]] SIMT_DEVICE float* reciprocals(float* V) const { return V + entries + dofs; }

  // V then has LᵀDL and 1 / D. The caller places the barrier after it.
  SIMT_DEVICE void factor_in_place(float* V) const {
    factor.run<true>(V);
    SIMT_UNROLL_4
    for (int slot = simt::Warp::lane(); slot < entries; slot += 32) {
      if (const int scale = scale_of_entry[slot]; scale >= 0) V[slot] *= V[scale];
    }
  }

  SIMT_DEVICE void solve_in_place(float* V) const {
    forward.run<false>(V);
    for_own<WarpTeam>(dofs, [&](int dof) { x(V)[dof] *= reciprocals(V)[dof]; });
    backward.run<false>(V);
  }
};

}  // namespace truestep::gpu
