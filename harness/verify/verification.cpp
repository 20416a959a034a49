#include "harness/verify/verification.hpp"

#include <atomic>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <thread>

#include "harness/core/hash.hpp"
#include "harness/core/parallel.hpp"
#include "harness/core/progress.hpp"
#include "harness/core/text.hpp"
#include "harness/core/workers.hpp"
#include "harness/step/features.hpp"
#include "harness/verify/examiner.hpp"

namespace truestep {
namespace {

// Each process has a context of its own, and contexts take turns on a GPU. The streams of one context run side by side.
constexpr int most_gpu_processes = 4, most_gpu_threads = 16;
constexpr int most_shared_rounds = 3;

// The emulator is slow on a large model, and slow is not hung.
double patience_for(const Arrays& inputs) {
  constexpr std::size_t least_seconds = 60;
  constexpr std::size_t seconds_per_megabyte = 10;
  return static_cast<double>(least_seconds + seconds_per_megabyte * (byte_count(inputs) >> 20));
}

void add_jobs(std::vector<Job>& jobs, const Equipment& equipment, const Subject& subject, const Stage& stage) {
  const Verification& plan = equipment.plan;
  const int samples = sample_count(subject.golden.stages.at(stage.name()).in);
  // The dual stages may have fewer samples than their case.
  if (plan.sample >= samples) return;
  for (const Variant& variant : equipment.module.select(plan.variants, stage.name())) {
    for (const int precision : {32, 64}) {
      if (!variant.offers(real_type(precision)) || plan.precision.value_or(precision) != precision) continue;
      std::string command = fmt::format("truestep verify {} --variant {} --device {} --precision {}", subject.arguments,
                                        shell_word(variant.name()), plan.device.option(), precision);
      if (plan.device.profile != "strict") command += " --profile " + plan.device.profile;
      if (equipment.fault != nullptr && holds_fault(variant, *equipment.fault))
        command += fmt::format(" --fault {}", equipment.fault->name);
      if (plan.sample) command += fmt::format(" --sample {}", *plan.sample);
      Job& job = jobs.emplace_back(Job{&subject,
                                       &stage,
                                       variant,
                                       {.case_name = subject.name,
                                        .variant = variant.name(),
                                        .precision = precision,
                                        .samples = plan.sample ? 1 : samples,
                                        .command = command,
                                        .expected = subject.expected}});
      if (plan.baseline_of && equipment.fault == nullptr) job.baseline = plan.baseline_of(job.outcome);
    }
  }
}

std::vector<Job> list_jobs(const Equipment& equipment, const std::vector<Subject>& subjects) {
  const Verification& plan = equipment.plan;
  std::vector<Job> jobs;
  for (const Subject& subject : subjects) {
    int samples = 0;
    for (const auto& [stage, data] : subject.golden.stages) {
      samples = std::max(samples, sample_count(data.in));
      add_jobs(jobs, equipment, subject, *find_stage(stage));
    }
    if (plan.sample >= samples)
      throw InputError("--sample is {}, and {} has the samples 0 to {}", *plan.sample, subject.name, samples - 1);
  }
  if (jobs.empty()) {
    const std::string features = join(subjects.front().golden.uncovered_features(), "; ");
    throw InputError("nothing to check: none of these variants {}has its stage in these cases{}",
                     plan.precision ? fmt::format("is built in float{} and ", *plan.precision) : "",
                     features.empty() ? "" : "; the step does not cover " + features);
  }
  std::vector<Variant> reached;
  std::ranges::transform(jobs, std::back_inserter(reached), &Job::variant);
  require_fault_in(reached, equipment.fault);
  std::vector<Job> own;
  for (std::size_t number = 0; number < jobs.size(); ++number) {
    if (plan.shard.has(static_cast<std::int64_t>(number))) own.push_back(std::move(jobs[number]));
  }
  return own;
}

// The variants of the stages that do not cover some feature of the model.
void add_uncovered(std::vector<Outcome>& outcomes, const Verification& plan, const Subject& subject) {
  if (plan.precision == 64 || !plan.shard.has(0)) return;
  for (const Stage* stage : all_stages()) {
    if (!subject.golden.uncovered.contains(stage->name())) continue;
    std::vector<Unjudged> parts;
    for (const std::string& feature : subject.golden.uncovered.at(stage->name())) {
      parts.push_back({feature,
                       is_covered(feature)
                           ? "the golden was captured before the step covered " + feature + "; run regen --recapture"
                           : "the step does not cover " + feature,
                       false});
    }
    const std::string reason = "the step does not cover " + join(subject.golden.uncovered.at(stage->name()), "; ");
    for (const Variant& variant : plan.device.load_module(false).select(plan.variants, stage->name())) {
      outcomes.push_back({.case_name = subject.name,
                          .variant = variant.name(),
                          .results = {{.check = "run", .verdict = Verdict::skipped, .reason = reason}},
                          .samples = plan.sample ? 1 : std::ssize(subject.golden.sample_labels),
                          .unjudged = parts});
    }
  }
}

class Campaign {
 public:
  Campaign(const Verification& plan, const std::vector<Subject>& subjects)
      : plan_(plan),
        equipment_(plan),
        jobs_(list_jobs(equipment_, subjects)),
        states_(jobs_.size()),
        progress_("verify", static_cast<int>(jobs_.size())) {
    for (const Job& job : jobs_) patience_ = plan.timeout.value_or(std::max(patience_, patience_for(job.data().in)));
  }

