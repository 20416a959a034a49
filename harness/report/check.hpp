// What `check` has found, for people and for programs.
#pragma once

#include <nlohmann/json.hpp>

#include "harness/check/check.hpp"
#include "harness/report/verdicts.hpp"

namespace truestep {

inline std::string describe_check(const CheckReport& report, bool verbose) {
  std::string text = describe_outcomes(report.outcomes, no_device().description(), verbose);
  for (const std::string& note : report.assumed) text += fmt::format("Note: {}.\n", note);
  return text;
}

inline Json check_as_json(const CheckReport& report) {
  Json json = results_as_json(report.outcomes, "unknown");
  json["assumed"] = report.assumed;
  return json;
}

}  // namespace truestep
