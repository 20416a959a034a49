// The lines that every form of report has beside its headline: what was not judged, and what was expected.
#pragma once

#include "harness/results/tally.hpp"

namespace truestep {

struct Remark {
  std::string text;
  bool grave = false;  // it keeps the run from passing
};

// "solve/fast (float32) on humanoid, efc_force: REASON", without the names that do not apply.
std::string describe_unjudged(const Unjudged& part);

// At most `most` of each kind are spelt out. `with_counts` adds the samples that each run leaves unjudged.
std::vector<Remark> remarks_on(const Tally& tally, std::size_t most, bool with_counts = false);

}  // namespace truestep
