#include "harness/step/shapes.hpp"

#include <set>

#include "harness/core/error.hpp"
#include "harness/step/model.hpp"
#include "reference/step/collision.hpp"

namespace truestep {
namespace {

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

}  // namespace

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
