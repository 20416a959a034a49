// `bench` of the stages.
#include "harness/cli/bench.hpp"

#include <nlohmann/json.hpp>

#include "harness/cli/reporter.hpp"
#include "harness/core/progress.hpp"
#include "harness/core/text.hpp"
#include "harness/report/table.hpp"

namespace truestep {
namespace {

// Other people's libraries, as far as their modules load. Only that of cuSOLVER is built unasked.
std::vector<Variant> vendor_variants(const DeviceChoice& choice, const Stage& stage) {
  if (choice.kind != "cuda" || stage.name() != "cholesky") return {};
  std::vector<Variant> variants;
  for (const std::string name : {"cusolver", "cusolverdx", "magma"}) {
    if (name != "cusolver" && !fs::exists(Module::path_of(name))) continue;
    try {
      std::ranges::copy(Module(Module::path_of(name)).variants(), std::back_inserter(variants));
    } catch (const DeviceError& error) {
      fmt::print(stderr, "warning: {} is not timed: {}\n", name, error.what());
    }
  }
  return variants;
}

class Bench {
 public:
  Bench(const Options& options, const std::vector<const Stage*>& stages)
      : options_(options), rig_(options), baseline_(options.speed_baseline, options.update, rig_.choice.name) {
    rig_.require_choice_among(options, [&](const Variant& variant) {
      return std::ranges::count(stages, stage_of(variant.name()), &Stage::name) > 0;
    });
  }

  void run(const Stage& stage, const std::vector<Subject>& named) {
    if (!options_.against.empty() && stage_of(options_.against) != stage.name()) return;
    own_ = rig_.device.module().select(options_.verification.variants, stage.name());
    if (own_.empty()) return;
    vendor_ = vendor_variants(rig_.choice, stage);
    if (!options_.against.empty()) against_ = find_against();
    for (std::vector<Variant>* variants : {&own_, &vendor_})
      std::erase_if(*variants, [&](const Variant& one) { return !one.offers(rig_.session.precision); });
    if (!named.empty()) {
      for (const Subject& subject : named) run(stage, subject);
    } else if (stage.is(step::in_solve)) {
      for (const int n : options_.sizes) run(stage, generated_subject(stage, n));
    } else if (stage.is(step::of_sensors)) {
      run(stage, load_subjects({"instruments"}, options_).front());
    } else {
      // A stage that has only M to work on gains more from a large tree than from many contacts.
      const char* second = stage.takes("nefc") || stage.is(step::on_model) ? "cluttered_table" : "tree_81dof";
      for (const Subject& subject : load_subjects({"humanoid", second}, options_)) run(stage, subject);
    }
  }

  [[nodiscard]] ExitStatus finish() const {
    const ExitStatus status = reporter_.finish(rig_.choice, {{"timings", report_}});
    baseline_.finish(failed_);
    return status;
  }

 private:
  [[nodiscard]] Variant find_against() const {
    const auto of_vendor = std::ranges::find(vendor_, options_.against, &Variant::base_name);
    const auto found =
        of_vendor != vendor_.end() ? std::vector{*of_vendor} : rig_.device.module().select(options_.against);
    if (found.size() > 1) throw InputError("--against {} matches {} variants", options_.against, found.size());
    if (!found.front().offers(rig_.session.precision))
      throw InputError("--against {} is not built in this precision", options_.against);
    return found.front();
  }

  void run(const Stage& stage, const Subject& subject) {
    if (!subject.golden.stages.contains(stage.name())) return;
    for (const auto& [method, data] : methods_of(subject.golden.stages.at(stage.name()))) {
      for (const int worlds : batch_sizes(options_, rig_.choice)) {
        if (!options_.verification.shard.has(tasks_++)) continue;
        Course course(rig_.device, stage, data, method, worlds, rig_.session, rig_.repeats);
        const Table table = tabulate(time_all(course, subject.name, method, worlds));
        fmt::print("{}{}, {}, {}, {}, on {}\n{}\n", stage.name(), method.empty() ? "" : " by " + method, subject.name,
                   counted(worlds, "world", "worlds"), counted(rig_.repeats, "timed call", "timed calls"),
                   rig_.choice.description(), table.text());
      }
    }
  }

