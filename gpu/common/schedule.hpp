// The factor of M and its substitutions as lists of multiply-adds on one array in shared memory.
//
// The host deals them to passes of a warp. Each goes to the first pass that comes after those which write its operands
// and has a lane free. So branches and trees are worked on side by side, while every entry takes its terms in the
// serial order, and a lane needs one load to know its work.
#pragma once

#include "gpu/common/forest.hpp"
#include "gpu/common/teams.hpp"

namespace truestep::gpu {

// V[target] −= V[left]·V[right]. In a factorisation V[left] is first multiplied by 1 / V[pivot].
struct alignas(8) Update {
  static constexpr std::uint16_t idle = 0xFFFF;
  std::uint16_t target = idle, left = 0, right = 0, pivot = 0;
};

struct Passes {
  int count;
  const Update* updates;  // 32 for each pass, and for one more that is idle

  // By a warp. It has a barrier before and after it.
  template <bool Divides>
  SIMT_DEVICE void run(float* V) const {
    const Update* next = updates + simt::Warp::lane();
    Update own = count > 0 ? *next : Update{};
    SIMT_UNROLL_4
    for (int pass = 0; pass < count; ++pass) {
      const Update now = own;
      own = *(next += 32);
      WarpTeam::sync();
      if (now.target == Update::idle) continue;
      const float left = Divides ? V[now.left] * (1 / V[now.pivot]) : V[now.left];
      V[now.target] = multiply_add(-left, V[now.right], V[now.target]);
    }
    WarpTeam::sync();
  }
};

// V has the entries of the whole forest, and then x. With Call::prepared.
struct Schedule {
  explicit Schedule(Call& call);

  // Whether V leaves enough warps on a multiprocessor, and the lists stay in its cache. If not, they are empty.
  bool fits = false;
  int entries;
  Forest forest;
  Passes factor{}, forward{}, backward{};

  [[nodiscard]] std::size_t shared_bytes() const { return sizeof(float) * (entries + forest.dofs); }

  // V then has LᵀDL. Calls take(dof, its pivot, the reciprocal).
  template <class Take>
  SIMT_DEVICE void factor_in_place(float* V, const Take& take) const {
    factor.run<true>(V);
    for_own<WarpTeam>(forest.dofs, [&](int dof) {
      const int diagonal = forest.diagonal(dof);
      const float reciprocal = 1 / V[diagonal];
      take(dof, V[diagonal], reciprocal);
      SIMT_UNROLL_4
      for (int slot = forest.row_start[dof]; slot < diagonal; ++slot) V[slot] *= reciprocal;
    });
  }

  template <class Reciprocal>
  SIMT_DEVICE void solve_in_place(float* V, const Reciprocal& reciprocal) const {
    forward.run<false>(V);
    for_own<WarpTeam>(forest.dofs, [&](int dof) { V[entries + dof] *= reciprocal(dof); });
    backward.run<false>(V);
  }
};

}  // namespace truestep::gpu
