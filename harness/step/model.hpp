// The compiled model among a sample's arrays.
#pragma once

#include "harness/step/dialects.hpp"
#include "harness/step/fields.hpp"
#include "reference/step/step_data.hpp"

namespace truestep {

Arrays model_of(const Arrays& arrays);

// The model as the reference takes it. Shapes are right.
class ModelView {
 public:
  explicit ModelView(const Arrays& sample);

  const reference::StepModel& operator*() const { return model_; }
  const reference::StepModel* operator->() const { return &model_; }

 private:
  using Values = std::pair<std::vector<double>, std::vector<std::int32_t>>;

  std::shared_ptr<Values> values_ = std::make_shared<Values>();
  reference::StepModel model_;
};

// Throws InputError, saying what the entry of the array should be.
void require_that(bool holds, std::string_view name, int index, const char* expected);

// Throws InputError for a model that would lead a kernel out of its arrays.
void check_model(const Arrays& sample);

}  // namespace truestep
