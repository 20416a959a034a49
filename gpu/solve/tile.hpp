// The products with M, J and H⁻¹ on one diagonal block of H, a tile.
//
// A tile's crew is a warp, whose halves each hold H on 4 × 4 lanes, or else a block of 8 × 8 lanes. The tile's rows of
// J are its slots, and lie in a window of shared memory. If they do not all fit, they pass through it in turn, which
// changes no bit.
#pragma once

#include <string_view>

#include "gpu/cholesky/cyclic_factor.hpp"
#include "gpu/common/teams.hpp"
#include "gpu/solve/chip_world.hpp"

namespace truestep::gpu::solve {

struct TilePlace {
  int first_dof, dofs, slots;
  const std::int32_t* rows;  // of each slot; null if the tile has them all
  float* window;
  int window_slots;  // even, unless all fit
};

template <int Side, int Blocks>
class Tile {
 public:
  using Factor = cholesky::CyclicFactor<Side, Blocks>;
  using Quad = cholesky::Quad;
  static constexpr int lanes = Side == 4 ? 32 : 64, copies = lanes / Factor::lanes, width = Factor::width;
  // An odd number of quads lets a lane for each slot read without bank conflicts.
  static constexpr int stride = width | 4;

  struct Shared {
    typename Factor::Shared factor[copies];
    Quad vector[2][width / 4];  // the second is for cones
  };

  // M and J are the world's, in global memory, with contiguous rows.
  SIMT_DEVICE Tile(Shared& shared, const TilePlace& place, const Matrix<const float>& M, const Matrix<const float>& J)
      : shared_(shared),
        place_(place),
        M_{advanced(M.data, std::int64_t{place.first_dof} * (M.row_stride + 1)), M.row_stride},
        J_{advanced(J.data, place.first_dof), J.row_stride} {}

  // Mv = M·search and Jv = J·search. The caller places the barriers, here and below.
  SIMT_DEVICE void multiply_search(const World& w) {
    const Vector<float> search = w.search.from(place_.first_dof);
    set_vector([&](int dof) { return search[dof]; });
    sync();
    multiply_by_mass(w.Mv.from(place_.first_dof));
    for_windows([&](int first, int count) {
      for_own<Crew>(count, [&](int slot) {
        const auto* quads = reinterpret_cast<const Quad*>(line(slot));
        float sum = 0;
        SIMT_UNROLL
        for (int quad = 0; quad < width / 4; ++quad) {
          const Quad a = quads[quad];
          const Quad b = shared_.vector[0][quad];
          SIMT_UNROLL
          for (int e = 0; e < smaller(4, note - 4 * quad); ++e) sum = multiply_add(a.at[e], b.at[e], sum);
        }
        w.Jv[row_of(first + slot)] = sum;
      });
    });
  }

  // qfrc_constraint = Jᵀf.
  SIMT_DEVICE void sum_forces(const auto& w) {
    constexpr int passes = divide_up(note, lanes);
    float sums[passes] = {};
    for_windows([&](int first, int count) {
      write_notes(first, count, [&](int row) { return w.force[row]; });
      SIMT_UNROLL_4
      for (int slot = 0; slot < count; ++slot) {
        SIMT_UNROLL
        for (int k = 0; k < passes; ++k)
          sums[k] = multiply_add(line(slot)[smaller(lane() + k * lanes, note)], line(slot)[note], sums[k]);
      }
    });
    SIMT_UNROLL
    for (int k = 0; k < passes; ++k) {
      if (const int dof = lane() + k * lanes - padding(); dof >= 0 && dof < place_.dofs)
        w.qfrc_constraint[place_.first_dof + dof] = spoil_force(w, place_.first_dof + dof, sums[k]);
    }
  }

  // Mgrad = M⁻¹·Mgrad. Only a block takes CG.
  SIMT_DEVICE static void precondition(const World& w) { w.factor.solve<BlockTeam>(w.Mgrad); }

  // Mgrad = H⁻¹g. If rounding makes H indefinite, a heavier diagonal still gives a direction of descent. Returns
  // whether that happened.
  SIMT_DEVICE bool solve_newton(const auto& w) {
    const int copy = lane() / Factor::lanes;
    Factor factor(shared_.factor[copy], place_.dofs);
    SIMT_NO_UNROLL
    for (float raise = 0;; raise = at_least(64 * raise, 16 * epsilon<float>)) {
      factor.load(M_.data, M_.row_stride, nullptr, copy == 0);
      for_windows([&](int first, int count) {
        write_notes(first, count, [&](int row) { return w.weight(row); });
        add_weighted_rows(factor, count);
      });
      if (w.has_cones()) add_cones(w, factor);
      if constexpr (copies == 2) factor.join_halves();
      factor.load_right_side(w.grad.data + place_.first_dof);
      factor.factor(1 + raise);
      if (!factor.solve(w.Mgrad.from(place_.first_dof), copy == 0) || raise > 1e-3F) return raise > 0;
    }
  }

