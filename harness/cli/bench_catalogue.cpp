// `bench catalogue`.
#include <nlohmann/json.hpp>
#include <set>

#include "harness/bench/catalogue.hpp"
#include "harness/cases/goldens.hpp"
#include "harness/cases/scene.hpp"
#include "harness/cli/bench.hpp"
#include "harness/cli/reporter.hpp"
#include "harness/core/progress.hpp"
#include "harness/core/text.hpp"
#include "harness/report/table.hpp"
#include "harness/stages/common/dual_samples.hpp"

namespace truestep {
namespace {

// A large scene is captured as it is needed, with few samples, since its truth takes long.
Subject benchmark_subject(const std::string& file, const Options& options) {
  const fs::path path = Library(options.library).goldens().parent_path() / "cases" / "benchmarks" / file;
  Subject subject{.name = file,
                  .golden = capture_inputs(path, {.steps = 400, .samples = file == "bussing.xml" ? 1 : 8})};
  subject.golden.provenance[all_dual_samples] = "1";
  for (const char* unused : {"hessian", "cholesky"}) subject.golden.stages.erase(unused);
  compute_golden(subject.golden, path);
  return subject;
}

// Each is loaded once.
class Scenes {
 public:
  explicit Scenes(const Options& options) : options_(options) {}

  const Subject& get(const std::string& scene, const Stage& stage) {
    if (!loaded_.contains(scene)) loaded_[scene] = load(scene, stage);
    return loaded_.at(scene);
  }

 private:
  [[nodiscard]] Subject load(const std::string& scene, const Stage& stage) const {
    if (scene.starts_with("n=")) return generated_subject(stage, std::stoi(scene.substr(2)));
    return names_a_file(scene) ? benchmark_subject(scene, options_) : load_subjects({scene}, options_).front();
  }

  const Options& options_;
  std::map<std::string, Subject> loaded_;
};

// The emulator's times mean nothing, so it takes a small scene of the same kind, as it takes a small batch.
std::string scene_for(const Optimisation& one, const DeviceChoice& device) {
  const std::string scene = one.scene;
  if (!device.emulated() || !names_a_file(scene)) return one.scene;
  return scene == "bussing.xml" ? "cluttered_table" : "tree_81dof";
}

Json time_optimisation(const Rig& rig, const Optimisation& one, int worlds, Scenes& scenes) {
  const Module& module = rig.device.module();
  const Variant variant = module.select(one.variant).front();
  const std::string scene = scene_for(one, rig.choice);
  const std::string replaced = split(one.replaced, ':').front();
  if (std::ranges::count(module.variants(), replaced, &Variant::base_name) == 0)
    return rig.describe(scene, one.method, worlds, variant,
                        {Verdict::skipped, replaced + " is not built for this device"});
  const Variant other = module.select(one.replaced).front();
  const Stage& stage = *find_stage(stage_of(one.variant));
  const Subject& subject = scenes.get(scene, stage);
  const auto methods = methods_of(subject.golden.stages.at(stage.name()));
  const auto chosen = std::ranges::find_if(methods, [&](const auto& method) { return method.first == one.method; });
  const std::vector<Timing> timings =
      Course(rig.device, stage, chosen->second, one.method, worlds, rig.session, rig.repeats).time({variant, other});
  Json entry = rig.describe(scene, one.method, worlds, variant, timings[0]);
  add_comparison(entry, timings[0], other, timings[1]);
  return entry;
}

// The kinds of bit-exactness that `verify` holds it to.
std::string exactness_of(const Variant& variant) {
  std::vector<std::string> claims =
      variant.claim_names(TRUESTEP_REPEATABLE | TRUESTEP_BATCH_INVARIANT | TRUESTEP_DEVICE_INVARIANT);
  for (const truestep_twin* twin : variant.twins()) {
    const bool partly = twin->output != nullptr || twin->where != nullptr || twin->given != nullptr;
    const std::string claim = "=" + split(twin->variant, '/').back() + (partly ? "(partly)" : "");
    if (split(twin->variant, ':').front() != variant.base_name() && std::ranges::count(claims, claim) == 0)
      claims.push_back(claim);
  }
  return join(claims, " ");
}

}  // namespace

ExitStatus bench_catalogue(const Options& options) {
  const Reporter reporter(options);
  if (options.names.size() > 1 || options.worlds.size() > 1 || !options.speed_baseline.empty() ||
      options.verification.precision == 64)
    throw InputError(
        "bench catalogue takes no cases, no --baseline, no --precision 64, and at most one number of --worlds");
  const Rig rig(options);
  rig.require_choice_among(options, [](const Variant& variant) {
    return std::ranges::any_of(
        catalogue(), [&](const Optimisation& one) { return split(one.variant, ':').front() == variant.base_name(); });
  });
  std::set<std::string> wanted;
  for (const Stage* stage : all_stages()) {
    for (const Variant& variant : rig.device.module().select(options.verification.variants, stage->name()))
      wanted.insert(variant.base_name());
  }
  const int most_worlds = options.worlds.empty() ? (rig.choice.emulated() ? 8 : INT32_MAX) : options.worlds.front();
  Table table({"variant", "replaces", "case", ">worlds", ">us", ">times faster", ">published", ">error/bound", "claims",
               "verdict"});
  Json report = Json::array();
  Progress progress("catalogue", static_cast<int>(catalogue().size()));
  Scenes scenes(options);
  std::int64_t tasks = 0;
  for (const Optimisation& one : catalogue()) {
    progress.advance(one.variant);
    if (!wanted.contains(split(one.variant, ':').front()) || !options.verification.shard.has(tasks++)) continue;
    Json& entry = report.emplace_back(time_optimisation(rig, one, std::min(one.worlds, most_worlds), scenes));
    entry["source"] = one.source;
    if (one.published > 0) entry["published"] = one.published;
    entry["claims"] = exactness_of(rig.device.module().select(one.variant).front());
    table.add({one.variant, split(one.replaced, '/').back(), entry["case"], entry["worlds"].dump(),
               number_cell(entry, "median_us", 1), comparison_cell(entry), number_cell(entry, "published", 2),
               number_cell(entry, "ratio", 3), entry["claims"], verdict_cell(entry)});
  }
  progress.clear();
  fmt::print("Each in turns with what it replaced, {} timed calls, on {}\n{}", rig.repeats, rig.choice.description(),
             table.text());
  return reporter.finish(rig.choice, {{"timings", report}});
}

}  // namespace truestep
