// Bisects two dumps of one rollout, whose samples are its steps.
#pragma once

#include "harness/bisect/bisection.hpp"
#include "harness/check/dump.hpp"

namespace truestep {

Bisection bisect_dumps(const Dump& good, const Dump& bad, const DumpOptions& options);

// The bad side's sample as a dump of its own, for `check`.
Reproducer write_dump_reproducer(const fs::path& path, const Divergence& found);

// Adds what two dumps of one stage show to a bisection. So many early stops of the bad side are still tolerated.
void compare_stage(const Dump& good, const Dump& bad, const DumpOptions& options, Bisection& found,
                   std::int64_t& spare_stops);

}  // namespace truestep
