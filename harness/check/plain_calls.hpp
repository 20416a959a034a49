// The short way to a judge, for the many calls of a batch that already have their stage's own layout.
#pragma once

#include "harness/check/dump.hpp"

namespace truestep {

// Whether the dump's reader and the validation accept this float32 call, and do no more than `cut_to_counts` does. All
// that is then true of any call of the same form, as far as it does not depend on values. `assumed` gets their notes.
bool is_plain_call(const Stage& stage, const Arrays& in, const Arrays& out, const DumpOptions& options,
                   std::set<std::string>& assumed);

// The same names, types and shapes.
bool has_same_form(const Arrays& one, const Arrays& other);

// A plain call without its padding, and with its capacities. It is empty if a count does not fit its arrays.
std::optional<Samples> cut_to_counts(const Stage& stage, const Arrays& in, const Arrays& out);

// Checks the values of such inputs but for the constants, and adds their defaults.
void complete_plain_inputs(const Stage& stage, Arrays& in);

}  // namespace truestep
