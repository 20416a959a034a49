// A tally, for people and for programs.
#pragma once

#include "harness/device/device.hpp"
#include "harness/results/tally.hpp"

namespace truestep {

// The failures, a table of the variants, and the shares of samples that went unjudged. With `verbose` every failure is
// spelt out, and not only the first few of each variant.
std::string describe_outcomes(const std::vector<Outcome>& outcomes, bool verbose);

// The remarks and the headline, with which every command that judges ends.
std::string describe_ending(const Tally& tally, bool verbose);

// What failed, where, and the command that repeats it.
std::string describe_failure(const Outcome& outcome, const Result& result);

// One word for some runs: `incomplete`, `known` or a verdict, or else FAIL and the checks that failed.
std::string label_of(const std::vector<const Outcome*>& outcomes);

// Adds the keys that every command's JSON has to those of `body`. `device` is null for a command that uses none.
Json with_header(const DeviceChoice* device, const Json& body);
void write_json(const fs::path& path, const DeviceChoice* device, const Json& body);

// A suite for each variant and precision, and a test for each case. One more suite has what belongs to no run.
std::string as_junit(const Tally& tally);

// As text in XML and HTML, also inside an attribute.
std::string escaped(const std::string& text);

// The outcomes of each variant and precision, in the order of the stages.
std::vector<std::vector<const Outcome*>> by_variant(const std::vector<Outcome>& outcomes);

}  // namespace truestep
