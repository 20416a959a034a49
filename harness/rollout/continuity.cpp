#include "harness/rollout/continuity.hpp"

#include <cmath>
#include <compare>

#include "harness/check/judging.hpp"
#include "harness/core/parallel.hpp"
#include "harness/rollout/whole_step.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/stages/common/trees.hpp"

namespace truestep {
namespace {

// An engine may normalise its quaternions again. Each normalisation leaves an entry within 4 roundings of the unit
// quaternion's, and we count with twice the unit roundoff.
constexpr double renormalisation = 16 * 0x1p-24;

bool is_zero(const Array& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values.get(i) != 0) return false;
  }
  return true;
}

// The inputs that a right engine need not take over as they are.
bool is_free(const StageCall& call, const Field& field) {
  // Another order gives other ids, and a stage that takes no count of the contacts may be given only some of them.
  if (field.count() != nullptr) return field.integer || !call.in.contains(field.count());
  // An adapter without actuators applies the controls as forces.
  if (field.array == "qfrc_applied") return !call.in.contains("ctrl") && !call.in.contains("actuator_gear");
  // An integrator may be given the whole force at once, as the sum of the two or as M qacc.
  return (field.array == "qfrc_smooth" || field.array == "qfrc_constraint") && call.in.contains("qfrc_constraint") &&
         is_zero(call.in.at("qfrc_constraint"));
}

