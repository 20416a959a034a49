// The `collision` stage.
#include "reference/step/collision.hpp"

#include <numeric>

#include "harness/core/text.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/stages/step_stage.hpp"
#include "harness/stages/trees.hpp"

namespace truestep {
namespace {

using reference::Contact;
using Geoms = std::pair<int, int>;

// Two boxes that are stacked exactly have dozens of ties.
constexpr int most_tries_of_a_pair = 2000;

// An engine may turn vectors by the quaternion that geom_xmat was made from. That takes four roundings, and the square
// of its length is off by up to four more.
constexpr int quaternion_roundings = 8;

// A kernel's contacts for one pair of geoms, whatever their order.
class PairJudge {
 public:
  PairJudge(const Arrays& out, Geoms geoms, std::vector<int> slots)
      : out_(out),
        slots_(std::move(slots)),
        where_(fmt::format("between geoms {} and {}, ", geoms.first, geoms.second)) {}

  // `collide` gives the reference's contacts, with the ties as they are being tried.
  void judge(const std::function<std::vector<Contact<Bounded>>()>& collide, std::vector<Finding>& findings) const {
    std::optional<Finding> first;
    Finding last;
    const reference::TieSearch search = reference::search_ties(
        [&] {
          last = match(collide());
          if (!first) first = last;
          return last.verdict == Verdict::pass;
        },
        most_tries_of_a_pair);
    if (search.outcome == reference::TieSearch::fits) findings.push_back(last);
    if (search.outcome == reference::TieSearch::misfit) findings.emplace_back(*first).reason.insert(0, where_);
    if (const auto tie = describe_tie(search, where_)) findings.push_back(*tie);
  }

 private:
  [[nodiscard]] Finding compare_with(const Contact<Bounded>& contact, int slot) const {
    if (const double dim = out_.at("contact_dim").get(slot); dim != contact.dim)
      return {.check = "contacts",
              .verdict = Verdict::fail,
              .reason = fmt::format("contact_dim[{}] is {}, and should be {}", slot, dim, contact.dim)};
    const auto count = static_cast<Index>(contact.values.size());
    std::vector<std::pair<const char*, int>> places;
    WideVector value(count);
    WideVector truth(count);
    WideVector bound(count);
    for (const auto& [name, width] : reference::contact_arrays) {
      const Array& values = out_.at(name);
      for (int index = slot * width; index < (slot + 1) * width; ++index) {
        const auto i = static_cast<Index>(places.size());
        places.emplace_back(name, index);
        value[i] = values.get(index);
        truth[i] = contact.values[i].value();
        bound[i] = contact.values[i].error() + std::numeric_limits<float>::min();
      }
    }
    const auto entry = [&](Index i) { return places[i].first + out_.at(places[i].first).position(places[i].second); };
    return compare_entries("bound-contact", entry, value, truth, bound);
  }

  // Each of the reference's contacts takes the kernel's that fits it best. The surest choose first.
  [[nodiscard]] Finding match(std::vector<Contact<Bounded>> contacts) const {
    if (contacts.size() != slots_.size())
      return {.check = "contacts",
              .verdict = Verdict::fail,
              .reason = fmt::format("it has {} contacts, and should have {}", slots_.size(), contacts.size())};
    std::ranges::stable_sort(contacts, {}, [](const Contact<Bounded>& one) { return one.values[1].error(); });
    std::vector<int> left = slots_;
    std::vector<Finding> found{{.check = "contacts"}};
    for (const Contact<Bounded>& contact : contacts) {
      std::vector<Finding> fits(left.size());
      std::ranges::transform(left, fits.begin(), [&](int slot) { return compare_with(contact, slot); });
      const auto best =
          std::ranges::min_element(fits, {}, [](const Finding& one) { return one.ratio.value_or(1e300); });
      left.erase(left.begin() + (best - fits.begin()));
      if (found.emplace_back(*best).verdict == Verdict::fail) break;
    }
    return worst_of(found);
  }

