#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/core/text.hpp"
#include "harness/report/remarks.hpp"
#include "harness/report/verdicts.hpp"
#include "harness/report/xml.hpp"

namespace truestep {
namespace {

// What is incomplete is an `error`, and a known failure is `skipped`, as in test frameworks.
struct JunitCase {
  std::string name;
  std::string element{};  // failure, error or skipped; empty if it passed
  std::string message{}, details{};
};

JunitCase junit_case_of(const Outcome& outcome) {
  JunitCase test{outcome.case_name};
  const auto note = [&](const char* element, const std::string& message, const std::string& details) {
    if (test.element.empty()) test = {test.name, element, split(message, '\n').front()};
    test.details += details + "\n";
  };
  for (const Result& result : outcome.results) {
    if (result.fails()) note("failure", result.check + ": " + result.reason, describe_failure(outcome, result));
  }
  for (const Unjudged& part : outcome.unjudged) {
    if (part.is_gap())
      note("error", fmt::format("incomplete: {}: {}", part.what, part.reason), describe_unjudged(part));
  }
  for (const Result& result : outcome.results) {
    if (!result.known.empty())
      note("skipped", fmt::format("known: {}: {}", result.check, result.known), describe_failure(outcome, result));
  }
  if (test.element.empty() && outcome.verdict() != Verdict::pass) {
    const std::string why = outcome.unjudged.empty() ? "" : outcome.unjudged.front().reason;
    test = {test.name, "skipped", fmt::format("{}: {}", name_of(outcome.verdict()), why)};
  }
  return test;
}

std::vector<JunitCase> junit_cases_of_no_run(const Tally& tally) {
  std::vector<JunitCase> tests;
  for (const Failure& failure : tally.failures()) {
    if (failure.of_a_run) continue;
    const bool known = !failure.known.empty();
    tests.push_back({failure.run.variant + " on " + failure.run.case_name, known ? "skipped" : "failure",
                     known ? "known: " + failure.known : failure.check + ": " + split(failure.reason, '\n').front(),
                     failure.reason});
  }
  for (const Json& timing : tally.json().at("timings")) {
    if (timing.at("verdict") == name_of(Verdict::fail)) continue;
    tests.push_back(
        {fmt::format("{} on {}, {}", timing.at("variant").get<std::string>(), timing.at("case").get<std::string>(),
                     counted(timing.value("worlds", 0), "world", "worlds")),
         timing.at("verdict") == name_of(Verdict::pass) ? "" : "skipped", timing.value("reason", "")});
  }
  for (const Unjudged& part : tally.unjudged()) {
    if (part.precision != 0) continue;
    tests.push_back({part.what + (part.case_name.empty() ? "" : " of " + part.case_name),
                     part.is_gap() ? "error" : "skipped", (part.is_gap() ? "incomplete: " : "") + part.reason});
  }
  return tests;
}

void add_suite(pugi::xml_node suites, const Tally& tally, const std::string& title,
               const std::vector<JunitCase>& tests) {
  const auto count = [&](const char* element) {
    return std::to_string(std::ranges::count(tests, element, &JunitCase::element));
  };
  const pugi::xml_node suite = add_element(suites, "testsuite",
                                           {{"name", title},
                                            {"tests", std::to_string(tests.size())},
                                            {"failures", count("failure")},
                                            {"errors", count("error")},
                                            {"skipped", count("skipped")}});
  const pugi::xml_node properties = add_element(suite, "properties", {});
  for (const auto& [key, value] : std::vector<std::pair<const char*, std::string>>{
           {"device", tally.device()}, {"outcome", name_of(tally.ending())}, {"headline", tally.headline()}})
    add_element(properties, "property", {{"name", key}, {"value", value}});
  for (const JunitCase& test : tests) {
    const pugi::xml_node element = add_element(suite, "testcase", {{"classname", title}, {"name", test.name}});
    if (!test.element.empty()) add_element(element, test.element.c_str(), {{"message", test.message}}, test.details);
  }
}

}  // namespace

std::string as_junit(const Tally& tally) {
  pugi::xml_document document;
  const pugi::xml_node suites = add_element(document, "testsuites", {{"name", "truestep"}});
  for (const auto& group : by_variant(tally.outcomes())) {
    std::vector<JunitCase> tests;
    tests.reserve(group.size());
    for (const Outcome* outcome : group) tests.push_back(junit_case_of(*outcome));
    add_suite(suites, tally, fmt::format("{} float{}", group[0]->variant, group[0]->precision), tests);
  }
  if (const auto others = junit_cases_of_no_run(tally); !others.empty()) add_suite(suites, tally, "truestep", others);
  return xml_text(document, pugi::format_indent);
}

}  // namespace truestep
