#include "harness/bisect/inside_solve.hpp"

#include <numeric>

#include "harness/stages/matrices.hpp"
#include "harness/verify/runs.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

// A failure that is only just over its bound may come and go with any change of rounding.
constexpr double least_decisive_ratio = 2;

// One world's solve on an instance of its own.
class LoneSolve {
 public:
  LoneSolve(const Engine& engine, const Side& side, const Link& link, const Arrays& in)
      : device_(engine.device()),
        in_(stack({in})),
        session_(device_, *link.stage, link.variant, in_, {.fault = side.pipeline.fault}) {}

  Arrays run(int cap, bool to_the_end = false) {
    Arrays call = with(in_, "iterations", cap);
    if (to_the_end) call = with(with(call, "tolerance", 0), "ls_iterations", thresholds::solve::thorough_search);
    Arrays out = sample_of(run_calls(device_, session_, {call}, {}, [] {}).front(), 0);
    // As a snapshot has them, without the padding.
    std::vector<int> rows(std::max(integer(in_, "nefc"), 1));
    std::iota(rows.begin(), rows.end(), 0);
    for (auto& [name, values] : out) {
      if (name.starts_with("efc_")) values = values.gather(rows);
    }
    return out;
  }

 private:
  const Device& device_;
  Arrays in_;
  Session session_;
};

class PartSearch {
 public:
  PartSearch(const Tandem& tandem, int world, std::size_t segment, bool by_bound, Divergence& found)
      : tandem_(tandem),
        link_(tandem.bad.wiring().link_of(segment)),
        good_(tandem.good.wiring().link_of(segment)),
        buffers_(tandem.bad.snapshot(world, &link_)),
        good_qacc_(tandem.good.read(good_.outputs.at("qacc"), world)),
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
    const Arrays out = LoneSolve(tandem_.bad, tandem_.bad_side, link, in).run(integer(in, "iterations"));
    bool still = out.at("qacc") != good_qacc_;
    if (by_bound_) {
      std::vector<ShadowedStep> step{{0, 0, false, false, buffers_}};
      for (const auto& [name, buffer] : link.outputs) step[0].buffers[buffer] = out.at(name);
      judge_stage(tandem_.bad, link, tandem_.bad_side.pipeline.fault, step);
      still = std::ranges::any_of(step[0].findings["solve"], [&](const Finding& finding) {
        const double least = substitutes.empty() ? least_decisive_ratio : 0;
        return finding.verdict == Verdict::fail && finding.ratio.value_or(least) >= least;
      });
    }
    found_.experiments.push_back({link.variant.name() + " on this world alone", still});
    return still;
  }

  const Tandem& tandem_;
  const Link &link_, &good_;
  const Arrays buffers_;
  const Array good_qacc_;
  bool by_bound_;
  Divergence& found_;
};

}  // namespace

void look_inside_solve(const Tandem& tandem, int world, std::size_t segment, bool by_bound, Divergence& found) {
  const Link& link = tandem.bad.wiring().link_of(segment);
  const Arrays& in = found.inputs;
  LoneSolve bad(tandem.bad, tandem.bad_side, link, in);
  const int cap = integer(in, "iterations");
  // What does not happen to the world alone cannot be placed by running it alone.
  const Arrays alone = bad.run(cap);
  const auto is_repeated = [&](const auto& entry) {
    const bool padding = entry.first.starts_with("efc_") && integer(in, "nefc") == 0;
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
    const Link& other = tandem.good.wiring().link_of(segment);
    LoneSolve good(tandem.good, tandem.good_side, other, inputs_of(other, tandem.good.snapshot(world, &other)));
    found.phase = first_different_phase(
        in, [&](int most) { return bad.run(most); }, [&](int most) { return good.run(most); },
        std::max(iterations(alone), iterations(good.run(cap))));
  }
  try {
    PartSearch(tandem, world, segment, by_bound, found).run();
  } catch (const Declined&) {
    // Without a substitute the whole solver keeps the blame.
  }
}

}  // namespace truestep
