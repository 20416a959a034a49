#include "harness/stages/collision/field.hpp"

#include "harness/core/text.hpp"
#include "harness/stages/common/matrices.hpp"

namespace truestep {
namespace {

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
    if (complete && contacts.size() < reference::most_contacts_with_a_field) {
      all.findings.push_back({.check = "depth"});
      for (const ShapePair& prism : prisms_) {
        if (prism.distance < std::min(least.dist, prism.reach)) all.findings.push_back(judge_depth(prism, least));
      }
      all.depth_error = std::max(all.depth_error, least.dist - deepest.distance);
    }
    all.findings = worst_of_each_check(all.findings);
    return all;
  }

 private:
  using ShapePair = reference::ShapePair;

  [[nodiscard]] ShapePair with_prism(const reference::Convex& prism) const {
    return {prism, pair_.other, pair_.margin, pair_.gap, pair_.collider, false};
  }

  // Several prisms meet at an edge or a corner, so the nearest few are tried.
  [[nodiscard]] std::pair<const ShapePair*, std::vector<Finding>> best_fit(const GivenContact& contact) const {
    constexpr std::size_t most_tries = 12;
    const reference::Point n = unit(contact.frame[0]);
    const reference::Point on_field = contact.pos - n * (contact.dist / 2);
    std::vector<std::pair<double, const ShapePair*>> nearest;
    for (const ShapePair& prism : prisms_) nearest.emplace_back(std::abs(prism.a.signed_distance(on_field)), &prism);
    std::ranges::sort(nearest);
    nearest.resize(std::min(nearest.size(), most_tries));
    if (above_ && dot(n, pair_.field.up()) < -0.1 &&
        pair_.field.height_over_underside(on_field) < nearest[0].second->error + pair_.collider.tolerance) {
      return {nearest[0].second,
              {{.check = "normal",
                .verdict = Verdict::fail,
                .reason = fmt::format(
                    "contact {} is {:.3g} deep on the field's underside, and pushes the geom down into the field",
                    contact.slot, -contact.dist)}}};
    }
    std::pair<const ShapePair*, std::vector<Finding>> best;
    for (const auto& [apart, prism] : nearest) {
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

}  // namespace truestep
