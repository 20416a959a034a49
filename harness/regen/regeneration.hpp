// Bringing one case's golden up to date.
#pragma once

#include "harness/cases/library.hpp"
#include "harness/regen/difference.hpp"

namespace truestep {

struct Regeneration {
  std::string cause;  // why the stored golden is stale; empty if it is current
  std::vector<Change> changes;
};

struct RegenOptions {
  bool check = false;      // write nothing
  bool recapture = false;  // sample the scene anew even if it has not changed
};

// The truth is computed from the stored inputs. MuJoCo runs only if those are missing, damaged or of another scene,
// and under `check` only if `recapture` asks for it.
Regeneration regenerate(const Case& of, const RegenOptions& options);

// Goldens that no case of the library owns.
std::vector<fs::path> orphans(const Library& library);

}  // namespace truestep
