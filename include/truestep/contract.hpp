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

// Values of efc_type, which are MuJoCo's.
namespace row_type {
inline constexpr std::int32_t equality = 0;
inline constexpr std::int32_t dof_friction = 1;
inline constexpr std::int32_t tendon_friction = 2;
inline constexpr std::int32_t joint_limit = 3;
inline constexpr std::int32_t tendon_limit = 4;
inline constexpr std::int32_t frictionless = 5;
inline constexpr std::int32_t pyramidal = 6;
inline constexpr std::int32_t elliptic = 7;
}  // namespace row_type

// Values of the options of `solve`. Those of `solver` are MuJoCo's.
namespace solver {
inline constexpr std::int32_t cg = 1;
inline constexpr std::int32_t newton = 2;
}  // namespace solver

namespace cg_rule {
inline constexpr std::int32_t hager_zhang = 0;
inline constexpr std::int32_t polak_ribiere = 1;
}  // namespace cg_rule

namespace stop_rule {
inline constexpr std::int32_t mujoco = 0;
inline constexpr std::int32_t genesis = 1;
}  // namespace stop_rule

namespace start_rule {
inline constexpr std::int32_t cheaper = 0;
inline constexpr std::int32_t warm = 1;
}  // namespace start_rule

// The value of tree_asleep for a tree that moves.
inline constexpr std::int32_t fully_awake = -11;

// MuJoCo's absolute guards. They are part of the model, so every precision has the same.
inline constexpr double model_guard = 1e-15;
inline constexpr double noslip_guard = 1e-10;
inline constexpr int noslip_multiplier_steps = 20;

// A tree of up to this many dofs, unless it is diagonal, has a square block in qU.
inline constexpr int dense_tree_limit = 64;

// Up to this many dofs the choice `by-size` is cholesky/crout-shared, and above it cholesky/serial. That much fits in
// the shared memory of every card.
inline constexpr int by_size_dofs = 96;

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
inline constexpr int bodies = 16384, geoms = 16384;  // of a model whose whole step is run
inline constexpr std::int64_t worlds = 1048576;
inline constexpr int iterations = 10000;
inline constexpr int dual_rows = 512;  // of a sample that goes into the goldens of dual-build and noslip
}  // namespace limit

}  // namespace truestep
