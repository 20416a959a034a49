#include "harness/report/bisection.hpp"

#include <nlohmann/json.hpp>

#include "harness/core/text.hpp"

namespace truestep {
namespace {

void print_value(const DifferingValue& value) {
  fmt::print("  value     {}{}{}\n", value.entry, value.subject.empty() ? "" : ", of ", value.subject);
  fmt::print("            good {:.9g}, bad {:.9g}", value.good, value.bad);
  if (value.ulps) fmt::print(", {} ulp{} apart", *value.ulps, *value.ulps == 1 ? "" : "s");
  if (value.truth) fmt::print("; truth {:.12g}, {} is nearer", *value.truth, value.nearer());
  fmt::print("\n");
}

void print_divergence(const char* title, const Divergence& found) {
  fmt::print("{}: step {}, world {}, stage {}\n", title, found.step, found.world, found.stage);
  fmt::print("  cause     {}\n", name_of(found.cause));
  fmt::print("  culprit{}  {}, against {}\n", found.culprits.size() > 1 ? "s" : " ", join(found.culprits, " with "),
             found.good_variant);
  if (found.phase) fmt::print("  inside    iteration {}, {}\n", found.phase->iteration, found.phase->name);
  if (found.value) print_value(*found.value);
  if (!found.check.empty())
    fmt::print("  check     {}: {}\n", found.check, join(split(found.reason, '\n'), "\n            "));
  fmt::print("\n");
}

// JSON has no NaN and no infinity.
Json number_or_text(double value) { return std::isfinite(value) ? Json(value) : Json(fmt::format("{}", value)); }

Json as_json(const std::optional<Divergence>& found) {
  if (!found) return nullptr;
  Json json{{"step", found->step},
            {"world", found->world},
            {"stage", found->stage},
            {"culprits", found->culprits},
            {"cause", name_of(found->cause)},
            {"good_variant", found->good_variant},
            {"bad_variant", found->bad_variant},
            {"experiments", Json::array()}};
  if (!found->check.empty()) json.update({{"check", found->check}, {"reason", found->reason}});
  if (found->ratio) json["ratio"] = std::min(*found->ratio, std::numeric_limits<double>::max());
  if (found->drawing) json["drawing"] = *found->drawing;
  if (found->phase) json.update({{"iteration", found->phase->iteration}, {"phase", found->phase->name}});
  for (const auto& [what, shows] : found->experiments)
    json["experiments"].push_back({{"what", what}, {"shows", shows}});
  if (!found->value) return json;
  const DifferingValue& value = *found->value;
  json["value"] = {{"entry", value.entry},
                   {"of", value.subject},
                   {"good", number_or_text(value.good)},
                   {"bad", number_or_text(value.bad)}};
  if (value.ulps) json["value"]["ulps"] = *value.ulps;
  if (value.truth) json["value"].update({{"truth", number_or_text(*value.truth)}, {"nearer", value.nearer()}});
  return json;
}

bool are_one(const Search& search) {
  const auto place = [](const Divergence& one) { return std::tie(one.step, one.world, one.stage); };
  return search.first_bit && search.violation && place(*search.first_bit) == place(*search.violation);
}

}  // namespace

void print_bisection(const Bisection& found) {
  const Search& search = found.search;
  if (search.first_bit && !are_one(search)) print_divergence("First changed bit", *search.first_bit);
  for (const Flip& flip : found.flips)
    fmt::print("In step {} that flips a branch ({}): {}\n{}", flip.step, flip.branch, flip.description,
               &flip == &found.flips.back() ? "\n" : "");
  if (search.violation)
    print_divergence(are_one(search) ? "First changed bit, and first violation" : "First violation", *search.violation);
  if (!search.first_bit) fmt::print("Cause: none. Every stage has the same bits on both sides.\n");
  if (search.first_bit && !search.violation) fmt::print("No violation was found.\n");
  for (const std::string& note : found.notes) fmt::print("Note: {}.\n", note);
  if (search.differing > 0) {
    fmt::print("The sides differ in {}. The reference judged {} of the {} world-steps that differ.\n",
               join({search.differing_stages.begin(), search.differing_stages.end()}, ", "),
               std::min(search.judged, search.differing), search.differing);
  }
  if (const auto& file = found.reproducer) {
    fmt::print("The reproducer holds {}:\n  {}\n", file->holds, file->command);
    if (search.violation && !file->fails)
      fmt::print(
          "That passes on the emulator: the violation needs more than these inputs, or the bad side's device.\n");
  }
  fmt::print("On {}, {} of {} of {} took {:.1f} s.\n", found.device.description(),
             counted(search.steps, "step", "steps"), counted(found.worlds.count, "world", "worlds"), found.case_name,
             found.seconds);
}

Json bisection_as_json(const Bisection& found) {
  const Search& search = found.search;
  Json json{{"step", nullptr}, {"world", nullptr}, {"stage", nullptr}, {"culprits", Json::array()}, {"cause", "none"}};
  if (const Json main = as_json(found.main()); !main.is_null()) {
    for (const auto& [key, value] : json.items()) value = main.at(key);
  }
  json["reproducer"] = found.reproducer ? Json(found.reproducer->path.string()) : Json();
  if (found.reproducer) json.update({{"replay", found.reproducer->command}, {"replay_fails", found.reproducer->fails}});
  Json flips = Json::array();
  for (const Flip& flip : found.flips)
    flips.push_back({{"step", flip.step}, {"branch", flip.branch}, {"description", flip.description}});
  json.update({{"first_bit", as_json(search.first_bit)},
               {"first_violation", as_json(search.violation)},
               {"flips", flips},
               {"differing_stages", search.differing_stages},
               {"notes", found.notes},
               {"case", found.case_name},
               {"good", found.good},
               {"bad", found.bad},
               {"steps", search.steps},
               {"worlds", found.worlds.count},
               {"differing", search.differing},
               {"judged", search.judged},
               {"seconds", found.seconds}});
  return json;
}

}  // namespace truestep
