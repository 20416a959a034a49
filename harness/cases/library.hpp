// The cases that ship with truestep, or a user's own in the same layout: ROOT/cases and ROOT/goldens.
#pragma once

#include <vector>

#include "harness/capture/settings.hpp"
#include "harness/core/files.hpp"

namespace truestep {

// A scene, or one size of a generated family.
struct Case {
  std::string name;
  std::string group;  // the manifest's name, which stands for all its cases
  std::string summary;
  fs::path golden, rollout_golden;
  fs::path scene;  // empty for a family
  CaptureSettings capture;
  int rollout_steps = 1000;     // that the reference follows a scene for, at most
  std::string recipe;           // empty for a scene
  bool beyond_float32 = false;  // it is no error if none of its samples can be judged

  // Why its samples may go unjudged, or nothing.
  [[nodiscard]] std::string expectation() const {
    if (!beyond_float32) return "";
    return "its manifest says beyond_float32" + (summary.empty() ? "" : " (" + summary + ")");
  }
};

std::vector<Case> read_manifest(const fs::path& path);

class Library {
 public:
  // An empty root means $TRUESTEP_LIBRARY, or else the library installed with this program.
  explicit Library(const fs::path& root);

  [[nodiscard]] const std::vector<Case>& cases() const { return cases_; }
  [[nodiscard]] fs::path goldens() const { return root_ / "goldens"; }

  // By name, group or glob; possibly none.
  [[nodiscard]] std::vector<Case> matching(const std::string& pattern) const;

  // All cases if there are no patterns. A pattern that matches nothing is an error.
  [[nodiscard]] std::vector<Case> select(const std::vector<std::string>& patterns) const;

 private:
  fs::path root_;
  std::vector<Case> cases_;
};

}  // namespace truestep
