#include "harness/verify/result.hpp"

#include <nlohmann/json.hpp>

#include "harness/core/hash.hpp"
#include "harness/core/text.hpp"

namespace truestep {

Verdict Outcome::verdict() const {
  if (std::any_of(results.begin(), results.end(), [](const Result& one) { return one.verdict == Verdict::fail; })) {
    return Verdict::fail;
  }
  if (judged > 0) return Verdict::pass;
  return beyond_float32 > 0 ? Verdict::beyond_float32 : Verdict::skipped;
}

std::string Outcome::hash() const { return measurement ? hash_text(join(measurement->hashes, " ")) : ""; }

// The other checks depend on the batch around the sample.
std::string Outcome::command_for(const Result& result) const {
  const bool alone = result.sample && (result.check.starts_with("bound") || result.check == "breakdown");
  const bool chosen = command.find(" --sample ") != std::string::npos;
  return alone && !chosen ? fmt::format("{} --sample {}", command, *result.sample) : command;
}

void to_json(Json& json, const Result& result) {
  json = {{"check", result.check}, {"verdict", name_of(result.verdict)}};
  // JSON has no infinity.
  if (result.ratio) json["ratio"] = std::min(*result.ratio, std::numeric_limits<double>::max());
  json["reason"] = result.reason;
  if (result.sample) json["sample"] = *result.sample;
}

void from_json(const Json& json, Result& result) {
  result = {.check = json.at("check"), .verdict = Verdict::skipped, .reason = json.at("reason")};
  while (json.at("verdict") != name_of(result.verdict)) {
    result.verdict = static_cast<Verdict>(static_cast<int>(result.verdict) + 1);
  }
  if (json.contains("ratio")) result.ratio = json.at("ratio").get<double>();
  if (json.contains("sample")) result.sample = json.at("sample").get<int>();
}

void to_json(Json& json, const Measurement& measurement) {
  json = {{"inputs", measurement.inputs_hash}, {"hashes", measurement.hashes}, {"errors", measurement.errors}};
}

void from_json(const Json& json, Measurement& measurement) {
  json.at("inputs").get_to(measurement.inputs_hash);
  json.at("hashes").get_to(measurement.hashes);
  json.at("errors").get_to(measurement.errors);
}

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace truestep
