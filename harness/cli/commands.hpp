// The commands, after parsing. Each returns its exit status.
#pragma once

#include "harness/bisect/bisection.hpp"
#include "harness/cases/goldens.hpp"
#include "harness/check/dump.hpp"
#include "harness/explain/recording.hpp"
#include "harness/regen/regeneration.hpp"
#include "harness/rollout/rollout.hpp"
#include "harness/verify/baseline.hpp"
#include "harness/verify/verification.hpp"

namespace truestep {

struct Options {
  std::vector<std::string> names;  // the positional arguments
  std::string library, json, junit, html, markdown, output, resources, known, dialect;
  std::string work;  // the command without what differs between its shards
  std::vector<std::string> plugins;
  DumpOptions dump;  // without the precision
  std::string device = "auto", profile = "strict", module;
  Verification verification;  // without its device
  CaptureSettings capture;
  RegenOptions regen;
  bool update = false, verbose = false;

  std::vector<int> sizes{16, 27, 35, 64, 81, 126};
  std::vector<int> worlds;
  std::optional<int> repeats;
  std::vector<std::string> pipelines{"fast"};
  std::string against, speed_baseline;

  RolloutPlan rollout;  // as far as options of its own set it
  BisectPlan bisect;
  std::string fail_on = "bits";
  std::optional<int> contacts, rows;
  double control_scale = 1;
  std::string model;  // of mjlab's dump
  std::optional<double> speed_limit;
  std::set<std::string> given;  // the long names of the options on the command line

  // Throws InputError if no plug-in is for that device.
  [[nodiscard]] DeviceChoice chosen_device() const;
  [[nodiscard]] DumpOptions dump_options() const {
    return {dump.world_last, dump.triangle, dump.dofs, verification.precision, dump.sharp, dialect};
  }
};

ExitStatus list_command(const Options& options);
ExitStatus capture_command(const Options& options);
ExitStatus verify_command(const Options& options);
ExitStatus baseline_command(const Options& options);
ExitStatus regen_command(const Options& options);
ExitStatus diff_command(const Options& options);
ExitStatus bench_command(const Options& options);
ExitStatus rollout_command(const Options& options);
ExitStatus bisect_command(const Options& options);
ExitStatus explain_command(const Options& options);
ExitStatus reduce_command(const Options& options);
ExitStatus check_command(const Options& options);
ExitStatus report_command(const Options& options);

// Prints the parts of the build that a command needs, one on each line, for `./run`.
void print_needs(const std::string& command, const Options& options);

// The standard pipelines on the chosen scenes: judged for `--update`, and else only compared with their baselines.
std::vector<Outcome> baseline_rollouts(const Options& options, const DeviceChoice& device, Baselines& baselines);

struct NamedScenario {
  Scenario scenario;
  std::string arguments;   // that name it on the command line
  fs::path envelope{};     // empty unless it is of the library
  std::string expected{};  // as in Outcome
};

// Whether MuJoCo runs a model first, to see how large its buffers have to be.
enum class Sizing { by_a_run, by_its_start };

// `pipelines` are those that will run it.
NamedScenario load_scenario(const std::string& name, const Options& options, std::vector<std::string> pipelines,
                            Sizing sizing = Sizing::by_a_run);

// Cases of the library, goldens and models, by name or path. No names means the whole library.
std::vector<Subject> load_subjects(const std::vector<std::string>& names, const Options& options);

}  // namespace truestep
