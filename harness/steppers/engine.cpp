#include "harness/steppers/engine.hpp"

#include "harness/check/plain_calls.hpp"
#include "harness/core/parallel.hpp"
#include "harness/core/text.hpp"
#include "harness/core/validation.hpp"
#include "harness/step/dialects.hpp"
#include "harness/step/model.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

// A world lists only the arrays in which it differs, and an empty one for each that it lacks.
Arrays with_changes(Arrays model, const Arrays& changes) {
  for (const auto& [name, values] : changes) model[name] = values;
  std::erase_if(model, [](const auto& entry) { return entry.second.size() == 0; });
  return model;
}

void require_worlds(const Stage& stage, const Arrays& arrays, int worlds) {
  for (const auto& [name, values] : arrays) {
    if (!values.shape().empty() && values.extent(0) == worlds) continue;
    throw InputError("the engine's {} of {} has the shape {}, and should start with the {} worlds", name, stage.name(),
                     describe(values.shape()), worlds);
  }
}

// A model is large, so an engine may leave it to the scenario.
bool leaves_out_model(const StageCall& call) {
  return call.stage->takes("body_parentid") && !call.in.contains("body_parentid");
}

bool accepts_constants(const Stage& stage, const Arrays& model) {
  try {
    stage.check_constants(model);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

Arrays own_sample_of(const Arrays& batch, int world) {
  Arrays own;
  for (const auto& [name, values] : batch) own.emplace_hint(own.end(), name, values[world].apart());
  return own;
}

}  // namespace

Engine::Engine(EngineLink engine_link) : link(std::move(engine_link)), description_(link({{{"do", "describe"}}})) {
  const Json& body = description_.body;
  name = body.at("name");
  const std::string place = body.at("device");
  device = {.kind = place.starts_with("cuda") ? "cuda" : "none", .name = place, .engine = body.at("description")};
  options.precision = body.at("precision");
  conventions = body.at("conventions");
  solves_in_place = body.at("solves_in_place");
  has_census = body.at("has_census");
  for (const auto& [what, reason] : body.at("omitted").items()) omitted.push_back({what, reason, false});
}

Scenario Engine::scenario(const Scenario& asked) const {
  const Json& body = description_.body;
  const Golden golden{.provenance = body.at("provenance"),
                      .start = in_float32(under(description_.arrays, "start")),
                      .uncovered = body.at("uncovered"),
                      .sampled = stack({in_float32(under(description_.arrays, "model"))})};
  Scenario own(asked.name, golden, Scenario::Stages::any);
  own.whole_steps = body.at("whole_steps");
  own.seed = asked.seed;
  own.control_scale = asked.control_scale;
  own.driven = asked.driven;
  own.starts_exactly = asked.starts_exactly;
  for (const auto& [setting, value] : asked.chosen_capacities) own.start[setting] = value;
  if (!asked.chosen_dialect.empty()) set_dialect(own.model, rules_named(asked.chosen_dialect), {});
  for (int world = 0; world < body.at("models").get<int>(); ++world)
    own.world_models.push_back(
        in_float32(with_changes(own.model, under(description_.arrays, fmt::format("world/{}", world)))));
  parallel_for(std::max<int>(std::ssize(own.world_models), 1), [&](int world) {
    try {
      if (!own.uncovered.contains("dynamics")) check_model(own.model_of(world));
    } catch (const InputError& error) {
      throw InputError("{}: in the model of world {}, {}", own.name, world, error.what());
    }
  });
  own.give_states(under(description_.arrays, "state"));
  return own;
}

Arrays Engine::model_of(const Scenario& scenario, std::int64_t world) const {
  Arrays model = scenario.model_of(world);
  if (options.precision == 64) {
    const Arrays exact =
        with_changes(under(description_.arrays, "model"), under(description_.arrays, fmt::format("world/{}", world)));
    for (const auto& [array, values] : exact) {
      if (values.type() == Type::float64) model[array] = values;
    }
  }
  model.try_emplace("rules", Type::int32, Shape{});
  return model;
}

EngineStepper::EngineStepper(const Scenario& scenario, WorldRange worlds, const Engine& engine, bool only_timed)
    : HostStepper(scenario, worlds, engine.name, engine.options),
      engine_(engine),
      only_timed_(only_timed),
      unjudged_(engine.omitted) {
  models_.resize(scenario.world_models.empty() ? 1 : worlds.count);
  parallel_for(static_cast<int>(models_.size()), [&](int world) {
    models_[world] = engine.model_of(scenario, worlds.first + world);
    for (auto& [name, values] : models_[world]) values = values.apart();
  });
  reset();
}

void EngineStepper::start(const Arrays& state) {
  const Json request{{"do", "reset"},
                     {"nconmax", scenario().setting("nconmax")},
                     {"njmax", scenario().setting("njmax")},
                     {"only_timed", only_timed_}};
  has_controls_ = false;
  keeps_warm_start_ = engine_.link({request, state}).body.at("keeps_warm_start");
}

bool EngineStepper::take_state(const Arrays& state) {
  engine_.link({{{"do", "set_state"}}, state});
  return true;
}

// All worlds of a batch have one form, so the first stands for them in all that does not depend on values.
const std::set<std::string>* EngineStepper::notes_if_plain(const StageCall& batch, bool takes_model) {
  const Stage& stage = *batch.stage;
  const Arrays& model = models_.front();
  // A whole step of RK4 is judged from all of a world's calls together.
  if (scenario().uncovered.contains(stage.name()) || model.at("opt_integrator").get(0) == integrator::rk4)
    return nullptr;
  if (std::ranges::any_of(batch.in, [](const auto& entry) { return find_model_field(entry.first) != nullptr; }))
    return nullptr;
  Arrays in = sample_of(batch.in, 0);
  if (takes_model) in.insert(model.begin(), model.end());
  std::set<std::string> notes;
  if (!is_plain_call(stage, in, sample_of(batch.out, 0), options_of(stage), notes)) return nullptr;
  if (takes_model && !sound_models_.contains(&stage)) {
    std::vector<char>& sound = sound_models_[&stage] = std::vector<char>(models_.size());
    parallel_for(static_cast<int>(models_.size()), [&](int number) {
      sound[number] = has_same_form(models_[number], model) && accepts_constants(stage, models_[number]) ? 1 : 0;
    });
  }
  return &*notes_.insert(notes).first;
}

std::vector<std::vector<StageCall>> EngineStepper::advance(std::int64_t /*step*/, int /*evaluation*/,
                                                           const Array& controls) {
  const Message reply = engine_.link({{{"do", "step"}}, {{"ctrl", controls}}});
  clock_ = under(reply.arrays, "clock");
  std::vector<StageCall> batches;
  for (const Stage* stage : all_stages()) {
    const StageCall batch{stage, under(reply.arrays, stage->name() + "/in"),
                          under(reply.arrays, stage->name() + "/out")};
    if (batch.in.empty() && batch.out.empty()) continue;
    require_worlds(*stage, batch.in, worlds().count);
    require_worlds(*stage, batch.out, worlds().count);
    batches.push_back(batch);
    if (leaves_out_model(batch)) batches.back().constants = &models_.front();
    batches.back().notes = notes_if_plain(batch, leaves_out_model(batch));
  }
  std::vector<std::vector<StageCall>> calls(worlds().count);
  parallel_for(worlds().count, [&](int world) {
    static const Arrays no_constants;
    for (const StageCall& batch : batches) {
      const bool takes_model = batch.constants != nullptr;
      StageCall call{batch.stage, own_sample_of(batch.in, world), own_sample_of(batch.out, world),
                     takes_model ? &models_[model_number(world)] : &no_constants, batch.notes};
      const bool is_brief =
          batch.notes != nullptr && (!takes_model || sound_models_.at(batch.stage)[model_number(world)] != 0);
      calls[world].push_back(is_brief ? std::move(call) : whole_call(std::move(call)));
    }
  });
  return calls;
}

StageRunner EngineStepper::rerunner(const Stage& stage, const std::vector<int>& worlds) const {
  return [this, &stage, worlds](const Arrays& in) {
    Message reply = engine_.link({{{"do", "rerun"}, {"stage", stage.name()}, {"worlds", worlds}}, in});
    if (reply.body.contains("declined") && std::ranges::count(unjudged_, stage.name(), &Unjudged::stage) == 0)
      unjudged_.push_back({.what = "stage", .reason = reply.body.at("declined"), .stage = stage.name()});
    return reply.arrays;
  };
}

// Showing a step of thousands of worlds takes far longer than the step, so an engine with a census shows none.
Lap EngineStepper::time_steps(int steps) {
  if (!std::exchange(has_controls_, true)) {
    if (!engine_.has_census) {
      step();
    } else if (scenario().start.contains("ctrl")) {
      take_state({{"ctrl", controls_of(0)}});
    }
  }
  const Message reply = engine_.link({{{"do", "time"}, {"steps", steps}}});
  const double seconds = reply.body.at("seconds");
  if (!engine_.has_census) {
    step();
    return lap_of(seconds, {{"nefc", read_all("nefc")}, {"solver_niter", read_all("solver_niter")}}, watch());
  }
  bytes_ = static_cast<std::size_t>(reply.arrays.at("bytes").get(0));
  std::vector<Watched> watched(worlds().count);
  for (int world = 0; world < worlds().count; ++world)
    watched[world].events = reply.arrays.at("troubled").get(world) != 0 ? watch::not_finite : 0;
  return lap_of(seconds, reply.arrays, watched);
}

bool EngineStepper::has_unseen_choices() const {
  return std::ranges::any_of(unjudged_, [&](const Unjudged& part) {
    return part.what == "sleeping" || (part.what == "no-slip" && scenario().has_noslip());
  });
}

std::string EngineStepper::broken_promise(int world) const {
  if (clock_.empty()) return "";
  const double timestep = scenario().model_of(worlds().first + world).at("opt_timestep").get(0);
  const double before = clock_.at("before").get(world);
  const double after = clock_.at("after").get(world);
  if (std::abs(after - before - timestep) <= 0x1p-22 * (std::abs(before) + timestep)) return "";
  return fmt::format("the time goes from {:.9g} to {:.9g}, and the timestep is {:.9g}", before, after, timestep);
}

}  // namespace truestep
