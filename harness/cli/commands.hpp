// The commands, after parsing. Each returns its exit status.
#pragma once

#include "harness/cases/library.hpp"
#include "harness/regen/regeneration.hpp"
#include "harness/verify/verification.hpp"

namespace truestep {

struct Options {
  std::vector<std::string> names;  // the positional arguments
  std::string library, json, junit, output;
  std::string device = "auto", profile = "strict";
  Verification verification;  // without its device
  CaptureSettings capture;
  RegenOptions regen;
  bool update = false, verbose = false;

  std::vector<int> sizes{16, 27, 35, 64, 81, 126};
  std::vector<int> worlds;
  std::optional<int> repeats;

  [[nodiscard]] DeviceChoice chosen_device() const {
    DeviceChoice choice = choose_device(device);
    choice.profile = profile;
    return choice;
  }
};

ExitStatus list_command(const Options& options);
ExitStatus capture_command(const Options& options);
ExitStatus verify_command(const Options& options);
ExitStatus baseline_command(const Options& options);
ExitStatus regen_command(const Options& options);
ExitStatus diff_command(const Options& options);
ExitStatus bench_command(const Options& options);

// Cases of the library, goldens and models, by name or path. No names means the whole library.
std::vector<Subject> load_subjects(const std::vector<std::string>& names, const Options& options);

}  // namespace truestep
