#include "harness/reduce/scene_writer.hpp"

#include "harness/core/text.hpp"
#include "harness/reduce/mismatches.hpp"
#include "harness/stages/common/model_stage.hpp"
#include "harness/step/sensors.hpp"

namespace truestep {
namespace {

using Numbers = std::vector<double>;
using pugi::xml_node;
using reference::follows;

const Numbers at_origin{0, 0, 0}, unturned{1, 0, 0, 0}, usual_solref{0.02, 1}, usual_solimp{0.9, 0.95, 0.001, 0.5, 2};
constexpr int idle_actuator_group = 5;

bool are_alike(const Numbers& a, const Numbers& b) {
  return std::ranges::equal(a, b, [](double x, double y) { return static_cast<float>(x) == static_cast<float>(y); });
}

void put(xml_node node, const char* name, const Numbers& values, const Numbers& usual = {}) {
  if (!values.empty() && !are_alike(values, usual)) set_numbers(node, name, values);
}

void put_word(xml_node node, const char* name, const char* words, int value, int usual = 0) {
  if (value != usual) node.append_attribute(name) = split(words, ' ').at(value).c_str();
}

Numbers without_last_zeros(Numbers values) {
  while (values.size() > 1 && values.back() == 0) values.pop_back();
  return values;
}

// Gives an element a name, if something has to refer to it.
const char* name_for_reference(xml_node node) {
  if (node.attribute("name").empty()) {
    const std::string kind = node.name() == std::string("general") ? "actuator" : node.name();
    std::set<std::string> taken;
    for (const pugi::xpath_node& found : node.root().select_nodes("//@name")) taken.insert(found.attribute().value());
    int number = 0;
    while (taken.contains(kind + std::to_string(number))) ++number;
    node.prepend_attribute("name") = (kind + std::to_string(number)).c_str();
  }
  return node.attribute("name").value();
}

class SceneWriter {
 public:
  SceneWriter(const Scenario& scenario, const Arrays& state, pugi::xml_document& scene)
      : scenario_(scenario), view_(scenario.model), m(*view_), state_(state), root_(scene.append_child("mujoco")) {}

  void write(bool with_sensors) {
    root_.append_attribute("model") = scenario_.name.c_str();
    root_.append_child("compiler").append_attribute("angle") = "radian";
    write_options(root_.append_child("option"));
    assets_ = root_.append_child("asset");
    elements_["body"][0] = root_.append_child("worldbody");
    for (int body = 1; body < m.nbody; ++body) write_body(body);
    // Each goes before the first body among its body's children, which keeps the order of the ids.
    for (int joint = 0; joint < m.njnt; ++joint) write_joint(joint);
    for (int geom = 0; geom < m.ngeom; ++geom) write_geom(geom);
    for (int site = 0; site < m.nsite; ++site) write_site(site);
    write_contacts(root_.append_child("contact"));
    using Part = std::tuple<const char*, int, void (SceneWriter::*)(xml_node, int)>;
    for (const auto& [section, count, write_one] :
         {Part("tendon", m.ntendon, &SceneWriter::write_tendon), Part("equality", m.neq, &SceneWriter::write_equality),
          Part("actuator", m.nu, &SceneWriter::write_actuator),
          Part("sensor", with_sensors ? m.nsensor : 0, &SceneWriter::write_sensor)}) {
      const xml_node parent = root_.append_child(section);
      for (int id = 0; id < count; ++id) (this->*write_one)(parent, id);
    }
  }

 private:
  // An array's row, or a part of it. It is empty if the model lacks the array.
  [[nodiscard]] Numbers row(const std::string& array, int id, int first = 0, int count = -1) const {
    const Arrays& owner = state_.contains(array)            ? state_
                          : scenario_.model.contains(array) ? scenario_.model
                                                            : scenario_.start;
    if (!owner.contains(array)) return {};
    const Array own = id < 0 ? owner.at(array) : owner.at(array)[id];
    Numbers values(count < 0 ? own.size() : count);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = own.get(first + i);
    return values;
  }

  [[nodiscard]] int number(const std::string& array, int id, int usual = 0) const {
    const Numbers values = row(array, id);
    return values.empty() ? usual : static_cast<int>(values.front());
  }

