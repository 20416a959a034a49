#include "harness/steppers/nudge.hpp"

#include <charconv>
#include <map>
#include <span>

#include "harness/core/error.hpp"
#include "harness/core/text.hpp"

namespace truestep {

std::optional<Nudge> Nudge::parse(const std::string& fault) {
  const std::vector<std::string> parts = split(fault, ':');
  if (parts.empty() || parts[0] != "nudge") return std::nullopt;
  std::map<std::string, std::string> values{{"stage", ""},  {"output", ""}, {"entry", "0"},
                                            {"world", "0"}, {"step", "0"},  {"by", "1"}};
  for (const std::string& part : std::span(parts).subspan(1)) {
    const std::vector<std::string> setting = split(part, '=');
    if (setting.size() != 2 || !values.contains(setting[0]))
      throw InputError("in the nudge, '{}' should set one of stage, output, entry, world, step and by", part);
    values[setting[0]] = setting[1];
  }
  const auto read = [&](const char* key, auto& number) {
    const std::string& word = values[key];
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error != std::errc{} || end != word.data() + word.size())
      throw InputError("in the nudge, {} is '{}', and should be a number", key, word);
  };
  Nudge nudge{values["stage"], values["output"]};
  read("entry", nudge.entry);
  read("world", nudge.world);
  read("step", nudge.step);
  read("by", nudge.by);
  return nudge;
}

std::string Nudge::text() const {
  return fmt::format("nudge:stage={}:output={}:entry={}:world={}:step={}:by={}", stage, output, entry, world, step, by);
}

}  // namespace truestep
