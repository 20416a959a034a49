// Small string helpers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace truestep {

std::string lower_case(std::string text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string counted(std::size_t count, const char* one, const char* several);
bool matches_glob(const std::string& pattern, const std::string& text);

// The first match of a POSIX extended expression, and then its groups; or nothing. std::regex takes seconds to compile.
std::vector<std::string> find_groups(const char* expression, const std::string& text);

// "; did you mean 'x'?" if one of `known` is near `name`, and otherwise nothing.
std::string suggestion(const std::string& name, const std::vector<std::string>& known);

// As one word of a shell command.
std::string shell_word(const std::string& text);

}  // namespace truestep