// Without its layout and its padding. It is empty if the call is malformed, which the stage's judge reports.
std::optional<StageCall> in_own_form(StageCall call, const DumpOptions& options) {
  // The model is large, and only these of its arrays say anything here.
  static const std::vector<std::string> telling{"dof_parentid", "dof_simplenum", "actuator_gear", "rules"};
  if (call.constants != nullptr) {
    call.in.merge(pick(*call.constants, telling));
    return call;
  }
  if (is_whole_step(call)) return call;
  std::erase_if(call.in, [](const auto& entry) {
    return find_model_field(entry.first) != nullptr && std::ranges::count(telling, entry.first) == 0;
  });
  try {
    std::set<std::string> assumed;
    Samples one = one_sample(read_one_call(*call.stage, call.in, call.out, options, assumed), 0);
    std::erase_if(one.in, [&](const auto& entry) { return !call.in.contains(entry.first); });
    return StageCall{call.stage, one.in, one.out};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// Contacts and rows may change their order between two stages, so their values are sorted.
std::vector<float> values_in_use(const Field& field, const Array& values, const Arrays& counts) {
  std::vector<float> used(used_values(field.array, values, counts));
  for (std::size_t i = 0; i < used.size(); ++i) used[i] = static_cast<float>(values.get(i));
  if (field.count() != nullptr)
    std::ranges::sort(used, [](float a, float b) { return std::is_lt(std::strong_order(a, b)); });
  return used;
}

}  // namespace

ContinuityTest::ContinuityTest(const Stepper& stepper) : stepper_(stepper), states_(stepper.worlds().count) {
  for (int world = 0; world < stepper.worlds().count && !stepper.is_recorded(); ++world) {
    const Arrays start = stepper.scenario().initial_state(stepper.worlds().first + world);
    for (const step::State& row : step::state) {
      if (start.contains(row.name)) {
        states_[world][row.name] = {start.at(row.name), "the start has"};
      } else if ((row.traits & step::defaulted) != 0) {
        states_[world][row.name] = {filled(Type::float32, {}, row.initial), "the start has"};
      }
    }
  }
}

std::string ContinuityTest::first_break(const StageCall& call, const Sources& sources) {
  for (const Field& field : call.stage->inputs()) {
    if (field.constant || !call.in.contains(field.name) || !sources.contains(field.array) || is_free(call, field))
      continue;
    const Array& input = call.in.at(field.name);
    const auto& [source, origin] = sources.at(field.array);
    if (input == source) continue;
    const std::vector<float> taken = values_in_use(field, input, call.in);
    std::vector<float> given = values_in_use(field, source, call.in);
    if (source.shape().empty()) given.assign(taken.size(), given.front());
    if (taken.size() != given.size())
      return fmt::format("{} takes {} values of {}, and {} {}", call.stage->name(), taken.size(), field.name, origin,
                         given.size());
    const double slack = field.array == "qpos" || field.array == "mocap_quat" ? renormalisation : 0;
    for (std::size_t i = 0; i < taken.size(); ++i) {
      const bool both_nan = std::isnan(taken[i]) && std::isnan(given[i]);
      if (taken[i] == given[i] || both_nan || std::abs(double{taken[i]} - given[i]) <= slack * std::abs(given[i]))
        continue;
      return fmt::format("{} takes {}{} = {:.9g}, and {} {:.9g}", call.stage->name(), field.name,
                         field.count() != nullptr ? "" : input.position(i), taken[i], origin, given[i]);
    }
  }
  return "";
}

void ContinuityTest::take_outputs(const StageCall& call, Sources& sources) const {
  const std::string origin = call.stage->name() + " gave";
  for (const Field& field : call.stage->outputs()) {
    if (call.out.contains(field.name)) sources[field.array] = {call.out.at(field.name), origin};
  }
  // An engine's no-slip changes the solve's answer unseen, and so does a tree that falls asleep.
  if (stepper_.has_unseen_choices() && call.stage->is(step::iterative)) {
    for (const char* name : {"qacc", "efc_force", "qfrc_constraint"}) sources.erase(name);
  }
  if (call.in.contains("qacc")) sources.try_emplace("qacc", Source{call.in.at("qacc"), origin});
  if (call.out.contains("M") && call.in.contains("dof_parentid")) {
    const auto dense = dense_mass(forest_of(call.in), to_vector<double>(call.out.at("M")));
    sources["dense_M"] = {to_array(dense, Type::float32), origin};
  }
}

std::string ContinuityTest::observe_world(std::int64_t step, int world, const DumpOptions& options) {
  if (std::string reason = stepper_.broken_promise(world); !reason.empty()) return reason;
  const Scenario& scenario = stepper_.scenario();
  Sources sources = states_[world];
  // The solve's answer does not depend on its start, so that is held only to a promise.
  if (!stepper_.keeps_warm_start()) sources.erase("qacc_warmstart");
  if (stepper_.has_unseen_choices()) sources.erase("tree_asleep");
  if (sources.contains("ctrl")) {
    const Array controls = sources.at("ctrl").values.converted(Type::float32).clone();
    scenario.write_controls(stepper_.worlds().first + world, step, controls.values<float>());
    sources["ctrl"] = {controls, "the step was given"};
  }
  std::optional<StageCall> adhering;
  for (StageCall& shown : stepper_.brief_calls(world)) {
    if (shown.stage->is(step::in_solve)) continue;
    std::optional<StageCall> call = in_own_form(std::move(shown), options);
    // The reader may yet make something of its values, such as a matrix that has only one triangle.
    if (call && call->constants != nullptr && !first_break(*call, sources).empty())
      call = in_own_form(whole_call(*call), options);
    if (!call) continue;
    if (std::string reason = call->constants != nullptr ? "" : first_break(*call, sources); !reason.empty())
      return reason;
    if (call->stage->name() == "dynamics" && call->in.contains("ncon")) adhering = call;
    take_outputs(*call, sources);
  }
  // Adhesion takes the contacts of a later stage.
  if (std::string reason = adhering ? first_break(*adhering, sources) : ""; !reason.empty()) return reason;
  for (const step::State& row : step::state) {
    if (row.carried_from == nullptr) continue;
    states_[world].erase(row.name);
    if (sources.contains(row.carried_from))
      states_[world][row.name] = {sources.at(row.carried_from).values, "the step before ended with"};
  }
  return "";
}

void ContinuityTest::observe(std::int64_t step) {
  if (result_.verdict == Verdict::fail) return;
  std::vector<std::string> breaks(states_.size());
  const DumpOptions options = stepper_.stages().front().options;
  parallel_for(stepper_.worlds().count, [&](int world) { breaks[world] = observe_world(step, world, options); });
  const auto first = std::ranges::find_if_not(breaks, &std::string::empty);
  if (first == breaks.end()) return;
  result_ = {.check = result_.check,
             .verdict = Verdict::fail,
             .reason = *first,
             .step = step,
             .world = stepper_.worlds().first + (first - breaks.begin())};
}

}  // namespace truestep
