// The harness's rollout, of a stepper that is written in Python.
#include "harness/results/runs_json.hpp"
#include "harness/rollout/rollout.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/steppers/host_stepper.hpp"
#include "harness/storage/outputs.hpp"
#include "python/core/bindings.hpp"

namespace truestep {
namespace {

// `engine` has the methods reset(state), step(controls) and run(stage, inputs), all on batches. Under RK4
// `step` is called for each evaluation.
class PythonStepper final : public HostStepper {
 public:
  PythonStepper(const Scenario& scenario, WorldRange worlds, const std::string& kernel, bool sharp,
                nanobind::handle engine)
      : HostStepper(scenario, worlds, kernel, {.precision = 32, .sharp = sharp}), engine_(engine) {
    reset();
  }

  [[nodiscard]] StageRunner runner(const Stage& stage) const override {
    return [this, &stage](const Arrays& in) { return nanobind::cast<Arrays>(engine_.attr("run")(stage.name(), in)); };
  }

 private:
  void start(const Arrays& state) override { engine_.attr("reset")(state); }

  std::vector<std::vector<StageCall>> advance(std::int64_t /*step*/, int /*evaluation*/,
                                              const Array& controls) override {
    const auto shown = nanobind::cast<StageArrays>(engine_.attr("step")(controls));
    for (const auto& [name, arrays] : shown) require_worlds(stage_named(name), arrays);
    std::vector<std::vector<StageCall>> calls(worlds().count);
    for (const Stage* stage : all_stages()) {
      if (!shown.contains(stage->name())) continue;
      const auto& [in, out] = shown.at(stage->name());
      for (int world = 0; world < worlds().count; ++world)
        calls[world].push_back({stage, sample_of(in, world), sample_of(out, world)});
    }
    return calls;
  }

  void require_worlds(const Stage& stage, const std::pair<Arrays, Arrays>& arrays) const {
    for (const Arrays* side : {&arrays.first, &arrays.second}) {
      for (const auto& [name, values] : *side) {
        if (!values.shape().empty() && values.extent(0) == worlds().count) continue;
        throw InputError("the engine's {} of {} has the shape {}, and should start with the {} worlds", name,
                         stage.name(), describe(values.shape()), worlds().count);
      }
    }
  }

  nanobind::handle engine_;
};

// The stage, the step, the world, the check that failed with its reason, and the call with a sample axis.
using Departure = std::tuple<std::string, std::int64_t, std::int64_t, std::string, std::pair<Arrays, Arrays>>;

// The first failure of each stage, and the first value that is not finite.
struct Departures {
  std::vector<Departure> failures, non_finite;

  void look_at(const ShadowedStep& step) {
    for (const StageCall& call : step.calls) {
      const std::string stage = call.stage->name();
      const auto departure = [&](const std::string& what) {
        return Departure{stage, step.step, step.world, what, {stack({call.in}), stack({call.out})}};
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

// The case, its model, its start, its provenance, and the states that take the place of the start's.
using ScenarioParts = std::tuple<std::string, Arrays, Arrays, std::map<std::string, std::string>, Arrays>;

Scenario scenario_of(const ScenarioParts& parts, int worlds) {
  const auto& [name, model, start, provenance, states] = parts;
  Scenario scenario(name,
                    {.provenance = provenance, .start = in_float32(start), .sampled = stack({in_float32(model)})});
  const Arrays usual = scenario.initial_states(0, worlds);
  for (const auto& [array, values] : states) {
    if (std::ranges::count(state_names(), array) == 0)
      throw InputError("state: '{}' is none of {}", array, join(state_names(), ", "));
    const Array typed = scenario.given_states[array] = values.converted(field_named(array).type());
    if (usual.contains(array) && typed.shape() != usual.at(array).shape())
      throw InputError("state: {} has the shape {}, and should have {}", array, describe(typed.shape()),
                       describe(usual.at(array).shape()));
    if (!usual.contains(array)) throw InputError("state: a rollout of this model cannot start with {}", array);
    require_finite("state: " + array, typed, typed.size());
  }
  Arrays first = scenario.model;
  const Stage& takes_all = *all_stages().front();
  first.merge(pick(scenario.initial_state(0), names_of(takes_all.inputs())));
  if (scenario.has_adhesion()) {
    first["ncon"] = Array(Type::int32, {});
    for (const Field& field : fields_named("contact_geom contact_pos contact_frame"))
      first[field.name] = Array(field.type(), {1, std::stoi(field.axes[1])});
  }
  validate_inputs(takes_all, stack({first}));
  return scenario;
}

// The steps, the worlds, the seed, whether the bounds are sharp, a trace to record, and one to be held to.
using RolloutSettings = std::tuple<std::int64_t, int, std::int64_t, bool, fs::path, fs::path>;

auto roll_out_engine(const std::string& kernel, nanobind::handle engine, const ScenarioParts& parts,
                     const RolloutSettings& settings) {
  const auto& [steps, worlds, seed, sharp, record, against] = settings;
  if (!record.empty()) require_safe_outputs({{"the trace", record, FileKind::trace}}, {against});
  Scenario scenario = scenario_of(parts, worlds);
  scenario.seed = seed;
  const StepperChoice choice(kernel, scenario, [&, is_sharp = sharp](const Scenario& run, WorldRange range, Probes) {
    return std::make_unique<PythonStepper>(run, range, kernel, is_sharp, engine);
  });
  Departures departures;
  RolloutReport report = roll_out(choice, {.device = no_device(),
                                           .against = against.empty() ? "" : "trace:" + against.string(),
                                           .steps = steps,
                                           .worlds = {0, worlds},
                                           .keep_going = true,
                                           .record = record,
                                           .on_judged = [&](const ShadowedStep& step) { departures.look_at(step); }});
  for (Outcome& outcome : report.outcomes) outcome.demand = Demand::in_run;
  Json body = results_as_json(report.outcomes, "unknown");
  body["assumed"] = report.assumed;
  body["rollout"] = report.details;
  body["rollout"]["case"] = scenario.name;
  return std::tuple(report_text(body), departures.failures, departures.non_finite);
}

}  // namespace

void define_rollouts(nanobind::module_& module) { module.def("roll_out", roll_out_engine); }

}  // namespace truestep
