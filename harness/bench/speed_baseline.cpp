#include "harness/bench/speed_baseline.hpp"

#include <nlohmann/json.hpp>

#include "harness/core/text.hpp"
#include "harness/core/update_lock.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

// A new allocation can move a time, so the noise is taken over several rounds.
constexpr int rounds_to_record = 3, rounds_to_confirm = 5;

std::string timing_key(const Json& entry) {
  std::vector<std::string> parts;
  for (const std::string name : {"variant", "case", "solver", "worlds", "steps", "precision", "profile"}) {
    if (!entry.contains(name)) continue;
    parts.push_back(entry[name].is_string() ? entry[name].get<std::string>() : name + "=" + entry[name].dump());
  }
  return join(parts, " ");
}

Quartiles read_band(const std::string& key, const Json& band) {
  const auto seconds = [&](const char* name) {
    if (!band.contains(name) || !band[name].is_number() || !(band[name].get<double>() > 0))
      throw InputError("{} of '{}' should be a positive number", name, key);
    return band[name].get<double>() / 1e6;
  };
  return {seconds("low_us"), seconds("median_us"), seconds("high_us")};
}

std::map<std::string, Quartiles> read_speeds(const fs::path& path, const std::string& device) {
  std::map<std::string, Quartiles> speeds;
  if (!fs::exists(path)) return speeds;
  const std::string text = read_text(path);
  try {
    const Json file = Json::parse(text);
    if (!file.contains("format_version") || !file.contains("speeds") || !file["speeds"].is_object())
      throw InputError("it is no baseline of bench, which has format_version and speeds");
    if (const int version = file["format_version"]; version > speed_format_version)
      throw InputError("format_version is {}, and this release reads up to {}", version, speed_format_version);
    if (const std::string other = file.at("device"); other != device)
      throw InputError("device is '{}', and this is '{}'; keep a file for each", other, device);
    for (const auto& [key, band] : file["speeds"].items()) speeds[key] = read_band(key, band);
  } catch (const std::exception& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
  return speeds;
}

}  // namespace

SpeedBaseline::SpeedBaseline(fs::path path, bool update, std::string device)
    : path_(std::move(path)), update_(update), device_(std::move(device)) {
  if (path_.empty()) return;
  if (!update_ && !fs::exists(path_)) throw InputError("{} does not exist; record it with --update", path_.string());
  recorded_ = read_speeds(path_, device_);
  // An update holds only this run's timings, and `finish` adds the file's others as they are by then.
  if (update_) recorded_.clear();
}

void SpeedBaseline::hold(Json& entry, const Quartiles& seconds,
                         const std::function<std::optional<Quartiles>()>& again) {
  if (path_.empty()) return;
  const std::string key = timing_key(entry);
  if (!update_ && !recorded_.contains(key)) {
    entry["baseline_us"] = nullptr;
    unknown_.push_back(key);
    return;
  }
  ++held_;
  Quartiles band = seconds;
  const auto is_slower = [&] { return band.low > recorded_.at(key).high * (1 + thresholds::baseline::unseen_noise); };
  for (int round = 1; update_ ? round < rounds_to_record : round < rounds_to_confirm && is_slower(); ++round) {
    const std::optional<Quartiles> more = again();
    if (!more) {
      entry.update({{"verdict", "fail"}, {"reason", "its result was wrong when it was timed again"}});
      return;
    }
    band = {std::min(band.low, more->low), std::min(band.median, more->median), std::max(band.high, more->high)};
  }
  if (update_) recorded_[key] = band;
  const Quartiles& before = recorded_.at(key);
  entry["baseline_us"] = before.median * 1e6;
  if (update_ || !is_slower()) return;
  entry["verdict"] = "fail";
  entry["reason"] =
      fmt::format("{:.0f}% slower than the baseline of {:.4g} us, whose noise is {:.4g} to {:.4g}",
                  100 * (band.median / before.median - 1), before.median * 1e6, before.low * 1e6, before.high * 1e6);
}

void SpeedBaseline::finish(bool failed) const {
  if (path_.empty()) return;
  if (!update_) {
    fmt::print("{} timings were compared with {}, and {} have no baseline there.\n", held_, path_.string(),
               unknown_.size());
    for (const std::string& key : unknown_) fmt::print("  no baseline: {}\n", key);
  } else if (failed || held_ == 0) {
    fmt::print("{} is left as it was, because {}.\n", path_.string(),
               failed ? "the run did not pass" : "nothing was timed");
  } else {
    Json file{{"format_version", speed_format_version}, {"device", device_}, {"speeds", Json::object()}};
    const UpdateLock lock(path_);
    std::map<std::string, Quartiles> speeds = recorded_;
    speeds.merge(read_speeds(path_, device_));
    for (const auto& [key, band] : speeds)
      file["speeds"][key] = {
          {"low_us", band.low * 1e6}, {"median_us", band.median * 1e6}, {"high_us", band.high * 1e6}};
    write_file(path_, to_text(file, 1) + "\n");
    fmt::print("Recorded {} in {}.\n", counted(held_, "timing", "timings"), path_.string());
  }
}

}  // namespace truestep
