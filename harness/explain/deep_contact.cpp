// The cause `deep-contact`.
#include "harness/explain/causes.hpp"
#include "harness/explain/true_run.hpp"
#include "harness/stages/collision/judge.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/step/model.hpp"
#include "harness/step/names.hpp"

namespace truestep {
namespace {

// A contact is deep from this share of the thinner geom on, and after a reset also from this length on.
constexpr double deep_share = 0.25, deep_after_reset = 0.01;
// It has to add this share of the speed limit in its first step.
constexpr double least_gain = 0.01;

struct Overlap {
  int first, second;
  double depth = 0, thickness = 0;
  double push = 0;  // its force times the acceleration that its rows ask for, which goes as the energy that it adds
};

double thickness_of(const reference::StepModel& m, int geom) {
  if (m.geom_type[geom] == shape::hfield) return HUGE_VAL;
  return reference::convex_of_geom(m, geom, {}, {{1, 0, 0, 0, 1, 0, 0, 0, 1}}).thickness();
}

std::vector<Overlap> overlaps_in(const reference::StepModel& m, const Arrays& step) {
  std::map<std::pair<int, int>, Overlap> pairs;
  const auto pair_of = [&](int contact) -> Overlap& {
    const int first = index_in(step, "contact_geom", 2 * contact);
    const int second = index_in(step, "contact_geom", 2 * contact + 1);
    return pairs.try_emplace({first, second}, Overlap{first, second}).first->second;
  };
  for (int contact = 0; contact < integer(step, "ncon"); ++contact)
    pair_of(contact).depth = std::max(pair_of(contact).depth, -step.at("contact_dist").get(contact));
  for (int row = 0; row < integer(step, "nefc"); ++row) {
    if (index_in(step, "efc_type", row) >= row_type::frictionless)
      pair_of(index_in(step, "efc_id", row)).push += step.at("efc_force").get(row) * step.at("efc_aref").get(row);
  }
  std::vector<Overlap> overlaps;
  for (auto& [geoms, overlap] : pairs) {
    overlap.thickness = std::min(thickness_of(m, overlap.first), thickness_of(m, overlap.second));
    overlaps.push_back(overlap);
  }
  return overlaps;
}

}  // namespace

Found find_deep_contact(const Inquiry& inquiry, int from) {
  const Recording& recording = inquiry.recording;
  const ModelView m(recording.scenario.model);
  // Bodies that an explosion has thrown go deep too, so the world must still have about the speed that it began with.
  const double calm = std::max(4 * recording.speed_at(inquiry.first), 0.1);
  for (int step = from; step < inquiry.end && recording.speed_at(step) <= calm; ++step) {
    const Arrays& arrays = inquiry.truth(step).arrays;
    const bool was_set = recording.steps[step].was_set;
    const std::vector<Overlap> overlaps = arrays.empty() ? std::vector<Overlap>{} : overlaps_in(*m, arrays);
    if (overlaps.empty()) continue;
    const auto deep_from = [&](const Overlap& one) {
      return std::min(deep_share * one.thickness, was_set ? deep_after_reset : HUGE_VAL);
    };
    const Overlap hardest = std::ranges::max(overlaps, {}, &Overlap::push);
    const double gain = recording.speed(arrays.at("qvel_next")) - recording.speed_at(step);
    if (hardest.depth < deep_from(hardest) || gain < least_gain) continue;
    Changes without;
    for (const Overlap& one : overlaps) {
      if (one.depth >= deep_from(one) / 2) without.ignored_pairs.insert(std::minmax(one.first, one.second));
    }
    // Without those contacts the bodies go on into others, so only the steps that were recorded can be asked for.
    const double stop = std::min(recording.speed_at(inquiry.end), std::max(1.0, 4 * recording.speed_at(step)));
    const std::vector<double> speeds = true_speeds(recording, step, 0, stop, without);
    if (speeds.back() >= stop && std::ssize(speeds) <= inquiry.end - step + 1) continue;

    const ModelNames names(recording.scenario, arrays);
    const std::string first = names.of_geom(hardest.first);
    const std::string pair = fmt::format("{} and {}", first, names.of_geom(hardest.second));
    Explanation found{.cause = Trouble::deep_contact, .step = step, .stage = "collision", .names = names.mentioned()};
    found.geoms = {hardest.first, hardest.second};
    const bool is_start = recording.first_step + step == 0;
    found.sentences = {
        fmt::format("{} {} {:.3g} mm into one another, and the thinner is {:.3g} mm thick.",
                    was_set ? is_start ? "The start has" : "A reset put" : "A fast body has carried", pair,
                    1e3 * hardest.depth, 1e3 * hardest.thickness),
        "Their contact throws them apart, in the true step too. Without it the true step does not blow up."};
    return found;
  }
  return std::nullopt;
}

}  // namespace truestep
