// One team sweeps all the rows of a world, and stops on their improvement together.
#include "gpu/common/size_classes.hpp"
#include "gpu/module/variant.hpp"
#include "gpu/noslip/sweeps.hpp"

namespace truestep::gpu::noslip {
namespace {

template <class Team>
struct WholeWorld {
  static constexpr int max_threads = std::is_same_v<Team, BlockTeam> ? BlockTeam::max_width : 32;
  Problem problem;

  SIMT_DEVICE void operator()() const {
    const int world = simt::global_thread_index() / Team::width();
    if (problem.worlds.has(world)) Sweeps<Team>(problem[world], {}).run();
  }
};

template <class Team>
void enqueue(Call& call) {
  call.launch(team_per_world<Team>(call.worlds(), 32), WholeWorld<Team>{Problem(call)});
}

// Each residual reads all of J, so that is staged in shared memory if it fits, with the spans and the forces.
template <bool OnChip>
struct PackedByWarp {
  static constexpr int max_threads = 32;
  Problem problem;
  Jacobians J;
  SizeClass size;
  int launched;  // blocks

  // Odd strides keep the lanes to their own banks.
  static constexpr int span_stride = 5;
  [[nodiscard]] SIMT_ANYWHERE int stride() const { return J.values.columns | 1; }
  [[nodiscard]] SIMT_ANYWHERE int floats_of_row() const { return stride() + span_stride + 1; }

  SIMT_DEVICE void operator()() const {
    SIMT_NO_UNROLL
    for (int world = simt::block_index(); world < problem.worlds.count; world += launched) {
      if (!problem.worlds.has(world) || !size.has(problem.nefc[world])) continue;
      const PackedWorld given{problem[world], J[world]};
      OnChip ? sweep_on_chip(given) : Sweeps<WarpTeam, PackedWorld>(given, {}).run();
      WarpTeam::sync();
    }
  }

 private:
  SIMT_DEVICE void sweep_on_chip(const PackedWorld& given) const {
    auto* const entries = simt::shared_memory<float>();
    float* const forces = entries + stride() * given.rows;
    auto* const spans = reinterpret_cast<std::int32_t*>(forces + given.rows);
    for_own<WarpTeam>(given.rows, [&](int row) {
      for (int k = 0; k < 4; ++k) spans[span_stride * row + k] = given.J.spans(row, k);
      SIMT_UNROLL_4
      for (int k = 0; k < J.values.columns; ++k) entries[stride() * row + k] = given.J.values(row, k);
    });
    PackedWorld w = given;
    w.J = {{entries, stride()}, {spans, span_stride}, J.dofs};
    w.force = {forces};
    Sweeps<WarpTeam, PackedWorld>(w, {}).run();
    for_own<WarpTeam>(given.rows, [&](int row) { given.force[row] = forces[row]; });
  }
};

void enqueue_warp(Call& call) {
  const Problem problem(call);
  const Jacobians J(call);
  if (!J.is_packed()) return enqueue<WarpTeam>(call);
  const std::size_t bytes_of_row = sizeof(float) * PackedByWarp<true>{problem, J, {}, 0}.floats_of_row();
  const int most = smaller(static_cast<int>(call.most_shared_bytes() / bytes_of_row), J.values.rows);
  for (const SizeClass& size : size_classes(problem.worlds, most)) {
    const std::size_t bytes = bytes_of_row * larger(size.most, 1);
    const int launched = blocks_for(problem.worlds, bytes);
    call.launch({launched, 32, bytes}, PackedByWarp<true>{problem, J, size, launched});
  }
  const int worlds = problem.worlds.count;
  if (most < J.values.rows) call.launch({worlds, 32}, PackedByWarp<false>{problem, J, {most, J.values.rows}, worlds});
}

void enqueue_block(Call& call) {
  call.launch({call.worlds().count, call.tunable("width"), BlockTeam::shared_bytes},
              WholeWorld<BlockTeam>{Problem(call)});
}

const std::vector<Operand> outputs{{"efc_force"}, {"efc_sweeps"}};

const Registration serial{{
    .name = "noslip/serial",
    .summary = "one thread for each world",
    .claims = deterministic,
    .operands = outputs,
    .float32 = enqueue<Solo>,
}};

const Registration warp{{
    .name = "noslip/warp",
    .summary = "a warp for each world shares each residual",
    .claims = deterministic,
    .operands = {outputs[0], outputs[1], packable_rows()},
    .twins = {{"noslip/block:width=32"}},
    .float32 = enqueue_warp,
}};

const Registration block{{
    .name = "noslip/block",
    .summary = "a block for each world shares each residual",
    .claims = deterministic,
    .operands = outputs,
    .tunables = {{"width", 128, 32, BlockTeam::max_width, 32}},
    .float32 = enqueue_block,
}};

}  // namespace
}  // namespace truestep::gpu::noslip
