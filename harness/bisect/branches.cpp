#include "harness/bisect/branches.hpp"

#include <set>

#include "harness/step/names.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

// The integers that say which way each branch of a step went.
struct Decisions {
  Decisions(const KernelStepper& stepper, const Scenario& scenario) : names(scenario, arrays) {
    for (const char* buffer : {"ncon", "contact_geom", "nefc", "efc_type", "efc_id", "efc_state", "efc_sweeps",
                               "solver_niter", "tree_asleep_next"}) {
      if (stepper.wiring().buffers.contains(buffer)) arrays[buffer] = stepper.read(buffer, 0);
    }
  }

  [[nodiscard]] int at(const char* name, int index = 0) const {
    return arrays.contains(name) ? static_cast<int>(arrays.at(name).get(index)) : 0;
  }

  // How many there are of each contact or row.
  [[nodiscard]] std::map<std::string, int> census(bool of_contacts) const {
    std::map<std::string, int> counts;
    for (int i = 0; i < at(of_contacts ? "ncon" : "nefc"); ++i)
      ++counts[of_contacts ? names.of_contact(i) : names.of_row(i)];
    return counts;
  }

  Arrays arrays;
  ModelNames names;
};

std::string other_census(const Decisions& good, const Decisions& bad, bool of_contacts) {
  std::map<std::string, int> of_good = good.census(of_contacts);
  std::map<std::string, int> of_bad = bad.census(of_contacts);
  for (const auto& [name, count] : of_good) of_bad[name];
  for (const auto& [name, count] : of_bad) {
    if (of_good[name] != count)
      return fmt::format("{} has {} {} on the good side, and {} on the bad", name, of_good[name],
                         of_contacts ? "points" : "rows", count);
  }
  return "";
}

// Of the step's branches, those that went different ways. What follows from other contacts or rows does not count.
std::vector<Flip> compare_decisions(std::int64_t step, const Decisions& good, const Decisions& bad) {
  if (std::string text = other_census(good, bad, true); !text.empty()) return {{step, "contact", text}};
  if (std::string text = other_census(good, bad, false); !text.empty()) return {{step, "row", text}};
  std::vector<Flip> flips;
  const auto note = [&](const char* branch, const char* array, int count, const auto& subject) {
    for (int i = 0; i < count; ++i) {
      if (good.at(array, i) == bad.at(array, i)) continue;
      flips.push_back({step, branch,
                       fmt::format("{} of {} is {} on the good side, and {} on the bad", array, subject(i),
                                   good.at(array, i), bad.at(array, i))});
      return;
    }
  };
  const auto row = [&](int i) { return bad.names.of_row(i); };
  note("row state", "efc_state", bad.at("nefc"), row);
  note("stop test", "solver_niter", 1, [](int) { return "the solve"; });
  note("no-slip stop", "efc_sweeps", bad.at("nefc"), row);
  note("sleep", "tree_asleep_next", bad.arrays.at("tree_asleep_next").extent(0),
       [&](int i) { return bad.names.of_tree(i); });
  return flips;
}

}  // namespace

std::vector<Flip> find_flips(const StepperChoice& good, const StepperChoice& bad, std::int64_t world, std::int64_t from,
                             std::int64_t end) {
  KernelStepper of_good(good.scenario, *good.kernels, {world, 1}, Probes{});
  KernelStepper of_bad(bad.scenario, *bad.kernels, {world, 1}, Probes{});
  std::vector<Flip> flips;
  std::set<std::string> seen;
  const int evaluations = bad.scenario.evaluations();
  for (std::int64_t done = 0; done < end * evaluations && !seen.contains("contact"); ++done) {
    const std::int64_t step = done / evaluations;
    of_good.evaluate();
    of_bad.evaluate();
    if (step < from) continue;
    if (((of_good.watch()[0].events | of_bad.watch()[0].events) & ~watch::capped) != 0) break;
    for (const Flip& flip : compare_decisions(step, {of_good, good.scenario}, {of_bad, bad.scenario})) {
      if (seen.insert(flip.branch).second) flips.push_back(flip);
    }
  }
  return flips;
}

}  // namespace truestep
