// Gauss–Seidel sweeps over the friction rows, by a team that shares each residual.
#pragma once

#include "gpu/noslip/projections.hpp"

namespace truestep::gpu::noslip {

// The rows that a team sweeps: all, or those with one label. It reads no other row's force.
struct Island {
  const std::int16_t* labels = nullptr;
  int label = 0;

  [[nodiscard]] SIMT_DEVICE bool has(int row) const { return labels == nullptr || labels[row] == label; }
};

template <class Team, class AnyWorld = World>
class Sweeps {
 public:
  SIMT_DEVICE Sweeps(const AnyWorld& world, const Island& island) : w_(world), island_(island) {}

  SIMT_DEVICE void run() const {
    float partial = 0;
    for (int row = Team::lane(); row < w_.rows; row += Team::width()) {
      if (!island_.has(row)) continue;
      const float force = w_.force[row] = w_.primal[row];
      partial = multiply_add(force / w_.D[row], force, partial);
    }
    // The first sweep is also credited with dropping the regulariser.
    float credit = Team::sum(partial) / 2;
    Team::sync();

    int sweeps = 0;
    while (sweeps < w_.most_sweeps) {
      const float improvement = credit - sweep();
      credit = 0;
      ++sweeps;
      if (!(improvement >= w_.least_improvement)) break;
    }
    for (int row = Team::lane(); row < w_.rows; row += Team::width()) {
      if (island_.has(row)) w_.sweeps[row] = sweeps;
    }
  }

 private:
  // Returns the change of the cost.
  [[nodiscard]] SIMT_DEVICE float sweep() const {
    float change = 0;
    for (int row = 0; row < w_.rows;) {
      const int type = w_.type[row];
      int first = row;
      int size = type == row_type::dof_friction || type == row_type::tendon_friction ? 1 : 0;
      if (type == row_type::pyramidal) size = 2;
      if (type == row_type::elliptic) size = w_.contact_dim[w_.id[first++]] - 1;
      if (size > 0 && island_.has(row))
        change +=
            type == row_type::pyramidal ? update(row_type::pyramidal, first, Fixed<2>{}) : update(type, first, size);
      row = size > 0 ? first + size : row + 1;
    }
    return change;
  }

  template <class Size>
  SIMT_DEVICE void find_residuals(auto& block, int first, Size size) const {
    const bool alone = Team::width() == 1;
    const int end =
        planted(Fault::dropped_tail) && w_.rows > Team::width() ? w_.rows / Team::width() * Team::width() : w_.rows;
    for (int i = 0; i < size; ++i) block.residual[i] = alone ? w_.b[first + i] : 0;
    for_own<Team>(end, [&](int other) {
      for (int i = 0; i < size && island_.has(other); ++i)
        block.residual[i] = multiply_add(w_.entry(first + i, other), w_.force[other], block.residual[i]);
    });
    for (int i = 0; i < size && !alone; ++i) {
      const bool absent = planted(Fault::divergent_sum) && Team::lane() >= end;
      block.residual[i] = absent ? w_.b[first + i] : Team::sum(block.residual[i]) + w_.b[first + i];
    }
  }

  // An entry of packed rows is a sum, so the lanes share those of the block.
  template <class Size>
  SIMT_DEVICE void find_entries(auto& block, int first, Size size) const {
    constexpr bool shares = std::is_same_v<AnyWorld, PackedWorld>;
    const int lane = Team::lane();
    const float own = shares && lane < size * size ? w_.entry(first + lane / size, first + lane % size) : 0;
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j)
        block.Q[i][j] = shares ? simt::Warp::shuffle(own, i * size + j) : w_.entry(first + i, first + j);
    }
  }

  // Both of the above at once, with their bits. Returns false if it does not apply.
  template <class Size>
  SIMT_DEVICE bool find_small_pair(auto& block, int first, Size /*size*/) const {
    if constexpr (std::is_same_v<AnyWorld, PackedWorld> && std::is_same_v<Size, Fixed<2>>) {
      if (!SmallPair::fits(w_.J.spans_of(first))) return false;
      const SmallPair pair(w_, first);
      Floats<2> partial{};
      Floats<2> of_block{};
      for_own<Team>(w_.rows, [&](int other) {
        const Floats<2> entries = pair.entries(w_.J, other);
        for (int i = 0; i < 2; ++i) partial.at[i] = multiply_add(entries.at[i], w_.force[other], partial.at[i]);
        if (other == first || other == first + 1) of_block = entries;
      });
      for (int i = 0; i < 2; ++i) {
        block.residual[i] = Team::sum(partial.at[i]) + w_.b[first + i];
        for (int j = 0; j < 2; ++j) block.Q[i][j] = simt::Warp::shuffle(of_block.at[i], (first + j) % 32);
      }
      return true;
    }
    return false;
  }

  template <class Size>
  [[nodiscard]] SIMT_DEVICE float update(int type, int first, Size size) const {
    std::conditional_t<std::is_same_v<Size, int>, Block, PairBlock> block{.size = size};
    if (!find_small_pair(block, first, size)) {
      find_residuals(block, first, size);
      find_entries(block, first, size);
    }
    for (int i = 0; i < size; ++i) {
      block.old[i] = w_.force[first + i];
      block.Q[i][i] = at_least(block.Q[i][i], size == 1 ? static_cast<float>(model_guard) : guard);
    }
    if constexpr (std::is_same_v<Size, Fixed<2>>) {
      project_pair(block);
    } else if (type == row_type::elliptic) {
      project_ellipse(block, w_.friction.row(w_.id[first]), w_.force[first - 1], w_.relative);
    } else {
      project_friction_loss(block, w_.frictionloss[first]);
      if (planted(Fault::inverse_improvement)) block.Q[0][0] = 1 / block.Q[0][0];
    }
    const float change = block.cost_change();
    const bool undone = size > 1 && change > guard;

    // All lanes have read the old forces before one writes the new.
    const bool fenced = !planted(Fault::unfenced_forces);
    if (fenced) Team::sync();
    if (!undone && (Team::lane() == 0 || !fenced)) {
      for (int i = 0; i < size; ++i) w_.force[first + i] = block.fresh[i];
    }
    if (fenced) Team::sync();
    return undone ? 0 : change;
  }

  const AnyWorld& w_;
  Island island_;
};

}  // namespace truestep::gpu::noslip
