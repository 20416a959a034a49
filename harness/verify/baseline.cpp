#include "harness/verify/baseline.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "harness/core/text.hpp"
#include "harness/core/update_lock.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

constexpr std::size_t least_samples = 4;

std::string key_of(const Outcome& outcome) { return fmt::format("{} float{}", outcome.case_name, outcome.precision); }

std::vector<double> bits_lost(const std::vector<double>& recorded, const std::vector<double>& now) {
  using thresholds::baseline::negligible_ratio;
  std::vector<double> bits;
  for (std::size_t i = 0; i < std::min(recorded.size(), now.size()); ++i) {
    if (recorded[i] < 0 || now[i] < 0) continue;
    bits.push_back(std::log2((now[i] + negligible_ratio) / (recorded[i] + negligible_ratio)));
  }
  return bits;
}

// The mean, if it exceeds both `least` and four standard errors.
std::optional<double> significant_mean(const std::vector<double>& values, double least) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double one : values) squares += (one - mean) * (one - mean);
  if (mean > std::max(least, thresholds::baseline::standard_errors * std::sqrt(squares / (count - 1) / count)))
    return mean;
  return std::nullopt;
}

}  // namespace

Baselines::Entries Baselines::read(const std::string& variant) const {
  const fs::path path = path_of(variant);
  if (!fs::exists(path)) return {};
  try {
    const Json file = Json::parse(read_text(path));
    if (const int version = file.at("format_version"); version > baseline_format_version) {
      throw NewerFormat("{} has format_version {}, and this release reads up to {}; use a newer truestep",
                        path.string(), version, baseline_format_version);
    }
    return file.at("cases").get<Entries>();
  } catch (const Json::exception& error) {
    throw InputError("{} is not a whole baseline: {}", path.string(), error.what());
  }
}

Baselines::Entries& Baselines::entries_of(const std::string& variant) {
  if (!variants_.contains(variant)) variants_[variant] = read(variant);
  return variants_.at(variant);
}

const Measurement* Baselines::find(const Outcome& outcome) {
  const Entries& entries = entries_of(outcome.variant);
  return entries.contains(key_of(outcome)) ? &entries.at(key_of(outcome)) : nullptr;
}

void Baselines::record(const Outcome& outcome) {
  entries_of(outcome.variant)[key_of(outcome)] = outcome.measurement.value();
  recorded_[outcome.variant][key_of(outcome)] = outcome.measurement.value();
}

int Baselines::save(const std::set<std::string>& cases) {
  int written = 0;
  for (auto [variant, entries] : recorded_) {
    const fs::path path = path_of(variant);
    fs::create_directories(path.parent_path());
    const UpdateLock lock(path);
    entries.merge(read(variant));
    // A line for each case keeps a diff readable.
    std::vector<std::string> lines;
    for (const auto& [key, measurement] : entries) {
      if (cases.contains(key.substr(0, key.rfind(' ')))) lines.push_back(to_text(key) + ":" + to_text(measurement));
    }
    const std::string text = fmt::format("{{\"format_version\":{},\"variant\":{},\"cases\":{{\n{}\n}}}}\n",
                                         baseline_format_version, to_text(variant), join(lines, ",\n"));
    if (fs::exists(path) ? read_text(path) == text : lines.empty()) continue;
    write_file(path, text);
    ++written;
  }
  return written;
}

Result without_baseline(const Measurement* recorded, Verdict verdict) {
  const char* cause = recorded == nullptr ? "there is no baseline" : "the baseline is of other inputs";
  return {
      .check = "baseline-bits", .verdict = verdict, .reason = std::string(cause) + "; run: truestep baseline --update"};
}

Result compare_hashes(const Measurement& recorded, const Measurement& now, std::optional<int> sample) {
  Result result{.check = "baseline-bits"};
  int changed = 0;
  for (std::size_t i = now.hashes.size(); i-- > 0;) {
    const std::size_t stored = sample.value_or(i);
    if (stored < recorded.hashes.size() && recorded.hashes[stored] == now.hashes[i]) continue;
    result.sample = static_cast<int>(stored);
    ++changed;
  }
  if (changed == 0) return result;
  result.verdict = Verdict::fail;
  result.reason = fmt::format(
      "the bits of {} of {} samples have changed since the baseline\nif that is intended, run: truestep baseline "
      "--update",
      changed, now.hashes.size());
  return result;
}

Result compare_errors(const Measurement& recorded, const Measurement& now) {
  Result result{.check = "baseline-error", .verdict = Verdict::skipped, .reason = "too few samples to compare"};
  for (const auto& [check, errors] : now.errors) {
    if (!recorded.errors.contains(check)) continue;
    const std::vector<double> bits = bits_lost(recorded.errors.at(check), errors);
    if (bits.size() < least_samples) continue;
    if (const auto mean = significant_mean(bits, thresholds::baseline::tolerated_bits)) {
      result.verdict = Verdict::fail;
      result.reason = fmt::format("worse than the baseline: the typical error of {} is {:.3g} times what it was", check,
                                  std::exp2(*mean));
      return result;
    }
    result = {.check = result.check};
  }
  return result;
}

Result compare_iterations(const Measurement& recorded, const Measurement& now) {
  Result result{.check = "baseline-iterations"};
  if (recorded.iterations == now.iterations) return result;
  if (recorded.iterations.size() != now.iterations.size() || now.iterations.size() < least_samples) {
    return {.check = result.check, .verdict = Verdict::skipped, .reason = "too few samples to compare"};
  }
  std::vector<double> growth;
  for (std::size_t i = 0; i < now.iterations.size(); ++i)
    growth.push_back(std::log((now.iterations[i] + 1.0) / (recorded.iterations[i] + 1.0)));
  if (!significant_mean(growth, thresholds::baseline::tolerated_growth)) return result;
  result.verdict = Verdict::fail;
  result.reason = fmt::format("worse than the baseline: the samples take {} iterations, and took {}",
                              std::reduce(now.iterations.begin(), now.iterations.end()),
                              std::reduce(recorded.iterations.begin(), recorded.iterations.end()));
  return result;
}

}  // namespace truestep
