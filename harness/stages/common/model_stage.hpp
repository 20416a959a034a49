// What the stages around the solve have in common: a judge that runs the reference on bounded numbers.
#pragma once

#include "harness/stages/common/matrices.hpp"
#include "harness/step/model.hpp"
#include "reference/step/stages.hpp"

namespace truestep {

using reference::Bounded;
using reference::StepData;

// A float64 output gets one more rounding, since a dump may hold its engine's model only in float32.
inline double bound_of(const Bounded& expected, const Array& output) {
  const double of_model = output.type() == Type::float64 ? 0x1p-24 * std::abs(expected.value()) : 0;
  return expected.error() + of_model + std::numeric_limits<float>::min();
}

// Without the model, which the reference reads from a ModelView.
template <class Real>
StepData<Real> step_data_of(const Arrays& sample) {
  StepData<Real> data;
  for (const auto& [name, array] : sample) {
    if (find_model_field(name) != nullptr) continue;
    if (array.type() == Type::int32) {
      data.integers[name].assign(array.template values<std::int32_t>().begin(),
                                 array.template values<std::int32_t>().end());
      continue;
    }
    const auto take = [&, &own = data.reals[name]](auto values) { own.assign(values.begin(), values.end()); };
    array.type() == Type::float32 ? take(array.template values<float>()) : take(array.template values<double>());
  }
  return data;
}

// As float64. The first axis of each has the length that its values need, and any other named one is the dofs.
template <class Real>
Arrays arrays_of(const StepData<Real>& data, const std::vector<Field>& fields, int dofs) {
  Arrays arrays;
  for (const Field& field : fields) {
    const auto fill = [&](const auto& values) {
      Shape shape(field.axes.size(), static_cast<std::int64_t>(values.size()));
      for (std::size_t axis = 1; axis < shape.size(); ++axis) {
        shape[axis] = field.axes[axis] == "nv" ? dofs : std::stoi(field.axes[axis]);
        shape[0] /= shape[axis];
      }
      Array& array = arrays[field.name] = Array(field.integer ? Type::int32 : Type::float64, shape);
      for (std::size_t i = 0; i < values.size(); ++i) array.set(i, static_cast<double>(values[i]));
    };
    const bool made = field.integer ? data.integers.contains(field.name)
                                    : data.reals.contains(field.name) && !data.reals.at(field.name).empty();
    if (field.if_any && !made) continue;
    if (field.integer) {
      fill(data.integers.at(field.name));
    } else {
      fill(data.reals.at(field.name));
    }
  }
  return arrays;
}

// The finding that says how a tie went, if one mattered.
std::optional<Finding> describe_tie(const reference::TieSearch& search, const std::string& where);

class ModelStage : public Stage {
 public:
  using Stage::Stage;

  void check_constants(const Arrays& sample) const override;
  void check_values(const Arrays& sample) const override;
  // Of a fresh capture: each input is what MuJoCo sampled, or else the truth of an earlier stage, in float32.
  void link_inputs(const Golden& golden, Arrays& in) const override;
  [[nodiscard]] Arrays truth_for_judge(const Arrays& /*sample*/) const override { return {}; }
  [[nodiscard]] std::optional<double> distance(const Arrays& sample, const std::string& name, const Array& before,
                                               const Array& after) const override;

 protected:
  // The length of the buffers for these inputs, if the stage takes a capacity.
  [[nodiscard]] virtual int room_for(const Arrays& /*in*/) const { return 0; }

  // The outputs that each check holds to their bounds, separated by spaces.
  using Checks = std::vector<std::pair<std::string, std::string>>;

  virtual void run(const reference::StepModel& /*model*/, StepData<double>& /*data*/) const {}
  virtual void run(const reference::StepModel& /*model*/, StepData<Bounded>& /*data*/) const {}

  // `exact` names the check of the integer outputs. If that fails, the others are not made. `sharp` and
  // `foreign` are those of StepData.
  [[nodiscard]] std::vector<Finding> judge_outputs(const Arrays& in, const Arrays& out, const std::string& exact,
                                                   const Checks& checks, bool sharp, bool foreign = false) const;
};

// A stage whose reference is `Reference::run(model, data)` for every number type.
template <class Reference>
class ModelStageOf : public ModelStage {
 public:
  using ModelStage::ModelStage;

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    const ModelView model(sample);
    auto data = step_data_of<reference::Exact>(sample);
    Reference::run(*model, data);
    return arrays_of(data, truth_fields(), model->nv);
  }

 protected:
  void run(const reference::StepModel& model, StepData<double>& data) const override { Reference::run(model, data); }
  void run(const reference::StepModel& model, StepData<Bounded>& data) const override { Reference::run(model, data); }
};

}  // namespace truestep
