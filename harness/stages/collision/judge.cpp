#include "harness/stages/collision/judge.hpp"

#include "harness/core/text.hpp"
#include "harness/stages/collision/drawing.hpp"
#include "harness/stages/collision/entries.hpp"
#include "harness/stages/collision/field.hpp"
#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/common/sleeping.hpp"
#include "reference/collision/contact_slack.hpp"

namespace truestep {
namespace {

using reference::GeomPair;

// An engine may turn vectors by the quaternion that geom_xmat was made from. That takes four roundings, and the square
// of its length is off by up to four more.
constexpr int quaternion_roundings = 8;

template <int N>
reference::Tuple<double, N> tuple_at(const Array& values, int index) {
  reference::Tuple<double, N> tuple;
  for (int i = 0; i < N; ++i) tuple[i] = values.get(N * index + i);
  return tuple;
}

Finding contacts_failure(const std::string& reason) {
  return {.check = "contacts", .verdict = Verdict::fail, .reason = reason};
}

reference::Convex geom_in(const reference::StepModel& m, const Arrays& sample, int geom) {
  return convex_of_geom(m, geom, tuple_at<3>(sample.at("geom_xpos"), geom), tuple_at<9>(sample.at("geom_xmat"), geom));
}

reference::Collider collider_in(const reference::StepModel& m, const Arrays& sample, bool sharp) {
  reference::Collider collider{.rules = m.rules, .exact = sharp};
  if (m.ncollider > 0) {
    collider.tolerance = *m.opt_ccd_tolerance;
    collider.iterations = *m.opt_ccd_iterations;
    collider.several = *m.opt_multiccd != 0;
    collider.native = *m.opt_nativeccd != 0;
  }
  if (sample.contains("ccd_tolerance")) collider.tolerance = sample.at("ccd_tolerance").get(0);
  if (sample.contains("ccd_perturbation")) collider.perturbation = sample.at("ccd_perturbation").get(0);
  return collider;
}

// The entries of the model's list of pairs that are between the same two geoms, and the kernel's contacts for them. A
// model may list two geoms twice.
struct GeomsInReach {
  std::vector<GeomPair> listings;
  std::vector<int> slots;
};

// By position and dist. Far from the origin distinct corners round to one position, but keep their own dist.
using SlotsByPoint = std::map<std::pair<std::array<double, 3>, double>, std::vector<int>>;

class CollisionJudge {
 public:
  explicit CollisionJudge(const Trial& trial)
      : in_(trial.inputs.front()),
        out_(trial.outputs.front()),
        model_(in_),
        collider_(collider_in(*model_, in_, trial.sharp)),
        count_(integer(out_, "ncon")),
        room_(out_.at("contact_dist").extent(0)),
        sharp_(trial.sharp && has_parameters(out_)),
        poses_(step_data_of<Bounded>(pick(in_, {"geom_xpos", "geom_xmat"}))) {
    for (Bounded& entry : poses_.reals["geom_xmat"]) {
      if (trial.foreign || !trial.sharp)
        entry = {entry.value(), static_cast<double>(rounding_of(Type::float32).gamma(quaternion_roundings))};
    }
  }

  std::map<std::pair<int, int>, PairJudgement> judge() {
    const auto unfit = [](const Finding& finding) {
      return std::map{std::pair(std::pair(-1, -1), PairJudgement{{finding}})};
    };
    std::map<std::pair<int, int>, GeomsInReach> near;
    StepData<double> rough = step_data_of<double>(pick(in_, {"geom_xpos", "geom_xmat"}));
    for (const GeomPair& pair :
         reference::pairs_in_reach(*model_, rough.reals["geom_xpos"].data(), rough.reals["geom_xmat"].data()))
      near[std::minmax(pair.first, pair.second)].listings.push_back(pair);
    if (count_ < 0 || (count_ > room_ && count_ > most_contacts(near)))
      return unfit(contacts_failure(fmt::format("ncon is {}, and the geoms in reach can have from 0 to {} contacts",
                                                count_, most_contacts(near))));
    for (int slot = 0; slot < std::min(count_, room_); ++slot) {
      if (const auto broken = find_non_finite_in(slot)) return unfit(*broken);
      const int first = geom_of(slot, 0);
      const int second = geom_of(slot, 1);
      const auto found = near.find(std::minmax(first, second));
      if (found == near.end())
        return unfit(contacts_failure(fmt::format(
            "contact {} is between geoms {} and {}, which are far apart or filtered", slot, first, second)));
      found->second.slots.push_back(slot);
    }
    std::map<std::pair<int, int>, PairJudgement> all;
    const AwakeTrees awake(in_, *model_);
    for (const auto& [geoms, entry] : near) {
      const GeomPair& pair = entry.listings.front();
      if (entry.slots.empty() && awake.leaves_out_pair(pair.first, pair.second)) continue;
      for (Finding& finding : (all[geoms] = judge_geoms(entry)).findings) {
        if (!finding.reason.empty())
          finding.reason.insert(0, fmt::format("between geoms {} and {}, ", pair.first, pair.second));
      }
    }
    return all;
  }

