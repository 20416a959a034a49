#include "harness/cases/loose_shapes.hpp"

#include "harness/step/dialects.hpp"
#include "harness/step/fields.hpp"
#include "truestep/model.hpp"

namespace truestep {
namespace {

using NamedValues = std::map<std::string, std::vector<double>>;

void add_loose_shape(NamedValues& values, const LooseShape& shape, int body) {
  const auto add = [&](const char* name, const auto& more) {
    values[name].insert(values[name].end(), more.begin(), more.end());
  };
  const auto add_one = [&](const char* name, auto value) { values[name].push_back(static_cast<double>(value)); };
  add_one("geom_type", shape.type);
  add_one("geom_bodyid", body);
  add_one("geom_condim", 3);
  add("geom_size", std::span(shape.size).first(3));
  if (shape.type == shape::mesh) {
    add_one("geom_dataid", values["hull_vertadr"].size());
    add_one("hull_vertadr", values["hull_vert"].size() / 3);
    add_one("hull_faceadr", values["hull_face"].size() / 3);
    add_one("hull_vertnum", shape.values.size() / 3);
    add_one("hull_facenum", shape.faces.size() / 3);
    add("hull_vert", shape.values);
    add("hull_face", shape.faces);
  } else if (shape.type == shape::hfield) {
    add_one("geom_dataid", values["hfield_adr"].size());
    add_one("hfield_adr", values["hfield_data"].size());
    add_one("hfield_nrow", std::ssize(shape.values) / std::max(shape.columns, 1));
    add_one("hfield_ncol", shape.columns);
    add("hfield_size", shape.size);
    add("hfield_data", shape.values);
  } else {
    add_one("geom_dataid", -1);
  }
}

}  // namespace

// The first geom of each pair is the world's, and the second is on one body with a slide.
Arrays model_of_loose_pairs(const std::vector<LoosePair>& pairs) {
  NamedValues values{{"body_weldid", {0, 1}},
                     {"body_rootid", {0, 1}},
                     {"body_mocapid", {-1, -1}},
                     {"body_treeid", {-1, 0}},
                     {"body_jntnum", {0, 1}},
                     {"body_dofnum", {0, 1}},
                     {"jnt_type", {joint_type::slide}},
                     {"dof_bodyid", {1}},
                     {"dof_parentid", {-1}},
                     {"tree_bodyadr", {1}},
                     {"tree_bodynum", {1}},
                     {"tree_dofnum", {1}},
                     {"opt_multiccd", {1}},
                     {"opt_nativeccd", {1}},
                     {"opt_ccd_iterations", {35}},
                     {"opt_ccd_tolerance", {1e-6}}};
  for (const LoosePair& pair : pairs) {
    const auto first = static_cast<double>(values["geom_type"].size());
    const NamedValues own{{"pair_geom1", {first}},
                          {"pair_geom2", {first + 1}},
                          {"pair_dim", {3}},
                          {"pair_margin", {pair.margin}},
                          {"pair_solref", {0.02, 1}},
                          {"pair_solimp", {0.9, 0.95, 0.001, 0.5, 2}},
                          {"pair_friction", {1, 1, 0.005, 0.0001, 0.0001}}};
    for (const auto& [name, more] : own) values[name].insert(values[name].end(), more.begin(), more.end());
    for (int side = 0; side < 2; ++side) add_loose_shape(values, pair.shapes[side], side);
  }

  // What has no values here is 0, and is there only if the model has such things.
  const std::map<std::string, std::int64_t> counts{{"nq", 1},
                                                   {"nv", 1},
                                                   {"njnt", 1},
                                                   {"ntree", 1},
                                                   {"nbody", 2},
                                                   {"ngeom", 2 * std::ssize(pairs)},
                                                   {"npair", std::ssize(pairs)}};
  Arrays model;
  for (const Field& field : model_fields()) {
    const std::vector<double>& own = values[field.name];
    if (own.empty() && field.optional && (field.axes.empty() || !counts.contains(field.axes[0]))) continue;
    Shape shape;
    for (const std::string& axis : field.axes)
      shape.push_back(counts.contains(axis) ? counts.at(axis) : std::atoi(axis.c_str()));
    if (!own.empty()) shape[0] = std::ssize(own) / (shape.size() > 1 ? shape[1] : 1);
    Array& array = model[field.name] = Array(field.type(), shape);
    for (std::size_t i = 0; i < std::min(own.size(), array.size()); ++i) array.set(i, own[i]);
  }
  set_dialect(model, rules_of_mujoco(402), {});
  return model;
}

}  // namespace truestep
