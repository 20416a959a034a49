// How often `bisect` blames the right variant for a generated fault, and how small a fault the judges see.
#include <atomic>

#include "harness/bisect/bisection.hpp"
#include "harness/cases/goldens.hpp"
#include "harness/core/parallel.hpp"
#include "harness/core/random.hpp"
#include "harness/core/text.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

constexpr int study_worlds = 3, latest_onset = 12, steps_after_onset = 4;

// Against `plain`, these round otherwise in three stages or more.
const std::vector<std::string> other_pipelines{"fast,mass-solve=level-atomic",
                                               "fast,mass-factor=mixed,mass-solve=dense-blocks"};

struct Attempt {
  Nudge nudge;
  std::string scene, good, bad, variant;
  double value = 0, least = 0;  // the entry, and the smallest change of it that its judge fails
  bool right = false, right_place = false;
  std::string found{};
};

DeviceChoice chosen_device() {
  if (device().starts_with("emu")) return emulator(device() == "emu64" ? 64 : 32);
  return {device(), 0, device()};
}

// The smallest change of one entry that fails, to within 10%, or 0 if none does.
double least_failing_change(const Link& link, const Arrays& buffers, const std::string& output, int entry,
                            double sign) {
  Trial trial{{call_of(link, buffers).in}, {call_of(link, buffers).out}};
  trial.sharp = true;
  trial.truth = link.stage->truth_for_judge(trial.inputs[0]);
  Array& values = trial.outputs[0].at(output) = trial.outputs[0].at(output).clone();
  const double honest = values.get(entry);
  const auto fails = [&](double exponent) {
    values.set(entry, honest + sign * std::exp2(exponent));
    return std::ranges::any_of(link.stage->judge(trial),
                               [](const Finding& one) { return one.verdict == Verdict::fail && !one.rare; });
  };
  double low = -60;
  double high = 20;
  if (!fails(high)) return 0;
  while (high - low > 0.125) (fails((low + high) / 2) ? high : low) = (low + high) / 2;
  return std::exp2(high);
}

// Picks a stage, and an entry of one of its outputs that the world has at the onset. Empty if it has none.
std::optional<Attempt> plan_attempt(const Scenario& scenario, bool with_differences, Random& random) {
  Attempt attempt{.scene = scenario.name, .good = "plain", .bad = "plain"};
  if (with_differences) attempt.bad = other_pipelines[random.below(2)];
  if (!with_differences && random.chance(0.5)) attempt.good = attempt.bad = "fast";
  Nudge& nudge = attempt.nudge = {.world = random.below(study_worlds), .step = random.below(latest_onset + 1)};
  const StepperChoice side(attempt.bad, scenario, chosen_device());
  KernelStepper stepper(side.scenario, *side.kernels, {nudge.world, 1}, Probes{});
  for (int step = 0; step <= nudge.step; ++step) stepper.step();

  const Link& link = stepper.wiring().link_of(random.below(static_cast<int>(stepper.wiring().segments.size())));
  const Arrays buffers = stepper.snapshot(0);
  nudge.stage = link.stage->name();
  attempt.variant = link.variant.name();
  if (nudge.stage == "contact-sort") {
    nudge.output = "contact_order";
    const auto contacts = static_cast<int>(buffers.at("ncon").get(0));
    if (contacts < 2) return std::nullopt;
    nudge.entry = random.below(contacts - 1);
    return attempt;
  }
  std::vector<std::string> reals;
  for (const auto& [name, buffer] : link.outputs) {
    if (buffers.at(buffer).type() == Type::float32) reals.push_back(name);
  }
  nudge.output = reals[random.below(static_cast<int>(reals.size()))];
  const Array& values = buffers.at(link.outputs.at(nudge.output));
  const int entry = nudge.entry = random.below(static_cast<int>(values.size()));
  if (nudge.output == "efc_A")
    nudge.entry = entry / values.extent(1) * scenario.setting("njmax") + entry % values.extent(1);
  const double sign = random.chance(0.5) ? 1 : -1;
  attempt.value = values.get(entry);
  attempt.least = least_failing_change(link, buffers, nudge.output, entry, sign);
  // Padding, the unused half of a block, and a solve that is beyond float32 have no bound.
  if (attempt.least == 0) return std::nullopt;
  nudge.by = sign * attempt.least * 4 * std::pow(250, std::pow(random.uniform(0, 1), 2));
  return attempt;
}