  std::vector<Outcome> run() {
    // The iterative stages and the largest cases go first, so that none is left running alone at the end.
    std::vector<int> waiting(jobs_.size());
    std::iota(waiting.begin(), waiting.end(), 0);
    std::ranges::stable_sort(waiting, std::greater(), [&](int job) {
      return std::pair(jobs_[job].stage->is(step::iterative), byte_count(jobs_[job].data().in));
    });
    std::vector<int> suspects;
    for (int round = 0; round < most_shared_rounds && !plan_.device.emulated() && job_count() > 1 && waiting.size() > 1;
         ++round) {
      run_in_one_process(waiting, suspects);
    }
    waiting.insert(waiting.begin(), suspects.begin(), suspects.end());
    if (!waiting.empty()) run_apart(waiting);

    std::vector<Outcome> outcomes;
    for (Job& job : jobs_) outcomes.push_back(std::move(job.outcome));
    return outcomes;
  }

 private:
  struct State {
    std::string check = "run", other{};  // what its worker last began
    bool begun = false, done = false;
  };

  // A kernel that crashes or hangs takes the others in its process with it. All that were running then become suspects,
  // and are run again apart.
  void run_in_one_process(std::vector<int>& waiting, std::vector<int>& suspects) {
    run_in_workers({.count = 1,
                    .prepare = [](int) { return "go"; },
                    .work =
                        [&](const std::string&, const Send& send) {
                          work_in_threads(waiting, send);
                          return false;
                        },
                    .receive =
                        [&](int, const std::string& text) {
                          const Json message = Json::parse(text);
                          if (!message.contains("kernel failed") && !message.contains("device failed"))
                            receive(message.at("job"), message);
                        },
                    .finish = [](int, const std::optional<Death>&) {}},
                   1, patience_);
    for (const int job : waiting) {
      if (!states_[job].begun || states_[job].done) continue;
      suspects.push_back(job);
      jobs_[job].outcome.results.clear();
      jobs_[job].outcome.measurement.reset();
      jobs_[job].outcome.coverage = {};
      jobs_[job].outcome.unjudged.clear();
    }
    std::erase_if(waiting, [&](int job) { return states_[job].begun; });
  }

  void work_in_threads(const std::vector<int>& waiting, const Send& send) const {
    // Otherwise CUDA lets the streams share 8 queues, and stops them all to load each kernel on its first launch.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    setenv("CUDA_MODULE_LOADING", "EAGER", 0);
    std::mutex sending;
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      Examiner examiner(equipment_);
      for (std::size_t place = next++; place < waiting.size(); place = next++) {
        const auto tell = [&](Json message) {
          message["job"] = waiting[place];
          const std::scoped_lock lock(sending);
          send(to_text(message));
        };
        if (!examiner.run(jobs_[waiting[place]], {}, tell)) next = waiting.size();
      }
    };
    std::vector<std::jthread> threads(std::min({job_count(), most_gpu_threads, static_cast<int>(waiting.size())}));
    for (std::jthread& thread : threads) thread = std::jthread(work);
  }

