// What the forms of `bench` share.
#pragma once

#include "harness/bench/speed_baseline.hpp"
#include "harness/cli/commands.hpp"

namespace truestep {

// The device, and how variants are run on it.
struct Rig {
  const DeviceChoice choice;
  const Device device;
  const int repeats;
  const SessionOptions session;

  explicit Rig(const Options& options);

  // Throws InputError if a chosen variant or the fault is in nothing that will be timed.
  void require_choice_among(const Options& options, const std::function<bool(const Variant&)>& is_timed) const;

  // The entry of a timing in the JSON.
  [[nodiscard]] Json describe(const std::string& name, const std::string& method, int worlds, const Variant& variant,
                              const Timing& timing) const;
};

std::vector<int> batch_sizes(const Options& options, const DeviceChoice& choice);

// Adds how many times faster it was than the other, with which it took turns.
void add_comparison(Json& entry, const Timing& timing, const Variant& other, const Timing& of_other);

// Cells of a table, or "-" if the entry lacks that.
std::string number_cell(const Json& entry, const char* key, int decimals);
std::string comparison_cell(const Json& entry);
std::string verdict_cell(const Json& entry);

Subject generated_subject(const Stage& stage, int n);

// A solver is timed with each of its two methods.
std::vector<std::pair<std::string, StageData>> methods_of(const StageData& data);

ExitStatus bench_step(const Options& options, const std::vector<std::string>& names);
ExitStatus bench_catalogue(const Options& options);

}  // namespace truestep
