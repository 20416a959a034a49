#include "harness/stages/stage.hpp"

#include <array>

#include "harness/stages/stage_data.hpp"

namespace truestep {

// NOLINTBEGIN(readability-redundant-declaration): only where the folder is compiled as one unit.
const Stage& dynamics_stage();
const Stage& collision_stage();
const Stage& contact_sort_stage();
const Stage& rows_stage();
const Stage& sensors_stage();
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

namespace {

const step::Stage& row_named(std::string_view name) {
  for (const step::Stage& row : step::stages) {
    if (row.name == name) return row;
  }
  throw std::logic_error("the step has no stage " + std::string(name));
}

}  // namespace

Stage::Stage(std::string_view name, std::string summary, std::string_view truth)
    : row_(row_named(name)),
      summary_(std::move(summary)),
      inputs_(fields_named(row_.inputs, name)),
      outputs_(fields_named(row_.outputs, name)),
      truth_(truth.empty() ? outputs_ : fields_named(truth, name)) {}

bool Stage::takes(const std::string& input) const { return std::ranges::count(inputs_, input, &Field::name) > 0; }

bool Stage::is_result(const Field& output) const {
  return !output.integer || std::ranges::all_of(outputs_, &Field::integer);
}

const std::vector<const Stage*>& all_stages() {
  static const std::vector<const Stage*> stages = [] {
    std::vector<const Stage*> all{&cholesky_stage(),    &collision_stage(),  &contact_sort_stage(), &dual_build_stage(),
                                  &dual_finish_stage(), &dynamics_stage(),   &hessian_stage(),      &integrate_stage(),
                                  &mass_factor_stage(), &mass_solve_stage(), &noslip_stage(),       &rows_stage(),
                                  &sensors_stage(),     &solve_stage()};
    if (all.size() != std::size(step::stages)) throw std::logic_error("a stage of the step has no class");
    std::ranges::sort(all, {}, [](const Stage* stage) { return &row_named(stage->name()); });
    return all;
  }();
  return stages;
}

std::vector<const Stage*> stages_of_step(bool with_noslip, bool with_sensors) {
  std::vector<const Stage*> stages = all_stages();
  std::erase_if(stages, [&](const Stage* stage) {
    return stage->is(step::in_solve) || (stage->is(step::of_noslip) && !with_noslip) ||
           (stage->is(step::of_sensors) && !with_sensors);
  });
  return stages;
}

Finding unflagged_non_finite(const std::string& description) {
  return {.check = "not-finite",
          .verdict = Verdict::skipped,
          .reason = description + "; the inputs leave no bound for it, but no output `breakdown` flags the sample"};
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
