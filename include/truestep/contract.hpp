// The constants that kernels, references and judges agree on. docs/stages.md lists each stage's arrays.
#pragma once

#include <cstdint>

namespace truestep {

// Values of efc_state, which are MuJoCo's.
namespace zone {
inline constexpr std::int32_t satisfied = 0;
inline constexpr std::int32_t quadratic = 1;
inline constexpr std::int32_t linear_negative = 2;
inline constexpr std::int32_t linear_positive = 3;
inline constexpr std::int32_t cone = 4;
}  // namespace zone

// contact_H holds a dim × dim block, row-major, at the start of this many slots.
inline constexpr int max_contact_dim = 6;
inline constexpr int cone_block_slots = max_contact_dim * max_contact_dim;

// A variant that updates H or its factor rebuilds it before, on any diagonal entry, the terms added and removed since
// the last rebuild exceed this many times a fresh sum.
inline constexpr int churn_limit = 8;

// A factor is computed afresh before it has taken more rank-one changes than this.
inline constexpr int rank_one_limit = 64;

namespace limit {
inline constexpr std::int64_t dofs = 1024;
inline constexpr std::int64_t rows = 16384;
inline constexpr std::int64_t contacts = 4096;
inline constexpr std::int64_t worlds = 1048576;
}  // namespace limit

}  // namespace truestep
