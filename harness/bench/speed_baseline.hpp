// What kernels last took on one device, and whether they have become slower than its noise explains.
#pragma once

#include <functional>
#include <map>

#include "harness/bench/timing.hpp"
#include "harness/results/result.hpp"

namespace truestep {

inline constexpr int speed_format_version = 1;

class SpeedBaseline {
 public:
  // Without a path it does nothing. Throws InputError if the file is broken or of another device, or if it is missing
  // and not to be updated.
  SpeedBaseline(fs::path path, bool update, std::string device);

  // Records the timing of a report's entry, or compares it and makes the entry fail if it is slower. `again` measures
  // anew from the start, and gives nothing if the result was wrong.
  void hold(Json& entry, const Quartiles& seconds, const std::function<std::optional<Quartiles>()>& again);

  // Writes an update, unless something failed.
  void finish(bool failed) const;

 private:
  fs::path path_;
  bool update_;
  std::string device_;
  std::map<std::string, Quartiles> recorded_;
  std::vector<std::string> unknown_;
  int held_ = 0;
};

}  // namespace truestep
