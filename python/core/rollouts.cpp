// The harness's rollout, of an engine in this process.
#include <atomic>

#include "harness/results/runs_json.hpp"
#include "harness/rollout/rollout.hpp"
#include "harness/rollout/subjects.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/storage/outputs.hpp"
#include "python/core/bindings.hpp"

namespace truestep {
namespace {

// The body is JSON.
using Service = std::function<std::pair<std::string, Arrays>(const std::string& body, const Arrays& arrays)>;

// The stage, the step, the world, the check that failed with its reason, and the step's calls with a sample axis.
using Departure = std::tuple<std::string, std::int64_t, std::int64_t, std::string, StageArrays>;

// The first failure of each stage, and the first value that is not finite.
struct Departures {
  const Scenario& scenario;
  std::vector<Departure> failures{}, non_finite{};

  void look_at(const ShadowedStep& step) {
    for (const StageCall& call : step.calls) {
      const std::string stage = call.stage->name();
      const auto departure = [&](const std::string& what) {
        StageArrays all;
        for (const auto& [name, data] : as_dump(scenario, step)) all[name] = {data.in, data.out};
        return Departure{stage, step.step, step.world, what, all};
      };
      if (const std::string name = first_non_finite(call.out, call); non_finite.empty() && !name.empty())
        non_finite.push_back(departure(name));
      const Finding* failure = step.findings.contains(stage) ? first_failure(step.findings.at(stage)) : nullptr;
      const auto is_of_stage = [&](const Departure& one) { return std::get<0>(one) == stage; };
      if (failure != nullptr && std::ranges::none_of(failures, is_of_stage))
        failures.push_back(departure(failure->check + ": " + failure->reason));
    }
  }
};

// The steps, the worlds, the seed, the scale of the controls, whether the bounds are sharp, a trace to record, and one
// to be held to.
using RolloutSettings = std::tuple<std::int64_t, int, std::int64_t, double, bool, fs::path, fs::path>;

auto roll_out_engine(const std::string& name, const Service& service, const RolloutSettings& settings) {
  const auto& [steps, worlds, seed, control_scale, sharp, record, against] = settings;
  if (!record.empty()) require_safe_outputs({{"the trace", record, FileKind::trace}}, {against});
  Scenario asked(name, fs::path());
  asked.seed = seed;
  asked.control_scale = control_scale;
  // Other threads ask for it too, so it comes with each reply and takes no call into Python.
  std::atomic<bool> interrupted = false;
  const EngineLink link = [&](const Message& request) {
    auto [body, arrays] = service(to_text(request.body), request.arrays);
    Message reply{Json::parse(body), std::move(arrays)};
    if (reply.body.contains("refusal")) throw InputError("{}", reply.body.at("refusal").get<std::string>());
    if (reply.body.contains("crash")) throw KernelError(reply.body.at("crash").get<std::string>());
    interrupted = reply.body.value("interrupted", false);
    return reply;
  };
  StepperChoice choice(link, asked);
  choice.engine->options.sharp = sharp;
  Departures departures{choice.scenario};
  RolloutReport report =
      roll_out(choice, {.device = no_device(),
                        .against = against.empty() ? "" : "trace:" + against.string(),
                        .steps = steps,
                        .worlds = {0, worlds},
                        .keep_going = true,
                        .record = record,
                        .interrupted = [&] { return interrupted.load(); },
                        .on_departure = [&](const ShadowedStep& step) { departures.look_at(step); }});
  for (Outcome& outcome : report.outcomes) outcome.demand = Demand::in_run;
  Json body = results_as_json(report.outcomes, "unknown");
  body["assumed"] = report.assumed;
  body["rollout"] = report.details;
  body["rollout"]["case"] = name;
  return std::tuple(report_text(body), departures.failures, departures.non_finite);
}

// For a failure on a golden's sample. `names` is the golden's provenance.
std::string name_subject(const std::string& reason, const std::string& stage, const std::pair<Arrays, Arrays>& call,
                         const Arrays& model, const std::map<std::string, std::string>& names) {
  Scenario scenario("", fs::path());
  scenario.model = model;
  scenario.take_names(names);
  return subject_of(reason, scenario, {&stage_named(stage), sample_of(call.first, 0), sample_of(call.second, 0)}, {});
}

// The inputs of each stage in the first sample of a dump.
std::map<std::string, Arrays> first_inputs(const fs::path& path) {
  const Dump dump = open_dump(path);
  std::map<std::string, Arrays> inputs;
  std::set<std::string> assumed;
  for (const StageDump& stage : dump.stages)
    inputs[stage.stage->name()] = one_sample(DumpReader(stage, {}).read(0, 1, assumed), 0).in;
  return inputs;
}

}  // namespace

void define_rollouts(nanobind::module_& module) {
  module.def("roll_out", roll_out_engine);
  module.def("first_inputs", first_inputs);
  module.def("name_subject", name_subject);
}

}  // namespace truestep
