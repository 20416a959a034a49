#include "harness/cli/parser.hpp"

#include <CLI/CLI.hpp>
#include <limits>
#include <set>

#include "harness/cli/commands.hpp"
#include "harness/cli/crashes.hpp"
#include "harness/cli/outputs.hpp"
#include "harness/core/parallel.hpp"
#include "harness/core/text.hpp"
#include "harness/device/plugins.hpp"
#include "harness/step/dialects.hpp"
#include "truestep/contract.hpp"

namespace truestep {
namespace {

// A NaN is outside no range.
CLI::Validator real_range(double low, double high) {
  const auto is_number = [](const std::string& text) {
    return std::isnan(std::strtod(text.c_str(), nullptr)) ? text + " is not a number" : "";
  };
  return CLI::Range(low, high) & CLI::Validator(is_number, "");
}

using Command = ExitStatus (*)(const Options&);
constexpr int most = std::numeric_limits<int>::max();
const CLI::Range long_run(std::int64_t{1}, std::int64_t{1} << 40);

// The command with those of its arguments that all its shards have in common.
std::string describe_work(const CLI::App& command) {
  const std::set<std::string> own{"shard",  "json",   "junit",   "html",    "markdown", "device", "jobs",
                                  "record", "output", "verbose", "library", "timeout",  "known"};
  std::string text = command.get_name();
  for (const CLI::Option* option : command.get_options()) {
    if (option->empty() || own.contains(option->get_single_name())) continue;
    if (!option->get_positional()) text += " " + option->get_name();
    for (const std::string& value : option->results()) text += " " + value;
  }
  return text;
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "truestep " TRUESTEP_VERSION);
    app_.footer(
        "Exit status: 0 all was judged and held, 1 a check failed, 2 bad input or incomplete, 3 no such device.");
    app_.require_subcommand(1);
    app_.add_flag("--needs", only_needs_, "Run nothing, and print the parts of the build that the command needs");
    declare_checks();
    declare_rollout();
    declare_bisect();
    declare_explain();
    declare_goldens();
    declare_own_kernels();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      if (!app_.get_subcommands().empty()) {
        throw InputError("{} (see: truestep {} --help)", error.what(), app_.get_subcommands().front()->get_name());
      }
      std::vector<std::string> names;
      for (const auto& [name, command] : commands_) names.push_back(name);
      throw InputError("{}; the commands are {}{}",
                       argc > 1 ? fmt::format("'{}' is no command", argv[1]) : "no command is given", join(names, ", "),
                       argc > 1 ? suggestion(argv[1], names) : "");
    }
    set_job_count(jobs_);
    const CLI::App& command = *app_.get_subcommands().front();
    const std::string& name = command.get_name();
    for (const CLI::Option* option : command.get_options()) {
      if (!option->empty()) options_.given.insert(option->get_single_name());
    }
    if (only_needs_) {
      print_needs(name, options_);
      return exit_held;
    }
    if (!options_.dialect.empty()) rules_named(options_.dialect);
    if (name == "report" && (options_.json + options_.junit + options_.html + options_.markdown).empty())
      options_.html = "report.html";
    require_safe_outputs(name, options_);
    options_.verification.shard = Shard::parse(shard_);
    options_.work = describe_work(command);
    for (const std::string& path : options_.plugins) load_plugin(path);
    if (name == "rollout" || name == "bench" || name == "explain" || name == "reduce") report_crashes(exit_failed);
    if (name == "bisect") report_crashes(exit_no_device);
    return commands_.at(name)(options_);
  }

 private:
  CLI::App& add(const std::string& name, const std::string& summary, Command command) {
    commands_[name] = command;
    CLI::App& app = *app_.add_subcommand(name, summary);
    app.add_option("--json", options_.json, "Also write the result as JSON")->type_name("FILE");
    app.add_option("--library", options_.library, "A folder with cases/ and goldens/, in place of the installed one")
        ->type_name("DIR");
    app.add_option("-j,--jobs", jobs_, "Cores to use; all by default")->check(CLI::Range(1, 1024));
    return app;
  }

  void add_dialect_option(CLI::App& app) {
    if (app.get_option_no_throw("--dialect") != nullptr) return;
    app.add_option("--dialect", options_.dialect, "Take the truth of another release or engine; see `list dialects`")
        ->type_name("NAME");
  }

  void add_capture_options(CLI::App& app) {
    add_dialect_option(app);
    CaptureSettings& settings = options_.capture;
    app.add_option("--steps", settings.steps, "Steps to run a model for")
        ->check(CLI::Range(1, most))
        ->capture_default_str();
    app.add_option("--samples", settings.samples, "States to sample from a model")
        ->check(CLI::Range(1, CaptureSettings::most_samples))
        ->capture_default_str();
    app.add_option("--seed", settings.seed, "Seed of a model's controls")->capture_default_str();
  }

  void add_page_options(CLI::App& app) {
    app.add_option("--known", options_.known, "Failures and unjudged parts that are expected, as TOML")
        ->type_name("FILE");
    app.add_option("--junit", options_.junit, "Also write the results as JUnit XML")->type_name("FILE");
    app.add_option("--html", options_.html, "Also write a report to look at")->type_name("FILE");
    app.add_option("--markdown", options_.markdown, "Also write a summary in Markdown")->type_name("FILE");
  }

  void add_run_options(CLI::App& app) {
    add_page_options(app);
    app.add_option("--shard", shard_, "Only this part of the work; `report` merges the parts")->type_name("I/N");
  }

  void add_plugin_option(CLI::App& app) {
    app.add_option("--plugin", options_.plugins, "A library with more variants; may be repeated")
        ->type_name("LIB")
        ->allow_extra_args(false);
  }

  void add_dump_options(CLI::App& app) {
    add_dialect_option(app);
    app.add_flag("--world-last", options_.dump.world_last, "A dump's world axis is its last");
    app.add_option("--triangle", options_.dump.triangle, "Which one counts, where a dump's other holds anything")
        ->check(CLI::IsMember({"lower", "upper"}));
    app.add_option("--dofs", options_.dump.dofs, "What a dump has past so many dofs is padding")
        ->check(CLI::Range(1, static_cast<int>(limit::dofs)));
    app.add_flag("--sharp", options_.dump.sharp, "A dump's kernel claims the sharp bounds of the reference's route");
  }

  void add_device_options(CLI::App& app) {
    add_run_options(app);
    add_plugin_option(app);
    app.add_option("--device", options_.device, "auto, cuda[:N], hip[:N], emu32 or emu64")->capture_default_str();
    app.add_option("--module", options_.module, "Another build's kernels, in place of this one's")
        ->type_name("FILE.so");
    app.add_option("--fault", options_.verification.fault, "Plant a fault (see: list faults)")->type_name("NAME");
    app.add_option("--profile", options_.profile, "How the kernels were compiled")
        ->check(CLI::IsMember({"strict", "fast-math"}))
        ->capture_default_str();
  }

  void add_kernel_options(CLI::App& app) {
    Verification& plan = options_.verification;
    add_device_options(app);
    app.add_option("--variant", plan.variants, "Variants by glob, with any tunables after colons; may be repeated")
        ->type_name("GLOB")
        ->allow_extra_args(false);
    app.add_option("--precision", plan.precision, "Only kernels of this many bits")->check(CLI::IsMember({32, 64}));
  }

  void add_verdict_options(CLI::App& app) {
    add_kernel_options(app);
    app.add_option("--timeout", options_.verification.timeout,
                   "Seconds after which one call has hung; by default 60, and 10 for each MB of the largest case")
        ->check(real_range(1e-6, 1e6));
    app.add_flag("-v,--verbose", options_.verbose, "Spell out every failure and skip");
  }

  void declare_checks() {
    CLI::App& verify = add("verify", "Hold kernels to the goldens, and test their claims", verify_command);
    verify.add_option("cases", options_.names, "Cases, goldens (FILE.h5) or models; the whole library by default");
    add_verdict_options(verify);
    verify.add_option("--sample", options_.verification.sample, "Only this sample of each case")
        ->check(CLI::Range(0, most));
    add_capture_options(verify);

    CLI::App& baseline = add("baseline", "Compare kernels with what they last produced", baseline_command);
    baseline.add_option("cases", options_.names, "Cases of the library; all by default");
    baseline.add_flag("--update", options_.update, "Record new baselines, if every other check passes");
    add_verdict_options(baseline);

    CLI::App& bench = add("bench", "Time kernels, and check what they compute", bench_command);
    bench.add_option("what", options_.names,
                     "A stage, `step` or `catalogue`, then any cases, goldens or models; generated systems or two "
                     "scenes by default");
    add_kernel_options(bench);
    bench.add_option("--sizes", options_.sizes, "Dofs of the generated systems of hessian and cholesky")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::Range(1, static_cast<int>(limit::dofs)))
        ->capture_default_str();
    bench.add_option("--worlds", options_.worlds, "Worlds in a batch; 1,8192 on a GPU and 1,32 on the emulator")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::Range(1, static_cast<int>(limit::worlds)));
    bench
        .add_option("--repeats", options_.repeats,
                    "Timed calls: 21 on a GPU and 3 on the emulator; or steps: 1000 and 20")
        ->check(CLI::Range(1, 10000));
    bench.add_option("--pipeline", options_.pipelines, "The pipeline of `step`; may be repeated")
        ->allow_extra_args(false)
        ->capture_default_str();
    bench.add_option("--against", options_.against, "Time each variant in turns with this one, and give the ratio")
        ->type_name("VARIANT");
    CLI::Option* speeds =
        bench.add_option("--baseline", options_.speed_baseline, "Fail what has become slower than this file has it")
            ->type_name("FILE");
    bench.add_flag("--update", options_.update, "Record the times in that file, if all results are right")
        ->needs(speeds);
    add_capacity_options(bench);
    add_capture_options(bench);
  }

  void declare_rollout() {
    RolloutPlan& plan = options_.rollout;
    CLI::App& app = add("rollout", "Run the whole step many times, and judge its drift", rollout_command);
    app.add_option("case", options_.names, "A scene of the library, its golden, or a model")->required()->expected(1);
    app.add_option("--pipeline", plan.pipeline,
                   "plain or fast, then any ,STAGE=VARIANT[:TUNABLE=VALUE], then any @DEVICE or @MODULE; or "
                   "reference, dump:FILE or engine:NAME[:path=DIR][:python=EXE][@DEVICE]")
        ->capture_default_str();
    app.add_option("--against", plan.against, "Demand the bits of this pipeline, or of trace:FILE");
    app.add_option("--steps", plan.steps, "Steps to run")->check(long_run)->capture_default_str();
    app.add_option("--worlds", plan.worlds.count, "Worlds in the batch; 256 on a GPU and 8 on the emulator")
        ->check(CLI::Range(1, static_cast<int>(limit::worlds)));
    app.add_option("--first-world", plan.worlds.first, "The number of the batch's first world")
        ->check(CLI::Range(0, most))
        ->capture_default_str();
    app.add_option("--seed", options_.capture.seed, "Seed of the worlds' velocities and controls")
        ->capture_default_str();
    app.add_option("--record", plan.record, "Write the run's hashes as a trace")->type_name("FILE");
    app.add_option("--shadow", plan.shadowed, "World-steps that the reference judges, besides the flagged ones")
        ->check(long_run)
        ->capture_default_str();
    app.add_flag("--hash-only", plan.hash_only, "Judge only the bits, NaN and full buffers");
    app.add_flag("--keep-going", plan.keep_going, "Do not stop at a step that fails a bound");
    app.add_option("--precision", options_.verification.precision, "The whole step is built in 32 bits")
        ->check(CLI::IsMember({32}));
    add_step_options(app);
  }

  void add_capacity_options(CLI::App& app) {
    app.add_option("--contacts", options_.contacts, "Room for contacts in each world")
        ->check(CLI::Range(1, static_cast<int>(limit::contacts)));
    app.add_option("--rows", options_.rows, "Room for rows in each world")
        ->check(CLI::Range(1, static_cast<int>(limit::rows)));
  }

  void add_step_options(CLI::App& app) {
    add_dialect_option(app);
    add_capacity_options(app);
    app.add_option("--control-scale", options_.control_scale, "Multiplies the random part of the controls")
        ->check(real_range(0.0, 100.0))
        ->capture_default_str();
    add_device_options(app);
  }

  void declare_bisect() {
    BisectPlan& plan = options_.bisect;
    CLI::App& app =
        add("bisect", "Find the step, world, stage and variants at which two pipelines part", bisect_command);
    app.add_option("case", options_.names, "A scene of the library, its golden, or a model; none for two dumps")
        ->expected(0, 1);
    app.add_option("--precision", options_.verification.precision, "Of the kernels that made two dumps")
        ->check(CLI::IsMember({32, 64}));
    add_dump_options(app);
    app.add_option("--good", plan.good,
                   "A pipeline as in rollout, with any @DEVICE or @MODULE; trace:FILE; or dump:FILE")
        ->required();
    app.add_option("--bad", plan.bad, "Likewise; --fault is planted in this one")->required();
    app.add_option("--steps", plan.steps, "Steps to run; 1000, or a trace's")->check(long_run);
    app.add_option("--worlds", plan.worlds, "Worlds in the batch; 256 on a GPU and 8 on the emulator, or a trace's")
        ->check(CLI::Range(1, static_cast<int>(limit::worlds)));
    app.add_option("--first-world", plan.first_world, "The number of the batch's first world")
        ->check(CLI::Range(0, most));
    app.add_option("--seed", plan.seed, "Seed of the worlds' velocities and controls");
    app.add_option("--fail-on", options_.fail_on, "Exit 1 for any changed bit, or only for a violation")
        ->check(CLI::IsMember({"bits", "fault"}))
        ->capture_default_str();
    app.add_option("--shadow", plan.budget, "World-steps that the reference judges, besides those that stand out")
        ->check(long_run)
        ->capture_default_str();
    app.add_option("-o,--output", options_.output, "The reproducer; CASE-STAGE-step-N.h5 by default")
        ->type_name("FILE.h5");
    add_step_options(app);
  }

  void add_inquiry_options(CLI::App& app) {
    RolloutPlan& plan = options_.rollout;
    app.add_option("what", options_.names, "A recording, mjlab's dump (FILE.npz), a scene of the library, or a model")
        ->required()
        ->expected(1);
    app.add_option("--pipeline", plan.pipeline, "What runs a model, as in rollout")->capture_default_str();
    app.add_option("--steps", plan.steps, "Steps to run a model for")->check(long_run)->capture_default_str();
    app.add_option("--worlds", plan.worlds.count, "Worlds of a model; 8 by default")
        ->check(CLI::Range(1, static_cast<int>(limit::worlds)));
    app.add_option("--first-world", plan.worlds.first, "The number of the first of them")->check(CLI::Range(0, most));
    app.add_option("--seed", options_.capture.seed, "Seed of their velocities and controls")->capture_default_str();
    app.add_option("--speed-limit", options_.speed_limit,
                   "A joint has blown up at so many rad/s, and a slide at a tenth as many m/s; 1000, or a recording's")
        ->check(real_range(1e-3, 1e9));
    app.add_option("--model", options_.model, "The model of mjlab's dump, in place of the .mjb beside it")
        ->type_name("FILE");
    add_step_options(app);
    app.remove_option(app.get_option("--shard"));
  }

  void declare_explain() {
    CLI::App& explain = add("explain", "Say why a world has blown up", explain_command);
    add_inquiry_options(explain);
    explain.add_option("-o,--output", options_.output, "The reproducer of a fault; CASE-STAGE-step-N.h5 by default")
        ->type_name("FILE.h5");
    CLI::App& reduce = add("reduce", "Cut a failing scene down to a small model that fails alike", reduce_command);
    add_inquiry_options(reduce);
    reduce.add_option("-o,--output", options_.output, "The model to write")->type_name("SMALL.xml")->required();
    for (const char* report : {"--known", "--junit", "--html", "--markdown"})
      reduce.remove_option(reduce.get_option(report));
  }

  void declare_goldens() {
    CLI::App& list = add("list", "Show what there is", list_command);
    add_plugin_option(list);
    list.add_option("--resources", options_.resources, "Also write this machine's GPUs as a resource file for CTest")
        ->type_name("FILE");
    list.add_option("topic", options_.names, "variants by default")
        ->expected(0, 1)
        ->check(CLI::IsMember({"variants", "stages", "cases", "faults", "dialects", "features", "devices"}));

    CLI::App& capture =
        add("capture", "Run a model in MuJoCo, and write a golden of states that differ", capture_command);
    capture.add_option("model", options_.names, "MJCF, URDF or anything else that MuJoCo loads")
        ->required()
        ->expected(1);
    capture.add_option("-o,--output", options_.output, "The golden to write")->type_name("FILE.h5")->required();
    add_capture_options(capture);

    CLI::App& regen = add("regen", "Bring the library's goldens up to date, and say what moved", regen_command);
    regen.add_option("cases", options_.names, "Cases of the library; all by default");
    regen.add_flag("--check", options_.regen.check, "Write nothing, and fail if a golden is stale");
    regen.add_flag("--recapture", options_.regen.recapture, "Sample the scenes anew, even if they have not changed");
    regen.add_flag("-v,--verbose", options_.verbose, "Name the unchanged cases too");

    add("diff", "Say what differs between two goldens or dumps, in units of the bound", diff_command)
        .add_option("files", options_.names, "OLD.h5 NEW.h5")
        ->required()
        ->expected(2);
  }

  void declare_own_kernels() {
    CLI::App& check = add("check", "Judge the outputs in a dump from the inputs beside them", check_command);
    check.add_option("dumps", options_.names, "HDF5 files with /STAGE/in/NAME and /STAGE/out/NAME")->required();
    check.add_option("--precision", options_.verification.precision, "Of the kernel; by default that of its outputs")
        ->check(CLI::IsMember({32, 64}));
    check.add_option("--sample", options_.verification.sample, "Only this sample")->check(CLI::Range(0, most));
    check.add_flag("-v,--verbose", options_.verbose, "Spell out every failure");
    add_dump_options(check);
    add_run_options(check);

    CLI::App& report = add("report", "Merge the JSON of runs or shards into one page", report_command);
    report.add_option("results", options_.names, "What --json wrote")->required();
    report.add_option("-o,--output", options_.html, "As --html; report.html if nothing else is asked for")
        ->type_name("FILE");
    report.add_flag("-v,--verbose", options_.verbose, "Spell out every failure and skip");
    add_page_options(report);
  }

  CLI::App app_{"Verifies GPU rigid-body solver kernels against high-precision goldens.", "truestep"};
  std::map<std::string, Command> commands_;
  Options options_;
  std::string shard_ = "1/1";
  int jobs_ = 0;
  bool only_needs_ = false;
};

}  // namespace

int parse_and_run(int argc, char** argv) { return Parser().run(argc, argv); }

}  // namespace truestep
