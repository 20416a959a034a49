// The file of --known: failures and unjudged parts that the user expects. docs/outcomes.md describes it.
#pragma once

#include <set>

#include "harness/core/files.hpp"
#include "harness/results/result.hpp"

namespace truestep {

// A run, or something else that can fail or go unjudged. A name that does not apply is empty, and a precision 0.
struct RunName {
  std::string case_name{}, stage{}, variant{};
  int precision = 0, part = 0;
};

struct Known {
  bool failure = true;  // or else an unjudged part
  // Globs. `subject` is the check that fails, or what goes unjudged.
  std::string case_name = "*", stage = "*", variant = "*", subject = "*";
  int precision = 0;  // 0 for both
  std::string reason{};
  std::string source{};   // the file and the line
  std::set<int> parts{};  // of merged results, those whose commands were given the entry; none means all
  int matches = 0;
  bool reached = false;  // a run that it names took place

  [[nodiscard]] bool names(const RunName& run) const;
  [[nodiscard]] bool covers(const RunName& run, const std::string& check_or_what) const;
  [[nodiscard]] bool is_unmatched() const { return reached && matches == 0; }
};

// An empty path gives none. Throws InputError with the file, the line and the cause.
std::vector<Known> read_known(const fs::path& path);

// An entry that is there already only gains the other's parts.
void add_known(std::vector<Known>& entries, const Known& entry);

void to_json(Json& json, const Known& known);
void from_json(const Json& json, Known& known);

}  // namespace truestep
