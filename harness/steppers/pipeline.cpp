#include "harness/steppers/pipeline.hpp"

#include <algorithm>

#include "harness/core/text.hpp"
#include "harness/stages/stage.hpp"
#include "harness/steppers/packed_rows.hpp"
#include "truestep/contract.hpp"

namespace truestep {
namespace {

// solve/fast keeps H in registers, which hold no more.
constexpr int most_dofs_of_fast = 135;

// solve/sparse cuts each tree into blocks of 6 dofs.
constexpr int most_blocks_of_sparse = 256;
// Up to here one warp holds all of H, whatever trees it has.
constexpr int most_dofs_of_a_tile = 47;

// Only a graph takes a chosen Hessian or Cholesky.
std::string fastest_solve(const Scenario& scenario, bool has_chosen_parts) {
  const int dofs = scenario.start.at("qvel").extent(0);
  int blocks = 0;
  for (const std::int32_t size : scenario.model.at("tree_dofnum").values<std::int32_t>()) blocks += (size + 5) / 6;
  const bool of_many_trees = dofs > most_dofs_of_a_tile && packed_width(scenario.model) > 0;
  if (dofs <= most_dofs_of_fast)
    return of_many_trees || scenario.setting("solver") == solver::cg ? "solve/sparse" : "solve/fast";
  return of_many_trees && blocks <= most_blocks_of_sparse && !has_chosen_parts ? "solve/sparse"
                                                                               : "solve/graph:cholesky=tile16";
}

bool is_inside_solve(const std::string& part) {
  const Stage* stage = find_stage(part.substr(0, part.find('=')));
  return stage != nullptr && stage->is(step::in_solve);
}

std::vector<std::string> standard_variants(const std::vector<std::string>& parts, const Scenario& scenario) {
  const std::string& base = parts.front();
  std::string names;
  if (base == "plain") {
    names =
        "dynamics/serial mass-factor/serial mass-solve/serial collision/serial contact-sort/global-insertion "
        "rows/serial solve/graph dual-build/serial noslip/serial dual-finish/serial sensors/serial "
        "integrate/serial";
  } else if (base == "fast") {
    names =
        "dynamics/on-chip mass-factor/scheduled mass-solve/scheduled collision/queued contact-sort/warp-bitonic "
        "rows/warp dual-build/skip-zero noslip/warp dual-finish/warp sensors/across-worlds "
        "integrate/fused";
    names += " " + fastest_solve(scenario, std::ranges::any_of(parts, is_inside_solve));
  } else if (base == "reference") {
    throw InputError("the reference runs no kernel, so it takes no variant and no device");
  } else {
    throw InputError(
        "it starts with '{}', and should be reference, dump:FILE or engine:NAME, or start with plain or fast{}", base,
        suggestion(base, {"plain", "fast", "reference"}));
  }
  std::vector<std::string> variants = split(names, ' ');
  const std::vector<const Stage*> stages = stages_of_step(scenario.has_noslip(), scenario.has_sensors());
  std::erase_if(variants,
                [&](const std::string& one) { return std::ranges::count(stages, find_stage(stage_of(one))) == 0; });
  return variants;
}

std::string place_of(const std::string& text) {
  const auto at = text.find('@');
  return at == std::string::npos ? "" : text.substr(at + 1);
}

DeviceChoice device_at(const std::string& place, const DeviceChoice& standard) {
  if (place.empty()) return standard;
  // No device has a dot or a slash in its name.
  if (place.find_first_of("./") != std::string::npos) return choose_for_module(place, standard);
  DeviceChoice choice = choose_device(place);
  choice.profile = standard.profile;
  return choice;
}

}  // namespace

Pipeline::Pipeline(const std::string& text, const Scenario& scenario, const DeviceChoice& standard,
                   const std::string& fault_name)
    : name(text.substr(0, text.find('@'))),
      device(device_at(place_of(text), standard)),
      nudge(Nudge::parse(fault_name)),
      module(device.load_module(!fault_name.empty() && !nudge)),
      fault(fault_name.empty() || nudge ? nullptr : &module.fault(fault_name)) {
  try {
    std::vector<std::string> parts = split(name, ',');
    for (const std::string& variant : standard_variants(parts, scenario))
      variants.emplace(stage_of(variant), module.select(variant).front());
    // The stages inside the solve tune it, so they come after it.
    std::stable_partition(parts.begin() + 1, parts.end(), std::not_fn(is_inside_solve));
    for (const std::string& part : std::span(parts).subspan(1)) {
      const auto equals = part.find('=');
      if (equals == std::string::npos) throw InputError("'{}' should be STAGE=VARIANT", part);
      apply(part.substr(0, equals), part.substr(equals + 1), scenario);
    }
  } catch (const InputError& error) {
    throw InputError("the pipeline '{}': {}", text, error.what());
  }
  if (nudge && !variants.contains(nudge->stage))
    throw InputError("the nudge is in '{}', which is no stage of the pipeline '{}'", nudge->stage, name);
  if (fault != nullptr &&
      std::ranges::none_of(variants, [&](const auto& one) { return holds_fault(one.second, *fault); }))
    throw InputError("the fault {} is in {}, which the pipeline '{}' does not have", fault->name, fault->variants,
                     name);
}

void Pipeline::apply(const std::string& stage, const std::string& choice, const Scenario& scenario) {
  if (find_stage(stage) == nullptr) throw InputError("'{}' is no stage{}", stage, suggestion(stage, stage_names()));
  const std::vector<Variant> chosen = module.select(stage + "/" + choice);
  if (chosen.size() > 1) throw InputError("'{}' matches {} variants of {}", choice, chosen.size(), stage);
  if (!find_stage(stage)->is(step::in_solve)) {
    if (!variants.contains(stage))
      throw InputError("{} would not run, because {} has no {}", stage, scenario.name,
                       find_stage(stage)->is(step::of_sensors) ? "sensor that is covered" : "no-slip iterations");
    variants.at(stage) = chosen.front();
    return;
  }
  Variant& solve = variants.at("solve");
  if (adapt(scenario).setting("solver") != solver::newton)
    throw InputError("{} would not run, because the solver is CG", stage);
  if (chosen.front().name() != chosen.front().base_name())
    throw InputError("inside a solve, {} has its standard tunables", chosen.front().base_name());
  constexpr std::uint32_t of_a_part = TRUESTEP_CAPTURABLE | TRUESTEP_MASKED | TRUESTEP_STRIDED;
  if ((chosen.front().abi().claims & of_a_part) != of_a_part)
    throw InputError("to run inside a solve, {} has to be capturable, masked and strided", chosen.front().name());
  if (!solve.tune(stage + "=" + chosen.front().base_name().substr(stage.size() + 1)))
    throw InputError("{} would not run, because {} has its own; add solve=graph", chosen.front().name(),
                     solve.base_name());
}

Scenario Pipeline::adapt(Scenario scenario) const {
  variants.at("solve").abilities().adapt(scenario.start, "solver", solver::newton);
  return scenario;
}

}  // namespace truestep
