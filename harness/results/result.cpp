#include "harness/results/result.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "harness/core/hash.hpp"
#include "harness/core/text.hpp"

namespace truestep {

std::string Result::place() const {
  std::string text = sample ? fmt::format(", sample {}", *sample) : "";
  if (step) text += fmt::format(", step {}", *step);
  return world ? fmt::format("{}, world {}", text, *world) : text;
}

Verdict Coverage::verdict() const {
  if (judged > 0) return Verdict::pass;
  if (beyond_float32 > 0) return Verdict::beyond_float32;
  return unconverged > 0 ? Verdict::unconverged : Verdict::skipped;
}

Coverage& Coverage::operator+=(const Coverage& more) {
  judged += more.judged;
  beyond_float32 += more.beyond_float32;
  unconverged += more.unconverged;
  broke_down += more.broke_down;
  unexamined += more.unexamined;
  early_stops += more.early_stops;
  for (const auto& [rule, count] : more.rules) rules[rule] += count;
  return *this;
}

Verdict Outcome::verdict() const {
  return std::ranges::any_of(results, &Result::fails) ? Verdict::fail : coverage.verdict();
}

std::string Outcome::hash() const { return measurement ? hash_text(join(measurement->hashes, " ")) : ""; }

std::string Outcome::command_for(const Result& result) const {
  if (command.empty()) return result.repeat;
  if (!batch.empty()) {
    const bool of_one_step =
        result.step && result.world && !std::set<std::string>{"envelope", "against", "tail"}.contains(result.check);
    return of_one_step
               ? fmt::format("{} --first-world {} --worlds 1 --steps {}", command, *result.world, *result.step + 1)
               : command + " " + batch;
  }
  // These depend on the batch around the sample, or on its place in it.
  const std::set<std::string> of_batch{"batch", "repeat",  "sequence", "guards",
                                       "exact", "devices", "sleep",    "baseline-bits"};
  const bool alone = result.sample && !of_batch.contains(result.check);
  const bool chosen = command.find(" --sample ") != std::string::npos;
  return alone && !chosen ? fmt::format("{} --sample {}", command, *result.sample) : command;
}

void to_json(Json& json, const Drawing& drawing) {
  json = {{"half_width", drawing.half_width}, {"geoms", Json::array()}, {"truth", Json::array()}};
  for (const auto& [label, views] : drawing.geoms) json["geoms"].push_back({{"label", label}, {"views", views}});
  if (drawing.shows_kernel) json["kernel"] = Json::array();
  for (const auto& [key, contacts] : {std::pair("truth", &drawing.truth), std::pair("kernel", &drawing.kernel)}) {
    for (const auto& [pos, normal, dist] : *contacts)
      json[key].push_back({{"pos", pos}, {"normal", normal}, {"dist", dist}});
  }
}

void from_json(const Json& json, Drawing& drawing) {
  drawing = {.half_width = json.at("half_width"), .shows_kernel = json.contains("kernel")};
  for (const Json& geom : json.at("geoms")) drawing.geoms.push_back({geom.at("label"), geom.at("views")});
  for (const auto& [key, contacts] : {std::pair("truth", &drawing.truth), std::pair("kernel", &drawing.kernel)}) {
    for (const Json& one : json.value(key, Json::array()))
      contacts->push_back({one.at("pos"), one.at("normal"), one.at("dist")});
  }
}

void to_json(Json& json, const Result& result) {
  json = {{"check", result.check}, {"verdict", name_of(result.verdict)}};
  // JSON has no infinity.
  if (result.ratio) json["ratio"] = std::min(*result.ratio, std::numeric_limits<double>::max());
  json["reason"] = result.reason;
  if (!result.rule.empty()) json["rule"] = result.rule;
  if (result.sample) json["sample"] = *result.sample;
  if (result.step) json["step"] = *result.step;
  if (result.world) json["world"] = *result.world;
  if (result.drawing) json["drawing"] = *result.drawing;
  if (const auto& map = result.map)
    json["map"] = {{"name", map->name}, {"rows", map->rows}, {"columns", map->columns}, {"cells", map->cells}};
}

void from_json(const Json& json, Result& result) {
  result = {.check = json.at("check"), .verdict = Verdict::skipped, .reason = json.at("reason")};
  while (json.at("verdict") != name_of(result.verdict)) {
    if (result.verdict == Verdict::fail) throw InputError("{} is no verdict", to_text(json.at("verdict")));
    result.verdict = static_cast<Verdict>(static_cast<int>(result.verdict) + 1);
  }
  if (json.contains("ratio")) result.ratio = json.at("ratio").get<double>();
  if (result.ratio == std::numeric_limits<double>::max()) result.ratio = std::numeric_limits<double>::infinity();
  if (json.contains("sample")) result.sample = json.at("sample").get<int>();
  if (json.contains("step")) result.step = json.at("step").get<std::int64_t>();
  if (json.contains("world")) result.world = json.at("world").get<std::int64_t>();
  result.repeat = json.value("repeat", "");
  result.rule = json.value("rule", "");
  if (json.contains("drawing")) result.drawing = json.at("drawing").get<Drawing>();
  if (!json.contains("map")) return;
  const Json& map = json.at("map");
  result.map = {map.at("name"), map.at("rows"), map.at("columns"), map.at("cells")};
}

void to_json(Json& json, const Coverage& coverage) {
  json = {
      {"judged", coverage.judged}, {"beyond-float32", coverage.beyond_float32}, {"unconverged", coverage.unconverged}};
  if (coverage.broke_down > 0) json["breakdowns"] = coverage.broke_down;
  if (coverage.unexamined > 0) json["unexamined"] = coverage.unexamined;
  if (coverage.early_stops > 0) json["early_stops"] = coverage.early_stops;
  if (!coverage.rules.empty()) json["rules"] = coverage.rules;
}

void from_json(const Json& json, Coverage& coverage) {
  coverage = {json.at("judged"), json.at("beyond-float32"), json.at("unconverged")};
  coverage.broke_down = json.value("breakdowns", std::int64_t{0});
  coverage.unexamined = json.value("unexamined", std::int64_t{0});
  coverage.early_stops = json.value("early_stops", std::int64_t{0});
  if (json.contains("rules")) json.at("rules").get_to(coverage.rules);
}

void to_json(Json& json, const Unjudged& unjudged) {
  json = {{"case", unjudged.case_name}, {"stage", unjudged.stage},   {"variant", unjudged.variant},
          {"what", unjudged.what},      {"reason", unjudged.reason}, {"asked", unjudged.asked}};
  if (unjudged.precision != 0) json["precision"] = unjudged.precision;
  if (!unjudged.known.empty()) json["known"] = unjudged.known;
}

void from_json(const Json& json, Unjudged& unjudged) {
  unjudged = {json.at("what"),         json.at("reason"),         json.at("asked"),          json.value("case", ""),
              json.value("stage", ""), json.value("variant", ""), json.value("precision", 0)};
}

void to_json(Json& json, const Measurement& measurement) {
  json = {{"inputs", measurement.inputs_hash}, {"hashes", measurement.hashes}, {"errors", measurement.errors}};
  if (!measurement.iterations.empty()) json["iterations"] = measurement.iterations;
}

void from_json(const Json& json, Measurement& measurement) {
  json.at("inputs").get_to(measurement.inputs_hash);
  json.at("hashes").get_to(measurement.hashes);
  json.at("errors").get_to(measurement.errors);
  if (json.contains("iterations")) json.at("iterations").get_to(measurement.iterations);
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace truestep
