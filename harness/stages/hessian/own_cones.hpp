// An engine makes each cone's block of H itself, so its dump gives the rows' residuals in place of `contact_H`.
#pragma once

#include "harness/stages/common/newton_rows.hpp"
#include "reference/hessian_bound.hpp"

namespace truestep {

// Adds `contact_H` and `contact_efc_address` to a batch that has `efc_residual`. Throws InputError.
void add_cone_blocks(Arrays& in);

// Allows for the kernel's own arithmetic on the blocks, if the sample has `efc_residual`.
void allow_for_own_blocks(const Arrays& sample, reference::HessianSum& sum);

}  // namespace truestep