 private:
  // A line is a row of J at the end of the factor's layout. In the place of b it has a note: its force or its weight.
  static constexpr int note = width - 1;

  // On the emulator a shuffle switches between all lanes, and each is faster at finding the value by itself.
  static constexpr bool shuffles_are_slow = std::string_view(simt::device_kind) == "emulator";

  // data + count. If nvcc saw through this, it would add each later index to `count` first, and take four instructions
  // for an address in place of one.
  SIMT_DEVICE static const float* advanced(const float* data, std::int64_t count) {
    const std::int64_t bytes = simt::opaque(count * std::int64_t{sizeof(float)});
    return reinterpret_cast<const float*>(reinterpret_cast<const char*>(data) + bytes);
  }

  using Crew = std::conditional_t<Side == 4, WarpTeam, BlockTeam>;
  SIMT_DEVICE static int lane() { return Crew::lane(); }
  SIMT_DEVICE static void sync() { Crew::sync(); }
  [[nodiscard]] SIMT_DEVICE int padding() const { return note - place_.dofs; }
  [[nodiscard]] SIMT_DEVICE int row_of(int slot) const { return place_.rows != nullptr ? place_.rows[slot] : slot; }
  [[nodiscard]] SIMT_DEVICE float* line(int slot) const { return place_.window + slot * stride; }

  // Calls work(its first slot, how many) for each filling of the window.
  template <class Work>
  SIMT_DEVICE void for_windows(const Work& work) {
    SIMT_NO_UNROLL
    for (int first = 0; first < place_.slots; first += place_.window_slots) {
      const int count = smaller(place_.window_slots, place_.slots - first);
      sync();
      if (first != in_window_) fill_window(first, count);
      work(first, count);
    }
  }

  SIMT_DEVICE void fill_window(int first, int count) {
    // Several loads are in flight before the first is stored. The last batch repeats the last slot.
    constexpr int batch = 8;
    SIMT_NO_UNROLL
    for (int start = 0; start < width; start += lanes) {
      const int place = smaller(start + lane(), note);
      const bool of_dof = place >= padding() && place < note;
      const float* const column = advanced(J_.data, of_dof ? place - padding() : 0);
      SIMT_NO_UNROLL
      for (int slot = 0; slot < count; slot += batch) {
        const auto offset_of = [&](int k) { return row_of(first + smaller(slot + k, count - 1)) * J_.row_stride; };
        const int offset = offset_of(lane() % batch);
        float entries[batch];
        SIMT_UNROLL
        for (int k = 0; k < batch; ++k)
          entries[k] = column[shuffles_are_slow ? offset_of(k) : simt::Warp::shuffle(offset, k)];
        const int stored = start + lane() < width ? count - slot : 0;
        SIMT_UNROLL
        for (int k = 0; k < batch; ++k) {
          if (k < stored) line(slot + k)[place] = of_dof ? entries[k] : 0;
        }
      }
    }
    in_window_ = first;
    sync();
  }

  template <class OfRow>
  SIMT_DEVICE void write_notes(int first, int count, const OfRow& of_row) const {
    for_own<Crew>(count, [&](int slot) { line(slot)[note] = of_row(row_of(first + slot)); });
    sync();
  }

  // In the layout of a line.
  template <class OfDof>
  SIMT_DEVICE void set_vector(const OfDof& of_dof) const {
    for_own<Crew>(width, [&](int place) {
      shared_.vector[0][place / 4].at[place % 4] = place >= padding() && place < note ? of_dof(place - padding()) : 0;
    });
  }

