// Running a variant over a sequence of calls, and comparing the bits of two such runs.
#pragma once

#include <functional>

#include "harness/device/session.hpp"

namespace truestep {

// The outputs of each call.
using Run = std::vector<Arrays>;

struct RunOptions {
  std::uint64_t schedule = TRUESTEP_ASCENDING;
  bool as_graph = false;
  bool save_and_restore = false;  // before every call but the first
};

// Starts with a reset. `alive` is called before each call.
Run run_calls(const Device& device, Session& session, const std::vector<Arrays>& calls, const RunOptions& options,
              const std::function<void()>& alive);

// Which world of one run should have the bits of which world of the other.
struct Pairing {
  int first, second;
};

std::vector<Pairing> same_worlds(int count);

struct Difference {
  int world;  // of the first run
  std::string description;
};

struct BitComparison {
  std::optional<Difference> difference;  // the first
  int compared = 0;                      // worlds times calls
};

// Compares the outputs that both runs have, or just `only`. If `where` is given, a world counts in the calls in which
// that output of the first run is not zero. All NaNs are alike; 0 and −0 are not.
BitComparison compare_bits(const Run& first, const Run& second, const std::vector<Pairing>& pairs,
                           const char* only = nullptr, const char* where = nullptr);

// Of one world's outputs in all calls.
std::string hash_world(const Run& run, int world);

}  // namespace truestep
