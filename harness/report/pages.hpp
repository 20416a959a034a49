// A report as a page to look at.
#pragma once

#include "harness/results/tally.hpp"

namespace truestep {

// It needs no script, no font and no other file.
std::string as_html(const Tally& tally);

// A summary for a CI's front page.
std::string as_markdown(const Tally& tally);

}  // namespace truestep