Bisection run_bisect(const Scenario& scenario, const Attempt& attempt, const std::string& fault, int budget) {
  return bisect(scenario, {.device = chosen_device(),
                           .good = attempt.good,
                           .bad = attempt.bad,
                           .fault = fault,
                           .steps = attempt.nudge.step + steps_after_onset,
                           .seed = scenario.seed,
                           .worlds = study_worlds,
                           .budget = budget,
                           .with_flips = false});
}

void print_sensitivity(const std::vector<Attempt>& attempts) {
  fmt::print("stage         faults  right  least relative: best    median   worst    within a tolerance of 0.1\n");
  for (const std::string& stage : stage_names()) {
    std::vector<double> relative;
    std::array<int, 3> counts{};
    for (const Attempt& one : attempts) {
      if (one.nudge.stage != stage) continue;
      ++counts[0];
      counts[1] += one.right ? 1 : 0;
      counts[2] += one.least > 0 && std::abs(one.nudge.by) <= 0.1 + 0.1 * std::abs(one.value) ? 1 : 0;
      if (std::abs(one.value) > 1e-6) relative.push_back(one.least / std::abs(one.value));
    }
    std::ranges::sort(relative);
    if (relative.empty()) relative.push_back(0);
    if (counts[0] > 0)
      fmt::print("{:13} {:6} {:6} {:21.1e} {:9.1e} {:8.1e} {:6}\n", stage, counts[0], counts[1], relative.front(),
                 relative[relative.size() / 2], relative.back(), counts[2]);
  }
}

void study(int count, int budget, std::uint64_t seed) {
  std::vector<Scenario> scenes;
  for (const Case& one : Library({}).select({"humanoid", "quadruped", "hand", "linkage", "pinch_impratio_1000"}))
    scenes.emplace_back(one.name, load_golden(one));
  std::vector<Attempt> attempts(count);
  std::atomic<int> honest_pairs = 0;
  std::atomic<int> blamed_honestly = 0;
  parallel_for(count, [&](int number) {
    Random random(seed + number);
    std::optional<Attempt> attempt;
    std::optional<Scenario> scenario;
    while (!attempt) {
      scenario.emplace(scenes[random.below(static_cast<int>(scenes.size()))]).seed = random.below(1000);
      const bool with_differences = number % 2 == 1;
      attempt = plan_attempt(*scenario, with_differences, random);
      if (!attempt || !with_differences) continue;
      // Before its first contact a scene may have too few stages with anything to round.
      const Bisection honest = run_bisect(*scenario, *attempt, "", budget);
      ++honest_pairs;
      blamed_honestly += honest.search.violation ? 1 : 0;
      if (honest.search.differing_stages.size() < 3) attempt.reset();
    }
    const Bisection found = run_bisect(*scenario, *attempt, attempt->nudge.text(), budget);
    if (const auto& violation = found.search.violation) {
      attempt->found = fmt::format("{} at step {}", join(violation->culprits, " "), violation->step);
      attempt->right = violation->stage == attempt->nudge.stage && violation->culprits == std::vector{attempt->variant};
      attempt->right_place = violation->step == attempt->nudge.step && violation->world == attempt->nudge.world;
    }
    attempts[number] = *attempt;
  });
  for (const Attempt& one : attempts) {
    if (!one.right)
      fmt::print("missed: {} --bad {} --fault {}; found: {}\n", one.scene, one.bad, one.nudge.text(), one.found);
  }
  print_sensitivity(attempts);
  const auto right = std::ranges::count(attempts, true, &Attempt::right);
  MESSAGE(fmt::format(
      "of {} faults on a budget of {}, {} are blamed on the right variant, and {} at their very step and world", count,
      budget, right, std::ranges::count(attempts, true, &Attempt::right_place)));
  CHECK(right * 100 >= count * 99);
  CHECK(std::ranges::count(attempts, true, &Attempt::right_place) * 100 >= count * 99);
  MESSAGE(fmt::format("of {} honest pairs, {} are blamed", honest_pairs.load(), blamed_honestly.load()));
  CHECK(blamed_honestly == 0);
}

}  // namespace

TEST_SUITE_BEGIN("device/power");
TEST_CASE("40 generated faults are blamed on the right variant, step and world") { study(40, 2048, 1); }
TEST_SUITE_END();

TEST_SUITE_BEGIN("once/power-1000");
TEST_CASE("99% of 1,000 generated faults are blamed on the right variant, step and world") { study(1000, 2048, 1000); }
TEST_SUITE_END();

}  // namespace truestep::testing
