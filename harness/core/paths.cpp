#include "harness/core/paths.hpp"

#include <charconv>

#include "harness/core/error.hpp"
#include "harness/core/text.hpp"

namespace truestep {
namespace {

constexpr int most_links = 40;  // as in Linux

bool is_descriptor(const fs::path& absolute) { return matches_glob("/proc/*/fd", absolute.parent_path()); }

}  // namespace

fs::path followed(const fs::path& path) {
  fs::path place = fs::absolute(path);
  for (int links = 0; links < most_links; ++links) {
    std::error_code error;
    const fs::path folder = fs::canonical(place.parent_path(), error);
    if (error) return place;
    place = folder / place.filename();
    if (is_descriptor(place) || !fs::is_symlink(place, error)) return place;
    place = folder / fs::read_symlink(place);
  }
  throw InputError("{} is a link that leads back to itself", path.string());
}

std::optional<int> own_descriptor(const fs::path& path) {
  const fs::path place = followed(path);
  if (!is_descriptor(place) || place.parent_path() != fs::canonical("/proc/self/fd")) return std::nullopt;
  const std::string name = place.filename();
  int descriptor = -1;
  std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return descriptor;
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return is_descriptor(followed(path)) || fs::is_other(fs::status(path, ignored));
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored) || followed(a) == followed(b);
}

}  // namespace truestep
