// The compiled model among a sample's arrays.
#pragma once

#include "harness/stages/stage.hpp"
#include "reference/step/sheet.hpp"

namespace truestep {

// All are constants. One whose count is 0 is left out.
const std::vector<Field>& model_fields();
Arrays model_of(const Arrays& arrays);

// The model as the reference takes it. Shapes are right.
class ModelView {
 public:
  explicit ModelView(const Arrays& sample);

  const reference::StepModel& operator*() const { return model_; }
  const reference::StepModel* operator->() const { return &model_; }

 private:
  std::vector<Array> arrays_;
  reference::StepModel model_;
};

// Throws InputError for a model that would lead a kernel out of its arrays.
void check_model(const Arrays& sample);

// For the first `count` entries of an integer array, if it is there.
void require_indices(const Arrays& sample, const std::string& name, int least, int limit, std::size_t count = SIZE_MAX);

}  // namespace truestep