  // A linear coefficient, and then those of the polynomial.
  [[nodiscard]] Numbers polynomial(const std::string& array, int id) const {
    Numbers values = row(array, id);
    std::ranges::copy(row(array + "poly", id), std::back_inserter(values));
    return without_last_zeros(values);
  }

  xml_node add(xml_node parent, const char* tag, const std::string& kind, int id) {
    const xml_node first_body = kind == "body" ? xml_node() : parent.child("body");
    xml_node node = first_body.empty() ? parent.append_child(tag) : parent.insert_child_before(tag, first_body);
    const auto names = scenario_.names.find(kind);
    if (names != scenario_.names.end() && id < std::ssize(names->second) && !names->second[id].empty())
      node.append_attribute("name") = names->second[id].c_str();
    return elements_[kind][id] = node;
  }

  void refer(xml_node node, const std::string& attribute, const std::string& kind, int id) {
    if (id < 0) return;
    node.append_attribute(attribute.c_str()) =
        kind == "body" && id == 0 ? "world" : name_for_reference(elements_.at(kind).at(id));
  }

  void put_range(xml_node node, const char* name, const std::string& array, const std::string& flag, int id) const {
    if (number(flag, id) != 0) put(node, name, row(array, id));
  }

  void write_options(xml_node option) const {
    for (const auto& [name, usual] : std::vector<std::pair<std::string, Numbers>>{{"timestep", {0.002}},
                                                                                  {"gravity", {0, 0, -9.81}},
                                                                                  {"impratio", {1}},
                                                                                  {"density", {0}},
                                                                                  {"viscosity", {0}},
                                                                                  {"wind", at_origin},
                                                                                  {"ccd_iterations", {35}},
                                                                                  {"ccd_tolerance", {1e-6}},
                                                                                  {"magnetic", {0, -0.5, 0}},
                                                                                  {"sleep_tolerance", {1e-3}}})
      put(option, name.c_str(), row("opt_" + name, -1), usual);
    for (const auto& [name, usual] : {std::pair("iterations", 100.0),
                                      {"ls_iterations", 50},
                                      {"noslip_iterations", 0},
                                      {"tolerance", 1e-8},
                                      {"ls_tolerance", 0.01},
                                      {"noslip_tolerance", 1e-6}})
      put(option, name, row(name, -1), {usual});
    put_word(option, "integrator", "Euler RK4 implicit implicitfast", *m.opt_integrator);
    put_word(option, "cone", "pyramidal elliptic", *m.opt_cone);
    put_word(option, "solver", "PGS CG Newton", scenario_.setting("solver"), solver::newton);
    put_word(option, "solmix", "average series", follows(m, rule::series_solmix) ? 1 : 0);
    put_word(option, "fricmix", "max geometric min",
             follows(m, rule::lesser_friction)      ? 2
             : follows(m, rule::geometric_friction) ? 1
                                                    : 0);
    const auto has_disabled = [&](int how) {
      return std::count(m.actuator_disabled, m.actuator_disabled + m.ntrn, how) > 0;
    };
    if (has_disabled(disabled_by_group)) option.append_attribute("actuatorgroupdisable") = idle_actuator_group;
    const xml_node flags = option.append_child("flag");
    for (const std::string flag : {"filterparent", "refsafe", "eulerdamp", "multiccd", "nativeccd"})
      put_word(flags, flag.c_str(), "disable enable", number("opt_" + flag, -1, 1), 1);
    put_word(flags, "warmstart", "disable enable", scenario_.setting("warmstart"), 1);
    put_word(flags, "actuation", "enable disable", has_disabled(disabled_by_flag) ? 1 : 0);
    put_word(flags, "sleep", "disable enable", may_sleep() ? 1 : 0);
  }

  [[nodiscard]] bool may_sleep() const { return std::count(m.tree_may_sleep, m.tree_may_sleep + m.ntree, 1) > 0; }

