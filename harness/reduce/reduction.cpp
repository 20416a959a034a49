#include "harness/reduce/reduction.hpp"

#include "harness/cases/scene.hpp"
#include "harness/core/text.hpp"
#include "harness/reduce/cuts.hpp"
#include "harness/reduce/mismatches.hpp"
#include "harness/reduce/scene_writer.hpp"
#include "harness/step/dialects.hpp"
#include "harness/steppers/engine_process.hpp"

namespace truestep {
namespace {

// A scene that has lost some of its parts may take longer to blow up.
constexpr int spare_steps = 24;

// Runs scenes as the recorded world was run.
class SceneRunner {
 public:
  SceneRunner(const Recording& recording, const Explanation& found, RolloutPlan plan)
      : recording_(recording), found_(found), asked_(std::move(plan)) {
    if (!recording.scenario.is_covered()) {
      throw InputError("{} cannot be written as MJCF, since its arrays lack {}", recording.scenario.name,
                       join(Golden{.uncovered = recording.scenario.uncovered}.features_against_rollouts(), "; "));
    }
    if (found.overflow && !step::has_word("njmax nconmax", found.overflow->buffer))
      throw InputError("{} cannot be run again as one world: {} is no buffer of one world's contacts or rows",
                       recording.scenario.name, found.overflow->buffer);
  }

  // The scene of the state before this step. Throws InputError unless it compiles back to the arrays.
  void start_at(int step, pugi::xml_document& scene) {
    const Scenario& scenario = recording_.scenario;
    const Arrays& state = recording_.steps.at(step).state;
    scene.reset();
    write_scene(scenario, state, found_.stage == "sensors", scene);
    Arrays compiled;
    try {
      compiled = compile(scene).model;
    } catch (const InputError& error) {
      const std::string_view text = error.what();
      throw InputError("MJCF cannot express the model of {}: {}", scenario.name, text.substr(text.find(": ") + 2));
    }
    mismatches = compare_models(scenario.model, compiled);
    if (!mismatches.given.empty())
      throw InputError("MJCF cannot express the model of {}: {}", scenario.name, join(mismatches.given, "; "));
    const std::int32_t rules = rules_of(scenario.model);
    const std::int32_t unused = rule::of_sensors | ((rules & rule::of_features) == 0 ? rule::of_features : 0);
    if ((rules_of(compiled) & ~unused) != (rules & ~unused) && !names_an_engine(asked_.pipeline))
      dialect_ = dialect_name(rules & ~rule::of_options);
    add_applied_forces(scenario, state, scene);

    plan = asked_;
    plan.worlds = {0, 1};
    plan.arguments = "";
    plan.steps = found_.failure ? found_.step - step + 1 : std::ssize(recording_.steps) - step + spare_steps;
    plan.shadowed = plan.steps;
    if (std::optional<Nudge> nudge = Nudge::parse(plan.fault)) {
      nudge->world = 0;
      nudge->step = static_cast<int>(std::max<std::int64_t>(nudge->step - recording_.first_step - step, 0));
      plan.fault = nudge->text();
    }
  }

  // Also gives the scenario, as MuJoCo has compiled it.
  [[nodiscard]] std::pair<ExplainedRun, Scenario> run(const pugi::xml_document& scene, Detail detail) const {
    const Scenario compiled = compile(scene);
    Scenario scenario = names_an_engine(plan.pipeline) ? Scenario(compiled.name, file()) : compiled;
    scenario.starts_exactly = true;
    if (!dialect_.empty()) set_dialect(scenario.model, rules_named(dialect_), {});
    if (const auto& full = found_.overflow) scenario.choose_capacity(full->buffer, static_cast<double>(full->capacity));
    return {explain_run(scenario, plan, recording_.speed_limit, detail), compiled};
  }

  [[nodiscard]] std::string command(const fs::path& file, std::int64_t steps) const {
    std::string text = fmt::format("truestep explain {} --steps {}", shell_word(file.filename()), steps);
    if (plan.pipeline != RolloutPlan{}.pipeline) text += " --pipeline " + shell_word(plan.pipeline);
    if (!plan.fault.empty()) text += " --fault " + shell_word(plan.fault);
    if (plan.device.profile != "strict") text += " --profile " + plan.device.profile;
    if (!dialect_.empty()) text += " --dialect " + dialect_;
    if (const auto& full = found_.overflow)
      text += fmt::format(" --{} {}", full->buffer == "njmax" ? "rows" : "contacts", full->capacity);
    if (recording_.speed_limit != usual_speed_limit) text += fmt::format(" --speed-limit {}", recording_.speed_limit);
    return text;
  }

