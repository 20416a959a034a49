#include "harness/explain/explanation.hpp"

#include "harness/core/text.hpp"
#include "harness/explain/causes.hpp"
#include "harness/explain/true_run.hpp"
#include "harness/stages/collision/drawing.hpp"
#include "harness/step/model.hpp"
#include "harness/step/names.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

constexpr std::size_t most_drawn_geoms = 12;

bool is_untrusted(double conditioning) { return conditioning > thresholds::solve::worst_conditioning; }

Explanation cause_in_truth(const Inquiry& inquiry, int from, Detail detail) {
  if (Found found = find_absurd_setting(inquiry, from)) return *found;
  if (Found found = inquiry.recording.has_inputs ? find_absurd_input(inquiry, from) : std::nullopt) return *found;
  if (Found found = find_deep_contact(inquiry, from)) return *found;
  // Such rows can defeat the model's solver in float64 too, though its answer would be sound.
  for (int step = from; step < inquiry.end && inquiry.recording.speed_at(step) < 1; ++step) {
    if (!is_untrusted(inquiry.truth(step).worst_conditioning)) continue;
    if (!blows_up_in_truth(inquiry.recording, from, {.converged = true})) return explain_conditioning(inquiry, step);
    break;
  }
  return explain_instability(inquiry, from, detail);
}

// The failure of the step that has left the truth comes before any other, which may have done no harm.
Found cause_in_engine(const Inquiry& inquiry) {
  const Recording& recording = inquiry.recording;
  const std::optional<int> departure = inquiry.first_departure();
  const auto failure_from = [&](int first, int last) {
    const auto found = std::ranges::find_if(recording.failures, [&](const StageFailure& one) {
      const auto step = static_cast<int>(one.step - recording.first_step);
      if (step < first || step > last) return false;
      // A stage that solves with a matrix which float32 cannot take may end anywhere.
      return step::has_word("dynamics collision rows sensors", one.stage) || step < inquiry.first ||
             !inquiry.blows_up || !is_untrusted(inquiry.truth(step).worst_conditioning);
    });
    return found != recording.failures.end() ? Found(explain_failure(recording, *found)) : std::nullopt;
  };
  if (departure) {
    if (Found found = failure_from(*departure, *departure)) {
      // The same fault may have been at work before it showed.
      Found earlier = failure_from(inquiry.onset, *departure);
      return earlier->stage == found->stage ? earlier : found;
    }
    if (is_untrusted(inquiry.truth(*departure).worst_conditioning)) return explain_conditioning(inquiry, *departure);
  }
  if (Found found = departure ? std::nullopt : failure_from(0, inquiry.end - 1)) return found;
  // Where nothing has come of it, it is a cause only if a rounding may take every digit of the answer.
  const double least = inquiry.blows_up ? thresholds::solve::worst_conditioning : 1;
  for (int step = inquiry.blows_up ? inquiry.onset : inquiry.first; step < departure.value_or(inquiry.end); ++step) {
    const TrueStep& truth = inquiry.truth(step);
    if ((truth.differs && inquiry.blows_up ? truth.worst_conditioning : truth.conditioning) > least)
      return explain_conditioning(inquiry, step);
  }
  if (!recording.has_inputs && is_untrusted(inquiry.truth(inquiry.end - 1).worst_conditioning))
    return explain_conditioning(inquiry, inquiry.end - 1);
  return std::nullopt;
}

// The recorded world blows up, though the true steps from its onset do not, and no stage is known to fail.
Explanation cause_of_later_rise(const Inquiry& inquiry, Detail detail) {
  const Recording& recording = inquiry.recording;
  // Other contact points or a rounding may have led the engine to a state from which the truth blows up too.
  const std::optional<int> departure = inquiry.first_departure();
  for (int from = inquiry.onset + 1; from <= departure.value_or(inquiry.end - 1); ++from) {
    if (!recording.has_inputs && recording.speed_at(from) > 0.1) break;
    if (blows_up_in_truth(recording, from)) return cause_in_truth(inquiry, from, detail);
  }
  if (departure) return explain_departure(inquiry, *departure);
  for (int step = inquiry.end - 1; step >= inquiry.onset; --step) {
    if (inquiry.truth(step).differs) return explain_other_contacts(inquiry, step);
  }
  if (!recording.has_inputs) {
    return {.gap =
                "the true steps from its states are sound, so the cause is in what the dump lacks: a control, a "
                "force, this world's parameters, or the engine"};
  }
  const int last = inquiry.end - 1;
  if (recording.speed_at(inquiry.end) < (recording.has_right_stages(last) ? 1.1 : 1.01))
    return {.sentences = {"The world has only just passed the speed limit, and each step is near the true one."}};
  return {.gap = "each step ends near the true one, and yet the true steps do not blow up"};
}

