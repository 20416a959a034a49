#include "harness/stages/collision/properties.hpp"

#include "harness/core/text.hpp"
#include "harness/stages/common/matrices.hpp"
#include "reference/collision/contact_slack.hpp"
#include "truestep/model.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

using reference::Allowance;
using reference::Point;
using reference::ShapePair;
using reference::Slacks;

// By how much a property is missed, and how much of that rounding and the slacks allow.
struct PropertyMiss {
  double amount, rounding, slack = 0;
  std::vector<const reference::Slack*> slacks{};
};

// `describe` is called only if the miss is more than rounding.
template <class Describe>
Finding weigh_miss(const char* check, const PropertyMiss& miss, const Describe& describe) {
  const double ratio = std::max(miss.amount, 0.0) / (miss.rounding + miss.slack);
  Finding finding{.check = check, .ratio = std::isnan(ratio) ? HUGE_VAL : ratio};
  finding.typical_ratio = *finding.ratio;
  if (miss.amount <= miss.rounding) return finding;
  std::vector<std::string> names;
  std::vector<std::string> sources;
  for (const reference::Slack* slack : miss.slacks) {
    names.emplace_back(slack->name);
    sources.push_back(fmt::format("{}, of {}", slack->name, slack->source));
  }
  finding.reason = fmt::format("{}\nerror {:.2e}, bound {:.2e}", describe(), miss.amount, miss.rounding);
  if (!names.empty()) finding.reason += fmt::format(", slack {:.2e} ({})", miss.slack, join(sources, "; "));
  if (ratio <= 1) {
    finding.rule = join(names, ", ");
  } else {
    finding.verdict = Verdict::fail;
    finding.reason += fmt::format(" ({:.3g} times over)", *finding.ratio);
  }
  return finding;
}

std::string vector_text(const Point& v) { return fmt::format("({:.6g}, {:.6g}, {:.6g})", v[0], v[1], v[2]); }

// The checks of one contact. Those of the deepest speak for the pair.
class ContactChecks {
 public:
  ContactChecks(const ShapePair& pair, const GivenContact& contact)
      : pair_(pair), contact_(contact), n_(unit(contact.frame[0])), slacks_(pair, n_), allowed_(slacks_.total) {}

  [[nodiscard]] std::vector<Finding> of_one(bool deepest) const {
    return {frame(),
            within_reach(),
            no_phantom(deepest),
            point_on_surface(0, deepest),
            point_on_surface(1, deepest),
            normal_at_points(deepest)};
  }

