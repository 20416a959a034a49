// Running a variant in this process, through the module ABI.
#pragma once

#include "harness/verify/runs.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {

// Opened once, after which this process can no longer fork workers for a GPU.
const Device& open_device();

StageData generated(const std::string& stage, const std::string& generator, int n,
                    const std::vector<std::string>& samples);
StageData from_library(const std::string& stage, const std::string& name);

// The samples as one call, with options that the variant takes.
Arrays call_for(const std::string& variant, const Arrays& in);

// On one instance, and so on the same buffers.
Run run(const std::string& variant, const std::vector<Arrays>& calls, const SessionOptions& options = {},
        const RunOptions& how = {});

// The worst verdict of each check on one call.
std::map<std::string, Verdict> verdicts_of(const std::string& stage, const Arrays& in, const Arrays& out,
                                           const Arrays& truth);
std::set<std::string> failures_of(const std::string& stage, const Arrays& in, const Arrays& out, const Arrays& truth);

}  // namespace truestep::testing
