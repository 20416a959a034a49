#include "harness/rollout/foreign_steps.hpp"

#include "harness/check/check.hpp"
#include "harness/check/judging.hpp"
#include "harness/check/plain_calls.hpp"
#include "harness/core/parallel.hpp"
#include "harness/rollout/whole_step.hpp"

namespace truestep {
namespace {

// Enough to share the cost of copying a model, and few enough to keep all cores busy to the end.
constexpr int most_in_a_chunk = 8;

Type find_precision_of(const ShownStage& shown, const std::vector<const StageCall*>& calls) {
  if (shown.options.precision) return real_type(*shown.options.precision);
  if (calls.empty()) return Type::float32;
  const StageData all = stack_calls(calls);
  const StageDump dump = dump_of(*shown.stage, all.in, all.out);
  return find_precision(dump, DumpReader(dump, shown.options), shown.options);
}

// What a stepper that still has the problem needs of a further call.
Arrays options_and_starts(Arrays in) {
  std::erase_if(in, [](const auto& entry) {
    return !entry.second.shape().empty() && entry.first != "qacc_warmstart" && entry.first != "qacc_one_step_start";
  });
  return in;
}

}  // namespace

// A model has far more arrays than a call. So a judge's inputs keep the model from one sample to the next, and only the
// others are exchanged.
class ForeignJudge::Bench {
 public:
  Arrays with_constants(const Arrays* constants, Arrays in) {
    if (constants == nullptr || constants->empty()) return in;
    if (constants != std::exchange(kept_of_, nullptr)) kept_ = *constants;
    Arrays whole = std::exchange(kept_, {});
    whole.merge(in);
    return whole;
  }

  void keep_constants(const Arrays* constants, Arrays whole) {
    if (constants == nullptr || constants->empty()) return;
    auto constant = constants->begin();
    for (auto entry = whole.begin(); entry != whole.end();) {
      const bool is_constant = constant != constants->end() && constant->first == entry->first;
      entry = is_constant ? (++constant, std::next(entry)) : whole.erase(entry);
    }
    kept_ = std::move(whole);
    kept_of_ = constants;
  }

