// A model as some release of MuJoCo has compiled it, and the step's model that is made from that.
#pragma once

#include "harness/core/array.hpp"
#include "harness/step/fields.hpp"

namespace truestep {

// The sizes, flags and arrays of an mjModel by their names, with the options as opt_NAME and the statistics as
// stat_NAME. Reals are float64. Each is read only when it is asked for, since meshes and textures are large.
using MujocoFields = std::map<std::string, std::function<Array()>>;

// A model with one of each common element, and every setting at its default.
inline constexpr const char* plain_model = R"(<mujoco><worldbody><geom name="floor" type="plane" size="1 1 1"/>
<body name="a"><joint name="a"/><geom name="a" size="1"/><site/><body><joint type="ball"/><geom size="1"/></body></body>
<body name="b"><freejoint/><geom size="1"/></body></worldbody>
<contact><pair geom1="floor" geom2="a"/><exclude body1="a" body2="b"/></contact>
<equality><weld body1="a" body2="b"/></equality><actuator><motor joint="a"/><position joint="a"/></actuator></mujoco>)";

struct CompiledModel {
  std::string version;
  MujocoFields fields;
  MujocoFields defaults;  // of `plain_model`, as the same release compiles it

  // It is empty if the release has no such field.
  [[nodiscard]] Array array(const std::string& name) const;
  // The first entry of that, or 0.
  [[nodiscard]] double number(const std::string& name) const;
  [[nodiscard]] int count(const std::string& name) const { return static_cast<int>(number(name)); }

  // By the flag's name in MJCF.
  [[nodiscard]] bool disables(std::string_view flag) const;
  [[nodiscard]] bool enables(std::string_view flag) const;
  [[nodiscard]] bool is_sparse() const;
};

// In the order of their bits.
inline constexpr std::string_view disable_flags =
    "constraint equality frictionloss limit contact spring damper gravity clampctrl warmstart filterparent actuation "
    "refsafe sensor midphase eulerdamp autoreset nativeccd island multiccd";
inline constexpr std::string_view enable_flags =
    "override energy fwdinv invdiscrete sleep diagexact ipc speculative primalnoslip";

// The features of a model that each stage does not cover.
using Uncovered = std::map<std::string, std::vector<std::string>>;

// In float64, without a sample axis. What the model's flags disable is taken out of its arrays, and so is what only an
// uncovered stage would read.
Arrays step_model(const CompiledModel& model, const Uncovered& uncovered);

// One of the model's fields in the type and the shape that the step takes. Throws InputError if it lacks columns.
Array in_shape_of(const Field& field, const Array& values);

// Adds those arrays along this first axis that mjModel has.
void add_family(const CompiledModel& model, const std::string& axis, Arrays& arrays);

// With a first axis of one entry before its own.
Array as_one_row(const Array& values);

bool has_nonzero(const Array& values);

// 1 for each tree that may sleep.
Array trees_that_may_sleep(const CompiledModel& model);

}  // namespace truestep
