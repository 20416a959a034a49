#include "harness/step/derived_fields.hpp"

#include <cmath>

#include "harness/core/error.hpp"
#include "truestep/model.hpp"

namespace truestep {
namespace {

// The values of mjtSameFrame.
constexpr int as_body = 1, as_inertia = 2, turned_as_body = 3, turned_as_inertia = 4;
// Ten times the distance within which MuJoCo's compiler takes two frames for one.
constexpr double same_frame = 1e-5;

void require_current(bool is_current, const std::string& edited, int id, const std::string& derived) {
  if (is_current) return;
  throw InputError(
      "its {}[{}] was changed, and MuJoCo ignores that while {} is as it was compiled; call mj_setConst, "
      "or change the MjSpec and compile it again",
      edited, id, derived);
}

bool is_near(const Array& values, const Array& others, double sign = 1) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values.get(i) - sign * others.get(i)) > same_frame) return false;
  }
  return true;
}

// `prefix` + "pos" and `prefix` + "quat" give each frame in its body's.
void require_frames(const CompiledModel& model, const std::string& kind, const std::string& prefix) {
  const Array sameness = model.array(kind + "_sameframe");
  const Array bodies = model.array(kind + "_bodyid");
  const Array positions = model.array(prefix + "pos");
  const Array turns = model.array(prefix + "quat");
  const Array inertial_positions = model.array("body_ipos");
  const Array inertial_turns = model.array("body_iquat");
  for (int id = 0; id < static_cast<int>(sameness.size()); ++id) {
    const auto same = static_cast<int>(sameness.get(id));
    if (same < as_body || same > turned_as_inertia) continue;
    // The world's inertial frame is the identity.
    const int body = same == as_body || same == turned_as_body ? 0 : static_cast<int>(bodies.get(id));
    const bool placed = same > as_inertia || is_near(positions[id], inertial_positions[body]);
    const bool turned = is_near(turns[id], inertial_turns[body]) || is_near(turns[id], inertial_turns[body], -1);
    require_current(placed && turned, prefix + (placed ? "quat" : "pos"), id, kind + "_sameframe");
  }
}

double bounding_radius(int type, const Array& size) {
  if (type == shape::box) return std::hypot(size.get(0), size.get(1), size.get(2));
  if (type == shape::capsule) return size.get(0) + size.get(1);
  return type == shape::sphere ? size.get(0) : 0;
}

void require_broad_phase(const CompiledModel& model) {
  const Array bodies = model.array("geom_bodyid");
  const Array types = model.array("geom_type");
  const Array sizes = model.array("geom_size");
  const Array radii = model.array("geom_rbound");
  for (int id = 0; id < static_cast<int>(radii.size()); ++id) {
    const double radius = bounding_radius(static_cast<int>(types.get(id)), sizes[id]);
    require_current(radius <= radii.get(id) * (1 + same_frame), "geom_size", id, "geom_rbound");
  }
  for (const std::string mask : {"contype", "conaffinity"}) {
    const Array of_geoms = model.array("geom_" + mask);
    const Array of_bodies = model.array("body_" + mask);
    for (int id = 0; id < static_cast<int>(of_geoms.size()); ++id) {
      const auto of_body = static_cast<int>(of_bodies.get(static_cast<std::size_t>(bodies.get(id))));
      require_current((static_cast<int>(of_geoms.get(id)) & ~of_body) == 0, "geom_" + mask, id, "body_" + mask);
    }
  }
}

}  // namespace

void require_current_constants(const CompiledModel& model) {
  require_frames(model, "body", "body_i");
  require_frames(model, "geom", "geom_");
  // Tendons and transmissions take MuJoCo's frames of the sites.
  const Array kinds = model.array("actuator_trntype").converted(Type::int32);
  const auto is_on_sites = [](int kind) { return kind == transmission::site || kind == transmission::slider_crank; };
  if (model.count("ntendon") > 0 || std::ranges::any_of(kinds.values<std::int32_t>(), is_on_sites))
    require_frames(model, "site", "site_");
  require_broad_phase(model);
}

}  // namespace truestep
