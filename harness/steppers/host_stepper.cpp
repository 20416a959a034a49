#include "harness/steppers/host_stepper.hpp"

#include <chrono>

#include "harness/core/parallel.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

// Returns whether the values are in range.
bool fold_values(std::uint64_t& hash, const Array& values, std::size_t count) {
  const bool real = values.type() != Type::int32;
  const Array words = real ? values.converted(Type::float32) : values;
  bool in_range = true;
  for (const std::uint32_t word : words.values<std::uint32_t>().first(count)) {
    hash = watch::fold(hash, word, real);
    in_range = in_range && (!real || watch::is_in_range(word));
  }
  return in_range;
}

}  // namespace

void HostStepper::reset() {
  evaluations_ = 0;
  calls_.clear();
  stage_hashes_.clear();
  watched_.assign(worlds().count, {});
  start(scenario().initial_states(worlds().first, worlds().count));
}

Array HostStepper::controls_of(std::int64_t step) const {
  const std::int64_t actuators = scenario().start.contains("ctrl") ? scenario().start.at("ctrl").extent(0) : 0;
  Array controls(Type::float32, {worlds().count, actuators});
  for (int world = 0; world < worlds().count && actuators > 0; ++world)
    scenario().write_controls(worlds().first + world, step, controls[world].values<float>());
  return controls;
}

void HostStepper::evaluate() {
  const std::int64_t step = evaluations_ / scenario().evaluations();
  const Array controls = controls_of(step);
  const std::size_t shown_before = stages().size();
  auto earlier =
      std::exchange(calls_, advance(step, static_cast<int>(evaluations_ % scenario().evaluations()), controls));
  clear_in_parallel(earlier);
  if (calls_.front().empty()) throw InputError("{} shows no stage of step {}", kernel_, step);
  if (evaluations_ > 0 && stages().size() != shown_before)
    throw InputError("{} shows {} stages of step {}, and showed {} before", kernel_, stages().size(), step,
                     shown_before);
  stage_hashes_.resize(calls_.size() * calls_.front().size());
  parallel_for(worlds().count, [&](int world) { watch_world(world); });
  ++evaluations_;
}

void HostStepper::watch_world(int world) {
  bool in_range = true;
  for (const step::State& row : step::state) {
    if (row.carried_from == nullptr) continue;
    const Array values = read(row.carried_from, world);
    in_range = fold_values(watched_[world].hash, values, values.size()) && in_range;
  }
  watched_[world].events = in_range ? 0 : watch::not_finite;

  std::uint64_t* hash = &stage_hashes_[world * calls_[world].size()];
  for (const StageCall& call : calls_[world]) {
    const Arrays counts = counts_of(call);
    for (const auto& [name, values] : call.out) fold_values(*hash, values, used_values(name, values, counts));
    ++hash;
  }
}

std::vector<ShownStage> HostStepper::stages() const {
  std::vector<ShownStage> shown;
  if (calls_.empty()) return shown;
  for (const StageCall& call : calls_.front())
    shown.push_back({call.stage, call.stage->name() + "/" + kernel_, options_of(*call.stage)});
  return shown;
}

DumpOptions HostStepper::options_of(const Stage& stage) const {
  DumpOptions options = options_;
  // An engine in float64 is held to the bounds of float32 throughout, since its searches stop long before its floor.
  if (is_engine() && !stage.is(step::on_model)) options.precision = 32;
  return options;
}

std::vector<StageCall> HostStepper::calls(int world) const {
  std::vector<StageCall> whole;
  std::ranges::transform(calls_.at(world), std::back_inserter(whole), whole_call);
  return whole;
}

Array HostStepper::read(const std::string& array, int world) const {
  // A later stage may write an array again.
  Array latest;
  for (const StageCall& call : calls_.at(world)) {
    for (const Field& field : call.stage->outputs()) {
      if (field.array == array && call.out.contains(field.name)) latest = call.out.at(field.name);
    }
  }
  return latest;
}

double HostStepper::time(const std::function<void()>& work) const {
  const auto started = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

}  // namespace truestep
