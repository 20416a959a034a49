// The outcomes of a verification, for people and for programs.
#pragma once

#include "harness/device/device.hpp"
#include "harness/results/result.hpp"

namespace truestep {

// The failures, a table of the variants, and the shares of samples that went unjudged. With `verbose` every failure is
// spelt out, and not only the first few of each variant.
std::string describe_outcomes(const std::vector<Outcome>& outcomes, const std::string& device, bool verbose);

// What failed, where, and the command that repeats it.
std::string describe_failure(const Outcome& outcome, const Result& result);

// Adds the keys that every command's JSON has to those of `body`. `device` is null for a command that uses none.
Json with_header(const DeviceChoice* device, const Json& body);
void write_json(const fs::path& path, const DeviceChoice* device, const Json& body);

Json results_as_json(const std::vector<Outcome>& outcomes, const std::string& profile);

// The way back from that, as far as a report needs it.
std::vector<Outcome> outcomes_from_json(const Json& json);

// A suite for each variant and precision, and a test for each case.
std::string as_junit(const std::vector<Outcome>& outcomes, const std::string& device);

// As text in XML and HTML, also inside an attribute.
std::string escaped(const std::string& text);

// The outcomes of each variant and precision, in the order of the stages.
std::vector<std::vector<const Outcome*>> by_variant(const std::vector<Outcome>& outcomes);

}  // namespace truestep
