// A report as a page to look at. Each takes the JSON that `merge_results` gives.
#pragma once

#include "harness/results/result.hpp"

namespace truestep {

// It needs no script, no font and no other file.
std::string as_html(const Json& merged);

// A summary for a CI's front page.
std::string as_markdown(const Json& merged);

// "3 of 120 runs failed", or the like.
std::string headline(const Json& merged);

}  // namespace truestep
