#include "harness/bisect/inside_solve.hpp"

#include "harness/stages/common/matrices.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

// A failure that is only just over its bound may come and go with any change of rounding.
constexpr double least_decisive_ratio = 2;

// One world's solve on an instance of its own.
class LoneSolve {
 public:
  LoneSolve(const KernelStepper& stepper, const Link& link, const Arrays& in)
      : in_(stack({in})), runner_(stepper.runner(link)) {}

  [[nodiscard]] Arrays run(int cap, bool to_the_end = false) const {
    Arrays call = with(in_, "iterations", cap);
    if (to_the_end) call = with(with(call, "tolerance", 0), "ls_iterations", thresholds::solve::thorough_search);
    return without_padding(sample_of(runner_(call), 0), sample_of(in_, 0));
  }

 private:
  Arrays in_;
  StageRunner runner_;
};

class PartSearch {
 public:
  PartSearch(const Lockstep& lockstep, int world, std::size_t segment, bool by_bound, Divergence& found)
      : lockstep_(lockstep),
        link_(lockstep.bad.wiring().link_of(segment)),
        good_(lockstep.good.wiring().link_of(segment)),
        buffers_(lockstep.bad.snapshot(world, &link_)),
        good_qacc_(lockstep.good.read(good_.outputs.at("qacc"), world)),
        by_bound_(by_bound),
        found_(found) {}

  void run() {
    const int dofs = good_qacc_.extent(0);
    const auto own = parts_of(link_.variant, dofs);
    auto others = parts_of(good_.variant, dofs);
    std::map<std::string, std::string> substitutes;
    for (const auto& [stage, part] : own) {
      if (!others[stage].empty() && others[stage] != part) {
        substitutes[stage] = others[stage];
      } else if (by_bound_) {
        const char* plainest = stage == "hessian" ? "shared-tiled" : "tile16";
        substitutes[stage] = part == "serial" ? plainest : "serial";
      }
    }
    if (substitutes.empty() || !shows({}) || shows(substitutes)) return;
    std::map<std::string, std::string> innocent;
    std::vector<std::string> guilty;
    for (const auto& [stage, part] : substitutes) {
      innocent[stage] = part;
      if (innocent.size() < substitutes.size() && shows(innocent)) continue;
      innocent.erase(stage);
      guilty.push_back(fmt::format("{}/{}", stage, own.at(stage)));
    }
    const auto place = std::ranges::find(found_.culprits, link_.variant.name());
    if (place != found_.culprits.end())
      found_.culprits.insert(found_.culprits.erase(place), guilty.begin(), guilty.end());
  }

 private:
  bool shows(const std::map<std::string, std::string>& substitutes) {
    Link link = link_;
    for (const auto& [stage, part] : substitutes) link.variant.tune(fmt::format("{}={}", stage, part));
    const Arrays& in = found_.inputs;
    const Arrays out = LoneSolve(lockstep_.bad, link, in).run(integer(in, "iterations"));
    bool still = out.at("qacc") != good_qacc_;
    if (by_bound_) {
      std::vector<ShadowedStep> step{{0, 0, false, false, {call_of(link, buffers_)}}};
      step[0].calls[0].out = out;
      std::erase_if(step[0].calls[0].out, [&](const auto& entry) { return !link.outputs.contains(entry.first); });
      judge_stage(shown_stage(link), lockstep_.bad.runner(link), step);
      still = std::ranges::any_of(step[0].findings[link.stage->name()], [&](const Finding& finding) {
        const double least = substitutes.empty() ? least_decisive_ratio : 0;
        return finding.verdict == Verdict::fail && finding.ratio.value_or(least) >= least;
      });
    }
    found_.experiments.push_back({link.variant.name() + " on this world alone", still});
    return still;
  }

  const Lockstep& lockstep_;
  const Link &link_, &good_;
  const Arrays buffers_;
  const Array good_qacc_;
  bool by_bound_;
  Divergence& found_;
};

}  // namespace

void look_inside_solve(const Lockstep& lockstep, int world, std::size_t segment, bool by_bound, Divergence& found) {
  const Link& link = lockstep.bad.wiring().link_of(segment);
  const Arrays& in = found.inputs;
  const LoneSolve bad(lockstep.bad, link, in);
  const int cap = integer(in, "iterations");
  // What does not happen to the world alone cannot be placed by running it alone.
  const Arrays alone = bad.run(cap);
  const auto is_repeated = [&](const auto& entry) {
    const bool padding = used_values(entry.first, entry.second, in) == 0;
    return padding || alone.at(entry.first) == entry.second;
  };
  if (!std::ranges::all_of(found.outputs, is_repeated)) return;

  const auto iterations = [&](const Arrays& out) {
    return out.contains("solver_niter") ? std::clamp(integer(out, "solver_niter"), 0, cap) : cap;
  };
  if (by_bound) {
    found.phase = first_wrong_phase(
        in, link.stage->truth_for_judge(in), [&](int most) { return bad.run(most, true); }, iterations(alone));
  } else {
    const Link& other = lockstep.good.wiring().link_of(segment);
    const LoneSolve good(lockstep.good, other, call_of(other, lockstep.good.snapshot(world, &other)).in);
    found.phase = first_different_phase(
        in, [&](int most) { return bad.run(most); }, [&](int most) { return good.run(most); },
        std::max(iterations(alone), iterations(good.run(cap))));
  }
  try {
    PartSearch(lockstep, world, segment, by_bound, found).run();
  } catch (const Declined&) {
    // Without a substitute the whole solver keeps the blame.
  }
}

}  // namespace truestep
