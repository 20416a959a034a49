#include "harness/bisect/search.hpp"

#include "harness/bisect/claims.hpp"
#include "harness/bisect/diagnosis.hpp"
#include "harness/bisect/triage.hpp"
#include "harness/core/progress.hpp"
#include "harness/results/tail.hpp"
#include "harness/stages/common/matrices.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

class Searcher {
 public:
  Searcher(const StepperChoice& good, const StepperChoice& bad, const SearchPlan& plan)
      : plan_(plan),
        lockstep_(good, bad, plan.worlds),
        claims_(find_claims()),
        triage_(lockstep_, which_are_claimed(), plan.budget, plan.steps),
        spare_stops_(tolerated_early_stops(plan.steps * bad.scenario.evaluations() * plan.worlds.count)) {}

  Search run() {
    Progress progress("bisect", plan_.steps);
    for (; found_.steps < plan_.steps && !has_ended(); ++found_.steps) {
      if (plan_.interrupted && plan_.interrupted()) break;
      for (int evaluation = 0; evaluation < lockstep_.bad_side.scenario.evaluations() && !has_ended(); ++evaluation)
        evaluate();
      progress.advance(lockstep_.bad_side.scenario.name);
    }
    found_.differing = triage_.differing;
    found_.judged = triage_.chosen;
    return found_;
  }

 private:
  [[nodiscard]] bool has_ended() const { return found_.violation || !found_.note.empty(); }

  void evaluate() {
    try {
      lockstep_.evaluate();
    } catch (const KernelError& error) {
      found_.violation = diagnose_error(lockstep_, error);
      if (!found_.first_bit) found_.first_bit = found_.violation;
      return;
    }
    if (found_.steps >= plan_.first_step) look();
  }

  [[nodiscard]] std::vector<std::string> find_claims() const {
    std::vector<std::string> claims;
    for (const Segment& segment : lockstep_.bad.wiring().segments) {
      claims.push_back(plan_.with_claims ? claim_between(*lockstep_.good_side.kernels, *lockstep_.bad_side.kernels,
                                                         segment.stage->name())
                                         : "");
    }
    return claims;
  }

  [[nodiscard]] std::vector<bool> which_are_claimed() const {
    std::vector<bool> claimed(claims_.size());
    for (std::size_t i = 0; i < claims_.size(); ++i) claimed[i] = !claims_[i].empty();
    return claimed;
  }

  void look() {
    require_room();
    const std::vector<int> worlds = triage_.choose();
    for (std::size_t segment = 0; segment < lockstep_.segments() && !found_.violation; ++segment)
      judge(segment, worlds);
    for (int world = 0; world < plan_.worlds.count && !found_.violation && found_.note.empty(); ++world) {
      if ((lockstep_.watched[world].events & ~watch::capped) == 0) continue;
      found_.note =
          fmt::format("world {} is not finite after step {}, though no stage is at fault, so the search ended there",
                      plan_.worlds.first + world, lockstep_.last_step());
    }
  }

  // A buffer that is too small for both sides is no difference between them.
  void require_room() const {
    for (int world = 0; world < plan_.worlds.count; ++world) {
      for (const auto& [event, count, things, room] : {std::tuple(watch::contacts_full, "ncon", "contacts", "nconmax"),
                                                       std::tuple(watch::rows_full, "rows_wanted", "rows", "njmax")}) {
        const int capacity = lockstep_.bad_side.scenario.setting(room);
        if ((lockstep_.watched[world].events & event) == 0 || lockstep_.good.read(count, world).get(0) <= capacity)
          continue;
        throw InputError("in step {}, world {} has more than the {} {} that the buffer holds; raise --{}",
                         lockstep_.last_step(), plan_.worlds.first + world, capacity, things, things);
      }
    }
  }

  void judge(std::size_t segment, std::vector<int> worlds) {
    std::erase_if(worlds, [&](int world) { return !lockstep_.differs(world, segment); });
    if (worlds.empty()) return;
    found_.differing_stages.insert(lockstep_.bad.wiring().segments[segment].stage->name());
    std::vector<std::vector<Finding>> findings = lockstep_.judge(lockstep_.bad, segment, worlds);
    for (std::size_t i = 0; i < worlds.size() && !found_.violation; ++i) {
      std::erase_if(findings[i], [&](const Finding& one) {
        return one.verdict == Verdict::fail && one.rare && --spare_stops_ >= 0;
      });
      if (!claims_[segment].empty())
        findings[i].push_back({.check = "exact", .verdict = Verdict::fail, .reason = claims_[segment]});
      found_.add_unjudged(findings[i], lockstep_.bad.wiring().segments[segment].stage->name(), lockstep_.last_step(),
                          plan_.worlds.first + worlds[i]);
      const Finding* failure = first_failure(findings[i]);
      if (failure != nullptr || !found_.first_bit) record(diagnose(lockstep_, worlds[i], segment, failure), worlds[i]);
      const auto passes = [](const Finding& one) {
        return one.call > 0 || one.uncovered || one.verdict == Verdict::pass;
      };
      triage_.clear(worlds[i], segment, !findings[i].empty() && std::ranges::all_of(findings[i], passes));
    }
  }

  void record(const Divergence& divergence, int world) {
    if (!found_.first_bit) found_.first_bit = divergence;
    if (!divergence.violation) return;
    found_.violation = divergence;
    found_.may_be_earlier = triage_.has_passed_over(world);
  }

  const SearchPlan& plan_;
  Lockstep lockstep_;
  const std::vector<std::string> claims_;
  Triage triage_;
  std::int64_t spare_stops_;
  Search found_;
};

}  // namespace

void Search::add_unjudged(const std::vector<Finding>& findings, const std::string& stage, std::int64_t step,
                          std::int64_t world) {
  for (const Finding& finding : findings) {
    const auto is_noted = [&](const Unjudged& part) { return part.stage == stage && part.what == finding.check; };
    if (finding.verdict != Verdict::skipped || std::ranges::any_of(unjudged, is_noted)) continue;
    unjudged.push_back(
        {.what = finding.check,
         .reason = fmt::format("{} (first in {}, step {}, world {})", finding.reason, stage, step, world),
         .asked = !finding.uncovered,
         .stage = stage});
  }
}

Search search_for_divergence(const StepperChoice& good, const StepperChoice& bad, const SearchPlan& plan) {
  return Searcher(good, bad, plan).run();
}

}  // namespace truestep
