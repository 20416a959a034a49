// What the forms of `bench` share.
#include <nlohmann/json.hpp>

#include "harness/cases/families.hpp"
#include "harness/cli/bench.hpp"
#include "harness/core/text.hpp"
#include "truestep/contract.hpp"

namespace truestep {

Rig::Rig(const Options& options)
    : choice(options.chosen_device()),
      device(choice, choice.load_module(!options.verification.fault.empty())),
      repeats(options.repeats.value_or(choice.emulated() ? 3 : 21)),
      session{
          .precision = real_type(options.verification.precision.value_or(32)),
          .fault = options.verification.fault.empty() ? nullptr : &device.module().fault(options.verification.fault),
          .optional_outputs = false} {}

void Rig::require_choice_among(const Options& options, const std::function<bool(const Variant&)>& is_timed) const {
  const std::vector<std::string>& patterns = options.verification.variants;
  // The fault may also be in the variant that is timed against, unless that is a vendor's.
  const std::string against = options.against.substr(0, options.against.find(':'));
  const auto is_against = [&](const Variant& variant) { return matches_glob(against, variant.base_name()); };
  std::vector<Variant> timed;
  if (std::ranges::any_of(device.module().variants(), is_against)) timed = device.module().select(options.against);
  for (const std::string& pattern : patterns.empty() ? std::vector<std::string>{"*"} : patterns) {
    std::vector<Variant> chosen = device.module().select(pattern);
    std::erase_if(chosen, std::not_fn(is_timed));
    if (chosen.empty()) throw InputError("--variant {} matches no variant that this bench times", pattern);
    std::ranges::copy(chosen, std::back_inserter(timed));
  }
  require_fault_in(timed, session.fault);
}

Json Rig::describe(const std::string& name, const std::string& method, int worlds, const Variant& variant,
                   const Timing& timing) const {
  Json entry{{"case", name},
             {"stage", stage_of(variant.name())},
             {"variant", variant.name()},
             {"worlds", worlds},
             {"precision", 8 * size_of(session.precision)},
             {"verdict", name_of(timing.verdict)},
             {"reason", timing.reason},
             {"profile", choice.profile}};
  if (!method.empty()) entry["solver"] = method;
  if (!timing.driver.empty()) entry["driver"] = timing.driver;
  if (timing.counts()) {
    entry.update({{"median_us", quartiles_of(timing.seconds).median * 1e6},
                  {"fastest_us", std::ranges::min(timing.seconds) * 1e6},
                  {"slowest_us", std::ranges::max(timing.seconds) * 1e6}});
  }
  if (timing.ratio) entry["ratio"] = std::min(*timing.ratio, std::numeric_limits<double>::max());
  return entry;
}

std::vector<int> batch_sizes(const Options& options, const DeviceChoice& choice) {
  return options.worlds.empty() ? std::vector{1, choice.emulated() ? 32 : 8192} : options.worlds;
}

void add_comparison(Json& entry, const Timing& timing, const Variant& other, const Timing& of_other) {
  Json& against = entry["against"] = {{"variant", other.name()}};
  if (timing.counts() && of_other.counts()) {
    const Quartiles speedup = speedup_of(timing, of_other);
    against.update({{"median_us", quartiles_of(of_other.seconds).median * 1e6},
                    {"speedup", speedup.median},
                    {"low", speedup.low},
                    {"high", speedup.high}});
  } else if (timing.counts()) {
    entry.update({{"verdict", name_of(of_other.verdict)}, {"reason", other.name() + ": " + of_other.reason}});
  }
}

std::string number_cell(const Json& entry, const char* key, int decimals) {
  return entry.contains(key) && entry[key].is_number() ? fmt::format("{:.{}f}", entry[key].get<double>(), decimals)
                                                       : "-";
}

std::string comparison_cell(const Json& entry) {
  if (!entry.contains("against") || !entry["against"].contains("speedup")) return "-";
  const Json& against = entry["against"];
  return fmt::format("{} ({} to {})", number_cell(against, "speedup", 2), number_cell(against, "low", 2),
                     number_cell(against, "high", 2));
}

std::string verdict_cell(const Json& entry) {
  const std::string reason = entry.at("reason");
  return entry.at("verdict").get<std::string>() + (reason.empty() ? "" : ": " + join(split(reason, '\n'), "; "));
}

Subject generated_subject(const Stage& stage, int n) {
  // Prime, so that the samples do not repeat in step with any block of worlds.
  constexpr int distinct_systems = 31;
  const bool with_rows = !stage.takes("H");
  const std::vector<std::string> samples(distinct_systems, with_rows ? fmt::format("rows={}", 2 * n) : "condition=1e3");
  Subject subject{.name = fmt::format("n={}", n),
                  .golden = generate(make_recipe(with_rows ? "rows" : "matrices", n, 1, samples))};
  compute_golden(subject.golden, subject.name);
  return subject;
}

std::vector<std::pair<std::string, StageData>> methods_of(const StageData& data) {
  if (!data.in.contains("solver")) return {{"", data}};
  return {{"Newton", {with(data.in, "solver", solver::newton), data.truth}},
          {"CG", {with(data.in, "solver", solver::cg), data.truth}}};
}

}  // namespace truestep