  void write_body(int id) {
    xml_node body = add(elements_["body"][m.body_parentid[id]], "body", "body", id);
    put(body, "pos", row("body_pos", id), at_origin);
    put(body, "quat", row("body_quat", id), unturned);
    put(body, "gravcomp", row("body_gravcomp", id), {0});
    if (const int tree = m.body_treeid[id]; may_sleep() && tree >= 0 && m.tree_bodyadr[tree] == id)
      body.append_attribute("sleep") = m.tree_may_sleep[tree] != 0 ? "allowed" : "never";
    if (m.body_mocapid[id] >= 0) {
      body.append_attribute("mocap") = true;
      put(body, "_mpos", row("mocap_pos", m.body_mocapid[id]));
      put(body, "_mquat", row("mocap_quat", m.body_mocapid[id]));
    }
    const xml_node inertial = body.append_child("inertial");
    put(inertial, "pos", row("body_ipos", id));
    put(inertial, "quat", row("body_iquat", id), unturned);
    put(inertial, "mass", row("body_mass", id));
    put(inertial, "diaginertia", row("body_inertia", id));
  }

  void write_joint(int id) {
    const int type = m.jnt_type[id];
    const int dof = m.jnt_dofadr[id];
    const xml_node joint = add(elements_["body"][m.dof_bodyid[dof]], "joint", "joint", id);
    put_word(joint, "type", "free ball slide hinge", type, joint_type::hinge);
    put(joint, "pos", row("jnt_pos", id), at_origin);
    if (type >= joint_type::slide) {
      put(joint, "axis", row("jnt_axis", id), {0, 0, 1});
      put(joint, "ref", row("qpos0", m.jnt_qposadr[id]), {0});
      put(joint, "springref", row("qpos_spring", m.jnt_qposadr[id]), {0});
    }
    put_range(joint, "range", "jnt_range", "jnt_limited", id);
    put_range(joint, "actuatorfrcrange", "jnt_actfrcrange", "jnt_actfrclimited", id);
    put(joint, "stiffness", polynomial("jnt_stiffness", id), {0});
    put(joint, "damping", polynomial("dof_damping", dof), {0});
    put(joint, "armature", row("dof_armature", dof), {0});
    put(joint, "frictionloss", row("dof_frictionloss", dof), {0});
    put(joint, "margin", row("jnt_margin", id), {0});
    put(joint, "solreflimit", row("jnt_solref", id), usual_solref);
    put(joint, "solimplimit", row("jnt_solimp", id), usual_solimp);
    put(joint, "solreffriction", row("dof_solref", dof), usual_solref);
    put(joint, "solimpfriction", row("dof_solimp", dof), usual_solimp);
    put_word(joint, "actuatorgravcomp", "false true true", number("jnt_actgravcomp", id));
    put(joint, "_qpos", row("qpos", -1, m.jnt_qposadr[id], joint_type::positions[type]));
    put(joint, "_qvel", row("qvel", -1, dof, joint_type::dofs[type]));
  }

  void write_shape_data(xml_node geom, bool is_mesh, int data) {
    const char* kind = is_mesh ? "mesh" : "hfield";
    if (!elements_[kind].contains(data)) {
      const xml_node asset = add(assets_, kind, kind, data);
      if (is_mesh) {
        put(asset, "vertex", row("hull_vert", -1, 3 * m.hull_vertadr[data], 3 * m.hull_vertnum[data]));
      } else {
        for (const std::string name : {"nrow", "ncol", "size"}) put(asset, name.c_str(), row("hfield_" + name, data));
        // MJCF has the rows from the top down.
        Numbers heights;
        for (int line = m.hfield_nrow[data] - 1; line >= 0; --line)
          std::ranges::copy(
              row("hfield_data", -1, m.hfield_adr[data] + line * m.hfield_ncol[data], m.hfield_ncol[data]),
              std::back_inserter(heights));
        put(asset, "elevation", heights);
      }
    }
    refer(geom, kind, kind, data);
  }

