// What the stages around the solve have in common: their arrays, and a judge that runs the reference on bounded
// numbers.
#pragma once

#include "harness/stages/matrices.hpp"
#include "harness/stages/model.hpp"
#include "reference/step/stages.hpp"

namespace truestep {

using reference::Bounded;
using reference::Sheet;

// By their names, separated by spaces.
std::vector<Field> step_fields(const std::string& names);

inline const std::string contact_names =
    "ncon contact_geom contact_dim contact_dist contact_pos contact_frame contact_includemargin contact_friction "
    "contact_solref contact_solreffriction contact_solimp";

template <class Real>
Sheet<Real> sheet_of(const Arrays& sample) {
  Sheet<Real> sheet;
  for (const auto& [name, array] : sample) {
    if (array.type() == Type::int32) {
      sheet.integers[name].assign(array.template values<std::int32_t>().begin(),
                                  array.template values<std::int32_t>().end());
      continue;
    }
    std::vector<Real>& values = sheet.reals[name];
    values.reserve(array.size());
    for (std::size_t i = 0; i < array.size(); ++i) values.emplace_back(array.get(i));
  }
  return sheet;
}

// As float64. The first axis of each has the length that its values need, and any other named one is the dofs.
template <class Real>
Arrays arrays_of(const Sheet<Real>& sheet, const std::vector<Field>& fields, int dofs) {
  Arrays arrays;
  for (const Field& field : fields) {
    const auto fill = [&](const auto& values) {
      Shape shape(field.axes.size(), static_cast<std::int64_t>(values.size()));
      for (std::size_t axis = 1; axis < shape.size(); ++axis)
        shape[0] /= shape[axis] = field.axes[axis] == "nv" ? dofs : std::stoi(field.axes[axis]);
      Array& array = arrays[field.name] = Array(field.integer ? Type::int32 : Type::float64, shape);
      for (std::size_t i = 0; i < values.size(); ++i) array.set(i, static_cast<double>(values[i]));
    };
    field.integer ? fill(sheet.integers.at(field.name)) : fill(sheet.reals.at(field.name));
  }
  return arrays;
}

// The inputs of a stage's fields that earlier stages have as inputs or as truth, rounded to float32.
void link_from(const Golden& golden, std::initializer_list<const char*> earlier, const std::vector<Field>& fields,
               Arrays& in);

// Zeros fill each array whose first axis is `axis` up to that length.
Arrays padded(Arrays sample, const std::vector<Field>& fields, const std::string& axis, int length);

// The finding that says how a tie went, if one mattered.
std::optional<Finding> describe_tie(const reference::TieSearch& search, const std::string& where);

class StepStage : public Stage {
 public:
  void check_values(const Arrays& sample) const override;
  void poison_padding(Arrays& call) const override;
  [[nodiscard]] Arrays truth_for_judge(const Arrays& /*sample*/) const override { return {}; }
  [[nodiscard]] std::optional<double> distance(const Arrays& sample, const std::string& name, const Array& before,
                                               const Array& after) const override;

 protected:
  // The outputs that each check holds to their bounds, separated by spaces.
  using Checks = std::vector<std::pair<std::string, std::string>>;

  virtual void run(const reference::StepModel& /*model*/, Sheet<double>& /*sheet*/) const {}
  virtual void run(const reference::StepModel& /*model*/, Sheet<Bounded>& /*sheet*/) const {}

  // `exact` names the check of the integer outputs. If that fails, the others are not made. `sharp` and
  // `elsewhere` are those of Sheet.
  [[nodiscard]] std::vector<Finding> judge_outputs(const Arrays& in, const Arrays& out, const std::string& exact,
                                                   const Checks& checks, bool sharp, bool elsewhere = false) const;
};

// A stage whose reference is `Reference::run(model, sheet)` for every number type.
template <class Reference>
class StepStageOf : public StepStage {
 public:
  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    const ModelView model(sample);
    auto sheet = sheet_of<reference::Exact>(sample);
    Reference::run(*model, sheet);
    return arrays_of(sheet, truth_fields(), model->nv);
  }

 protected:
  void run(const reference::StepModel& model, Sheet<double>& sheet) const override { Reference::run(model, sheet); }
  void run(const reference::StepModel& model, Sheet<Bounded>& sheet) const override { Reference::run(model, sheet); }
};

}  // namespace truestep