  Json time_all(Course& course, const std::string& name, const std::string& method, int worlds) {
    Progress progress(name, static_cast<int>(vendor_.size() + own_.size()));
    Json entries = Json::array();
    std::optional<double> metric;
    for (const Variant& variant : vendor_) {
      const Json& entry = entries.emplace_back(rig_.describe(name, method, worlds, variant, course.time({variant})[0]));
      if (const double time = entry.value("median_us", 0.0); time > 0) metric = std::min(metric.value_or(time), time);
      progress.advance(variant.name());
    }
    for (const Variant& variant : own_) {
      const std::vector<Timing> timings =
          course.time(against_ ? std::vector{variant, *against_} : std::vector{variant});
      Json& entry = entries.emplace_back(rig_.describe(name, method, worlds, variant, timings[0]));
      if (against_) add_comparison(entry, timings[0], *against_, timings[1]);
      if (timings[0].counts()) {
        baseline_.hold(entry, quartiles_of(timings[0].seconds), [&] {
          const Timing again = course.time({variant})[0];
          return again.counts() ? std::optional(quartiles_of(again.seconds)) : std::nullopt;
        });
      }
      progress.advance(variant.name());
    }
    progress.clear();
    for (Json& entry : entries) {
      if (metric && entry.contains("median_us")) entry["speedup"] = *metric / entry["median_us"].get<double>();
      report_.push_back(entry);
      failed_ = failed_ || entry["verdict"] == "fail";
    }
    return entries;
  }

  [[nodiscard]] Table tabulate(const Json& entries) const {
    Table table({"variant", ">median us", ">fastest", ">slowest", ">vs " + (against_ ? against_->name() : "best peer"),
                 ">error/bound", "verdict"});
    for (const Json& entry : entries) {
      const std::string driver = entry.value("driver", "");
      table.add({entry.at("variant").get<std::string>() + (driver.empty() ? "" : " (" + driver + ")"),
                 number_cell(entry, "median_us", 1), number_cell(entry, "fastest_us", 1),
                 number_cell(entry, "slowest_us", 1),
                 against_ ? comparison_cell(entry) : number_cell(entry, "speedup", 2), number_cell(entry, "ratio", 3),
                 verdict_cell(entry)});
    }
    return table;
  }

  const Options& options_;
  const Reporter reporter_{options_};
  const Rig rig_;
  SpeedBaseline baseline_;
  std::vector<Variant> own_, vendor_;  // of the stage in hand
  std::optional<Variant> against_;
  Json report_ = Json::array();
  std::int64_t tasks_ = 0;
  bool failed_ = false;
};

}  // namespace

ExitStatus bench_command(const Options& options) {
  std::vector<const Stage*> stages = all_stages();
  std::vector<std::string> names = options.names;
  const std::string first = names.empty() ? "" : names.front();
  if (const Stage* stage = find_stage(first)) {
    stages = {stage};
    names.erase(names.begin());
  }
  const auto has_against = [&](const Stage* stage) { return stage->name() == stage_of(options.against); };
  if (!options.against.empty() &&
      (first == "step" || first == "catalogue" || std::ranges::none_of(stages, has_against)))
    throw InputError("--against {} should be STAGE/VARIANT, of a stage that is timed on its own", options.against);
  if (first == "step") return bench_step(options, {names.begin() + 1, names.end()});
  for (const char* option : {"pipeline", "contacts", "rows"}) {
    if (options.given.contains(option)) throw InputError("--{} is only for bench step", option);
  }
  if (first == "catalogue") return bench_catalogue(options);
  const std::vector<Subject> named = names.empty() ? std::vector<Subject>{} : load_subjects(names, options);
  Bench bench(options, stages);
  for (const Stage* stage : stages) bench.run(*stage, named);
  return bench.finish();
}

}  // namespace truestep