  void write_geom(int id) {
    const int type = m.geom_type[id];
    const xml_node geom = add(elements_["body"][m.geom_bodyid[id]], "geom", "geom", id);
    put(geom, "pos", row("geom_pos", id), at_origin);
    put(geom, "quat", row("geom_quat", id), unturned);
    // A speck keeps the place of a geom that only draws.
    if (!has_shape(m, id)) {
      for (const auto& [name, value] : {std::pair("size", 1e-3), {"contype", 0}, {"conaffinity", 0}})
        put(geom, name, {value});
      return;
    }
    put_word(geom, "type", "plane hfield sphere capsule ellipsoid cylinder box mesh", type, shape::sphere);
    if (type == shape::mesh || type == shape::hfield) {
      write_shape_data(geom, type == shape::mesh, m.geom_dataid[id]);
    } else {
      put(geom, "size", type == shape::plane ? Numbers{0, 0, 1} : without_last_zeros(row("geom_size", id)));
    }
    for (const auto& [name, usual] : std::vector<std::pair<std::string, Numbers>>{{"contype", {1}},
                                                                                  {"conaffinity", {1}},
                                                                                  {"condim", {3}},
                                                                                  {"priority", {0}},
                                                                                  {"friction", {1, 0.005, 0.0001}},
                                                                                  {"solref", usual_solref},
                                                                                  {"solimp", usual_solimp},
                                                                                  {"margin", {0}},
                                                                                  {"gap", {0}}})
      put(geom, name.c_str(), row("geom_" + name, id), usual);
    put_word(geom, "fluidshape", "none ellipsoid", number("geom_fluid", id));
    if (number("geom_fluid", id) != 0) put(geom, "fluidcoef", row("geom_fluid", id, 1, 5));
  }

  void write_site(int id) {
    const xml_node site = add(elements_["body"][m.site_bodyid[id]], "site", "site", id);
    put(site, "pos", row("site_pos", id), at_origin);
    put(site, "quat", row("site_quat", id), unturned);
    put_word(site, "type", "plane hfield sphere capsule ellipsoid cylinder box", number("site_type", id, shape::sphere),
             shape::sphere);
    put(site, "size", row("site_size", id));
  }

  void write_contacts(xml_node parent) {
    for (int id = 0; id < m.npair; ++id) {
      const xml_node pair = parent.append_child("pair");
      refer(pair, "geom1", "geom", m.pair_geom1[id]);
      refer(pair, "geom2", "geom", m.pair_geom2[id]);
      put(pair, "condim", row("pair_dim", id), {3});
      for (const std::string name : {"friction", "solref", "solreffriction", "solimp", "margin", "gap"})
        put(pair, name.c_str(), row("pair_" + name, id));
    }
    for (int id = 0; id < m.nexclude; ++id) {
      const xml_node exclusion = parent.append_child("exclude");
      refer(exclusion, "body1", "body", m.exclude_signature[id] >> 16);
      refer(exclusion, "body2", "body", m.exclude_signature[id] & 0xFFFF);
    }
  }

  void write_tendon(xml_node parent, int id) {
    const bool is_fixed = m.wrap_type[m.tendon_adr[id]] == wrap_kind::joint;
    xml_node tendon = add(parent, is_fixed ? "fixed" : "spatial", "tendon", id);
    put_range(tendon, "range", "tendon_range", "tendon_limited", id);
    put_range(tendon, "actuatorfrcrange", "tendon_actfrcrange", "tendon_actfrclimited", id);
    for (const std::string name : {"stiffness", "damping", "armature", "frictionloss", "margin"})
      put(tendon, name.c_str(), polynomial("tendon_" + name, id), {0});
    put(tendon, "springlength", row("tendon_lengthspring", id));
    put(tendon, "solreflimit", row("tendon_solref_lim", id), usual_solref);
    put(tendon, "solimplimit", row("tendon_solimp_lim", id), usual_solimp);
    put(tendon, "solreffriction", row("tendon_solref_fri", id), usual_solref);
    put(tendon, "solimpfriction", row("tendon_solimp_fri", id), usual_solimp);
    for (int wrap = m.tendon_adr[id]; wrap < m.tendon_adr[id] + m.tendon_num[id]; ++wrap) {
      const std::string kind = split("none joint pulley site geom geom", ' ').at(m.wrap_type[wrap]);
      const xml_node part = tendon.append_child(kind.c_str());
      if (kind != "pulley") refer(part, kind, kind, m.wrap_objid[wrap]);
      if (kind == "geom") refer(part, "sidesite", "site", static_cast<int>(m.wrap_prm[wrap]));
      if (kind == "joint" || kind == "pulley") put(part, is_fixed ? "coef" : "divisor", {m.wrap_prm[wrap]});
    }
  }