  [[nodiscard]] Finding frame() const {
    double worst = 0;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j <= i; ++j)
        worst = std::max(worst, std::abs(dot(contact_.frame[i], contact_.frame[j]) - (i == j ? 1 : 0)));
    }
    return weigh_miss("frame", {worst, pair_.frame_error},
                      [&] { return fmt::format("contact_frame[{}] is not orthonormal", contact_.slot); });
  }

  [[nodiscard]] Finding within_reach() const {
    const bool by_dist = contact_.dist - pair_.reach > pair_.distance - pair_.reach - allowed_.spurious;
    const PropertyMiss miss = by_dist ? PropertyMiss{contact_.dist - pair_.reach, pair_.error}
                                      : miss_of(pair_.distance - pair_.reach, &Allowance::spurious);
    return weigh_miss("presence", miss, [&] {
      return fmt::format("contact {} is beyond the reach of {:.6g}: its dist is {:.9g}, and the distance is {:.9g}",
                         contact_.slot, pair_.reach, contact_.dist, pair_.distance);
    });
  }

  [[nodiscard]] Finding no_phantom(bool deepest) const {
    const double along = separation(pair_.a, pair_.b, n_);
    return weigh_miss("phantom", miss_of_a_point(along - contact_.dist, deepest), [&] {
      return fmt::format("contact_dist[{}] is {:.9g}, but no points are nearer than {:.9g} along its normal",
                         contact_.slot, contact_.dist, along);
    });
  }

  [[nodiscard]] Finding point_on_surface(int side, bool deepest) const {
    const reference::Convex& shape = side == 0 ? pair_.a : pair_.b;
    const double height = shape.signed_distance(witness(side));
    PropertyMiss miss = miss_of_a_point(std::abs(height), deepest);
    if (height < 0 && shape.type == shape::capsule) {
      miss.slack += allowed_.inside;
      std::ranges::copy(slacks_.adding_to({&Allowance::inside}), std::back_inserter(miss.slacks));
    }
    return weigh_miss("points", miss, [&] {
      return fmt::format("contact {} at {} with dist {:.6g} has its point {} the {} geom", contact_.slot,
                         vector_text(contact_.pos), contact_.dist, height < 0 ? "inside" : "outside",
                         side == 0 ? "first" : "second");
    });
  }

  // A plane's normal is compared directly. Any other leads straight out of one of the two shapes at the contact's
  // point, so that a step along it gains its whole length in distance from that shape.
  [[nodiscard]] Finding normal_at_points(bool deepest) const {
    const auto describe = [&] {
      return fmt::format("the normal {} of contact {} is not that of either surface at its point", vector_text(n_),
                         contact_.slot);
    };
    if (pair_.a.type == shape::plane) {
      const double angle = angle_between(n_, pair_.a.axes[2]);
      return weigh_miss("normal", {angle, pair_.angle_error, allowed_.turn, slacks_.adding_to({&Allowance::turn})},
                        describe);
    }
    PropertyMiss miss = miss_of_a_point(0, deepest);
    const double step = std::max(std::min(pair_.a.thickness(), pair_.b.thickness()), 8 * pair_.error);
    const auto gain = [&](const reference::Convex& shape, const Point& from, double length) {
      return shape.signed_distance(from + n_ * length) - shape.signed_distance(from);
    };
    const auto lost_by = [&](double turn) { return step * (1 - std::cos(std::min(turn, reference::pi<double>()))); };
    miss.amount = step - std::max(gain(pair_.a, witness(0), step), gain(pair_.b, witness(1), -step));
    miss.rounding = 2 * miss.rounding + lost_by(pair_.angle_error);
    miss.slack = 2 * miss.slack + lost_by(pair_.angle_error + allowed_.turn) - lost_by(pair_.angle_error);
    miss.slacks = slacks_.adding_to({&Allowance::turn, &Allowance::points, &Allowance::others});
    return weigh_miss("normal", miss, describe);
  }

  [[nodiscard]] Finding depth() const {
    const double error = contact_.dist - pair_.distance;
    return weigh_miss("depth", miss_of(std::abs(error), error > 0 ? &Allowance::shallower : &Allowance::deeper), [&] {
      return fmt::format("the least dist is contact_dist[{}] = {:.9g}, and the signed distance is {:.9g}",
                         contact_.slot, contact_.dist, pair_.distance);
    });
  }

  // An error δ in the normal costs δ times the shapes' extent. A bound that wide would pass a reversed normal on a
  // large plate, so the normal is turned back by δ instead.
  [[nodiscard]] Finding normal_of_pair() const {
    const double along = pair_.separation_near(n_, pair_.angle_error);
    const double regained = pair_.separation_near(n_, pair_.angle_error + allowed_.turn) - along;
    PropertyMiss miss = miss_of(pair_.distance - along, &Allowance::separation);
    miss.slack += std::max(regained, 0.0);
    miss.slacks = slacks_.adding_to({&Allowance::separation, &Allowance::turn});
    return weigh_miss("normal", miss, [&] {
      return fmt::format("along the normal {} of contact {} the geoms are {:.9g} apart, and along {} they are {:.9g}",
                         vector_text(n_), contact_.slot, along, vector_text(pair_.axes.front().direction),
                         pair_.distance);
    });
  }

  // Along a flush patch, across it and across their own line, the contacts span a share of its width.
  [[nodiscard]] std::vector<Finding> support(const std::vector<Point>& positions) const {
    const std::vector<Point> patch = positions_of(pair_.flush_corners(n_));
    if (patch.size() < 2 || !pair_.rests_on_several() || std::isinf(allowed_.patch)) return {};
    // A patch of a mesh that is this small holds no body level, and another cut of the mesh's faces may lack it.
    const double least = std::min(pair_.a.type == shape::plane ? HUGE_VAL : pair_.a.extent(), pair_.b.extent()) / 16;
    // Two nearly parallel sides that move by ε cross ε over their angle further on, where the shapes may not touch. The
    // gap is linear along a side, so only what is flush at both ends of that range is sure to be.
    const std::vector<Point> widened = positions_of(pair_.flush_corners(n_, true));
    const auto sure_width = [&](const Point& direction) {
      return std::min(width_along(patch, direction), width_along(widened, direction));
    };
    const Point chord = unit(longest_chord(patch));
    std::vector directions{chord, unit(cross(n_, chord))};
    // Points on one edge of a square span half of each diagonal, and the body still tips over them.
    const bool has_area = width_along(patch, directions[1]) > pair_.error;
    if (const Point across = cross(n_, longest_chord(positions)); has_area && length(across) > pair_.error)
      directions.push_back(unit(across));
    std::vector<Finding> findings;
    for (const Point& direction : directions) {
      constexpr double share = thresholds::contact::least_span;
      const double width = sure_width(direction);
      if (pair_.b.type == shape::mesh && width < least) continue;
      const double spanned = width_along(positions, direction);
      // Each end is off as far as a point is. A turn of the normal shifts it sideways, by its radius and its depth.
      const double lever = pair_.a.radius + pair_.b.radius + 2 * (std::abs(pair_.distance) + std::abs(pair_.margin));
      const double sideways = lever * thresholds::contact::flush_slope;
      const PropertyMiss miss{share * width - spanned, 2 * pair_.error + share * sideways, share * allowed_.patch,
                              slacks_.adding_to({&Allowance::patch})};
      findings.push_back(weigh_miss("support", miss, [&] {
        return fmt::format("the geoms rest flush over {:.3g} along {}, and their {} contacts span only {:.3g} of it",
                           width, vector_text(direction), positions.size(), spanned);
      }));
    }
    return findings;
  }

 private:
  [[nodiscard]] Point witness(int side) const { return contact_.pos + n_ * (contact_.dist * (side - 0.5)); }

  [[nodiscard]] PropertyMiss miss_of(double amount, double Allowance::*part) const {
    return {amount, pair_.error, allowed_.*part, slacks_.adding_to({part})};
  }

  [[nodiscard]] PropertyMiss miss_of_a_point(double amount, bool deepest) const {
    if (deepest) return miss_of(amount, &Allowance::points);
    return {amount, pair_.error, allowed_.points + allowed_.others,
            slacks_.adding_to({&Allowance::points, &Allowance::others})};
  }

  const ShapePair& pair_;
  const GivenContact& contact_;
  Point n_;
  Slacks slacks_;
  Allowance allowed_;
};

