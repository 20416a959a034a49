// Examines variants on cases, in worker processes.
#pragma once

#include "harness/core/shard.hpp"
#include "harness/device/device.hpp"
#include "harness/results/result.hpp"

namespace truestep {

// A case of the library, a golden file or a model.
struct Subject {
  std::string name;
  std::string arguments;  // that name it on the command line, ready for a shell
  Golden golden;
  bool in_library = false;
  std::string expected{};  // as in Outcome
};

struct Verification {
  DeviceChoice device;
  std::vector<std::string> variants{};  // patterns; none means all
  std::string fault{};
  std::optional<int> precision{}, sample{};
  std::optional<double> timeout{};  // seconds for one call; by default it grows with the inputs
  Shard shard{};
  std::function<const Measurement*(const Outcome&)> baseline_of{};  // null where there is none
};

// One outcome for each variant, precision and subject that has the variant's stage. Throws InputError if there is none.
std::vector<Outcome> verify(const Verification& verification, const std::vector<Subject>& subjects);

}  // namespace truestep