  RolloutPlan plan;
  Mismatches mismatches;

 private:
  [[nodiscard]] fs::path file() const { return folder_.path() / "scene.xml"; }

  [[nodiscard]] Scenario compile(const pugi::xml_document& scene) const {
    write_file(file(), scene_text(scene));
    return scenario_in(compile_model(file()), recording_.scenario.name);
  }

  const Recording& recording_;
  const Explanation& found_;
  RolloutPlan asked_;
  TemporaryFolder folder_;
  std::string dialect_;
};

bool is_same_trouble(const Explanation& now, const Explanation& wanted) {
  if (now.cause != wanted.cause) return false;
  if (wanted.cause == Trouble::fault)
    return now.stage == wanted.stage &&
           (!wanted.failure || (now.failure && now.failure->finding.check == wanted.failure->finding.check));
  if (wanted.cause == Trouble::capacity) return now.overflow->buffer == wanted.overflow->buffer;
  return wanted.names.empty() || std::ranges::count(now.names, wanted.names.front()) > 0;
}

}  // namespace

Reduction reduce(const Recording& recording, const Explanation& found, const RolloutPlan& plan,
                 const fs::path& output) {
  SceneRunner runner(recording, found, plan);
  pugi::xml_document scene;
  Reduction reduction;
  const auto fails = [&](const pugi::xml_document& trial, const std::string& cut) -> std::optional<Arrays> {
    ++reduction.trials;
    const auto [run, scenario] = runner.run(trial, Detail::brief);
    if (!is_same_trouble(run.explanation, found)) return std::nullopt;
    reduction.steps = run.recording->first_step + std::ssize(run.recording->steps);
    reduction.names = run.explanation.names;
    reduction.command = runner.command(output, reduction.steps);
    reduction.after = size_of_scene(trial);
    write_file(output, scene_text(trial, reduction.command));
    fmt::print(stderr, "reduce, trial {}, {}: {}\n", reduction.trials, cut, describe(reduction.after));
    return frames_of(scenario.model, scenario.start);
  };

  // A keyframe has no warm start and no sleep, which the steps before it bring back.
  std::optional<Arrays> frames;
  for (int back = 0; !frames && back < 2 * std::max(found.step, 1) && back <= 64; back = std::max(1, 2 * back)) {
    runner.start_at(std::max(found.step - back, 0), scene);
    frames = fails(scene, "one world");
  }
  if (!frames && plan.interrupted()) throw InputError("Ctrl-C came before the first scene was written");
  if (!frames) {
    const std::string derived = join(runner.mismatches.derived, "; ");
    throw InputError(
        "{} does not show its {} under {} when it runs alone from a keyframe. That has no warm start, no "
        "sleep and no change of the controls{}",
        recording.scenario.name, name_of(found.cause), plan.pipeline,
        derived.empty() ? "" : ", and MJCF cannot express that " + derived);
  }
  reduction.before = reduction.after;
  const auto tolerant = [&](const pugi::xml_document& trial, const std::string& cut) -> std::optional<Arrays> {
    try {
      return fails(trial, cut);
    } catch (const InputError&) {
      // A cut may leave a model that MuJoCo or the pipeline refuses, such as a moving body without a mass.
      return std::nullopt;
    }
  };
  cut_down(scene, *frames, tolerant, plan.interrupted);
  return reduction;
}

ExplainedRun run_again(const Recording& recording, const Explanation& found, const RolloutPlan& plan) {
  SceneRunner runner(recording, found, plan);
  pugi::xml_document scene;
  runner.start_at(found.step, scene);
  runner.plan.shadowed = runner.plan.steps = std::ssize(recording.steps) - found.step + spare_steps;
  ExplainedRun run = runner.run(scene, Detail::full).first;
  run.explanation.sentences.push_back(fmt::format(
      "This is a run of {} from the state and the controls of world {} in step {}, which are its world 0 and step 0.",
      plan.pipeline, recording.world, recording.first_step + found.step));
  return run;
}

}  // namespace truestep
