// A world whose vectors lie in shared memory, with what each row needs of its contact beside it. The line search then
// follows no index into global memory.
#pragma once

#include "gpu/solve/row_costs.hpp"

namespace truestep::gpu::solve {

inline constexpr int dof_vectors = 10;

// A function that takes `const auto& w` has no code for what these leave out.
template <bool Cones, bool Cg>
struct ChipWorld : World {
  static constexpr bool is_on_chip = true;
  static constexpr int row_vectors = Cones ? 8 : 7;

  // The first row of a cone has its dimension added to its `type`. `scale` has a cone's μ and then its frictions, or
  // how far the quadratic zone of another row reaches to each side, or −1 for a row that only pushes. `memo` and Jv
  // keep what the next phase needs of a cone: see remember_start and keep_cone_weights.
  Vector<float> scale{}, memo{};

  [[nodiscard]] SIMT_DEVICE bool is_newton() const { return !Cg || World::is_newton(); }
  [[nodiscard]] SIMT_DEVICE bool has_cones() const { return Cones && World::has_cones(); }
  [[nodiscard]] SIMT_DEVICE bool continues_cone(int row) const { return type[row] == row_type::elliptic; }
  [[nodiscard]] SIMT_DEVICE int cone_dim(int first) const { return type[first] - row_type::elliptic; }
  [[nodiscard]] SIMT_DEVICE float cone_scale(int first, int k) const { return scale[first + k]; }

  // These fill in the inputs, and point the vectors at their memory. The caller places the barrier.
  SIMT_DEVICE void move_dof_vectors(float* memory) {
    copy_dof_inputs(memory);
    place_dof_vectors(memory);
  }

  SIMT_DEVICE void move_row_vectors(float* memory) {
    copy_row_inputs(memory);
    place_row_vectors(memory);
  }

  SIMT_DEVICE void copy_dof_inputs(float* memory) const {
    for_own<BlockTeam>(dofs, [&](int dof) { memory[dof] = qfrc_smooth[dof]; });
  }

  SIMT_DEVICE void place_dof_vectors(float* memory) {
    float* next = memory;
    const auto take = [&] { return Vector<float>{(next += dofs) - dofs}; };
    qfrc_smooth = take().read_only(), qacc = take(), qfrc_constraint = take(), grad = take(), Mgrad = take();
    search = take(), Ma = take(), Mv = take(), last_grad = take(), last_Mgrad = take();
  }

  // It writes where place_row_vectors has D, `type` and `scale`.
  SIMT_DEVICE void copy_row_inputs(float* memory) const {
    auto* const own_type = reinterpret_cast<std::int32_t*>(memory + rows);
    float* const own_scale = memory + 6 * rows;
    for_own<BlockTeam>(rows, [&](int row) {
      const int kind = own_type[row] = type[row];
      memory[row] = D[row];
      if (kind != row_type::elliptic)
        own_scale[row] = kind == row_type::equality ? largest_float : (has_friction_loss(kind) ? reach(row) : -1);
      if (!has_cones() || kind != row_type::elliptic || World::continues_cone(row)) return;
      const int dim = World::cone_dim(row);
      own_type[row] = kind + dim;
      SIMT_NO_UNROLL
      for (int k = 0; k < dim; ++k) own_scale[row + k] = World::cone_scale(row, k);
    });
  }

  SIMT_DEVICE void place_row_vectors(float* memory) {
    float* next = memory;
    const auto take = [&] { return (next += rows) - rows; };
    D = {take()}, type = {reinterpret_cast<std::int32_t*>(take())}, state = {reinterpret_cast<std::int32_t*>(take())};
    force = {take()}, Jaref = {take()}, Jv = {take()}, scale = {take()}, memo = {next};
  }

  // What a row weighs by itself in H. A cone that slides has two more terms, those of `cone_terms`.
  [[nodiscard]] SIMT_DEVICE float weight(int row) const {
    const float stiffness = D[row];
    if (has_cones() && state[row] == zone::cone) return continues_cone(row) ? memo[row] : 0;
    return state[row] == zone::quadratic ? stiffness : 0;
  }

  [[nodiscard]] SIMT_DEVICE bool starts_sliding_cone(int row) const {
    return has_cones() && state[row] == zone::cone && !continues_cone(row);
  }

  // H gets weight·v·vᵀ for each of two vectors v: the direction in which the cone's surface is left, and the direction
  // of the slip, along which the surface does not bend.
  struct ConeTerms {
    float across, along;
  };

  [[nodiscard]] SIMT_DEVICE ConeTerms cone_weights(int first) const {
    return {Jv[first], planted(Fault::round_cone) ? 0 : -memo[first]};
  }

  // One entry of each vector. entry(k) is that of the cone's row k.
  template <class Entry>
  [[nodiscard]] SIMT_DEVICE ConeTerms cone_terms(int first, const Entry& entry) const {
    float along = 0;
    SIMT_NO_UNROLL
    for (int k = 1; k < cone_dim(first); ++k) along = multiply_add(Jv[first + k], entry(k), along);
    return {entry(0) - along, along};
  }
};

}  // namespace truestep::gpu::solve
