#include "harness/bisect/triage.hpp"

#include <set>

#include "truestep/watch.hpp"

namespace truestep {
namespace {

// So much of the budget is there from the first step.
constexpr std::int64_t head_start = 16;

}  // namespace

Triage::Triage(const Lockstep& lockstep, std::vector<bool> claimed, std::int64_t budget, std::int64_t steps)
    : lockstep_(lockstep),
      claimed_(std::move(claimed)),
      passed_over_(lockstep.bad.worlds().count),
      cleared_(lockstep.compared().size()),
      budget_(budget),
      steps_(steps) {}

bool Triage::demands_a_look(int world) const {
  const Watched& watched = lockstep_.watched[world];
  const bool flagged = !(watched.screened <= 1) && (watched.events & watch::capped) == 0 && unjudged_ <= budget_;
  return flagged || (watched.events & ~watch::capped) != 0;
}

std::vector<int> Triage::choose() {
  std::vector<std::pair<float, int>> ranked;
  std::vector<float> highest = cleared_;
  std::vector<int> holders(highest.size(), -1);
  std::set<int> worlds;
  std::pair<std::size_t, int> earliest{SIZE_MAX, 0};
  for (int world = 0; world < std::ssize(passed_over_); ++world) {
    const std::span<const float> scores = lockstep_.scores(world);
    float rank = 0;
    for (std::size_t slot = 0; slot < scores.size(); ++slot) {
      if (scores[slot] == 0) continue;
      earliest = std::min(earliest, {lockstep_.compared()[slot].segment, world});
      rank = std::max(rank, scores[slot] / (cleared_[slot] + 1e-20F));
      // Of the worlds that break a claim the first will do.
      if (scores[slot] <= highest[slot] || (holders[slot] >= 0 && claimed_[lockstep_.compared()[slot].segment]))
        continue;
      highest[slot] = scores[slot];
      holders[slot] = world;
    }
    if (rank == 0) continue;
    ranked.emplace_back(-rank, world);
    if (demands_a_look(world)) worlds.insert(world);
  }
  // The first difference of all is always explained.
  if (differing == 0 && !ranked.empty()) worlds.insert(earliest.second);
  std::ranges::copy_if(holders, std::inserter(worlds, worlds.end()), [](int world) { return world >= 0; });

  const auto earned = static_cast<std::int64_t>(static_cast<double>(budget_) * (lockstep_.last_step() + 1) / steps_);
  const std::int64_t spare = std::min(earned + head_start, budget_) - chosen;
  const auto end = ranked.begin() + std::clamp<std::int64_t>(spare, 0, std::ssize(ranked));
  std::partial_sort(ranked.begin(), end, ranked.end());
  for (auto one = ranked.begin(); one != end; ++one) worlds.insert(one->second);
  for (const auto& [rank, world] : ranked) {
    if (!passed_over_[world] && !worlds.contains(world)) passed_over_[world] = true;
  }
  differing += std::ssize(ranked);
  chosen += std::ssize(worlds);
  return {worlds.begin(), worlds.end()};
}

void Triage::clear(int world, std::size_t segment, bool judged) {
  // One problem that is beyond float32 must not blind the search, but a scene full of them must not stall it.
  if (!judged && ++unjudged_ <= budget_) return;
  const std::span<const float> scores = lockstep_.scores(world);
  for (std::size_t slot = 0; slot < scores.size(); ++slot) {
    if (lockstep_.compared()[slot].segment == segment) cleared_[slot] = std::max(cleared_[slot], scores[slot]);
  }
}

}  // namespace truestep
