// Works out the cause, the culprits and the details of a difference in the lockstep's last step.
#pragma once

#include "harness/bisect/divergence.hpp"
#include "harness/bisect/lockstep.hpp"

namespace truestep {

// `failure` is the bad side's failed check, a broken claim, or null. After a violation the lockstep cannot go on.
Divergence diagnose(const Lockstep& lockstep, int world, std::size_t segment, const Finding* failure);

// Of a step in which a kernel has thrown.
Divergence diagnose_error(const Lockstep& lockstep, const KernelError& error);

}  // namespace truestep