Explanation find_cause(const Inquiry& inquiry, Detail detail) {
  const Recording& recording = inquiry.recording;
  if (!recording.scenario.is_covered()) {
    if (recording.overflow) return explain_overflow(inquiry);
    if (!recording.failures.empty() && !inquiry.blows_up) return explain_failure(recording, recording.failures.front());
    const Golden features{.uncovered = recording.scenario.uncovered};
    return {.gap = "the reference cannot take this model's step, since it does not cover " +
                   join(features.features_against_rollouts(), "; ")};
  }
  if (Found found = find_missing_inertia(recording, inquiry.onset)) return *found;
  // What has failed or overflowed while the truth was blowing up is an effect.
  const bool is_rising = inquiry.blows_up || recording.speed_at(inquiry.end) > 4 * recording.speed_at(inquiry.onset) ||
                         recording.speed_at(inquiry.end) > 0.1;
  if (is_rising && blows_up_in_truth(recording, inquiry.onset)) {
    Explanation found = cause_in_truth(inquiry, inquiry.onset, detail);
    if (found.cause != Trouble::none || (!recording.overflow && recording.failures.empty())) return found;
  }
  if (recording.overflow) return explain_overflow(inquiry);
  if (Found found = cause_in_engine(inquiry)) return *found;
  if (!inquiry.blows_up && recording.speed_at(inquiry.episode) >= 1)
    return {.sentences = {"The world was set to a speed over the limit, and has not blown up from there."}};
  if (!inquiry.blows_up) return {.sentences = {"Nothing has blown up, and no stage has failed."}};

  return cause_of_later_rise(inquiry, detail);
}

// Those of the bodies that a fault's names lead to.
std::vector<int> geoms_named(const Scenario& scenario, const std::vector<std::string>& names) {
  std::set<int> bodies;
  for (const auto& [kind, all] : scenario.names) {
    for (int id = 0; id < std::ssize(all); ++id) {
      if (std::ranges::count(names, all[id]) == 0) continue;
      const auto of = [&](const char* array, int index) {
        return index < scenario.model.at(array).extent(0) ? index_in(scenario.model, array, index) : 0;
      };
      if (kind == "body") bodies.insert(id);
      if (kind == "geom") bodies.insert(of("geom_bodyid", id));
      if (kind == "joint") bodies.insert(of("dof_bodyid", of("jnt_dofadr", id)));
    }
  }
  return geoms_of_bodies(scenario.model, bodies);
}

void add_pictures(const Inquiry& inquiry, Explanation& found) {
  const Recording& recording = inquiry.recording;
  for (int step = inquiry.first; step <= inquiry.end; ++step) {
    const TrueStep& truth = step < inquiry.end ? inquiry.truth(step) : TrueStep{};
    found.history.push_back(
        {recording.first_step + step, truth.energy, recording.speed_at(step), truth.depth, truth.conditioning});
  }
  const int step = std::clamp(found.step, inquiry.first, inquiry.end - 1);
  const Arrays& poses = inquiry.truth(step).arrays;
  const auto shown = recording.shown.find(recording.first_step + step);
  const StageCall* collision =
      shown != recording.shown.end() ? find_call(shown->second, *find_stage("collision")) : nullptr;
  if (found.geoms.empty() && !found.drawing) found.geoms = geoms_named(recording.scenario, found.names);
  if (found.geoms.empty() || poses.empty()) return;
  // With whatever they touch.
  std::vector<int> geoms = found.geoms;
  for (int end = 0; end < 2 * index_in(poses, "ncon", 0) && found.stage != "collision"; ++end) {
    const int other = index_in(poses, "contact_geom", end ^ 1);
    if (std::ranges::count(found.geoms, index_in(poses, "contact_geom", end)) > 0 &&
        std::ranges::count(geoms, other) == 0)
      geoms.push_back(other);
  }
  geoms.resize(std::min(geoms.size(), most_drawn_geoms));
  found.drawing =
      draw_geoms(*ModelView(recording.scenario.model), poses, geoms, collision != nullptr ? collision->out : Arrays{});
  const ModelNames names(recording.scenario, poses);
  for (std::size_t i = 0; i < geoms.size(); ++i) found.drawing->geoms[i].label = names.of_shape(geoms[i]);
}

}  // namespace

std::vector<int> geoms_of_bodies(const Arrays& model, const std::set<int>& bodies) {
  std::vector<int> geoms;
  for (int geom = 0; geom < model.at("geom_bodyid").extent(0); ++geom) {
    if (bodies.contains(index_in(model, "geom_bodyid", geom))) geoms.push_back(geom);
  }
  // Those that collide come first, since a drawing has room for few.
  std::ranges::stable_sort(geoms, {}, [&](int geom) {
    return (index_in(model, "geom_contype", geom) | index_in(model, "geom_conaffinity", geom)) == 0;
  });
  return geoms;
}

std::vector<int> geoms_at_dof(const Arrays& model, int dof) {
  const int body = index_in(model, "dof_bodyid", dof);
  const int parent = index_in(model, "body_parentid", body);
  return geoms_of_bodies(model, {body, parent != 0 ? parent : body});
}

Explanation explain(const Recording& recording, Detail detail) {
  const auto is_finite = [](const auto& entry) {
    return entry.second.type() == Type::int32 ||
           entry.second.first_non_finite(entry.second.size()) == entry.second.size();
  };
  Found found = find_unfit_value(recording);
  if (found && (detail == Detail::brief || !std::ranges::all_of(recording.scenario.model, is_finite))) return *found;
  const Inquiry inquiry(recording);
  if (!found) found = find_cause(inquiry, detail);
  if (found->cause == Trouble::none) found = find_runaway_activation(recording, detail).value_or(*found);
  if (detail == Detail::full) add_pictures(inquiry, *found);
  return *found;
}

}  // namespace truestep
