#include "gpu/cholesky/blocked_upper.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::cholesky {
namespace {

const Registration registration{{
    .name = "cholesky/blocked-upper-scalar",
    .summary = "a warp for each world factors shared 16 x 16 tiles with a scalar matrix product",
    .claims = deterministic,
    .operands = {{"H", TRUESTEP_UPPER}, {"L", TRUESTEP_UPPER}, {"x"}, {"breakdown"}},
    .float32 = FactorAndSolve<ScalarProduct>::enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::cholesky
