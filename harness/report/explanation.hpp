// An explanation as JSON, and that JSON on the console and in a page.
#pragma once

#include "harness/explain/explanation.hpp"

namespace truestep {

// `recording` is null if no world got into trouble.
Json explanation_as_json(const std::string& case_name, const Recording* recording, const Explanation& found);

std::string describe_explanation(const Json& explanation);
std::string explanation_section(const Json& explanation);

}  // namespace truestep
