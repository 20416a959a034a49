#include "harness/steppers/reference_stepper.hpp"

#include "harness/core/parallel.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/step/dialects.hpp"

namespace truestep {
namespace {

Arrays rounded_outputs(const Stage& stage, const Arrays& sample) {
  return in_float32(pick(stage.ideal_outputs(sample), names_of(stage.outputs())));
}

// `arrays` has all that the step has made so far, by the step's names.
StageCall run_stage(const Stage& stage, Arrays& arrays) {
  if (stage.is(step::iterative) && (rules_of(arrays) & rule::trace_scale) != 0) {
    for (const auto& [name, values] : in_float32(inertia_traces(forest_of(arrays), to_vector<double>(arrays.at("M")))))
      arrays[name] = values;
  }
  Arrays in;
  for (const Field& field : stage.inputs()) {
    if (field.array == "dense_M")
      in[field.name] = to_array(dense_mass(forest_of(arrays), to_vector<double>(arrays.at("M"))), Type::float32);
    if (arrays.contains(field.array)) in[field.name] = arrays.at(field.array);
  }
  in = stack({in});
  stage.add_defaults(in);
  in = sample_of(in, 0);
  Arrays out = rounded_outputs(stage, in);
  Arrays counts = out;
  counts.insert(in.begin(), in.end());
  out = without_padding(out, counts);
  for (const Field& field : stage.outputs()) {
    if (!out.contains(field.name)) continue;
    // What no-slip writes again is kept under this name for it.
    arrays[field.array] = out.at(field.name);
    if (!stage.is(step::of_noslip)) arrays[field.array + "_primal"] = out.at(field.name);
  }
  return {&stage, in, out};
}

}  // namespace

ReferenceStepper::ReferenceStepper(const Scenario& scenario, WorldRange worlds)
    : HostStepper(scenario, worlds, "reference", {.precision = 32}) {
  reset();
}

void ReferenceStepper::start(const Arrays& state) {
  states_.clear();
  for (int world = 0; world < worlds().count; ++world) states_.push_back(sample_of(state, world));
}

std::vector<std::vector<StageCall>> ReferenceStepper::advance(std::int64_t /*step*/, int /*evaluation*/,
                                                              const Array& controls) {
  std::vector<std::vector<StageCall>> calls(worlds().count);
  parallel_for(worlds().count, [&](int world) {
    Arrays arrays = states_[world];
    if (controls.size() > 0) arrays["ctrl"] = controls[world];
    if (scenario().setting("warmstart") == 0) arrays.erase("qacc_warmstart");
    // The reference has no buffers to fill.
    for (const step::Axis& axis : step::axes) {
      if (axis.capacity != nullptr) arrays[axis.capacity] = filled(Type::int32, {}, static_cast<double>(axis.limit));
    }
    arrays["noslip_islands"] = Array(Type::int32, {});
    arrays.insert(scenario().start.begin(), scenario().start.end());
    arrays.insert(scenario().model.begin(), scenario().model.end());
    if (scenario().has_adhesion()) {
      for (const char* name : {"dynamics", "collision"}) run_stage(*find_stage(name), arrays);
    }
    for (const Stage* stage : stages_of_step(scenario().has_noslip(), scenario().has_sensors()))
      calls[world].push_back(run_stage(*stage, arrays));
    for (const step::State& row : step::state) {
      if (row.carried_from != nullptr && arrays.contains(row.carried_from))
        states_[world][row.name] = arrays.at(row.carried_from);
    }
  });
  return calls;
}

StageRunner ReferenceStepper::runner(const Stage& stage) const {
  return [&stage](const Arrays& in) {
    return for_each_sample(in, [&](const Arrays& sample) { return rounded_outputs(stage, sample); });
  };
}

}  // namespace truestep
