#include "harness/verify/verification.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "harness/core/hash.hpp"
#include "harness/core/parallel.hpp"
#include "harness/core/progress.hpp"
#include "harness/core/text.hpp"
#include "harness/core/workers.hpp"
#include "harness/verify/examination.hpp"

namespace truestep {
namespace {

// Each worker has a context of its own, and contexts take turns on a GPU.
constexpr int most_gpu_workers = 4;

// The emulator is slow on a large model, and slow is not hung.
double patience_for(const Arrays& inputs) {
  constexpr std::size_t least_seconds = 60;
  constexpr std::size_t seconds_per_megabyte = 10;
  return static_cast<double>(least_seconds + seconds_per_megabyte * (byte_count(inputs) >> 20));
}

struct Job {
  const Subject* subject;
  Variant variant;
  Outcome outcome;
  std::string check = "run", other{};  // what its worker last began
};

class Campaign {
 public:
  Campaign(const Verification& plan, const std::vector<Subject>& subjects)
      : plan_(plan),
        other_choice_(emulator(plan.device.name == "emu32" ? 64 : 32)),
        module_(plan.device.load_module(!plan.fault.empty())),
        other_module_(other_choice_.load_module(!plan.fault.empty())),
        fault_(plan.fault.empty() ? nullptr : &module_.fault(plan.fault)) {
    for (const Subject& subject : subjects) {
      int most_samples = 0;
      for (const auto& [stage, data] : subject.golden.stages) {
        most_samples = std::max(most_samples, sample_count(data.in));
        patience_ = std::max(patience_, patience_for(data.in));
        for (const Variant& variant : module_.select(plan.variants, stage))
          add_jobs(subject, variant, sample_count(data.in));
      }
      if (plan_.sample >= most_samples) {
        throw InputError("--sample is {}, and {} has the samples 0 to {}", *plan_.sample, subject.name,
                         most_samples - 1);
      }
    }
    require_work();
  }

  std::vector<Outcome> run() {
    Progress progress("verify", static_cast<int>(jobs_.size()));
    run_in_workers({.count = static_cast<int>(jobs_.size()),
                    .prepare = [&](int job) { return prepare(job); },
                    .work = [&](const std::string& request, const Send& send) { return work(request, send); },
                    .receive = [&](int job, const std::string& message) { receive(jobs_[job], message); },
                    .finish =
                        [&](int job, const std::optional<Death>& death) {
                          if (death) blame(jobs_[job], *death);
                          progress.advance(jobs_[job].outcome.case_name);
                        }},
                   plan_.device.emulated() ? job_count() : std::min(job_count(), most_gpu_workers),
                   plan_.timeout.value_or(patience_));
    std::vector<Outcome> outcomes;
    for (Job& job : jobs_) outcomes.push_back(std::move(job.outcome));
    return outcomes;
  }

 private:
  void add_jobs(const Subject& subject, const Variant& variant, int samples) {
    // The dual stages may have fewer samples than their case.
    if (plan_.sample >= samples) return;
    for (const int precision : {32, 64}) {
      if (!variant.offers(real_type(precision)) || plan_.precision.value_or(precision) != precision) continue;
      std::string command = fmt::format("truestep verify {} --variant {} --device {} --precision {}", subject.arguments,
                                        shell_word(variant.name()), plan_.device.option(), precision);
      if (plan_.device.profile != "strict") command += " --profile " + plan_.device.profile;
      if (fault_ != nullptr && holds_fault(variant, *fault_)) command += fmt::format(" --fault {}", fault_->name);
      if (plan_.sample) command += fmt::format(" --sample {}", *plan_.sample);
      jobs_.push_back({&subject, variant,
                       Outcome{.case_name = subject.name,
                               .variant = variant.name(),
                               .precision = precision,
                               .samples = plan_.sample ? 1 : samples,
                               .command = command}});
    }
  }

  void require_work() const {
    if (jobs_.empty()) {
      throw InputError("nothing to check: none of these variants {}has its stage in these cases",
                       plan_.precision ? fmt::format("is built in float{} and ", *plan_.precision) : "");
    }
    const auto faulty = [&](const Job& job) { return holds_fault(job.variant, *fault_); };
    if (fault_ != nullptr && std::none_of(jobs_.begin(), jobs_.end(), faulty)) {
      throw InputError("the fault {} is in {}, which this run would not reach", fault_->name, fault_->variants);
    }
  }

