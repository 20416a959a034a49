#include "harness/stages/stage.hpp"

#include <array>

#include "harness/stages/stage_data.hpp"

namespace truestep {

// NOLINTBEGIN(readability-redundant-declaration): only where the folder is compiled as one unit.
const Stage& dynamics_stage();
const Stage& collision_stage();
const Stage& contact_sort_stage();
const Stage& rows_stage();
const Stage& integrate_stage();
const Stage& mass_factor_stage();
const Stage& mass_solve_stage();
const Stage& hessian_stage();
const Stage& cholesky_stage();
const Stage& solve_stage();
const Stage& dual_build_stage();
const Stage& noslip_stage();
const Stage& dual_finish_stage();
// NOLINTEND(readability-redundant-declaration)

const std::vector<const Stage*>& all_stages() {
  static const std::vector<const Stage*> stages{
      &dynamics_stage(), &mass_factor_stage(), &mass_solve_stage(), &collision_stage(), &contact_sort_stage(),
      &rows_stage(),     &hessian_stage(),     &cholesky_stage(),   &solve_stage(),     &dual_build_stage(),
      &noslip_stage(),   &dual_finish_stage(), &integrate_stage()};
  return stages;
}

std::vector<std::string> stage_names() {
  std::vector<std::string> names;
  for (const Stage* stage : all_stages()) names.push_back(stage->name());
  return names;
}

Script Stage::script(const StageData& data, const Abilities& abilities) const {
  return fixed_script(abilities.claims(TRUESTEP_STATEFUL) ? calls_of(*this, data.in)
                                                          : std::vector{single_call(data.in, abilities)});
}

Arrays Stage::single_call(const Arrays& in, const Abilities& /*abilities*/) const { return last_call_of(in); }

const Stage* find_stage(const std::string& name) {
  for (const Stage* stage : all_stages()) {
    if (stage->name() == name) return stage;
  }
  return nullptr;
}

std::string stage_of(const std::string& variant) { return variant.substr(0, variant.find('/')); }

const char* name_of(Verdict verdict) {
  constexpr std::array names{"skipped", "pass", "unconverged", "beyond-float32", "fail"};
  return names.at(static_cast<std::size_t>(verdict));
}

}  // namespace truestep
