#include "harness/core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <regex.h>

#include <algorithm>
#include <numeric>

namespace truestep {
namespace {

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, diagonal + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string counted(std::size_t count, const char* one, const char* several) {
  return fmt::format("{} {}", count, count == 1 ? one : several);
}

bool matches_glob(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::vector<std::string> find_groups(const char* expression, const std::string& text) {
  regex_t compiled;
  if (regcomp(&compiled, expression, REG_EXTENDED) != 0) throw std::logic_error(expression);
  std::vector<regmatch_t> places(compiled.re_nsub + 1);
  if (regexec(&compiled, text.c_str(), places.size(), places.data(), 0) != 0) places.clear();
  regfree(&compiled);
  std::vector<std::string> groups;
  groups.reserve(places.size());
  for (const auto [start, end] : places) groups.push_back(start < 0 ? "" : text.substr(start, end - start));
  return groups;
}

std::string suggestion(const std::string& name, const std::vector<std::string>& known) {
  std::string nearest;
  std::size_t least = name.size() / 4 + 2;
  for (const std::string& candidate : known) {
    const bool is_its_tail = candidate.ends_with("/" + name);
    const std::size_t distance = is_its_tail ? 0 : edit_distance(lower_case(name), lower_case(candidate));
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : "; did you mean '" + nearest + "'?";
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+./:=,@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) return text;
  return "'" + join(split(text, '\''), "'\\''") + "'";
}

}  // namespace truestep
