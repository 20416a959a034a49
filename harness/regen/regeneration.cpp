#include "harness/regen/regeneration.hpp"

#include <set>

#include "harness/cases/goldens.hpp"
#include "harness/cases/scene.hpp"
#include "harness/rollout/envelope.hpp"
#include "harness/stages/common/dual_samples.hpp"

namespace truestep {
namespace {

// A file that cannot be read may be somebody's only copy of something, so only `recapture` replaces it.
std::optional<Golden> read_stored(const Case& of, bool recapture, std::string& cause) {
  if (!fs::exists(of.golden)) {
    cause = "it has no golden";
    return std::nullopt;
  }
  try {
    return open_golden(of.golden);
  } catch (const NewerFormat&) {
    throw;
  } catch (const InputError& error) {
    if (!recapture) throw InputError("{}\n  to replace it, run: truestep regen {} --recapture", error.what(), of.name);
    cause = error.what();
    return std::nullopt;
  }
}

std::string why_inputs_are_unusable(const Golden& stored, const Case& of) {
  if (std::string cause = why_outdated(stored, of); !cause.empty()) return cause;
  if (stored.inputs_hash() != stored.recorded_inputs_hash) {
    return of.recipe.empty() ? "its inputs are damaged or were edited" : "the generator gives other inputs than it did";
  }
  if (of.recipe.empty()) {
    for (const Stage* stage : all_stages()) {
      // Samples with many rows are left out of the stages that have a matrix of rows by rows.
      const bool left_out = stored.uncovered.contains(stage->name()) ||
                            (stage->is(step::of_sensors) && !stored.model().contains("sensor_type")) ||
                            (stage->takes("sample") && stored.stages.contains("solve") && dual_samples(stored).empty());
      if (!stored.stages.contains(stage->name()) && !left_out) return "it lacks the stage " + stage->name();
    }
  }
  return "";
}

std::string why_content_differs(const Golden& stored, const Golden& fresh) {
  if (stored.content_hash() != stored.recorded_content_hash) return "its truth or its hash is damaged or was edited";
  if (fresh.inputs_hash() != stored.inputs_hash()) return "a new capture gives other inputs";
  if (fresh.uncovered != stored.uncovered) return "the step covers other features of its model than it did";
  if (fresh.content_hash() != stored.content_hash()) return "the reference gives another truth than it did";
  return "";
}

Regeneration regenerate_stages(const Case& of, const RegenOptions& options) {
  Regeneration result;
  const std::optional<Golden> stored = read_stored(of, options.recapture, result.cause);
  if (stored) result.cause = why_inputs_are_unusable(*stored, of);
  if (!result.cause.empty() && options.check && !options.recapture && of.recipe.empty()) return result;

  Golden fresh = stored && result.cause.empty() && !options.recapture ? *stored : fresh_inputs(of);
  compute_golden(fresh, of.name);
  if (stored && result.cause.empty()) result.cause = why_content_differs(*stored, fresh);
  if (result.cause.empty()) return result;

  if (stored) result.changes = find_changes(*stored, fresh);
  if (!options.check) {
    fs::create_directories(of.golden.parent_path());
    if (of.recipe.empty()) fresh.provenance["scene_digest"] = describe_capture(of.scene, of.capture).at("scene_digest");
    write_golden_file(of.golden, fresh);
  }
  return result;
}

// It follows from the stages' golden, so one that cannot be read is simply made again.
void regenerate_rollout(const Case& of, const RegenOptions& options, Regeneration& result) {
  const Golden source = open_golden(of.golden);
  if (source.start.empty()) return;
  const Scenario scenario(of.name, source);
  const Golden fresh = Envelope::compute(scenario, 0, Envelope::worlds, of.rollout_steps).to_golden(scenario);
  std::string cause = "it has no rollout golden that can be read";
  try {
    Golden stored = read_golden_file(of.rollout_golden);
    const bool same =
        stored.content_hash() == fresh.content_hash() && stored.recorded_content_hash == fresh.content_hash();
    if (same && stored.provenance["scenario"] == scenario.hash()) return;
    cause = "its reference rollout is not the stored one";
    for (const auto& [name, values] : fresh.stages.at("rollout").truth) {
      if (stored.stages["rollout"].truth[name] != values)
        result.changes.push_back({"rollout", "truth/" + name, "moved"});
    }
  } catch (const NewerFormat&) {
    throw;
  } catch (const InputError&) {
    // The cause says so.
  }
  if (result.cause.empty()) result.cause = cause;
  if (options.check) return;
  fs::create_directories(of.rollout_golden.parent_path());
  write_golden_file(of.rollout_golden, fresh);
}

}  // namespace

Regeneration regenerate(const Case& of, const RegenOptions& options) {
  Regeneration result = regenerate_stages(of, options);
  if (!of.scene.empty() && (result.cause.empty() || !options.check)) regenerate_rollout(of, options, result);
  return result;
}

std::vector<fs::path> orphans(const Library& library) {
  if (!fs::is_directory(library.goldens())) return {};
  std::set<fs::path> found;
  for (const auto& entry : fs::recursive_directory_iterator(library.goldens())) {
    if (extension_of(entry.path()) == ".h5") found.insert(entry.path());
  }
  for (const Case& known : library.cases()) {
    found.erase(known.golden);
    found.erase(known.rollout_golden);
  }
  return {found.begin(), found.end()};
}

}  // namespace truestep
