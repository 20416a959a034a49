// Running the command line as a user does, on files that a test sets up.
#pragma once

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "harness/results/result.hpp"
#include "harness/storage/golden.hpp"

namespace truestep::testing {

// The --device of the suites that run on each one.
std::string device();

struct Reply {  // NOLINT(bugprone-exception-escape): Json's destructor allocates
  int status;
  std::string text;  // standard output and standard error
  Json json;         // of --json, if it was written

  [[nodiscard]] bool says(const std::string& part) const { return text.find(part) != std::string::npos; }

  // The checks among the results that have this verdict, of one variant or of all.
  [[nodiscard]] std::set<std::string> checks(const std::string& verdict, const std::string& variant = "") const;
};

Reply shell(const std::string& command);

// `truestep ARGUMENTS --json FILE`, through a shell.
Reply cli(const std::string& arguments);

// A path as one word of a command.
std::string word(const fs::path& path);

// A library of its own with the family "small" and, if asked for, the scene "drop". It has no goldens yet.
class ScratchLibrary {
 public:
  explicit ScratchLibrary(bool with_scene = false);

  [[nodiscard]] fs::path path(const std::string& relative) const { return folder_.path() / relative; }
  [[nodiscard]] Reply cli(const std::string& arguments) const;

 private:
  TemporaryFolder folder_;
};

// Changes arrays of a file, and leaves its hashes as they were.
void tamper(const fs::path& path, const std::function<void(Arrays& by_path)>& change);

std::string bytes_of(const fs::path& path);

}  // namespace truestep::testing

// Shows what the command printed if it ends otherwise.
#define REQUIRE_STATUS(reply, expected) REQUIRE_MESSAGE((reply).status == (expected), (reply).text)
#define CHECK_SAYS(reply, part)                                                                 \
  do {                                                                                          \
    const std::string wanted_part = part;                                                       \
    CHECK_MESSAGE((reply).says(wanted_part), "'", wanted_part, "' is not in:\n", (reply).text); \
  } while (false)