 private:
  const Arrays* kept_of_ = nullptr;
  Arrays kept_;
};

ForeignJudge::ForeignJudge(ShownStage shown, const Stepper& stepper, std::vector<ShadowedStep>& steps)
    : shown_(std::move(shown)), stage_(*shown_.stage), scenario_(stepper.scenario()) {
  std::vector<const StageCall*> finite;
  for (ShadowedStep& step : steps) {
    samples_.push_back({&step, &*std::ranges::find(step.calls, &stage_, &StageCall::stage)});
    if (!shown_.options.precision && !takes_non_finite(*samples_.back().call)) finite.push_back(samples_.back().call);
  }
  precision_ = find_precision_of(shown_, finite);
  if (stage_.further_outputs().empty()) return;
  for_each_sample([&](Sample& sample, Bench& bench) { prepare(sample, bench); });
  make_further_calls(stepper);
}

std::set<std::string> ForeignJudge::judge() {
  // The further calls have needed the samples before.
  const bool is_prepared = !stage_.further_outputs().empty();
  for_each_sample([&](Sample& sample, Bench& bench) {
    if (!is_prepared) prepare(sample, bench);
    judge(sample, bench);
    sample.truth.clear();
  });
  std::set<std::string> assumed;
  for (Sample& sample : samples_) assumed.merge(sample.assumed);
  return assumed;
}

void ForeignJudge::for_each_sample(const std::function<void(Sample&, Bench&)>& work) {
  const int count = static_cast<int>(samples_.size());
  const int chunk = std::clamp(count / (8 * job_count()), 1, most_in_a_chunk);
  parallel_for((count + chunk - 1) / chunk, [&](int number) {
    Bench bench;
    for (int i = number * chunk; i < std::min(count, (number + 1) * chunk); ++i) work(samples_[i], bench);
  });
}

// Its inputs are validated, so it is safe to go on after a failure. One that is known must not hide others.
void ForeignJudge::prepare(Sample& sample, Bench& bench) const {
  StageCall& call = *sample.call;
  if (auto cut = call.constants != nullptr ? cut_to_counts(stage_, call.in, call.out) : std::nullopt) {
    try {
      cut->in = bench.with_constants(call.constants, std::move(cut->in));
      complete_plain_inputs(stage_, cut->in);
      sample.prepared = std::move(*cut);
      sample.assumed = *call.notes;
    } catch (const InputError&) {
      // The reader may yet make something of these values, and otherwise says what is wrong with them.
    }
  }
  try {
    if (sample.prepared.in.empty()) {
      call = whole_call(std::move(call));
      sample.is_finite = !takes_non_finite(call);
      if (!sample.is_finite || is_whole_step(call)) return;
      const Samples read = read_one_call(stage_, call.in, call.out, shown_.options, sample.assumed);
      const Samples one = prepare_samples(stage_, read, precision_, sample.step->world, sample.assumed);
      sample.prepared = {sample_of(one.in, 0), sample_of(one.out, 0), sample_of(one.mirrored, 0)};
    }
    sample.truth = truth_of_sample(stage_, sample.prepared.in, precision_);
    sample.prepared.in.merge(stage_.inputs_for_further_calls(sample.prepared.in, sample.truth));
  } catch (const InputError& error) {
    sample.refusal = error.what();
    sample.prepared = {};
  }
}

void ForeignJudge::make_further_calls(const Stepper& stepper) {
  std::vector<Sample*> ready;
  std::vector<int> worlds;
  for (Sample& sample : samples_) {
    if (sample.prepared.in.empty()) continue;
    ready.push_back(&sample);
    worlds.push_back(static_cast<int>(sample.step->world - stepper.worlds().first));
  }
  const StageRunner run = stepper.rerunner(stage_, worlds);
  if (ready.empty() || !run) return;
  std::vector<Arrays> in(ready.size());
  std::vector<Arrays> out(ready.size());
  parallel_for(static_cast<int>(ready.size()), [&](int i) {
    in[i] = stepper.reruns_in_place() ? options_and_starts(ready[i]->prepared.in) : ready[i]->prepared.in;
    out[i] = pick(ready[i]->prepared.out, {"qacc"});
  });
  StageData given{.in = stack(in), .out = stack(out)};
  if (!stepper.reruns_in_place()) stage_.add_defaults(given.in);
  const StageData further = further_results(stage_, given, run);
  for (const auto& [name, values] : further.out) {
    if (values.shape() != Shape{std::ssize(ready), out.front().at("qacc").extent(0)})
      throw InputError("{}: its {} has the shape {}", shown_.variant, name, describe(values.shape()));
  }
  parallel_for(static_cast<int>(ready.size()), [&](int i) {
    Sample& sample = *ready[i];
    for (const std::string& note : stage_.notes_on_dump(sample.prepared.out)) sample.assumed.erase(note);
    sample.call->in.merge(sample_of(further.in, i));
    for (Arrays* own : {&sample.call->out, &sample.prepared.out}) own->merge(sample_of(further.out, i));
    for (const std::string& note : stage_.notes_on_dump(sample.prepared.out)) sample.assumed.insert(note);
    std::exchange(in[i], {});
  });
}

void ForeignJudge::judge(Sample& sample, Bench& bench) const {
  ShadowedStep& step = *sample.step;
  if (!sample.is_finite) {
    // Otherwise the stage that made such an input has answered for it, and the state is watched.
    if (step.findings.empty()) step.skip(stage_, "they are not finite");
  } else if (!sample.refusal.empty()) {
    if (step.is_sound()) throw InputError("{}: {}", shown_.variant, sample.refusal);
    step.skip(stage_, sample.refusal);
  } else if (is_whole_step(*sample.call)) {
    step.findings[stage_.name()] = judge_whole_step(scenario_, step.world, step.calls);
  } else {
    step.findings[stage_.name()] =
        judge_sample(stage_, sample.prepared, sample.truth, precision_, shown_.options.sharp);
    bench.keep_constants(sample.call->constants, std::exchange(sample.prepared, {}).in);
  }
}

}  // namespace truestep
