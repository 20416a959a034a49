#include "gpu/hessian/shared_tiled.hpp"

#include "gpu/module/variant.hpp"

namespace truestep::gpu::hessian {
namespace {

void enqueue(Call& call) { SharedTiled{Problem(call), call.tunable("chunk")}.launch(call, call.tunable("width")); }

const Registration registration{{
    .name = "hessian/shared-tiled",
    .summary = "a block for each world; chunks of rows and blocks of dofs in shared memory",
    .claims = deterministic,
    .operands = {{"M", TRUESTEP_LOWER}, {"H", TRUESTEP_LOWER}},
    .tunables = {{"width", SharedTiled::standard_width, 32, SharedTiled::max_threads, 32},
                 {"chunk", SharedTiled::standard_chunk, 1, 64}},
    .twins = {{"hessian/shared-tiled:width=96"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::hessian
