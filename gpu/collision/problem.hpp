// The arrays of the `collision` stage, and what is done with one pair of geoms.
#pragma once

#include "gpu/collision/box_box.hpp"
#include "gpu/collision/height_field.hpp"
#include "gpu/collision/pairs.hpp"
#include "gpu/module/variant.hpp"

namespace truestep::gpu::collision {

SIMT_ANYWHERE constexpr int pair_of(int first_type, int second_type) { return 16 * first_type + second_type; }

// It has a bit for each type, since a kernel cannot call a function of the host.
inline constexpr int primitive_types = [] {
  int bits = 0;
  for (int type = shape::plane; type <= shape::mesh; ++type) bits |= shape::is_primitive(type) ? 1 << type : 0;
  return bits;
}();

// The general collider needs a large stack, which a model of primitives is spared.
template <bool General>
struct Problem {
  Worlds worlds;
  DeviceModel m;
  Pairs pairs;
  Hulls hulls;
  Matrices<const float> geom_xpos, geom_xmat;
  Scalars<std::int32_t> ncon;
  Matrices<std::int32_t> geom;
  Vectors<std::int32_t> dim;
  Vectors<float> dist, includemargin;
  Matrices<float> pos, frame, friction, solref, solreffriction, solimp;

  explicit Problem(Call& call)
      : worlds(call.worlds()),
        m(call.prepared<ModelTables>().device),
        pairs(call.prepared<PairTables>().device),
        hulls(call.prepared<HullTables>().device),
        geom_xpos(call.matrices<const float>("geom_xpos")),
        geom_xmat(call.matrices<const float>("geom_xmat")),
        ncon(call.scalars<std::int32_t>("ncon")),
        geom(call.matrices<std::int32_t>("contact_geom")),
        dim(call.vectors<std::int32_t>("contact_dim")),
        dist(call.vectors<float>("contact_dist")),
        includemargin(call.vectors<float>("contact_includemargin")),
        pos(call.matrices<float>("contact_pos")),
        frame(call.matrices<float>("contact_frame")),
        friction(call.matrices<float>("contact_friction")),
        solref(call.matrices<float>("contact_solref")),
        solreffriction(call.matrices<float>("contact_solreffriction")),
        solimp(call.matrices<float>("contact_solimp")) {}

  [[nodiscard]] SIMT_DEVICE Geom shape_of(int w, int id) const {
    return {load_vec3(geom_xpos[w].row(id)), load_axes(geom_xmat[w].row(id)), load_vec3(m.geom_size, 3 * id)};
  }

  [[nodiscard]] SIMT_DEVICE bool may_touch(int w, int pair) const {
    const int a = pairs.first[pair];
    const Vec3 step = load_vec3(geom_xpos[w].row(pairs.second[pair])) - load_vec3(geom_xpos[w].row(a));
    if (m.geom_type[a] == shape::plane) return dot(load_axes(geom_xmat[w].row(a)).z, step) <= pairs.reach[pair];
    if (!(dot(step, step) <= pairs.reach[pair] * pairs.reach[pair])) return false;
    if constexpr (General) return is_primitive(pair) || boxes_may_touch(w, pair, step);
    return true;
  }

  [[nodiscard]] SIMT_DEVICE bool is_primitive(int pair) const {
    return ((1 << m.geom_type[pairs.first[pair]] | 1 << m.geom_type[pairs.second[pair]]) & ~primitive_types) == 0;
  }

  // Whether no face of the boxes around the two geoms parts them.
  [[nodiscard]] SIMT_DEVICE bool boxes_may_touch(int w, int pair, const Vec3& step) const {
    const auto box_of = [&](int id, const Vec3& origin) {
      const Axes X = load_axes(geom_xmat[w].row(id));
      const float* own = pairs.bounds + bounds::size * id;
      return Geom{origin + X.to_world(load_vec3(own, bounds::centre)), X, load_vec3(own, bounds::half)};
    };
    const Geom a = box_of(pairs.first[pair], {});
    const Geom b = box_of(pairs.second[pair], step);
    const float reach = multiply_add(1e-5F, pairs.reach[pair], margin_of(pair));
    for (int k = 0; k < 6; ++k) {
      if (!(separation_along(a, b, k < 3 ? a.X[k] : b.X[k - 3], k).gap <= reach)) return false;
    }
    return true;
  }

  [[nodiscard]] SIMT_DEVICE Convex convex_of(int w, int id) const {
    return {shape_of(w, id), m.geom_type[id], pairs.bounds + bounds::size * id, &hulls, m.geom_dataid[id]};
  }

