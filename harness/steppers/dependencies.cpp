#include "harness/steppers/dependencies.hpp"

#include <algorithm>
#include <set>

namespace truestep {
namespace {

bool changes_what_is_used(const Link& writer, const Link& user) {
  // An instrument that names no outputs may write anything that it sees.
  const auto& written = writer.stage == nullptr && writer.outputs.empty() ? writer.inputs : writer.outputs;
  std::set<std::string> used;
  for (const auto* bindings : {&user.inputs, &user.outputs}) {
    for (const auto& [name, buffer] : *bindings) used.insert(buffer);
  }
  return std::ranges::any_of(written, [&](const auto& binding) { return used.contains(binding.second); });
}

}  // namespace

std::vector<std::vector<std::int32_t>> awaited_links(std::span<const Link> links) {
  std::vector<std::vector<std::int32_t>> awaited(links.size());
  std::vector<std::set<std::int32_t>> before(links.size());
  for (std::int32_t link = 0; link < std::ssize(links); ++link) {
    for (std::int32_t earlier = link - 1; earlier >= 0; --earlier) {
      if (before[link].contains(earlier)) continue;
      if (!changes_what_is_used(links[earlier], links[link]) && !changes_what_is_used(links[link], links[earlier]))
        continue;
      awaited[link].push_back(earlier);
      before[link].insert(earlier);
      before[link].insert(before[earlier].begin(), before[earlier].end());
    }
  }
  return awaited;
}

}  // namespace truestep
