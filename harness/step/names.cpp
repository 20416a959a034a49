#include "harness/step/names.hpp"

#include "reference/forest.hpp"
#include "truestep/model.hpp"

namespace truestep {

// −1 for an index that a faulty kernel has made up.
int ModelNames::at(const char* array, std::size_t index) const {
  const Arrays& source = step_.contains(array) ? step_ : scenario_.model;
  return source.contains(array) && index < source.at(array).size() ? static_cast<int>(source.at(array).get(index)) : -1;
}

std::string ModelNames::named(const std::string& kind, int id) const {
  const auto list = scenario_.names.find(kind);
  const bool known =
      list != scenario_.names.end() && id >= 0 && id < std::ssize(list->second) && !list->second[id].empty();
  if (known && std::ranges::count(mentioned_, list->second[id]) == 0) mentioned_.push_back(list->second[id]);
  return known ? fmt::format("{} '{}'", kind, list->second[id]) : fmt::format("{} {}", kind, id);
}

std::string ModelNames::of_body(int body) const {
  const std::string own = named("body", body);
  const bool needs_joint = !own.ends_with('\'') && at("body_jntnum", body) > 0;
  const std::string joint = needs_joint ? named("joint", at("body_jntadr", body)) : "";
  return joint.ends_with('\'') ? fmt::format("{} at {}", own, joint) : own;
}

std::string ModelNames::of_geom(int geom) const {
  const std::string own = named("geom", geom);
  return own.ends_with('\'') ? own : fmt::format("{} of {}", own, named("body", at("geom_bodyid", geom)));
}

std::string ModelNames::of_shape(int geom) const {
  static constexpr std::array shapes{"plane",     "height field", "sphere", "capsule",
                                     "ellipsoid", "cylinder",     "box",    "mesh"};
  const int type = at("geom_type", geom);
  return fmt::format("{} (the {} of {})", named("geom", geom),
                     type >= 0 && type < std::ssize(shapes) ? shapes.at(type) : "shape",
                     named("body", at("geom_bodyid", geom)));
}

std::string ModelNames::of_joint(int joint) const {
  const std::string own = named("joint", joint);
  const int body = at("dof_bodyid", at("jnt_dofadr", joint));
  return own.ends_with('\'') ? own : fmt::format("{} of {}", own, named("body", body));
}

std::string ModelNames::of_target(int actuator) const {
  const int type = at("actuator_trntype", actuator);
  const int target = at("actuator_trnid", 2 * actuator);
  if (type == transmission::tendon) return " on " + named("tendon", target);
  return target >= 0 && type <= transmission::joint_in_parent ? " on " + of_joint(target) : "";
}

std::string ModelNames::of_tree(int tree) const { return "the tree of " + named("body", at("tree_bodyadr", tree)); }

std::string ModelNames::of_contact(int contact) const {
  return fmt::format("the contact of {} and {}", of_geom(at("contact_geom", 2 * contact)),
                     of_geom(at("contact_geom", 2 * contact + 1)));
}

std::string ModelNames::of_row(int row) const {
  const int type = at("efc_type", row);
  const int id = at("efc_id", row);
  if (type == row_type::equality) return named("equality", id);
  if (type == row_type::dof_friction) return "the friction loss of " + of_joint(at("dof_jntid", id));
  if (type == row_type::tendon_friction) return "the friction loss of " + named("tendon", id);
  if (type == row_type::tendon_limit) return "the limit of " + named("tendon", id);
  return type == row_type::joint_limit ? "the limit of " + of_joint(id) : of_contact(id);
}

std::string ModelNames::of_moment_arm(const std::string& kind, const std::string& matrix, int slot) const {
  const auto starts = scenario_.model.at(matrix + "_rowadr").values<std::int32_t>();
  const auto row = static_cast<int>(std::ranges::upper_bound(starts, slot) - starts.begin()) - 1;
  return fmt::format("{}, at {}", named(kind, row), of_joint(at("dof_jntid", at((matrix + "_colind").c_str(), slot))));
}

std::string ModelNames::on_axis(const std::string& own_axis, int index) const {
  const std::string axis = own_axis.starts_with("rk_") ? own_axis.substr(3) : own_axis;
  if (axis == "nbody") return of_body(index);
  if (axis == "njnt") return of_joint(index);
  if (axis == "ngeom") return of_geom(index);
  if (axis == "nu" || axis == "ntrn") return named("actuator", index);
  if (axis == "na") return named("actuator", at("act_actuatorid", index));
  if (axis == "nsensordata") return named("sensor", at("sensordata_sensorid", index));
  if (axis == "ntendon") return named("tendon", index);
  if (axis == "nJten") return of_moment_arm("tendon", "ten_J", index);
  if (axis == "nJtrn") return of_moment_arm("actuator", "actuator_J", index);
  if (axis == "nv") return of_joint(at("dof_jntid", index));
  if (axis == "ntree" || axis == "trees") return of_tree(index);
  if (axis == "contacts") return of_contact(index);
  if (axis == "rows") return of_row(index);
  if (axis == "nq") return of_joint(joint_at_position(scenario_.model, index));
  if (axis != "nC") return "";
  const reference::Forest forest(scenario_.model.at("dof_parentid").values<std::int32_t>(),
                                 scenario_.model.at("dof_simplenum").values<std::int32_t>());
  const auto& starts = forest.row_start;
  return on_axis("nv", static_cast<int>(std::ranges::upper_bound(starts, index) - starts.begin()) - 1);
}

std::string ModelNames::of_entry(const Field& field, const Array& values, std::size_t index) const {
  if (field.axes.empty()) return "";
  const std::size_t width = values.size() / values.extent(0);
  const std::string first = on_axis(field.axes[0], static_cast<int>(index / width));
  const std::string second = field.axes.size() > 1 ? on_axis(field.axes[1], static_cast<int>(index % width)) : "";
  return second.empty() ? first : fmt::format("{}, at {}", first, second);
}

int joint_at_position(const Arrays& model, int index) {
  const auto starts = model.at("jnt_qposadr").values<std::int32_t>();
  return static_cast<int>(std::ranges::upper_bound(starts, index) - starts.begin()) - 1;
}

}  // namespace truestep