  const Arrays& out_;
  std::vector<int> slots_;
  std::string where_;
};

class Collision final : public StepStage {
 public:
  [[nodiscard]] std::string name() const override { return "collision"; }
  [[nodiscard]] std::string summary() const override {
    return "the contacts among planes, spheres, capsules and boxes";
  }
  [[nodiscard]] std::vector<Field> inputs() const override {
    return step_fields("geom_xpos geom_xmat nconmax") + model_fields();
  }
  [[nodiscard]] std::vector<Field> outputs() const override { return step_fields(contact_names); }
  [[nodiscard]] std::vector<std::string> needed_outputs() const override { return split(contact_names, ' '); }
  [[nodiscard]] std::vector<Field> truth_fields() const override { return outputs(); }

  // There is room for one more pair than the truth has, which a tie may add.
  void link_inputs(const Golden& golden, Arrays& in) const override {
    if (!in.empty() || !golden.stages.contains("dynamics")) return;
    link_from(golden, {"dynamics"}, inputs(), in);
    const Array counts =
        for_each_sample(in, [](const Arrays& sample) { return pick(find<double>(sample), {"ncon"}); }).at("ncon");
    const int most = *std::ranges::max_element(counts.values<std::int32_t>()) + most_contacts_of_a_pair;
    in["nconmax"] = filled(Type::int32, counts.shape(), std::min<int>(most, limit::contacts));
  }

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    return padded(find<reference::Exact>(sample), outputs(), "contacts", integer(sample, "nconmax"));
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    const Arrays& out = trial.outputs.front();
    const auto failure = [](const std::string& reason) {
      return std::vector<Finding>{{.check = "contacts", .verdict = Verdict::fail, .reason = reason}};
    };
    const int count = integer(out, "ncon");
    if (const int room = out.at("contact_dim").extent(0); count < 0 || count > room)
      return failure(fmt::format("ncon is {}, and the buffer holds {} contacts", count, room));
    std::map<Geoms, std::vector<int>> slots;
    const auto geoms = out.at("contact_geom").values<std::int32_t>();
    for (int slot = 0; slot < count; ++slot) slots[{geoms[2 * slot], geoms[2 * slot + 1]}].push_back(slot);

    const ModelView model(trial.inputs.front());
    const Arrays poses = pick(trial.inputs.front(), {"geom_xpos", "geom_xmat"});
    Sheet<double> rough = sheet_of<double>(poses);
    Sheet<Bounded> sheet = sheet_of<Bounded>(poses);
    for (Bounded& entry : sheet.reals["geom_xmat"]) {
      if (trial.elsewhere)
        entry = {entry.value(), static_cast<double>(rounding_of(Type::float32).gamma(quaternion_roundings))};
    }
    // A model may list one pair of geoms twice.
    std::map<Geoms, std::vector<reference::GeomPair>> close;
    for (const reference::GeomPair& pair : reference::geom_pairs(*model)) {
      if (!are_far_apart(*model, pair, rough.reals["geom_xpos"].data(), rough.reals["geom_xmat"].data()))
        close[{pair.first, pair.second}].push_back(pair);
    }
    for (const auto& [pair, own] : slots) {
      if (!close.contains(pair))
        return failure(fmt::format("contact {} is between geoms {} and {}, which are far apart, filtered or swapped",
                                   own.front(), pair.first, pair.second));
    }
    std::vector<Finding> findings{{.check = "contacts"}};
    for (const auto& entry : close) {
      const auto collide_all = [&] {
        std::vector<Contact<Bounded>> contacts;
        for (const auto& pair : entry.second)
          std::ranges::move(collide(*model, pair, sheet), std::back_inserter(contacts));
        return contacts;
      };
      PairJudge(out, entry.first, slots[entry.first]).judge(collide_all, findings);
    }
    return worst_of_each_check(findings);
  }

 private:
  template <class Real>
  static Arrays find(const Arrays& sample) {
    auto sheet = sheet_of<Real>(pick(sample, {"geom_xpos", "geom_xmat"}));
    reference::collision(*ModelView(sample), sheet);
    return arrays_of(sheet, step_fields(contact_names), 0);
  }
};

}  // namespace

const Stage& collision_stage() {
  static const Collision stage;
  return stage;
}

}  // namespace truestep