  void run_apart(const std::vector<int>& waiting) {
    Examiner examiner(equipment_);  // only ever used in a worker
    run_in_workers({.count = static_cast<int>(waiting.size()),
                    .prepare = [&](int place) { return prepare(waiting[place]); },
                    .work =
                        [&](const std::string& text, const Send& send) {
                          const Json request = Json::parse(text);
                          return examiner.run(jobs_[request.at("job").get<int>()], request.at("hung"),
                                              [&](const Json& message) { send(to_text(message)); });
                        },
                    .receive = [&](int place, const std::string& text) { receive(waiting[place], Json::parse(text)); },
                    .finish =
                        [&](int place, const std::optional<Death>& death) {
                          if (death) blame(waiting[place], *death);
                        }},
                   plan_.device.emulated() ? job_count() : std::min(job_count(), most_gpu_processes), patience_);
  }

  std::optional<std::string> prepare(int index) {
    Job& job = jobs_[index];
    states_[index] = {};
    if (!failed_by_hanging_.contains(job.variant.name())) return to_text({{"job", index}, {"hung", hung_}});
    job.outcome.results.push_back(
        {.check = "run", .verdict = Verdict::skipped, .reason = "it has hung on another case"});
    return std::nullopt;
  }

  void receive(int index, const Json& message) {
    Job& job = jobs_[index];
    const std::string kind = message.begin().key();
    const Json& value = message.begin().value();
    if (kind == "begins") {
      states_[index] = {value, message.at("other"), true};
    } else if (kind == "finds") {
      add_result(job, value.get<Result>());
    } else if (kind == "measures") {
      job.outcome.measurement = value.get<Measurement>();
      job.outcome.measurement->inputs_hash = hash_arrays(job.data().in);
      job.outcome.coverage = message.at("coverage");
      message.at("unjudged").get_to(job.outcome.unjudged);
    } else if (kind == "took") {
      job.outcome.seconds = value;
      states_[index].done = true;
      progress_.advance(job.outcome.case_name);
    } else if (kind == "kernel failed") {
      blame(index, {false, "failed: " + value.get<std::string>()});
    } else if (kind == "device failed") {
      throw DeviceError("{}", value.get<std::string>());
    } else {
      throw InputError("{} on {}: {}", job.outcome.variant, job.outcome.case_name, value.get<std::string>());
    }
  }

  void add_result(Job& job, Result result) const {
    if (result.sample && plan_.sample) result.sample = plan_.sample;
    const std::vector<std::string>& labels = job.subject->golden.sample_labels;
    if (result.sample && result.verdict == Verdict::fail) {
      const Arrays& in = job.data().in;
      const auto of_case =
          static_cast<std::size_t>(in.contains("sample") ? in.at("sample").get(*result.sample) : *result.sample);
      if (of_case < labels.size())
        result.reason += fmt::format("\nsample {} is \"{}\"", *result.sample, labels[of_case]);
    }
    job.outcome.results.push_back(result);
  }

  // A twin that crashes or hangs fails its own examination, not this one.
  void blame(int index, const Death& death) {
    Job& job = jobs_[index];
    const State& state = states_[index];
    const bool own = state.other.empty();
    if (death.hung) hung_.insert(own ? job.variant.base_name() : state.other);
    if (death.hung && own) failed_by_hanging_.insert(job.variant.name());
    job.outcome.results.push_back({.check = state.check,
                                   .verdict = own ? Verdict::fail : Verdict::skipped,
                                   .reason = (own ? "the kernel" : state.other) + " " + death.cause});
  }

  const Verification& plan_;
  const Equipment equipment_;
  std::vector<Job> jobs_;
  std::vector<State> states_;
  Progress progress_;
  double patience_ = 0;
  // A variant that has hung is not run as a twin again. Its own runs stop only once one of them has failed for it.
  std::set<std::string> hung_, failed_by_hanging_;
};

}  // namespace

std::vector<Outcome> verify(const Verification& verification, const std::vector<Subject>& subjects) {
  std::vector<Outcome> outcomes = Campaign(verification, subjects).run();
  for (const Subject& subject : subjects) add_uncovered(outcomes, verification, subject);
  return outcomes;
}

}  // namespace truestep