  // M is symmetric, so the lanes read down its columns, side by side. Many loads are in flight before the first is
  // used.
  SIMT_DEVICE void multiply_by_mass(const Vector<float>& product) const {
    constexpr int passes = divide_up(note, lanes);
    constexpr int batch = Side == 8 ? 8 : (passes == 1 ? width / 2 : 12);
    static_assert(width % batch == 0);
    const auto* const vector = reinterpret_cast<const float*>(shared_.vector[0]);
    const int last = place_.dofs - 1;
    // The vector is 0 in the padding and the note. Their indices are too large, and stand for the last row.
    std::uint32_t ends[passes];
    std::uint32_t indices[passes];
    SIMT_UNROLL
    for (int pass = 0; pass < passes; ++pass) {
      const int column = smaller(lane() + pass * lanes, last);
      ends[pass] = column + last * M_.row_stride;
      indices[pass] = column - padding() * M_.row_stride;
    }
    float sums[passes] = {};
    SIMT_NO_UNROLL
    for (int first = 0; first < width; first += batch) {
      float entries[batch][passes];
      SIMT_UNROLL
      for (int k = 0; k < batch; ++k) {
        SIMT_UNROLL
        for (int pass = 0; pass < passes; ++pass) {
          entries[k][pass] = M_.data[indices[pass] < ends[pass] ? indices[pass] : ends[pass]];
          indices[pass] += M_.row_stride;
        }
      }
      SIMT_UNROLL
      for (int k = 0; k < batch; ++k) {
        SIMT_UNROLL
        for (int pass = 0; pass < passes; ++pass)
          sums[pass] = multiply_add(entries[k][pass], vector[first + k], sums[pass]);
      }
    }
    SIMT_UNROLL
    for (int pass = 0; pass < passes; ++pass) {
      if (lane() + pass * lanes <= last) product[lane() + pass * lanes] = sums[pass];
    }
  }

  // Adds the rows in the window that have a weight. Each copy of H takes those of every `copies`-th slot, and one that
  // has run out adds zeros.
  SIMT_DEVICE void add_weighted_rows(Factor& factor, int count) const {
    constexpr std::uint32_t of_first_copy = copies == 1 ? ~0U : 0x55555555U;
    SIMT_NO_UNROLL
    for (int base = 0; base < count; base += 32) {
      const int tested = base + simt::Warp::lane();
      const std::uint32_t weighted = simt::Warp::ballot(tested < count && line(smaller(tested, count - 1))[note] != 0);
      std::uint32_t slots = weighted & (lane() < Factor::lanes ? of_first_copy : ~of_first_copy);
      SIMT_NO_UNROLL
      for (int left = larger(simt::count_bits(weighted & of_first_copy), simt::count_bits(weighted & ~of_first_copy));
           left > 0; --left, slots &= slots - 1) {
        const float* const row = line(base + first_vote(slots) % 32);
        factor.add_product(row, row, slots != 0 ? row[note] : 0);
      }
    }
  }

  // A tile with cones has all rows. Each half of a warp takes one of a cone's two terms.
  SIMT_DEVICE void add_cones(const auto& w, Factor& factor) const {
    auto* const across = reinterpret_cast<float*>(shared_.vector[0]);
    auto* const along = reinterpret_cast<float*>(shared_.vector[1]);
    const bool all_in_window = place_.slots <= place_.window_slots;
    SIMT_NO_UNROLL
    for (int base = 0; base < w.rows; base += 32) {
      const int own = base + simt::Warp::lane();
      SIMT_NO_UNROLL
      for (std::uint32_t cones = simt::Warp::ballot(own < w.rows && w.starts_sliding_cone(own)); cones != 0;
           cones &= cones - 1) {
        const int first = base + first_vote(cones);
        sync();
        for_own<Crew>(width, [&](int place) {
          const auto terms = w.cone_terms(first, [&](int k) {
            if (place < padding() || place == note) return 0.0F;
            return all_in_window ? line(first + k)[place] : J_(first + k, place - padding());
          });
          across[place] = terms.across;
          along[place] = terms.along;
        });
        sync();
        const auto weights = w.cone_weights(first);
        SIMT_NO_UNROLL
        for (int term = lane() / Factor::lanes; term < 2; term += copies) {
          const float* const vector = term == 0 ? across : along;
          factor.add_product(vector, vector, term == 0 ? weights.across : weights.along);
        }
      }
    }
  }

  Shared& shared_;
  TilePlace place_;
  Matrix<const float> M_, J_;
  int in_window_ = -1;
};

// The shared memory that a block has for its rows, in floats. It depends on the sizes alone, never on the card: there
// is room for a usual number of rows, within the 48 KiB that all have.
inline int room_for_rows(int dofs, std::size_t other_bytes, int floats_of_row) {
  return smaller((3 * dofs / 2 + 16) * floats_of_row, static_cast<int>((46 * 1024 - other_bytes) / sizeof(float)));
}

// A window takes at least this many rows.
inline constexpr int least_window = 8;

// Solves the worlds that it can with a warp for each tile, and returns the others.
Worlds solve_by_warps(Call& call, const Problem& problem);

}  // namespace truestep::gpu::solve
