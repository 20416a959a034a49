#include "harness/step/sensors.hpp"

#include <set>

#include "harness/core/error.hpp"
#include "harness/core/text.hpp"

namespace truestep {
namespace {

// What sensor_objid of a type counts.
enum class Target { uncovered, site, joint, ball, tendon, actuator, frame, body, contacts };

struct SensorKind {
  const char* name;
  Target target = Target::uncovered;
  int dim = 1;
};

// By sensor_type.
// clang-format off
constexpr SensorKind sensor_kinds[]{
    {"touch", Target::site},               {"accelerometer", Target::site, 3},    {"velocimeter", Target::site, 3},
    {"gyro", Target::site, 3},             {"force", Target::site, 3},            {"torque", Target::site, 3},
    {"magnetometer", Target::site, 3},     {"rangefinder"},                       {"camprojection"},
    {"jointpos", Target::joint},           {"jointvel", Target::joint},           {"tendonpos", Target::tendon},
    {"tendonvel", Target::tendon},         {"actuatorpos", Target::actuator},     {"actuatorvel", Target::actuator},
    {"actuatorfrc", Target::actuator},     {"jointactuatorfrc", Target::joint},   {"tendonactuatorfrc", Target::tendon},
    {"ballquat", Target::ball, 4},         {"ballangvel", Target::ball, 3},       {"jointlimitpos", Target::joint},
    {"jointlimitvel", Target::joint},      {"jointlimitfrc", Target::joint},      {"tendonlimitpos", Target::tendon},
    {"tendonlimitvel", Target::tendon},    {"tendonlimitfrc", Target::tendon},    {"framepos", Target::frame, 3},
    {"framequat", Target::frame, 4},       {"framexaxis", Target::frame, 3},      {"frameyaxis", Target::frame, 3},
    {"framezaxis", Target::frame, 3},      {"framelinvel", Target::frame, 3},     {"frameangvel", Target::frame, 3},
    {"framelinacc", Target::frame, 3},     {"frameangacc", Target::frame, 3},     {"subtreecom", Target::body, 3},
    {"subtreelinvel", Target::body, 3},    {"subtreeangmom", Target::body, 3},    {"insidesite", Target::frame},
    {"distance"},                          {"normal"},                            {"fromto"},
    {"contact", Target::contacts},         {"e_potential"},                       {"e_kinetic"},
    {"clock"},                             {"tactile"},                           {"plugin"},
    {"user"}};
// clang-format on

SensorKind kind_of_sensor(int type) {
  return type >= 0 && type < std::ssize(sensor_kinds) ? sensor_kinds[type] : SensorKind{"unknown"};
}

// The site whose inside a sensor asks for, or −1.
int zone_of_sensor(int type, int objtype, int objid, int refid) {
  if (type == sensor::inside_site) return refid;
  return type == sensor::touch || (type == sensor::contact && objtype == object::site) ? objid : -1;
}

bool is_zone_shape(int type) { return type >= shape::sphere && type <= shape::box; }

bool has_frame(int type) {
  return type == object::body || type == object::xbody || type == object::geom || type == object::site;
}

bool are_contact_options(const std::int32_t* options) {
  return options[0] > 0 && options[0] < 1 << contact_field::count && options[1] >= 0 &&
         options[1] <= reduction::net_force;
}

// sensor_uncovered.
Array uncovered_sensors(const CompiledModel& model) {
  Arrays fields;
  for (const std::string name : {"type", "objtype", "objid", "reftype", "refid", "intprm"})
    fields[name] = model.array("sensor_" + name);
  const Array shapes = model.array("site_type");
  const Array delays = model.array("sensor_delay");
  const Array intervals = model.array("sensor_interval");
  const auto cause = [&](int id) {
    const auto of = [&](const char* name) { return fields.at(name)[id].values<std::int32_t>().data(); };
    const int type = *of("type");
    const Target target = kind_of_sensor(type).target;
    const bool has_options = has_nonzero(fields.at("intprm")[id]);
    if (target == Target::uncovered || (type == sensor::contact ? !are_contact_options(of("intprm")) : has_options))
      return uncovered_sensor::by_type;
    const int zone = zone_of_sensor(type, *of("objtype"), *of("objid"), *of("refid"));
    const bool framed = has_frame(*of("objtype")) && (*of("refid") < 0 || has_frame(*of("reftype")));
    if ((target == Target::frame && !framed) || (zone >= 0 && !is_zone_shape(static_cast<int>(shapes.get(zone)))))
      return uncovered_sensor::by_object;
    return delays.get(id) > 0 || intervals[id].get(0) > 0 ? uncovered_sensor::by_history : uncovered_sensor::no;
  };
  Array causes(Type::int32, {model.count("nsensor")});
  for (int id = 0; id < causes.extent(0); ++id) causes.set(id, cause(id));
  return causes;
}

int count_of_objects(const reference::StepModel& m, int type) {
  if (type == object::site) return m.nsite;
  if (type == object::geom) return m.ngeom;
  return has_frame(type) ? m.nbody : 0;
}

void check_sensor_objects(const reference::StepModel& m, int id) {
  const int type = m.sensor_type[id];
  const Target target = kind_of_sensor(type).target;
  const bool of_length = type == sensor::actuator_pos || type == sensor::actuator_vel;
  const std::map<Target, int> counts{{Target::site, m.sensor_objtype[id] == object::site ? m.nsite : 0},
                                     {Target::joint, m.njnt},
                                     {Target::ball, m.njnt},
                                     {Target::tendon, m.ntendon},
                                     {Target::actuator, of_length ? m.ntrn : m.nu},
                                     {Target::body, m.nbody}};
  const int count = counts.contains(target) ? counts.at(target) : count_of_objects(m, m.sensor_objtype[id]);
  const int own = m.sensor_objid[id];
  const bool any = target == Target::contacts && m.sensor_objtype[id] == object::none;
  require_that(any || (own >= 0 && own < count && (target != Target::ball || m.jnt_type[own] == joint_type::ball)),
               "sensor_objid", id, "an object that a sensor of its type can read");
  const int other = m.sensor_refid[id];
  const bool in_site = type == sensor::inside_site;
  require_that(other < count_of_objects(m, m.sensor_reftype[id]) &&
                   (other >= 0 ? !in_site || m.sensor_reftype[id] == object::site
                               : !in_site && (target != Target::contacts || m.sensor_reftype[id] == object::none)),
               "sensor_refid", id, "an object of its sensor_reftype");
  if (const int zone = zone_of_sensor(type, m.sensor_objtype[id], own, other); zone >= 0)
    require_that(m.nzone == m.nsite && is_zone_shape(m.site_type[zone]), "site_type", zone, "there, and from 2 to 6");
  if (type == sensor::magnetometer && m.ncompass == 0)
    throw InputError("opt_magnetic is missing, which a magnetometer needs");
}

void check_sensor_size(const reference::StepModel& m, int id) {
  if (m.sensor_type[id] != sensor::contact) {
    require_that(m.sensor_dim[id] == kind_of_sensor(m.sensor_type[id]).dim, "sensor_dim", id, "that of its type");
    return;
  }
  require_that(are_contact_options(m.sensor_intprm + 3 * id), "sensor_intprm", id, "some fields and a reduction");
  int slot = 0;
  for (int field = 0; field < contact_field::count; ++field)
    slot += (m.sensor_intprm[3 * id] >> field & 1) * contact_field::size(field);
  require_that(m.sensor_dim[id] >= slot && m.sensor_dim[id] % slot == 0, "sensor_dim", id, "that of whole slots");
}

}  // namespace

bool is_sensor_array(const std::string& name) {
#define TRUESTEP_NAME(array, count, width) #array,
  static const std::set<std::string> names{TRUESTEP_SENSOR_ARRAYS(TRUESTEP_NAME, TRUESTEP_NAME)};
#undef TRUESTEP_NAME
  return names.contains(name);
}

bool has_sensors(const CompiledModel& model) { return model.count("nsensordata") > 0 && !model.disables("sensor"); }

std::vector<std::string> features_that_cost_all_sensors(const CompiledModel& model) {
  if (std::max({model.count("nsensordata"), model.count("nsensor"), model.count("nsite")}) > limit::sensor_values)
    return {"more than 65,536 sensor values or sites"};
  // MuJoCo keeps the last readings of a tree that sleeps, which makes them a state.
  if (has_nonzero(trees_that_may_sleep(model))) return {"sensors with sleeping"};
  const Array causes = uncovered_sensors(model);
  const Array types = model.array("sensor_type");
  std::set<std::string> kinds;
  for (std::size_t id = 0; id < causes.size(); ++id) {
    if (causes.get(id) == uncovered_sensor::no) return {};
    kinds.insert(feature_of_sensor(static_cast<int>(types.get(id)), static_cast<int>(causes.get(id))));
  }
  return {kinds.begin(), kinds.end()};
}

void add_sensors(const CompiledModel& model, Arrays& arrays) {
  add_family(model, "nsensor", arrays);
  // A cutoff that float32 cannot hold cuts nothing off.
  Array& cutoffs = arrays["sensor_cutoff"] = arrays.at("sensor_cutoff").clone();
  for (double& cutoff : cutoffs.values<double>()) cutoff = cutoff > std::numeric_limits<float>::max() ? 0 : cutoff;
  arrays["sensor_uncovered"] = uncovered_sensors(model);
  const Array owners = arrays["sensordata_sensorid"] = Array(Type::int32, {model.count("nsensordata")});
  const ModelView m(arrays);
  for (int id = 0; id < m->nsensor; ++id) {
    std::ranges::fill(owners.values<std::int32_t>().subspan(m->sensor_adr[id], m->sensor_dim[id]), id);
    if (m->sensor_uncovered[id] != uncovered_sensor::no) continue;
    const int zone =
        zone_of_sensor(m->sensor_type[id], m->sensor_objtype[id], m->sensor_objid[id], m->sensor_refid[id]);
    if (zone >= 0 && !arrays.contains("site_type")) add_family(model, "nzone", arrays);
    if (m->sensor_type[id] == sensor::magnetometer) arrays["opt_magnetic"] = as_one_row(model.array("opt_magnetic"));
  }
}

void check_sensors(const reference::StepModel& m) {
  if ((m.nsensor > 0) != (m.nsensordata > 0))
    throw InputError("sensor_type and sensordata_sensorid should come together");
  int next = 0;
  for (int id = 0; id < m.nsensor; next += m.sensor_dim[id++]) {
    require_that(m.sensor_adr[id] == next, "sensor_adr", id, "the end of the sensor before");
    require_that(m.sensor_dim[id] >= 0 && m.sensor_dim[id] <= m.nsensordata - next, "sensor_dim", id,
                 "within sensordata_sensorid");
    for (int entry = next; entry < next + m.sensor_dim[id]; ++entry)
      require_that(m.sensordata_sensorid[entry] == id, "sensordata_sensorid", entry, "the sensor of that entry");
    require_that(m.sensor_uncovered[id] >= 0 && m.sensor_uncovered[id] <= uncovered_sensor::by_history,
                 "sensor_uncovered", id, "from 0 to 3");
    if (m.sensor_uncovered[id] != uncovered_sensor::no) continue;
    require_that(kind_of_sensor(m.sensor_type[id]).target != Target::uncovered, "sensor_type", id,
                 "a type that is covered, since its sensor_uncovered is 0");
    check_sensor_objects(m, id);
    check_sensor_size(m, id);
  }
  if (next != m.nsensordata)
    throw InputError("sensordata_sensorid has {} entries, and the sensors have {}", m.nsensordata, next);
  if (m.nsensor > 0 && std::count(m.sensor_uncovered, m.sensor_uncovered + m.nsensor, uncovered_sensor::no) == 0)
    throw InputError("sensor_uncovered should be 0 for at least one sensor");
}

std::string name_of_sensor_type(int type) { return kind_of_sensor(type).name; }

std::string feature_of_sensor(int type, int uncovered) {
  if (uncovered == uncovered_sensor::by_history) return "sensors with a delay or an interval";
  if (uncovered == uncovered_sensor::by_object) return "sensors of cameras or of mesh sites";
  const bool known = kind_of_sensor(type).target != Target::uncovered;
  return name_of_sensor_type(type) + (known ? " sensors with further options" : " sensors");
}

}  // namespace truestep