  std::optional<std::string> prepare(int index) {
    Job& job = jobs_[index];
    if (!failed_by_hanging_.contains(job.variant.name())) return to_text({{"job", index}, {"hung", hung_}});
    job.outcome.results.push_back(
        {.check = "run", .verdict = Verdict::skipped, .reason = "it has hung on another case"});
    return std::nullopt;
  }

  // Runs in a worker.
  bool work(const std::string& text, const Send& send) {
    const Json request = Json::parse(text);
    const Job& job = jobs_[request.at("job").get<int>()];
    const auto hung = request.at("hung").get<std::set<std::string>>();
    const auto tell = [&](const Json& message) { send(to_text(message)); };
    const Observer observer{.begins =
                                [&](const auto& check, const auto& other) {
                                  tell({{"begins", check}, {"other", other}});
                                },
                            .finds =
                                [&](const Result& result) {
                                  tell({{"finds", result}});
                                },
                            .measures =
                                [&](const Measurement& measurement, const Coverage& coverage) {
                                  tell({{"measures", measurement}, {"coverage", coverage}});
                                },
                            .has_hung = [&](const std::string& variant) { return hung.contains(variant); }};
    try {
      if (!device_) device_.emplace(plan_.device, module_);
      if (!other_device_) other_device_.emplace(other_choice_, other_module_);
      const Stage& stage = *find_stage(stage_of(job.variant.base_name()));
      StageData data = job.subject->golden.stages.at(stage.name());
      if (plan_.sample) data = {gather(data.in, {&*plan_.sample, 1}), gather(data.truth, {&*plan_.sample, 1})};
      if (const auto topic = std::pair(job.subject, &stage); std::exchange(memo_topic_, topic) != topic) memo_ = {};
      examine({*device_, *other_device_, stage, job.variant, data, real_type(job.outcome.precision), fault_, memo_,
               plan_.baseline_of && fault_ == nullptr ? plan_.baseline_of(job.outcome) : nullptr},
              observer);
      return true;
    } catch (const InputError& error) {
      tell({{"bad input", error.what()}});
    } catch (const DeviceError& error) {
      tell({{"device failed", error.what()}});
    } catch (const std::exception& error) {
      tell({{"kernel failed", error.what()}});
    }
    return false;
  }

  void receive(Job& job, const std::string& text) {
    const Json message = Json::parse(text);
    const std::string kind = message.begin().key();
    const Json& value = message.begin().value();
    if (kind == "begins") {
      job.check = value;
      job.other = message.at("other");
    } else if (kind == "finds") {
      add_result(job, value.get<Result>());
    } else if (kind == "measures") {
      job.outcome.measurement = value.get<Measurement>();
      job.outcome.measurement->inputs_hash =
          hash_arrays(job.subject->golden.stages.at(stage_of(job.outcome.variant)).in);
      job.outcome.coverage = message.at("coverage");
    } else if (kind == "kernel failed") {
      blame(job, {false, "failed: " + value.get<std::string>()});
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
      const Arrays& in = job.subject->golden.stages.at(stage_of(job.outcome.variant)).in;
      const auto of_case =
          static_cast<std::size_t>(in.contains("sample") ? in.at("sample").get(*result.sample) : *result.sample);
      if (of_case < labels.size())
        result.reason += fmt::format("\nsample {} is \"{}\"", *result.sample, labels[of_case]);
    }
    job.outcome.results.push_back(result);
  }

  // A twin that crashes or hangs fails its own examination, not this one.
  void blame(Job& job, const Death& death) {
    const bool own = job.other.empty();
    if (death.hung) hung_.insert(own ? job.variant.base_name() : job.other);
    if (death.hung && own) failed_by_hanging_.insert(job.variant.name());
    job.outcome.results.push_back({.check = job.check,
                                   .verdict = own ? Verdict::fail : Verdict::skipped,
                                   .reason = (own ? "the kernel" : job.other) + " " + death.cause});
  }

  const Verification& plan_;
  const DeviceChoice other_choice_;
  const Module module_, other_module_;
  const truestep_fault* fault_;
  std::vector<Job> jobs_;
  double patience_ = 0;
  // A variant that has hung is not run as a twin again. Its own runs stop only once one of them has failed for it.
  std::set<std::string> hung_, failed_by_hanging_;
  std::optional<Device> device_, other_device_;  // only ever opened in a worker
  Memo memo_;
  std::pair<const Subject*, const Stage*> memo_topic_;
};

}  // namespace

std::vector<Outcome> verify(const Verification& verification, const std::vector<Subject>& subjects) {
  return Campaign(verification, subjects).run();
}

}  // namespace truestep
