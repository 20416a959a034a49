#include "harness/cases/goldens.hpp"

#include <algorithm>

#include "harness/cases/families.hpp"
#include "harness/cases/scene.hpp"
#include "harness/core/text.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/step/dialects.hpp"
#include "harness/storage/hdf5.hpp"

namespace truestep {
namespace {

// Returns whether the golden still has the stage.
bool link_inputs(Golden& golden, const Stage& stage) {
  if (!golden.stages.contains(stage.name())) return false;
  StageData& data = golden.stages[stage.name()];
  stage.link_inputs(golden, data.in);
  if (data.in.empty() && data.truth.empty()) return golden.stages.erase(stage.name()) == 0;
  spread_settings(stage, data.in);
  return true;
}

const Stage& known_stage(const std::string& name, const std::string& source) {
  if (const Stage* stage = find_stage(name)) return *stage;
  throw InputError("{}: /{} is none of the stages {}", source, name, join(stage_names(), ", "));
}

// A file of inputs may name its dialect in place of giving `rules`.
void use_attribute_dialect(Golden& golden, const std::string& source) {
  const auto named = golden.provenance.find("dialect");
  if (named == golden.provenance.end()) return;
  for (auto& [name, data] : golden.stages) {
    if (!known_stage(name, source).takes("rules") || data.in.contains("rules") || data.in.empty()) continue;
    const Array& first = data.in.begin()->second;
    if (!first.shape().empty()) set_dialect(data.in, rules_named(named->second), {first.extent(0)});
  }
}

void require_sound(const Golden& golden, const fs::path& path, const std::string& remedy) {
  if (const std::string hash = golden.content_hash(); hash != golden.recorded_content_hash) {
    throw InputError("{} is damaged or was edited: its content_hash is '{}', but its arrays hash to '{}'{}",
                     path.string(), golden.recorded_content_hash, hash, remedy);
  }
  for (const auto& [name, data] : golden.stages) {
    if (data.truth.empty()) throw InputError("{}: /{}/truth is missing{}", path.string(), name, remedy);
    validate(known_stage(name, path), data, path);
  }
}

}  // namespace

void compute_golden(Golden& golden, const std::string& source) {
  // Linking computes with the earlier stages' inputs, so each stage is validated before the next is linked.
  for (const auto& [name, data] : golden.stages) known_stage(name, source);
  for (const Stage* stage : all_stages()) {
    try {
      if (!link_inputs(golden, *stage)) continue;
    } catch (const InputError& error) {
      throw InputError("{}: /{}/in: {}", source, stage->name(), error.what());
    }
    StageData& data = golden.stages[stage->name()];
    data.truth.clear();
    validate(*stage, data, source);
    stage->add_defaults(data.in);
    data.truth = compute_truth(*stage, data.in);
  }
  golden.sampled.clear();
  golden.provenance["reference"] = "float128";
  golden.provenance["written_by"] = "truestep " TRUESTEP_VERSION;
}

void change_dialect(Golden& golden, const std::string& dialect, const std::string& source) {
  if (dialect.empty()) return;
  const std::int32_t rules = rules_named(dialect);
  bool changed = false;
  for (auto& [name, data] : golden.stages) {
    if (!known_stage(name, source).takes("rules") || (rules_of(data.in) & ~rule::of_options) == rules) continue;
    set_dialect(data.in, rules, {sample_count(data.in)});
    changed = true;
  }
  if (!changed) return;
  golden.provenance["dialect"] = dialect;
  compute_golden(golden, source);
}

Golden fresh_inputs(const Case& of) {
  Golden golden = of.recipe.empty() ? capture_inputs(of.scene, of.capture) : generate(of.recipe);
  golden.provenance["case"] = of.name;
  return golden;
}

Golden open_golden(const fs::path& path) {
  Golden golden = read_golden_file(path);
  if (golden.recipe().empty()) return golden;
  try {
    Golden generated = generate(golden.recipe());
    for (const Stage* stage : all_stages()) {
      if (link_inputs(generated, *stage)) stage->add_defaults(generated.stages[stage->name()].in);
    }
    for (auto& [name, data] : generated.stages) golden.stages[name].in = std::move(data.in);
  } catch (const InputError& error) {
    throw InputError("{}: its recipe is wrong: {}", path.string(), error.what());
  }
  return golden;
}

std::string why_outdated(const Golden& golden, const Case& of) {
  if (golden.recipe() != of.recipe) return "the manifest's recipe has changed";
  if (!of.recipe.empty()) return "";
  for (const auto& [key, now] : describe_capture(of.scene, of.capture, golden.format_version)) {
    const std::string recorded = golden.provenance.contains(key) ? golden.provenance.at(key) : "nothing";
    if (recorded == now) continue;
    if (key == "capture") return fmt::format("the manifest has changed: it says {}, and the golden {}", now, recorded);
    return fmt::format("the scene has changed: {} has the digest {}, and the golden records {}", of.scene.string(), now,
                       recorded);
  }
  return "";
}

Golden load_golden(const fs::path& path) {
  Golden golden = open_golden(path);
  if (golden.is_reproducer()) {
    for (auto& [name, data] : golden.stages) data.out.clear();
  }
  // A pass of the variants must not be taken for a pass of somebody's outputs.
  for (const auto& [name, data] : golden.stages) {
    if (data.out.empty()) continue;
    throw InputError(
        "{}: /{}/out holds a kernel's outputs, which this command would not judge; give it the inputs alone",
        path.string(), name);
  }
  const bool has_truth = std::any_of(golden.stages.begin(), golden.stages.end(),
                                     [](const auto& stage) { return !stage.second.truth.empty(); });
  if (has_truth || !golden.recorded_content_hash.empty()) {
    require_sound(golden, path, "");
    for (auto& [name, data] : golden.stages) find_stage(name)->add_defaults(data.in);
  } else {
    use_attribute_dialect(golden, path);
    compute_golden(golden, path);
  }
  return golden;
}

bool names_a_golden(const fs::path& path) {
  return extension_of(path) == ".h5" || extension_of(path) == ".hdf5" || is_hdf5(path);
}

Golden golden_of_file(const fs::path& path, const CaptureSettings& settings) {
  require_file(path);
  if (names_a_golden(path)) return load_golden(path);
  Golden golden = capture_inputs(path, settings);
  compute_golden(golden, path);
  return golden;
}

Golden load_golden(const Case& of) {
  const std::string command = "truestep regen " + of.name;
  if (!fs::exists(of.golden)) throw InputError("{} is missing\n  to make it, run: {}", of.golden.string(), command);
  Golden golden = open_golden(of.golden);
  if (const std::string cause = why_outdated(golden, of); !cause.empty()) {
    throw InputError("{} is stale: {}\n  if the edit is intended, run: {}", of.golden.string(), cause, command);
  }
  require_sound(golden, of.golden, "\n  restore it, or run: " + command);
  return golden;
}

}  // namespace truestep