  void write_equality(xml_node parent, int id) {
    const int type = m.eq_type[id];
    const std::string tag = split("connect weld joint tendon", ' ').at(type);
    const xml_node equality = add(parent, tag.c_str(), "equality", id);
    const std::string kind = type >= equality_type::joint ? tag : m.eq_objtype[id] == site_operands ? "site" : "body";
    refer(equality, kind + "1", kind, m.eq_obj1id[id]);
    refer(equality, kind + "2", kind, m.eq_obj2id[id]);
    if (type >= equality_type::joint) put(equality, "polycoef", row("eq_data", id, 0, 5));
    if (kind == "body") put(equality, "anchor", row("eq_data", id, 0, 3));
    if (kind == "body" && type == equality_type::weld) put(equality, "relpose", row("eq_data", id, 3, 7));
    if (type == equality_type::weld) put(equality, "torquescale", row("eq_data", id, 10, 1), {1});
    put_word(equality, "active", "false true", std::min(m.eq_active0[id], 1), 1);
    put(equality, "solref", row("eq_solref", id), usual_solref);
    put(equality, "solimp", row("eq_solimp", id), usual_solimp);
  }

  void write_actuator(xml_node parent, int id) {
    xml_node actuator = add(parent, "general", "actuator", id);
    const int type = number("actuator_trntype", id);
    refer(actuator, split("joint jointinparent cranksite tendon site body", ' ').at(type),
          split("joint joint site tendon site body", ' ').at(type), m.actuator_trnid[2 * id]);
    if (type == transmission::site || type == transmission::slider_crank)
      refer(actuator, type == transmission::site ? "refsite" : "slidersite", "site", m.actuator_trnid[2 * id + 1]);
    put(actuator, "cranklength", row("actuator_cranklength", id), {0});
    put_word(actuator, "gaintype", "fixed affine muscle", m.actuator_gaintype[id]);
    put_word(actuator, "biastype", "none affine muscle", m.actuator_biastype[id]);
    put_word(actuator, "dyntype", "none integrator filter filterexact muscle", number("actuator_dyntype", id));
    put_word(actuator, "actearly", "false true", number("actuator_actearly", id));
    for (const auto& [name, usual] :
         {std::pair<std::string, double>("gear", 1), {"gainprm", 1}, {"biasprm", 0}, {"dynprm", 1}})
      put(actuator, name.c_str(), without_last_zeros(row("actuator_" + name, id)), {usual});
    put(actuator, "lengthrange", row("actuator_lengthrange", id), {0, 0});
    for (const std::string name : {"ctrl", "force", "act"})
      put_range(actuator, (name + "range").c_str(), "actuator_" + name + "range", "actuator_" + name + "limited", id);
    if (number("actuator_disabled", id) == disabled_by_group) actuator.append_attribute("group") = idle_actuator_group;
    put(actuator, "_ctrl", row("ctrl", id), {0});
    if (const int slot = number("actuator_actadr", id, -1); slot >= 0) put(actuator, "_act", row("act", slot), {0});
  }

  void write_sensor(xml_node parent, int id) {
    if (m.sensor_uncovered[id] != uncovered_sensor::no) return;
    const int type = m.sensor_type[id];
    xml_node sensor = add(parent, name_of_sensor_type(type).c_str(), "sensor", id);
    const std::map<int, std::string> kinds{{object::body, "body"}, {object::xbody, "body"}, {3, "joint"},
                                           {object::geom, "geom"}, {object::site, "site"},  {18, "tendon"},
                                           {19, "actuator"}};
    const bool is_of_frames =
        (type >= sensor::frame_pos && type <= sensor::frame_angacc) || type == sensor::inside_site;
    for (const auto& [side, kind, target] : {std::tuple("obj", m.sensor_objtype[id], m.sensor_objid[id]),
                                             std::tuple("ref", m.sensor_reftype[id], m.sensor_refid[id])}) {
      if (target < 0 || !kinds.contains(kind)) continue;
      std::string attribute = kinds.at(kind);
      const bool is_zone =
          kind == object::site && (type == sensor::contact || (type == sensor::inside_site && *side == 'r'));
      if (type == sensor::contact && !is_zone) {
        attribute = (kind == object::xbody ? "subtree" : attribute) + (*side == 'o' ? "1" : "2");
      } else if (is_of_frames && !is_zone) {
        sensor.append_attribute((side + std::string("type")).c_str()) =
            kind == object::xbody ? "xbody" : attribute.c_str();
        attribute = side + std::string("name");
      }
      refer(sensor, attribute, kinds.at(kind), target);
    }
    put(sensor, "cutoff", row("sensor_cutoff", id), {0});
    if (type != sensor::contact) return;
    std::vector<std::string> fields;
    int size = 0;
    for (int field = 0; field < contact_field::count; ++field) {
      if ((m.sensor_intprm[3 * id] >> field & 1) == 0) continue;
      fields.push_back(split("found force torque dist pos normal tangent linvel angvel", ' ').at(field));
      size += contact_field::size(field);
    }
    sensor.append_attribute("data") = join(fields, " ").c_str();
    sensor.append_attribute("num") = m.sensor_dim[id] / std::max(size, 1);
    put_word(sensor, "reduce", "none mindist maxforce netforce", m.sensor_intprm[3 * id + 1]);
  }

