#include "harness/cases/library.hpp"

#include <algorithm>
#include <set>

#include "harness/core/error.hpp"
#include "harness/core/text.hpp"

namespace truestep {
namespace {

fs::path standard_root() {
  const char* chosen = std::getenv("TRUESTEP_LIBRARY");
  return chosen != nullptr && *chosen != '\0' ? chosen : installation_root() / "share" / "truestep";
}

}  // namespace

Library::Library(const fs::path& root) : root_(root.empty() ? standard_root() : root) {
  if (!fs::is_directory(root_ / "cases"))
    throw InputError("{} is no library: it has no folder 'cases'", root_.string());
  // In a build tree the folder is a link, and messages should name the files that one edits.
  root_ = fs::canonical(root_);
  std::set<fs::path> manifests;
  for (const auto& entry : fs::recursive_directory_iterator(root_ / "cases")) {
    if (extension_of(entry.path()) == ".toml") manifests.insert(entry.path());
  }
  std::set<std::string> names;
  for (const fs::path& manifest : manifests) {
    for (Case& read : read_manifest(manifest)) {
      if (!names.insert(read.name).second) {
        throw InputError("{}: there is already a case named '{}'", manifest.string(), read.name);
      }
      read.golden = goldens() / (read.recipe.empty() ? "scenes" : "families") / (read.name + ".h5");
      read.rollout_golden = goldens() / "rollouts" / (read.name + ".h5");
      cases_.push_back(std::move(read));
    }
  }
}

std::vector<Case> Library::matching(const std::string& pattern) const {
  std::vector<Case> found;
  std::copy_if(cases_.begin(), cases_.end(), std::back_inserter(found),
               [&](const Case& known) { return known.group == pattern || matches_glob(pattern, known.name); });
  return found;
}

std::vector<Case> Library::select(const std::vector<std::string>& patterns) const {
  if (cases_.empty()) throw InputError("{} has no case manifests", (root_ / "cases").string());
  if (patterns.empty()) return cases_;
  std::vector<Case> selected;
  std::set<std::string> seen;
  for (const std::string& pattern : patterns) {
    const std::vector<Case> found = matching(pattern);
    if (found.empty()) {
      std::vector<std::string> names;
      for (const Case& known : cases_) names.insert(names.end(), {known.name, known.group});
      throw InputError("there is no case '{}' (see: truestep list cases){}", pattern, suggestion(pattern, names));
    }
    std::copy_if(found.begin(), found.end(), std::back_inserter(selected),
                 [&](const Case& one) { return seen.insert(one.name).second; });
  }
  return selected;
}

}  // namespace truestep