  [[nodiscard]] SIMT_DEVICE float margin_of(int pair) const {
    return pairs.materials[material::size * pair + material::reported];
  }

  SIMT_DEVICE void test_in_general(int w, int pair, Touches& out) const {
    const Convex a = convex_of(w, pairs.first[pair]);
    const Convex b = convex_of(w, pairs.second[pair]);
    if (a.type == shape::hfield) return field_convex(out, m, a, b, *m.opt_multiccd != 0);
    convex_convex(out, a, b, *m.opt_multiccd != 0);
  }

  SIMT_DEVICE void test(int w, int pair, Touches& out) const {
    out.margin = margin_of(pair);
    if constexpr (General) {
      if (!is_primitive(pair)) return test_in_general(w, pair, out);
    }
    const Geom a = shape_of(w, pairs.first[pair]);
    const Geom b = shape_of(w, pairs.second[pair]);
    // A switch, since a table of pointers would keep the compiler from inlining.
    switch (pair_of(m.geom_type[pairs.first[pair]], m.geom_type[pairs.second[pair]])) {
      case pair_of(shape::plane, shape::sphere):
        return plane_sphere(out, a, b.p.plus(b.X.z, 0), b.size.x);
      case pair_of(shape::plane, shape::capsule):
        return plane_capsule(out, a, b);
      case pair_of(shape::plane, shape::box):
        return plane_box(out, a, b);
      case pair_of(shape::sphere, shape::sphere):
        return sphere_capsule(out, a, b, 0);
      case pair_of(shape::sphere, shape::capsule):
        return sphere_capsule(out, a, b, b.size.y);
      case pair_of(shape::sphere, shape::box):
        return sphere_box(out, b, b.X.to_local(a.p - b.p), a.size.x);
      case pair_of(shape::capsule, shape::capsule):
        return capsule_capsule(out, a, b, m.follows(rule::capsule_overlap));
      case pair_of(shape::capsule, shape::box):
        return capsule_box(out, a, b, m.follows(rule::capsule_moved_out));
      case pair_of(shape::box, shape::box):
        return box_box(out, Geom{a}, Geom{b});
      default:
        return;
    }
  }

  // All is loaded before anything is stored, since the compiler must assume that a store changes it.
  SIMT_DEVICE void write(int w, int pair, const Touch touch, int slot) const {
    const int a = pairs.first[pair];
    const int b = pairs.second[pair];
    const int own_dim = pairs.dim[pair];
    struct alignas(16) Material {
      float at[material::size];
    };
    const Material values = reinterpret_cast<const Material*>(pairs.materials)[pair];
    const bool along_capsule = m.geom_type[a] == shape::plane && m.geom_type[b] == shape::capsule;
    const Vec3 hint =
        along_capsule ? load_axes(geom_xmat[w].row(b)).z : Vec3{}.with(magnitude(touch.normal.y) < 0.5F ? 1 : 2, 1);
    const Vec3 tangent = tangent_towards(hint, touch.normal);
    geom[w](slot, 0) = a;
    geom[w](slot, 1) = b;
    dim[w][slot] = own_dim;
    dist[w][slot] = touch.dist;
    includemargin[w][slot] = values.at[material::margin];
    store(pos[w].row(slot), touch.pos);
    store(frame[w].row(slot), Spatial{touch.normal, tangent});
    store(frame[w].row(slot).from(6), cross(touch.normal, tangent));
    SIMT_UNROLL
    for (int k = 0; k < 5; ++k) {
      friction[w](slot, k) = values.at[material::friction + k];
      solimp[w](slot, k) = values.at[material::solimp + k];
      if (k >= 2) continue;
      solref[w](slot, k) = values.at[material::solref + k];
      solreffriction[w](slot, k) = values.at[material::solreffriction + k];
    }
  }

  // Those past the capacity are only counted.
  SIMT_DEVICE void write(int w, int pair, const Touches& touches, int first) const {
    SIMT_NO_UNROLL
    for (int slot = first; slot < smaller(first + touches.count, dim.size); ++slot)
      write(w, pair, touches.found[slot - first], slot);
  }
};

// `collision/parallel` on these worlds.
void launch_parallel(Call& call, const Worlds& worlds);

inline std::vector<Operand> outputs() {
  return {{"ncon"},           {"contact_geom"},           {"contact_dim"},           {"contact_dist"},
          {"contact_pos"},    {"contact_frame"},          {"contact_includemargin"}, {"contact_friction"},
          {"contact_solref"}, {"contact_solreffriction"}, {"contact_solimp"}};
}

}  // namespace truestep::gpu::collision