Finding judge_absence(const ShapePair& pair) {
  const Slacks slacks(pair, pair.axes.front().direction);
  const PropertyMiss miss{pair.reach - pair.distance, pair.error, slacks.total.missing,
                          slacks.adding_to({&Allowance::missing})};
  return weigh_miss("presence", miss, [&] {
    return fmt::format("there is no contact, though the signed distance {:.9g} is under the reach of {:.6g}",
                       pair.distance, pair.reach);
  });
}

}  // namespace

PairJudgement judge_contact_properties(const ShapePair& pair, const std::vector<GivenContact>& contacts,
                                       bool complete) {
  if (contacts.empty())
    return complete ? PairJudgement{{judge_absence(pair)}, pair.error, std::max(pair.reach - pair.distance, 0.0)}
                    : PairJudgement{};
  std::vector<ContactChecks> checks;
  std::vector<Point> positions;
  for (const GivenContact& contact : contacts) {
    checks.emplace_back(pair, contact);
    positions.push_back(contact.pos);
  }

  // Any contact that is as deep as the deepest to within rounding may stand for the pair, so the best one does.
  const auto least = std::ranges::min_element(contacts, {}, &GivenContact::dist);
  std::vector<Finding> findings;
  std::size_t deepest = contacts.size();
  for (std::size_t i = 0; i < contacts.size() && complete; ++i) {
    if (contacts[i].dist > least->dist + 2 * pair.error) continue;
    std::vector<Finding> own = checks[i].of_one(true);
    own.push_back(checks[i].normal_of_pair());
    if (!findings.empty() && worst_of(own).ratio >= worst_of(findings).ratio) continue;
    findings = std::move(own);
    deepest = i;
  }
  if (complete) {
    findings.push_back(checks[least - contacts.begin()].depth());
    std::ranges::move(checks[deepest].support(positions), std::back_inserter(findings));
  }
  for (std::size_t i = 0; i < contacts.size(); ++i) {
    if (i != deepest) std::ranges::move(checks[i].of_one(false), std::back_inserter(findings));
  }
  if (!complete) return {worst_of_each_check(findings), pair.error};
  return {worst_of_each_check(findings), pair.error, std::abs(least->dist - pair.distance),
          [pair, n = unit(contacts[deepest].frame[0])] { return pair.turn_to_best(n); }};
}

std::vector<Finding> judge_one_of_many(const ShapePair& pair, const GivenContact& contact) {
  const ContactChecks checks(pair, contact);
  std::vector<Finding> findings = checks.of_one(false);
  if (contact.dist < pair.distance && !pair.leaves_by_top(unit(contact.frame[0]))) findings.push_back(checks.depth());
  return findings;
}

Finding judge_depth(const ShapePair& pair, const GivenContact& deepest) { return ContactChecks(pair, deepest).depth(); }

}  // namespace truestep
