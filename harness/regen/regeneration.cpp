#include "harness/regen/regeneration.hpp"

#include <set>

#include "harness/cases/goldens.hpp"
#include "harness/stages/dual.hpp"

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
      const bool left_out =
          (stage->name() == "dual-build" || stage->name() == "noslip") && dual_samples(stored).empty();
      if (!stored.stages.contains(stage->name()) && !left_out) return "it lacks the stage " + stage->name();
    }
  }
  return "";
}

std::string why_content_differs(const Golden& stored, const Golden& fresh) {
  if (stored.content_hash() != stored.recorded_content_hash) return "its truth or its hash is damaged or was edited";
  if (fresh.inputs_hash() != stored.inputs_hash()) return "a new capture gives other inputs";
  if (fresh.content_hash() != stored.content_hash()) return "the reference gives another truth than it did";
  return "";
}

}  // namespace

Regeneration regenerate(const Case& of, const RegenOptions& options) {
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
    write_golden_file(of.golden, fresh);
  }
  return result;
}

std::vector<fs::path> orphans(const Library& library) {
  if (!fs::is_directory(library.goldens())) return {};
  std::set<fs::path> found;
  for (const auto& entry : fs::recursive_directory_iterator(library.goldens())) {
    if (extension_of(entry.path()) == ".h5") found.insert(entry.path());
  }
  for (const Case& known : library.cases()) found.erase(known.golden);
  return {found.begin(), found.end()};
}

}  // namespace truestep
