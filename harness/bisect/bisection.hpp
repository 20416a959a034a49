// Finds where two pipelines part, and why.
#pragma once

#include "harness/bisect/branches.hpp"
#include "harness/bisect/reproducer.hpp"
#include "harness/bisect/search.hpp"
#include "harness/core/shard.hpp"

namespace truestep {

struct BisectPlan {
  DeviceChoice device;
  std::string good{}, bad{}, fault{};                          // a side is that of a StepperChoice, or trace:FILE
  std::optional<std::int64_t> steps{}, first_world{}, seed{};  // by default those of a trace, or else as in a rollout
  std::optional<int> worlds{};
  std::int64_t budget = 2048;  // world-steps that the reference judges, besides those that stand out
  bool with_flips = true;
  Shard shard{};  // of the worlds
  DumpOptions dump_options{};
  std::function<bool()> interrupted{};
};

struct Bisection {
  DeviceChoice device;  // the bad side's
  std::string case_name{}, good{}, bad{};
  WorldRange worlds{};
  std::int64_t planned_steps = 0;
  Search search{};
  std::vector<Flip> flips{};
  std::vector<std::string> notes{};
  bool unjudged = false;        // the bad side is a trace of which nothing is known but its hashes
  bool judged_as_dump = false;  // so the reproducer is a dump too
  std::optional<Reproducer> reproducer{};
  double seconds = 0;

  // The first violation, or else the first changed bit.
  [[nodiscard]] const std::optional<Divergence>& main() const {
    return search.violation ? search.violation : search.first_bit;
  }
};

Bisection bisect(Scenario scenario, const BisectPlan& plan);

}  // namespace truestep
