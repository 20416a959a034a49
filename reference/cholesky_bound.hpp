// The backward error of a correct Cholesky kernel, and when it may break down. The bounds hold at any conditioning.
#pragma once

#include "reference/cholesky.hpp"
#include "reference/updates.hpp"

namespace truestep::reference {

// What a kernel may do beyond the reference's own elimination. A kernel that claims `sharp` does neither.
struct Liberties {
  bool reciprocal_root = false;  // multiply by a reciprocal square root that is within 2 ulps, as CUDA's rsqrtf is
  bool any_order = false;        // eliminate the unknowns in any order, which only a kernel that shows no L can
};

// L Lᵀ for a lower triangular L.
Matrix<Wide> gram(const Matrix<Wide>& L);

// |L||L|ᵀ of the true factor.
Matrix<Wide> true_gram(const Factor<Wide>& factored);

// The most that |L||L|ᵀ of a correct kernel can be, at any conditioning.
Matrix<Wide> largest_gram(const Matrix<Wide>& H, const Rounding& rounding);

// The same, but smaller where H allows. It stands in for |L||L|ᵀ when a kernel does not show its L.
Matrix<Wide> expected_gram(const Matrix<Wide>& H, const Rounding& rounding, Liberties liberties);

// |H − L Lᵀ| for a fresh factor, given `magnitude` = |L||L|ᵀ of the computed one.
Matrix<Wide> factor_bound(const Matrix<Wide>& magnitude, const Rounding& rounding, Liberties liberties = {});

// The same for a factor that may have been changed by rank one for each flip. `diagonals` are those of each call's H.
Matrix<Wide> updated_factor_bound(const Matrix<Wide>& magnitude, std::span<const Vector<Wide>> diagonals,
                                  std::span<const Update> calls, const Rounding& rounding, Liberties liberties);

// |H x − b|, given the bound of the factor that was used.
Vector<Wide> residual_bound(const Matrix<Wide>& of_factor, const Matrix<Wide>& magnitude, const Vector<Wide>& x,
                            const Rounding& rounding, Liberties liberties = {});

enum class Definiteness {
  definite,   // no correct kernel breaks down
  marginal,   // rounding decides
  indefinite  // every correct kernel breaks down
};

Definiteness definiteness(const Matrix<Wide>& H, const Rounding& rounding);

}  // namespace truestep::reference
