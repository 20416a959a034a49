// What the parts of truestep._core share.
#pragma once

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "harness/core/text.hpp"
#include "harness/report/verdicts.hpp"
#include "harness/results/merge.hpp"
#include "python/core/arrays.hpp"

namespace truestep {

using StageArrays = std::map<std::string, std::pair<Arrays, Arrays>>;

inline const Stage& stage_named(const std::string& name) {
  if (const Stage* stage = find_stage(name)) return *stage;
  throw InputError("'{}' is no stage{}", name, suggestion(name, stage_names()));
}

// The whole report of results that no device of ours made.
inline std::string report_text(const Json& results) {
  const DeviceChoice device = no_device();
  return to_text(Tally(as_merged(with_header(&device, results))).json());
}

void define_colliders(nanobind::module_& module);
void define_goldens(nanobind::module_& module);
void define_recordings(nanobind::module_& module);
void define_rollouts(nanobind::module_& module);

}  // namespace truestep
