// Bisects two dumps of one rollout, whose samples are its steps.
#pragma once

#include "harness/bisect/bisection.hpp"
#include "harness/check/dump.hpp"

namespace truestep {

Bisection bisect_dumps(const Dump& good, const Dump& bad, const DumpOptions& options);

// The bad side's sample as a dump of its own, for `check`.
Reproducer write_dump_reproducer(const fs::path& path, const Divergence& found);

}  // namespace truestep
