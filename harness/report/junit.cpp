#include <algorithm>
#include <nlohmann/json.hpp>

#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

std::string body_of(const Outcome& outcome) {
  const Verdict verdict = outcome.verdict();
  if (verdict == Verdict::pass) return "";
  std::string message;
  std::string details;
  for (const Result& result : outcome.results) {
    if (result.verdict != verdict) continue;
    if (message.empty()) message = result.check + ": " + result.reason.substr(0, result.reason.find('\n'));
    details += describe_failure(outcome, result) + "\n";
  }
  if (verdict != Verdict::fail)
    return fmt::format(R"(<skipped message="{}: {}"/>)", name_of(verdict), escaped(message));
  return fmt::format(R"(<failure message="{}">{}</failure>)", escaped(message), escaped(details));
}

}  // namespace

std::string escaped(const std::string& text) {
  const std::map<char, const char*> entities{{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}};
  std::string result;
  // The way through JSON leaves valid UTF-8.
  for (const char letter : Json::parse(to_text(text)).get<std::string>()) {
    if (entities.contains(letter)) {
      result += entities.at(letter);
    } else {
      const bool allowed = letter == '\n' || static_cast<unsigned char>(letter) >= ' ';
      result += allowed ? letter : '?';
    }
  }
  return result;
}

std::string as_junit(const std::vector<Outcome>& outcomes, const std::string& device) {
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"truestep\">\n";
  for (const auto& group : by_variant(outcomes)) {
    const auto count = [&](Verdict verdict) {
      return std::count_if(group.begin(), group.end(), [&](const Outcome* one) { return one->verdict() == verdict; });
    };
    const std::string name = escaped(fmt::format("{} float{}", group[0]->variant, group[0]->precision));
    xml += fmt::format(" <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n", name,
                       group.size(), count(Verdict::fail),
                       std::ssize(group) - count(Verdict::fail) - count(Verdict::pass));
    xml += fmt::format("  <properties><property name=\"device\" value=\"{}\"/></properties>\n", escaped(device));
    for (const Outcome* outcome : group) {
      xml += fmt::format("  <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n", name, escaped(outcome->case_name),
                         body_of(*outcome));
    }
    xml += " </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

}  // namespace truestep
