#include "harness/rollout/foreign_steps.hpp"

#include "harness/check/check.hpp"
#include "harness/check/judging.hpp"
#include "harness/core/parallel.hpp"
#include "harness/rollout/whole_step.hpp"

namespace truestep {
namespace {

class ForeignJudge {
 public:
  ForeignJudge(const ShownStage& shown, const Stepper& stepper, const std::vector<ShadowedStep*>& steps)
      : shown_(shown), stage_(*shown.stage), stepper_(stepper), precision_(find_precision_of(shown, steps)) {
    for (ShadowedStep* step : steps)
      samples_.push_back({step, &*std::ranges::find(step->calls, &stage_, &StageCall::stage)});
  }

  std::set<std::string> judge() {
    const bool in_one_pass = stage_.further_outputs().empty();
    parallel_for(static_cast<int>(samples_.size()), [&](int i) {
      prepare(samples_[i]);
      if (in_one_pass) judge(samples_[i]);
    });
    if (!in_one_pass) {
      make_further_calls();
      parallel_for(static_cast<int>(samples_.size()), [&](int i) { judge(samples_[i]); });
    }
    std::set<std::string> assumed;
    for (Sample& sample : samples_) assumed.merge(sample.assumed);
    clear_in_parallel(samples_);
    return assumed;
  }

 private:
  struct Sample {
    ShadowedStep* step;
    StageCall* call;
    std::optional<Samples> prepared{};
    Arrays truth{};
    std::set<std::string> assumed{};
  };

  static Type find_precision_of(const ShownStage& shown, const std::vector<ShadowedStep*>& steps) {
    if (shown.options.precision) return real_type(*shown.options.precision);
    std::vector<const StageCall*> calls;
    calls.reserve(steps.size());
    for (const ShadowedStep* step : steps) calls.push_back(find_call(step->calls, *shown.stage));
    const StageData all = stack_calls(calls);
    const StageDump dump = dump_of(*shown.stage, all.in, all.out);
    return find_precision(dump, DumpReader(dump, shown.options), shown.options);
  }

  // Its inputs are validated, so it is safe to go on after a failure. One that is known must not hide others.
  void prepare(Sample& sample) const {
    if (is_whole_step(*sample.call)) {
      sample.step->findings[stage_.name()] =
          judge_whole_step(stepper_.scenario(), sample.step->world, sample.step->calls);
      return;
    }
    try {
      const Samples read = read_one_call(stage_, sample.call->in, sample.call->out, shown_.options, sample.assumed);
      const Samples one = prepare_samples(stage_, read, precision_, sample.step->world, sample.assumed);
      sample.prepared = {sample_of(one.in, 0), sample_of(one.out, 0), sample_of(one.mirrored, 0)};
      sample.truth = truth_of_sample(stage_, sample.prepared->in, precision_);
    } catch (const InputError& error) {
      if (sample.step->is_sound()) throw InputError("{}: {}", shown_.variant, error.what());
      sample.step->skip(stage_, error.what());
    }
  }

  void make_further_calls() {
    std::vector<Sample*> ready;
    std::vector<int> worlds;
    std::array<std::vector<Arrays>, 3> parts;
    for (Sample& sample : samples_) {
      if (!sample.prepared) continue;
      ready.push_back(&sample);
      worlds.push_back(static_cast<int>(sample.step->world - stepper_.worlds().first));
      parts[0].push_back(sample.prepared->in);
      parts[1].push_back(pick(sample.truth, {"qacc"}));
      parts[2].push_back(pick(sample.prepared->out, {"qacc"}));
    }
    const StageRunner run = stepper_.rerunner(stage_, worlds);
    if (ready.empty() || !run) return;
    const StageData further = further_results(stage_, {stack(parts[0]), stack(parts[1]), stack(parts[2])}, run);
    for (const auto& [name, values] : further.out) {
      if (values.shape() != Shape{std::ssize(ready), parts[2].front().at("qacc").extent(0)})
        throw InputError("{}: its {} has the shape {}", shown_.variant, name, describe(values.shape()));
    }
    for (int i = 0; i < std::ssize(ready); ++i) {
      Sample& sample = *ready[i];
      for (const std::string& note : stage_.notes_on_dump(sample.prepared->out)) sample.assumed.erase(note);
      for (Arrays* in : {&sample.call->in, &sample.prepared->in}) in->merge(sample_of(further.in, i));
      for (Arrays* out : {&sample.call->out, &sample.prepared->out}) out->merge(sample_of(further.out, i));
      for (const std::string& note : stage_.notes_on_dump(sample.prepared->out)) sample.assumed.insert(note);
    }
  }

  void judge(Sample& sample) const {
    if (!sample.prepared) return;
    sample.step->findings[stage_.name()] =
        judge_sample(stage_, *sample.prepared, sample.truth, precision_, shown_.options.sharp);
    sample.prepared.reset();
  }

  const ShownStage& shown_;
  const Stage& stage_;
  const Stepper& stepper_;
  const Type precision_;
  std::vector<Sample> samples_;
};

}  // namespace

std::set<std::string> judge_foreign_steps(const ShownStage& shown, const Stepper& stepper,
                                          const std::vector<ShadowedStep*>& steps) {
  return ForeignJudge(shown, stepper, steps).judge();
}

}  // namespace truestep
