#include "harness/stages/collision/field.hpp"

#include <set>

#include "harness/core/text.hpp"
#include "harness/stages/common/matrices.hpp"

namespace truestep {
namespace {

using reference::ShapePair;

reference::Point point_on_field(const GivenContact& contact) {
  return contact.pos - unit(contact.frame[0]) * (contact.dist / 2);
}

bool can_give(const ShapePair& prism, const GivenContact& contact) {
  return worst_of(judge_one_of_many(prism, contact)).verdict != Verdict::fail;
}

// A prism's slacks depend on the normal, and the field's deepest contact may have another prism's. So a contact of its
// own that is deep enough will do too.
Finding judge_prism_depth(const ShapePair& prism, const GivenContact& least,
                          const std::vector<GivenContact>& contacts) {
  Finding of_least = judge_depth(prism, least);
  if (of_least.verdict != Verdict::fail) return of_least;
  for (const GivenContact& contact : contacts) {
    if (Finding own = judge_depth(prism, contact); own.verdict != Verdict::fail && can_give(prism, contact)) return own;
  }
  return of_least;
}

class FieldJudge {
 public:
  explicit FieldJudge(const FieldPair& pair)
      : pair_(pair), above_(pair.field.height_over_underside(pair.other.centre) >= 0) {
    const double around = std::max(pair.margin + pair.gap, 0.0) + pair.other.extent() / 64;
    for (const int number : pair.field.prisms_near(pair.other, around)) {
      ShapePair& own = prisms_.emplace_back(with_prism(pair.field.prism(number)));
      // The way out below does not count, so the prism's depth is that of one without an underside.
      if (above_ && own.distance < 0 && dot(own.axes.front().direction, pair.field.up()) < 0)
        own = with_prism(pair.field.prism(number, pair.field.beyond(pair.other)));
      own.on_peak = pair.field.has_peak_towards(number, own.axes.front().direction, own.error);
    }
  }

  PairJudgement judge(const std::vector<GivenContact>& contacts, bool complete) {
    if (prisms_.empty()) {
      if (contacts.empty()) return {};
      return {{{.check = "presence",
                .verdict = Verdict::fail,
                .reason = fmt::format("contact {} is with a field that is out of reach", contacts[0].slot)}}};
    }
    const ShapePair& deepest = *std::ranges::min_element(prisms_, {}, &ShapePair::distance);
    if (contacts.empty()) return judge_contact_properties(deepest, {}, complete);
    const GivenContact& least = *std::ranges::min_element(contacts, {}, &GivenContact::dist);
    PairJudgement all{.bound = deepest.error};
    for (const GivenContact& contact : contacts) {
      const auto [prism, findings] = best_fit(contact);
      all.findings.insert(all.findings.end(), findings.begin(), findings.end());
      if (&contact != &least || prism->leaves_by_top(unit(least.frame[0]))) continue;
      all.depth_error = std::max(prism->distance - least.dist, 0.0);
      all.normal_error = [own = *prism, n = unit(least.frame[0])] { return own.turn_to_best(n); };
    }
    // Whether a contact is too deep is for its own prism to say.
    if (complete && !may_have_stopped(contacts)) {
      all.findings.push_back({.check = "depth"});
      for (const ShapePair& prism : prisms_) {
        if (prism.distance < std::min(least.dist, prism.reach))
          all.findings.push_back(judge_prism_depth(prism, least, contacts));
      }
      all.depth_error = std::max(all.depth_error, least.dist - deepest.distance);
    }
    all.findings = worst_of_each_check(all.findings);
    return all;
  }

  [[nodiscard]] std::size_t count_sources(const GivenContact& contact) const {
    return std::ranges::count_if(prisms_, [&](const ShapePair& prism) { return can_give(prism, contact); });
  }

 private:
  // A collider whose list is full leaves the other prisms untried. But a prism gives only so many contacts, so the list
  // has to come from enough of them.
  [[nodiscard]] bool may_have_stopped(const std::vector<GivenContact>& contacts) const {
    if (std::ssize(contacts) < reference::most_contacts_with_a_field) return false;
    std::set<const ShapePair*> tried;
    for (const GivenContact& contact : contacts) {
      for (const ShapePair* prism : nearest_to(contact)) {
        if (!tried.contains(prism) && can_give(*prism, contact)) tried.insert(prism);
      }
    }
    const int of_each = reference::is_strictly_convex(pair_.other.type) ? 1 : most_contacts_of_a_pair;
    return of_each * std::ssize(tried) >= reference::most_contacts_with_a_field;
  }

  [[nodiscard]] ShapePair with_prism(const reference::Convex& prism) const {
    return {prism, pair_.other, pair_.margin, pair_.gap, pair_.collider, false};
  }

  // Several prisms meet at an edge or a corner, so the nearest few are tried.
  [[nodiscard]] std::vector<const ShapePair*> nearest_to(const GivenContact& contact) const {
    constexpr std::size_t most_tries = 12;
    const reference::Point on_field = point_on_field(contact);
    std::vector<std::pair<double, const ShapePair*>> all;
    for (const ShapePair& prism : prisms_) all.emplace_back(std::abs(prism.a.signed_distance(on_field)), &prism);
    std::ranges::sort(all);
    std::vector<const ShapePair*> nearest(std::min(all.size(), most_tries));
    for (std::size_t i = 0; i < nearest.size(); ++i) nearest[i] = all[i].second;
    return nearest;
  }

  [[nodiscard]] std::pair<const ShapePair*, std::vector<Finding>> best_fit(const GivenContact& contact) const {
    const std::vector<const ShapePair*> nearest = nearest_to(contact);
    if (above_ && dot(unit(contact.frame[0]), pair_.field.up()) < -0.1 &&
        pair_.field.height_over_underside(point_on_field(contact)) < nearest[0]->error + pair_.collider.tolerance) {
      return {nearest[0],
              {{.check = "normal",
                .verdict = Verdict::fail,
                .reason = fmt::format(
                    "contact {} is {:.3g} deep on the field's underside, and pushes the geom down into the field",
                    contact.slot, -contact.dist)}}};
    }
    std::pair<const ShapePair*, std::vector<Finding>> best;
    for (const ShapePair* prism : nearest) {
      std::vector<Finding> findings = judge_one_of_many(*prism, contact);
      if (best.second.empty() || worst_of(findings).ratio < worst_of(best.second).ratio)
        best = {prism, std::move(findings)};
      if (std::ranges::all_of(best.second, [](const Finding& finding) { return finding.reason.empty(); })) break;
    }
    return best;
  }

  const FieldPair& pair_;
  bool above_;  // the geom's centre is over the field's underside
  std::vector<ShapePair> prisms_;
};

}  // namespace

PairJudgement judge_field_contacts(const FieldPair& pair, const std::vector<GivenContact>& contacts, bool complete) {
  return FieldJudge(pair).judge(contacts, complete);
}

std::vector<std::size_t> count_source_prisms(const FieldPair& pair, const std::vector<GivenContact>& contacts) {
  const FieldJudge judge(pair);
  std::vector<std::size_t> counts(contacts.size());
  std::ranges::transform(contacts, counts.begin(), [&](const GivenContact& one) { return judge.count_sources(one); });
  return counts;
}

}  // namespace truestep