 private:
  // A count past the buffer leaves presence unjudged, so the inputs have to allow it.
  [[nodiscard]] std::int64_t most_contacts(const std::map<std::pair<int, int>, GeomsInReach>& near) const {
    std::int64_t most = 0;
    for (const auto& [geoms, entry] : near) {
      for (const GeomPair& listing : entry.listings) {
        if (model_->geom_type[listing.first] == shape::hfield) {
          most += reference::most_contacts_with_a_field;
          continue;
        }
        const reference::ShapePair pair = shape_pair_of(*model_, in_, listing);
        const double spurious = reference::Slacks(pair, pair.axes.front().direction).total.spurious;
        if (pair.distance > pair.reach + pair.error + spurious) continue;
        most += pair.a.type == shape::sphere || pair.b.type == shape::sphere ? 1 : most_contacts_of_a_pair;
      }
    }
    return most;
  }

  [[nodiscard]] int geom_of(int slot, int side) const {
    return out_.at("contact_geom").values<std::int32_t>()[2 * slot + side];
  }

  [[nodiscard]] std::optional<Finding> find_non_finite_in(int slot) const {
    for (const auto& [name, width] : reference::contact_arrays) {
      if (!out_.contains(name)) continue;
      if (auto broken = find_non_finite("contacts", name, out_.at(name)[slot])) {
        broken->reason.insert(0, fmt::format("in contact {}, ", slot));
        return broken;
      }
    }
    return std::nullopt;
  }

  // A kernel may name the geoms in either order, and its normal follows that.
  [[nodiscard]] GivenContact contact_in(int slot, const GeomPair& pair) const {
    GivenContact contact{slot, out_.at("contact_dist").get(slot), tuple_at<3>(out_.at("contact_pos"), slot), {}};
    for (int k = 0; k < 3; ++k) contact.frame[k] = tuple_at<3>(out_.at("contact_frame"), 3 * slot + k);
    if (geom_of(slot, 0) != pair.first) contact.frame[0] = -contact.frame[0];
    return contact;
  }

  // A contact counts for each listing whose parameters it has, or else for the one that it is nearest to.
  [[nodiscard]] std::vector<std::vector<int>> share_out(const GeomsInReach& geoms,
                                                        std::vector<Finding>& findings) const {
    if (!has_parameters(out_)) return {geoms.listings.size(), geoms.slots};
    std::vector<std::vector<int>> shares(geoms.listings.size());
    for (const int slot : geoms.slots) {
      std::vector<Finding> fits;
      fits.reserve(shares.size());
      for (const GeomPair& pair : geoms.listings) fits.push_back(judge_contact_parameters(*model_, pair, out_, slot));
      const auto best =
          std::ranges::min_element(fits, {}, [](const Finding& fit) { return fit.ratio.value_or(HUGE_VAL); });
      findings.push_back(*best);
      for (std::size_t i = 0; i < shares.size(); ++i) {
        if (&fits[i] == &*best || fits[i].verdict == Verdict::pass) shares[i].push_back(slot);
      }
    }
    return shares;
  }

  [[nodiscard]] FieldPair field_pair_of(const GeomPair& pair) const {
    const auto [margin, gap] = margin_and_gap(*model_, pair);
    return {{*model_, model_->geom_dataid[pair.first], geom_in(*model_, in_, pair.first)},
            geom_in(*model_, in_, pair.second),
            margin,
            gap,
            collider_};
  }

  // Whether a point has more contacts than convex pieces that can give it. The prisms of a field that meet there may
  // each give one.
  [[nodiscard]] bool has_surplus(const GeomsInReach& geoms, const SlotsByPoint& points) const {
    const GeomPair& pair = geoms.listings.front();
    std::vector<GivenContact> repeated;
    std::vector<std::size_t> copies;
    for (const auto& [point, slots] : points) {
      if (slots.size() <= geoms.listings.size()) continue;
      repeated.push_back(contact_in(slots.front(), pair));
      copies.push_back(slots.size());
    }
    if (repeated.empty() || model_->geom_type[pair.first] != shape::hfield) return !repeated.empty();
    const std::vector<std::size_t> prisms = count_source_prisms(field_pair_of(pair), repeated);
    for (std::size_t i = 0; i < copies.size(); ++i) {
      // A contact that no prism can give fails another check.
      if (prisms[i] > 0 && copies[i] > prisms[i] * geoms.listings.size()) return true;
    }
    return false;
  }

  // A clipped patch may repeat a corner, and the two spheres of a capsule may coincide. A sphere or an ellipsoid has
  // neither excuse. A pair that was collided twice repeats all its points.
  [[nodiscard]] std::optional<Finding> find_doubled(const GeomsInReach& geoms) const {
    SlotsByPoint points;
    for (const int slot : geoms.slots)
      points[{tuple_at<3>(out_.at("contact_pos"), slot).at, out_.at("contact_dist").get(slot)}].push_back(slot);
    const GeomPair& pair = geoms.listings.front();
    const bool may_repeat = !reference::is_strictly_convex(model_->geom_type[pair.first]) &&
                            !reference::is_strictly_convex(model_->geom_type[pair.second]);
    const bool few = geoms.slots.size() < std::max<std::size_t>(2 * points.size(), 3) * geoms.listings.size();
    if ((may_repeat && few) || !has_surplus(geoms, points)) return std::nullopt;
    return Finding{.check = "duplicates",
                   .verdict = Verdict::fail,
                   .reason = fmt::format("{} contacts are at only {} points, which multiplies their stiffness",
                                         geoms.slots.size(), points.size())};
  }

