// The shapes of geoms, and the part of the model that describes meshes, height fields and their collider.
#pragma once

#include <cstdint>

namespace truestep {

// Values of geom_type, which are MuJoCo's.
namespace shape {
inline constexpr std::int32_t plane = 0, hfield = 1, sphere = 2, capsule = 3, ellipsoid = 4, cylinder = 5, box = 6,
                              mesh = 7;

// Planes, spheres, capsules and boxes have closed forms among each other.
constexpr bool is_primitive(std::int32_t type) {
  return type == plane || type == sphere || type == capsule || type == box;
}
}  // namespace shape

inline constexpr int most_contacts_of_a_pair = 8;

// A model has these only if a shape that is no primitive collides in it. geom_dataid gives a geom's mesh or field. A
// hull's faces are triangles of its own vertices, numbered from 0, and a mesh that collides with nothing has no hull.
#define TRUESTEP_SHAPE_ARRAYS(INTEGERS, REALS) \
  INTEGERS(geom_dataid, ndataid, 1)            \
  INTEGERS(hull_vertadr, nmesh, 1)             \
  INTEGERS(hull_vertnum, nmesh, 1)             \
  INTEGERS(hull_faceadr, nmesh, 1)             \
  INTEGERS(hull_facenum, nmesh, 1)             \
  REALS(hull_vert, nhullvert, 3)               \
  INTEGERS(hull_face, nhullface, 3)            \
  INTEGERS(hfield_adr, nhfield, 1)             \
  INTEGERS(hfield_nrow, nhfield, 1)            \
  INTEGERS(hfield_ncol, nhfield, 1)            \
  REALS(hfield_size, nhfield, 4)               \
  REALS(hfield_data, nhfielddata, 1)           \
  INTEGERS(opt_multiccd, ncollider, 1)         \
  INTEGERS(opt_nativeccd, ncollider, 1)        \
  INTEGERS(opt_ccd_iterations, ncollider, 1)   \
  REALS(opt_ccd_tolerance, ncollider, 1)

struct ShapeCounts {
  int ndataid = 0, nmesh = 0, nhullvert = 0, nhullface = 0, nhfield = 0, nhfielddata = 0, ncollider = 0;
};

// Of all the hulls and all the fields of a model together.
namespace limit {
inline constexpr int meshes = 16384, hull_vertices = 1 << 18, heights = 1 << 22;
}  // namespace limit

}  // namespace truestep
