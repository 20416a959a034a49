#include "harness/step/shapes.hpp"

#include <set>

#include "harness/core/error.hpp"
#include "harness/step/model.hpp"
#include "reference/collision/hull.hpp"
#include "reference/step/collision.hpp"

namespace truestep {
namespace {

// A hull is prepared in a time that grows with the square of its vertices.
constexpr int most_vertices_of_a_hull = 1 << 15;

using Integers = std::vector<std::int32_t>;

template <class T>
void put(Arrays& arrays, const std::string& name, const std::vector<T>& values, int width = 1) {
  const std::int64_t count = std::ssize(values) / width;
  Array& array = arrays[name] =
      Array(std::is_integral_v<T> ? Type::int32 : Type::float64, width == 1 ? Shape{count} : Shape{count, width});
  std::ranges::copy(values, array.values<T>().begin());
}

// An entry of mesh_graph has the counts of the hull's vertices and faces. Then come the first edge and the mesh's own
// number of each vertex, the lists of edges, and the faces in the mesh's numbers.
void add_hulls(const CompiledModel& model, const std::set<int>& colliding, Arrays& arrays) {
  const Array graphs = model.array("mesh_graph");
  const Array graph_starts = model.array("mesh_graphadr");
  const Array all_vertices = model.array("mesh_vert");
  const Array vertex_starts = model.array("mesh_vertadr");
  std::map<std::string, Integers> ranges;
  std::vector<double> vertices;
  Integers faces;
  for (int mesh = 0; mesh < model.count("nmesh"); ++mesh) {
    const bool collides = colliding.contains(mesh);
    if (collides && graph_starts.get(mesh) < 0) {
      throw InputError("its mesh {} collides, but was compiled without a hull; change the MjSpec and compile it again",
                       mesh);
    }
    const std::int32_t* graph =
        collides ? &graphs.values<std::int32_t>()[graph_starts.values<std::int32_t>()[mesh]] : nullptr;
    const int vertex_count = collides ? graph[0] : 0;
    const int face_count = collides ? graph[1] : 0;
    ranges["hull_vertadr"].push_back(static_cast<int>(vertices.size() / 3));
    ranges["hull_faceadr"].push_back(static_cast<int>(faces.size() / 3));
    ranges["hull_vertnum"].push_back(vertex_count);
    ranges["hull_facenum"].push_back(face_count);
    std::map<int, int> in_hull;
    for (int vertex = 0; vertex < vertex_count; ++vertex) {
      const int in_mesh = graph[2 + vertex_count + vertex];
      in_hull[in_mesh] = vertex;
      for (int k = 0; k < 3; ++k)
        vertices.push_back(all_vertices.get(3 * (vertex_starts.values<std::int32_t>()[mesh] + in_mesh) + k));
    }
    for (int k = 0; k < 3 * face_count; ++k)
      faces.push_back(in_hull.at(graph[2 + 3 * (vertex_count + face_count) + k]));
  }
  if (std::ssize(vertices) / 3 > limit::hull_vertices) {
    throw InputError("the hulls of its colliding meshes have {} vertices, and the limit is {}; set maxhullvert",
                     vertices.size() / 3, limit::hull_vertices);
  }
  for (const auto& [name, values] : ranges) put(arrays, name, values);
  put(arrays, "hull_vert", vertices, 3);
  put(arrays, "hull_face", faces, 3);
}

void add_fields(const CompiledModel& model, Arrays& arrays) {
  if (model.count("nhfielddata") > limit::heights)
    throw InputError("its height fields have {} heights, and the limit is {}", model.count("nhfielddata"),
                     limit::heights);
  for (const char* name : {"hfield_adr", "hfield_nrow", "hfield_ncol"})
    arrays[name] = model.array(name).converted(Type::int32);
  for (const char* name : {"hfield_size", "hfield_data"}) arrays[name] = model.array(name).converted(Type::float64);
}

void require_part(const char* name, int index, std::int64_t first, std::int64_t count, int total) {
  if (first < 0 || first + count > total)
    throw InputError("{}[{}] is {}, and {} entries from there are not among the {} that there are", name, index, first,
                     count, total);
}

void check_hull(const reference::StepModel& m, int mesh) {
  const int vertices = m.hull_vertnum[mesh];
  if (vertices < 4 || vertices > most_vertices_of_a_hull)
    throw InputError("hull_vertnum[{}] is {}, and should be from 4 to the limit of {}; maxhullvert lowers it", mesh,
                     vertices, most_vertices_of_a_hull);
  if (m.hull_facenum[mesh] < 4 || m.hull_facenum[mesh] > 2 * vertices)
    throw InputError("hull_facenum[{}] is {}, and should be from 4 to twice its {} vertices", mesh,
                     m.hull_facenum[mesh], vertices);
  require_part("hull_vertadr", mesh, m.hull_vertadr[mesh], vertices, m.nhullvert);
  require_part("hull_faceadr", mesh, m.hull_faceadr[mesh], m.hull_facenum[mesh], m.nhullface);
  for (int k = 3 * m.hull_faceadr[mesh]; k < 3 * (m.hull_faceadr[mesh] + m.hull_facenum[mesh]); ++k) {
    if (m.hull_face[k] < 0 || m.hull_face[k] >= vertices)
      throw InputError("hull_face[{},{}] is {}, and mesh {} has {} vertices", k / 3, k % 3, m.hull_face[k], mesh,
                       vertices);
  }
  const auto hull = reference::hull_of_mesh(m, mesh);
  if (!hull->closed) throw InputError("hull_face of mesh {} has a hole: an edge is not between two triangles", mesh);
  if (!(hull->thickness > 1e-6 * hull->extent))
    throw InputError("hull_vert of mesh {} is flat, and has no volume", mesh);
  if (hull->dent > 1e-4 * hull->extent)
    throw InputError("hull_face of mesh {} is not its convex hull: a triangle lies {:.3g} inside that", mesh,
                     hull->dent);
}

void check_field(const reference::StepModel& m, int field) {
  if (m.hfield_nrow[field] < 2 || m.hfield_ncol[field] < 2)
    throw InputError("hfield_nrow[{}] and hfield_ncol are {} and {}, and should be 2 or more", field,
                     m.hfield_nrow[field], m.hfield_ncol[field]);
  const std::int64_t count = std::int64_t{m.hfield_nrow[field]} * m.hfield_ncol[field];
  require_part("hfield_adr", field, m.hfield_adr[field], count, m.nhfielddata);
  const double* size = m.hfield_size + 4 * field;
  if (*std::min_element(size, size + 4) <= 0) throw InputError("hfield_size[{}] should be positive", field);
  const double* lowest =
      std::min_element(m.hfield_data + m.hfield_adr[field], m.hfield_data + m.hfield_adr[field] + count);
  if (*lowest * size[2] <= -size[3])
    throw InputError("hfield_data[{}] is {}, which is under the underside of field {}", lowest - m.hfield_data, *lowest,
                     field);
}

// `checked` has the meshes and fields that other geoms have shown to be sound.
void check_shape_of(const reference::StepModel& m, int geom, std::set<std::pair<int, int>>& checked) {
  const int type = m.geom_type[geom];
  if (type < 0 || type > shape::mesh)
    throw InputError("geom_type[{}] is {}, which collides, and should be from 0 to {}", geom, type, shape::mesh);
  if (shape::is_primitive(type)) return;
  if (m.ndataid != m.ngeom || m.ncollider == 0)
    throw InputError(
        "geom_dataid and opt_multiccd should be there, the first for each geom, since geom {} is of the type {}", geom,
        type);
  const double* size = m.geom_size + 3 * geom;
  if (type == shape::ellipsoid || type == shape::cylinder) {
    if (*std::min_element(size, size + (type == shape::cylinder ? 2 : 3)) <= 0)
      throw InputError("geom_size[{}] should be positive", geom);
    return;
  }
  const int data = m.geom_dataid[geom];
  const int count = type == shape::mesh ? m.nmesh : m.nhfield;
  if (data < 0 || data >= count)
    throw InputError("geom_dataid[{}] is {}, and there are {} {}", geom, data, count,
                     type == shape::mesh ? "meshes" : "height fields");
  if (checked.insert({type, data}).second) (type == shape::mesh ? check_hull : check_field)(m, data);
}

}  // namespace

void check_shapes(const reference::StepModel& m) {
  std::set<int> colliding;
  for (const auto& [first, second, listed] : reference::geom_pairs(m)) colliding.insert({first, second});
  std::set<std::pair<int, int>> checked;
  for (const int geom : colliding) check_shape_of(m, geom, checked);
}

bool is_shape_array(const std::string& name) {
#define TRUESTEP_NAME(array, count, width) #array " "
  return step::has_word(TRUESTEP_SHAPE_ARRAYS(TRUESTEP_NAME, TRUESTEP_NAME), name);
#undef TRUESTEP_NAME
}

void add_shapes(const CompiledModel& model, Arrays& arrays) {
  const Array data_of_geoms = model.array("geom_dataid");
  const ModelView m(arrays);
  std::map<int, std::set<int>> colliding;
  for (const auto& [first, second, listed] : reference::geom_pairs(*m)) {
    for (const int geom : {first, second}) {
      if (!shape::is_primitive(m->geom_type[geom]))
        colliding[m->geom_type[geom]].insert(static_cast<int>(data_of_geoms.get(geom)));
    }
  }
  if (colliding.empty()) return;
  for (const char* count : {"nmesh", "nhfield"}) {
    if (model.count(count) > limit::meshes)
      throw InputError("its {} is {}, and the limit is {}", count, model.count(count), limit::meshes);
  }
  arrays["geom_dataid"] = data_of_geoms.converted(Type::int32);
  if (colliding.contains(shape::mesh)) add_hulls(model, colliding[shape::mesh], arrays);
  if (colliding.contains(shape::hfield)) add_fields(model, arrays);
  for (const char* flag : {"multiccd", "nativeccd"})
    put(arrays, std::string("opt_") + flag, Integers{model.disables(flag) ? 0 : 1});
  put(arrays, "opt_ccd_iterations", Integers{model.count("opt_ccd_iterations")});
  put(arrays, "opt_ccd_tolerance", std::vector{model.number("opt_ccd_tolerance")});
}

}  // namespace truestep