  PairJudgement judge_geoms(const GeomsInReach& geoms) {
    std::vector<Finding> findings;
    const std::vector<std::vector<int>> shares = share_out(geoms, findings);
    const GeomPair& leading = geoms.listings.front();
    if (auto doubled = find_doubled(geoms)) findings.push_back(*doubled);
    const bool closed_form = reference::have_closed_forms(*model_, std::array{leading.first, leading.second});
    const bool complete = count_ <= room_;
    bool one_answer = true;
    PairJudgement judged;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      const GeomPair& pair = geoms.listings[i];
      std::vector<GivenContact> contacts;
      for (const int slot : shares[i]) contacts.push_back(contact_in(slot, pair));
      if (model_->geom_type[pair.first] == shape::hfield) {
        judged = judge_field_contacts(field_pair_of(pair), contacts, complete);
      } else {
        const auto [margin, gap] = margin_and_gap(*model_, pair);
        const reference::ShapePair shapes(geom_in(*model_, in_, pair.first), geom_in(*model_, in_, pair.second), margin,
                                          gap, collider_, !contacts.empty());
        judged = judge_contact_properties(shapes, contacts, complete);
        one_answer = one_answer && has_one_answer(shapes);
      }
      std::ranges::move(judged.findings, std::back_inserter(findings));
    }
    if (complete && closed_form && (one_answer || sharp_))
      std::ranges::move(judge_entries(geoms), std::back_inserter(findings));
    judged.findings = findings;
    return judged;
  }

  std::vector<Finding> judge_entries(const GeomsInReach& geoms) {
    // The normals are compared as the first listing has them.
    Arrays out = out_;
    const GeomPair& leading = geoms.listings.front();
    for (const int slot : geoms.slots) {
      const auto is_its_order = [&](const GeomPair& pair) { return pair.first == geom_of(slot, 0); };
      if (sharp_ && std::ranges::none_of(geoms.listings, is_its_order))
        return {contacts_failure(fmt::format("contact {} has its geoms swapped", slot))};
      if (sharp_ || is_its_order(leading)) continue;
      Array& frames = out["contact_frame"] = out.at("contact_frame").clone();
      for (int k = 9 * slot; k < 9 * slot + 3; ++k) frames.set(k, -frames.get(k));
    }
    return judge_contact_entries(out, geoms.slots, sharp_, [&] {
      std::vector<reference::Contact<Bounded>> contacts;
      for (const GeomPair& pair : geoms.listings) {
        const GeomPair ordered = sharp_ ? pair : GeomPair{leading.first, leading.second, pair.listed};
        std::ranges::move(collide(*model_, ordered, poses_), std::back_inserter(contacts));
      }
      return contacts;
    });
  }

  const Arrays &in_, &out_;
  ModelView model_;
  reference::Collider collider_;
  int count_, room_;
  bool sharp_;  // each value of each contact is compared with the reference's
  StepData<Bounded> poses_;
};

}  // namespace

reference::ShapePair shape_pair_of(const reference::StepModel& m, const Arrays& sample, const GeomPair& pair) {
  const auto [margin, gap] = margin_and_gap(m, pair);
  return {geom_in(m, sample, pair.first), geom_in(m, sample, pair.second), margin, gap, collider_in(m, sample, false)};
}

bool has_parameters(const Arrays& out) { return pick(out, parameter_arrays).size() == parameter_arrays.size(); }

std::map<std::pair<int, int>, PairJudgement> judge_each_pair(const Trial& trial) {
  return CollisionJudge(trial).judge();
}

std::vector<Finding> judge_collision(const Trial& trial) {
  std::vector<Finding> findings{{.check = "contacts"}};
  std::map<std::string, std::pair<int, int>> failing_pairs;  // by reason, which names its pair
  for (auto& [geoms, judged] : judge_each_pair(trial)) {
    for (Finding& finding : judged.findings) {
      if (finding.verdict == Verdict::fail && geoms.first >= 0) failing_pairs[finding.reason] = geoms;
      findings.push_back(std::move(finding));
    }
  }
  findings = worst_of_each_check(findings);
  std::map<std::pair<int, int>, Drawing> drawings;
  for (Finding& finding : findings) {
    const auto pair = failing_pairs.find(finding.reason);
    if (pair == failing_pairs.end()) continue;
    const Arrays& in = trial.inputs.front();
    const auto [drawing, is_new] = drawings.try_emplace(pair->second);
    if (is_new)
      drawing->second =
          draw_geoms(*ModelView(in), in, {pair->second.first, pair->second.second}, trial.outputs.front());
    finding.drawing = drawing->second;
  }
  return findings;
}

}  // namespace truestep
