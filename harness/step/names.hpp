// What an entry of a step's array belongs to, in the model's own words.
#pragma once

#include "harness/step/fields.hpp"
#include "harness/step/scenario.hpp"

namespace truestep {

class ModelNames {
 public:
  // `step` has the world's rows and contacts.
  ModelNames(const Scenario& scenario, const Arrays& step) : scenario_(scenario), step_(step) {}

  // Such as "joint 'knee'", or nothing for a count.
  [[nodiscard]] std::string of_entry(const Field& field, const Array& values, std::size_t index) const;

  // Such as "geom 'lid' (the box of body 'crate')".
  [[nodiscard]] std::string of_shape(int geom) const;
  [[nodiscard]] std::string of_contact(int contact) const;
  [[nodiscard]] std::string of_row(int row) const;
  [[nodiscard]] std::string of_tree(int tree) const;
  [[nodiscard]] std::string of_body(int body) const;
  [[nodiscard]] std::string of_geom(int geom) const;
  [[nodiscard]] std::string of_joint(int joint) const;
  // Such as " on joint 'knee'", or nothing for an actuator that drives neither a joint nor a tendon.
  [[nodiscard]] std::string of_target(int actuator) const;
  [[nodiscard]] std::string named(const std::string& kind, int id) const;

  // The bare names that the texts so far have had.
  [[nodiscard]] const std::vector<std::string>& mentioned() const { return mentioned_; }

 private:
  [[nodiscard]] int at(const char* array, std::size_t index) const;
  [[nodiscard]] std::string of_moment_arm(const std::string& kind, const std::string& matrix, int slot) const;
  [[nodiscard]] std::string on_axis(const std::string& own_axis, int index) const;

  const Scenario& scenario_;
  const Arrays& step_;
  mutable std::vector<std::string> mentioned_;
};

// The joint that has this entry of qpos.
int joint_at_position(const Arrays& model, int index);

}  // namespace truestep