  const Scenario& scenario_;
  const ModelView view_;
  const reference::StepModel& m;
  const Arrays& state_;
  xml_node root_, assets_;
  std::map<std::string, std::map<int, xml_node>> elements_;
};

// Its control has the size of the force, so that one which is absurd stays so.
xml_node add_motor(xml_node actuators, Numbers gear) {
  double size = 0;
  for (const double entry : gear) size = std::isnan(entry) || std::isnan(size) ? NAN : std::max(size, std::abs(entry));
  if (size == 0) return {};
  for (double& entry : gear) entry = std::isfinite(size) ? entry / size : 1;
  const xml_node motor = actuators.append_child("general");
  put(motor, "gear", gear, {1});
  put(motor, "_ctrl", {size});
  return motor;
}

}  // namespace

void write_scene(const Scenario& scenario, const Arrays& state, bool with_sensors, pugi::xml_document& scene) {
  SceneWriter(scenario, state, scene).write(with_sensors);
}

void add_applied_forces(const Scenario& scenario, const Arrays& state, pugi::xml_document& scene) {
  const ModelView m(scenario.model);
  const xml_node actuators = scene.document_element().child("actuator");
  StepData<double> data = step_data_of<double>(state);
  const Arrays frames = frames_of(scenario.model, state);
  int dof = 0;
  int body = 0;
  for (const pugi::xpath_node& found : scene.select_nodes("//body")) {
    for (const xml_node& joint : found.node().children("joint")) {
      const int count = joint_type::dofs[m->jnt_type[m->dof_jntid[dof]]];
      const auto first = data.reals["qfrc_applied"].begin() + std::exchange(dof, dof + count);
      if (xml_node motor = state.contains("qfrc_applied") ? add_motor(actuators, {first, first + count}) : xml_node())
        motor.prepend_attribute("joint") = name_for_reference(joint);
    }
    ++body;
    if (!state.contains("xfrc_applied") || !has_nonzero(state.at("xfrc_applied")[body])) continue;
    const auto turn = conjugate(reference::Quat<double>::load(frames.at("xquat").values<double>().data(), body));
    Numbers gear;
    for (const int half : {0, 1})
      std::ranges::copy(rotated(turn, data.input("xfrc_applied").vector(2 * body + half)).at, std::back_inserter(gear));
    const xml_node site = found.node().insert_child_after("site", found.node().child("inertial"));
    put(site, "pos", numbers_in(found.node().child("inertial").attribute("pos")), at_origin);
    xml_node motor = add_motor(actuators, gear);
    motor.prepend_attribute("site") = name_for_reference(site);
    motor.prepend_attribute("name") = name_for_reference(found.node());
  }
}

Arrays frames_of(const Arrays& model, const Arrays& state) {
  const ModelView m(model);
  // The inputs move no frame, and may not be finite.
  StepData<double> data = step_data_of<double>(pick(state, {"qpos", "qvel", "act", "mocap_pos", "mocap_quat"}));
  data.reals["ctrl"].resize(m->nu);
  data.integers["ncon"] = {0};
  reference::dynamics(*m, data);
  return arrays_of(data, fields_named("xpos xquat cvel subtree_com"), m->nv);
}

}  // namespace truestep
