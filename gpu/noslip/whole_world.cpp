// One team sweeps all the rows of a world, and stops on their improvement together.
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
    .operands = outputs,
    .twins = {{"noslip/block:width=32"}},
    .float32 = enqueue<WarpTeam>,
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
