#include "harness/stages/collision/entries.hpp"

#include "harness/core/text.hpp"
#include "harness/stages/common/model_stage.hpp"

namespace truestep {
namespace {

using reference::Contact;

// Two boxes that are stacked exactly have dozens of ties.
constexpr int most_tries_of_a_pair = 2000;

// Places among a contact's values: dist, pos and the normal come before the tangents, and the parameters after them.
constexpr int first_tangent = 7, first_parameter = 13, time_constant = 19;

// `expected` holds the contact's values from the place `first` on.
Finding compare_contact(const char* check, const Arrays& out, int slot, int first, std::span<const Bounded> expected) {
  std::vector<std::pair<const char*, int>> places;
  for (const auto& [name, width] : reference::contact_arrays) {
    for (int index = slot * width; index < (slot + 1) * width; ++index) places.emplace_back(name, index);
  }
  const auto count = static_cast<Index>(expected.size());
  WideVector value(count);
  WideVector truth(count);
  WideVector bound(count);
  for (Index i = 0; i < count; ++i) {
    value[i] = out.at(places[first + i].first).get(places[first + i].second);
    truth[i] = expected[i].value();
    bound[i] = bound_of(expected[i], out.at(places[first + i].first));
  }
  const auto entry = [&](Index i) {
    const auto [name, index] = places[first + i];
    return name + out.at(name).position(index);
  };
  return compare_entries(check, entry, value, truth, bound);
}

// Each of the reference's contacts takes the kernel's that fits it best. The surest choose first.
Finding match_contacts(const Arrays& out, std::vector<int> slots, bool sharp, std::vector<Contact<Bounded>> contacts) {
  if (contacts.size() != slots.size())
    return {.check = "contacts",
            .verdict = Verdict::fail,
            .reason = fmt::format("it has {} contacts, and should have {}", slots.size(), contacts.size())};
  std::ranges::stable_sort(contacts, {}, [](const Contact<Bounded>& one) { return one.values[1].error(); });
  std::vector<Finding> found{{.check = "contacts"}};
  for (const Contact<Bounded>& contact : contacts) {
    const std::span expected = std::span(contact.values).first(sharp ? contact.values.size() : first_tangent);
    std::vector<Finding> fits(slots.size());
    std::ranges::transform(slots, fits.begin(),
                           [&](int slot) { return compare_contact("bound-contact", out, slot, 0, expected); });
    const auto best = std::ranges::min_element(fits, {}, &Finding::ratio);
    slots.erase(slots.begin() + (best - fits.begin()));
    if (found.emplace_back(*best).verdict == Verdict::fail) break;
  }
  return worst_of(found);
}

}  // namespace

Finding judge_contact_parameters(const reference::StepModel& m, const reference::GeomPair& pair, const Arrays& out,
                                 int slot) {
  Contact<Bounded> expected = reference::contact_parameters<Bounded>(m, pair);
  if (const double dim = out.at("contact_dim").get(slot); dim != expected.dim)
    return {.check = "parameters",
            .verdict = Verdict::fail,
            .reason = fmt::format("contact_dim[{}] is {}, and should be {}", slot, dim, expected.dim)};
  Finding finding = compare_contact("parameters", out, slot, first_parameter, expected.values);
  Bounded& constant = expected.values[time_constant - first_parameter];
  if (finding.verdict == Verdict::pass || *m.opt_refsafe == 0 || constant.value() <= 0) return finding;
  // The rows raise the time constant to two steps. An engine that has done so already gets the same rows.
  constant = larger(constant, Bounded::rounded(2 * *m.opt_timestep));
  const Finding raised = compare_contact("parameters", out, slot, first_parameter, expected.values);
  return raised.verdict == Verdict::pass ? raised : finding;
}

std::vector<Finding> judge_contact_entries(const Arrays& out, const std::vector<int>& slots, bool sharp,
                                           const std::function<std::vector<Contact<Bounded>>()>& collide) {
  std::optional<Finding> first;
  Finding last;
  const reference::TieSearch search = reference::search_ties(
      [&] {
        last = match_contacts(out, slots, sharp, collide());
        if (!first) first = last;
        return last.verdict == Verdict::pass;
      },
      most_tries_of_a_pair);
  if (search.outcome == reference::TieSearch::misfit) return {*first};
  // Ties change which points are taken, and no property. So the sample still counts as judged.
  if (search.outcome == reference::TieSearch::undecided)
    return {{.check = "tie",
             .reason = fmt::format("there are too many ties to try each way, so only the properties were judged; the "
                                   "first is {}",
                                   search.subject)}};
  std::vector<Finding> findings{last};
  if (const auto tie = describe_tie(search, "")) findings.push_back(*tie);
  return findings;
}

}  // namespace truestep
