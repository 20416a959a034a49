#include "harness/steppers/dump_stepper.hpp"

#include "harness/check/check.hpp"
#include "truestep/model.hpp"

namespace truestep {
namespace {

// Whether the calls show each of these arrays as an input, with the same values wherever they do.
bool shows_inputs(const std::vector<StageCall>& calls, const Arrays& expected) {
  return std::ranges::all_of(expected, [&](const auto& entry) {
    int shown = 0;
    for (const StageCall& call : calls) {
      if (!call.in.contains(entry.first)) continue;
      if (call.in.at(entry.first).converted(entry.second.type()) != entry.second) return false;
      ++shown;
    }
    return shown > 0;
  });
}

// The name of the first array that the calls show with other values than the model's, or nothing.
std::string first_difference(const std::vector<StageCall>& calls, const Arrays& model) {
  for (const StageCall& call : calls) {
    for (const auto& [name, values] : model) {
      if (call.in.contains(name) && call.in.at(name).converted(values.type()) != values) return name;
    }
  }
  return "";
}

bool is_of_rk4(const StageDump& stage) {
  if (!stage.in.contains("opt_integrator")) return false;
  const Array values = stage.in.at("opt_integrator").whole();
  return values.size() > 0 && values.get(0) == integrator::rk4;
}

}  // namespace

RecordedSteps::RecordedSteps(const fs::path& path, DumpOptions dump_options)
    : dump(open_dump(path)), options(std::move(dump_options)) {
  if (!dump.steps) throw InputError("{} has no /step, so it is no dump of a rollout", dump.source);
  std::int64_t last_world = 0;
  worlds.first = INT64_MAX;
  try {
    const std::int64_t count = DumpReader(dump.stages.front(), options).count();
    for (const StageDump& stage : dump.stages) {
      if (const std::int64_t own = DumpReader(stage, options).count(); own != count)
        throw InputError("/{} has {} samples, and /{} has {}", stage.stage->name(), own,
                         dump.stages.front().stage->name(), count);
    }
    const int evaluations = std::ranges::any_of(dump.stages, is_of_rk4) ? rk4_evaluations : 1;
    for (std::int64_t number = 0; number < count; ++number) {
      const auto [step, world] = step_and_world(dump, number);
      std::vector<std::int64_t>& numbers = samples_[{step, world}];
      numbers.push_back(number);
      if (std::ssize(numbers) > evaluations)
        throw InputError("/step and /world give step {} of world {} {}", step, world,
                         evaluations == 1 ? "twice" : "more often than RK4 has evaluations");
      steps = std::max(steps, step + 1);
      worlds.first = std::min(worlds.first, world);
      last_world = std::max(last_world, world);
    }
  } catch (const InputError& error) {
    throw InputError("{}: {}", dump.source, error.what());
  }
  worlds.count = static_cast<int>(std::min(last_world - worlds.first + 1, limit::worlds));
}

std::int64_t RecordedSteps::sample(std::int64_t step, std::int64_t world, int evaluation) const {
  const auto found = samples_.find({step, world});
  if (found == samples_.end()) throw InputError("{} has no step {} of world {}", dump.source, step, world);
  if (evaluation >= std::ssize(found->second))
    throw InputError("{} has only {} of the four evaluations of step {} of world {}", dump.source, found->second.size(),
                     step, world);
  return found->second[evaluation];
}

DumpStepper::DumpStepper(const Scenario& scenario, WorldRange worlds, std::shared_ptr<const RecordedSteps> recorded)
    : HostStepper(scenario, worlds, "dump", recorded->options), recorded_(std::move(recorded)) {
  reset();
}

void DumpStepper::start(const Arrays& state) {
  first_state_ = pick(state, {"qpos", "qvel"});
  follows_.assign(worlds().count, true);
}

std::vector<std::vector<StageCall>> DumpStepper::advance(std::int64_t step, int evaluation, const Array& controls) {
  std::vector<std::vector<StageCall>> calls(worlds().count);
  std::set<std::string> assumed;
  const bool first = step == 0 && evaluation == 0;
  for (int world = 0; world < worlds().count; ++world) {
    const std::int64_t sample = recorded_->sample(step, worlds().first + world, evaluation);
    for (const StageDump& stage : recorded_->dump.stages) {
      try {
        const Samples one = one_sample(DumpReader(stage, recorded_->options).read(sample, 1, assumed), 0);
        calls[world].push_back({stage.stage, one.in, one.out});
      } catch (const InputError& error) {
        throw InputError("{}: {}", recorded_->dump.source, error.what());
      }
    }
    if (const std::string name = first ? first_difference(calls[world], scenario().model) : ""; !name.empty()) {
      throw InputError("{} is of another model than {}, since its {} differs; truestep check judges a dump by itself",
                       recorded_->dump.source, scenario().name, name);
    }
    Arrays expected = first ? sample_of(first_state_, world) : Arrays{};
    if (first) expected.insert(scenario().model.begin(), scenario().model.end());
    if (controls.size() > 0) expected["ctrl"] = controls[world];
    follows_[world] = follows_[world] && shows_inputs(calls[world], expected);
  }
  return calls;
}

}  // namespace truestep
