// The parts of the model for the stage `sensors`. A model has them only if it has a sensor that is covered.
#pragma once

#include <cstdint>

namespace truestep {

// The values of these five are MuJoCo's.
namespace sensor {
inline constexpr std::int32_t touch = 0, accelerometer = 1, velocimeter = 2, gyro = 3, force = 4, torque = 5,
                              magnetometer = 6;
inline constexpr std::int32_t joint_pos = 9, joint_vel = 10, tendon_pos = 11, tendon_vel = 12, actuator_pos = 13,
                              actuator_vel = 14, actuator_force = 15, joint_actuator_force = 16,
                              tendon_actuator_force = 17, ball_quat = 18, ball_angvel = 19;
inline constexpr std::int32_t joint_limit_pos = 20, joint_limit_vel = 21, joint_limit_force = 22, tendon_limit_pos = 23,
                              tendon_limit_vel = 24, tendon_limit_force = 25;
inline constexpr std::int32_t frame_pos = 26, frame_quat = 27, frame_x_axis = 28, frame_y_axis = 29, frame_z_axis = 30,
                              frame_linvel = 31, frame_angvel = 32, frame_linacc = 33, frame_angacc = 34;
inline constexpr std::int32_t subtree_com = 35, subtree_linvel = 36, subtree_angmom = 37, inside_site = 38,
                              contact = 42;
}  // namespace sensor

// A frame of `body` is that of its inertia. To a contact sensor, `xbody` is the whole subtree.
namespace object {
inline constexpr std::int32_t none = 0, body = 1, xbody = 2, geom = 5, site = 6;
}  // namespace object

// A cutoff leaves the other kinds alone, which are axes and quaternions.
namespace datatype {
inline constexpr std::int32_t real = 0, positive = 1;
}  // namespace datatype

// A contact sensor's first sensor_intprm has a bit for each field that a slot holds, and its second is the reduction.
namespace contact_field {
inline constexpr int found = 0, force = 1, torque = 2, dist = 3, pos = 4, normal = 5, tangent = 6, linvel = 7,
                     angvel = 8, count = 9;

constexpr int size(int field) { return field == found || field == dist ? 1 : 3; }
}  // namespace contact_field

namespace reduction {
inline constexpr std::int32_t none = 0, least_dist = 1, most_force = 2, net_force = 3;
}  // namespace reduction

// Values of sensor_uncovered. Such a sensor keeps its place in sensordata, and its values are not judged.
namespace uncovered_sensor {
inline constexpr std::int32_t no = 0, by_type = 1, by_object = 2, by_history = 3;
}  // namespace uncovered_sensor

// nzone is nsite if a sensor asks what is inside a site, and ncompass is 1 if there is a magnetometer.
#define TRUESTEP_SENSOR_ARRAYS(INTEGERS, REALS) \
  INTEGERS(sensor_type, nsensor, 1)             \
  INTEGERS(sensor_datatype, nsensor, 1)         \
  INTEGERS(sensor_objtype, nsensor, 1)          \
  INTEGERS(sensor_objid, nsensor, 1)            \
  INTEGERS(sensor_reftype, nsensor, 1)          \
  INTEGERS(sensor_refid, nsensor, 1)            \
  INTEGERS(sensor_intprm, nsensor, 3)           \
  INTEGERS(sensor_dim, nsensor, 1)              \
  INTEGERS(sensor_adr, nsensor, 1)              \
  INTEGERS(sensor_uncovered, nsensor, 1)        \
  REALS(sensor_cutoff, nsensor, 1)              \
  INTEGERS(sensordata_sensorid, nsensordata, 1) \
  INTEGERS(site_type, nzone, 1)                 \
  REALS(site_size, nzone, 3)                    \
  REALS(opt_magnetic, ncompass, 3)

struct SensorCounts {
  int nsensor = 0, nsensordata = 0, nzone = 0, ncompass = 0;
};

namespace limit {
inline constexpr int sensor_values = 65536;
}  // namespace limit

}  // namespace truestep
