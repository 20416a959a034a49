// Running a variant over a sequence of calls, and comparing the bits of two such runs.
#pragma once

#include <functional>

#include "harness/device/session.hpp"

namespace truestep {

// The outputs of each call.
using Run = std::vector<Arrays>;

// The calls of a script as they were made.
struct Calls {
  std::vector<Arrays> inputs;
  std::vector<std::string> names{};
  int primary = 0;

  // The first `count` calls, with these worlds.
  [[nodiscard]] Calls part(std::size_t count, std::span<const int> worlds) const;
  // "in call 2, " or the like, or nothing if there is only one.
  [[nodiscard]] std::string during(std::size_t call) const;
};

struct RunOptions {
  std::uint64_t schedule = TRUESTEP_ASCENDING;
  bool as_graph = false;
  bool save_and_restore = false;  // before every call but the first
};

// Starts with a reset. `alive` is called before each call.
Run run_calls(const Device& device, Session& session, const std::vector<Arrays>& calls, const RunOptions& options,
              const std::function<void()>& alive);

// The same, and notes the calls that the script makes.
Run run_script(const Device& device, Session& session, const Script& script, Calls& made,
               const std::function<void()>& alive);

// Which world of one run should have the bits of which world of the other.
struct Pairing {
  int first, second;
};

std::vector<Pairing> same_worlds(int count);

struct Difference {
  int world;  // of the first run
  std::size_t call;
  std::string description;
};

struct BitComparison {
  std::optional<Difference> difference;  // the first
  int compared = 0;                      // worlds times calls
};

struct BitScope {
  std::vector<std::string> outputs{};  // none means all that both runs have
  std::vector<std::string> partial{};  // of these, an entry that either run left unwritten does not count
  std::function<bool(std::size_t call, int world)> holds{};
};

// Over the calls that both runs have. All NaNs are alike; 0 and −0 are not.
BitComparison compare_bits(const Run& first, const Run& second, const std::vector<Pairing>& pairs,
                           const BitScope& scope = {});

// Of one world's outputs in all calls.
std::string hash_world(const Run& run, int world);

}  // namespace truestep
