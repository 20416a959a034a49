#include <optional>

#include "harness/core/error.hpp"
#include "harness/core/parallel.hpp"
#include "harness/storage/hdf5.hpp"
#include "harness/storage/hdf5_handle.hpp"

namespace truestep {
namespace {

using hdf5::checked;
using hdf5::Handle;

// Deflate cannot pack tighter than about 1,030 to 1.
constexpr double most_bytes_per_stored_byte = 1100;
constexpr double bytes_always_allowed = 1 << 26;

// A slice of a compressed dataset should not unpack its chunks again and again.
constexpr std::size_t cached_chunks = 10007, cached_bytes = std::size_t{64} << 20;

double bytes_in(Type type, const Shape& shape) {
  auto bytes = static_cast<double>(size_of(type));
  for (const std::int64_t extent : shape) bytes *= static_cast<double>(std::max<std::uint64_t>(extent, 1));
  return bytes;
}

Array read_part(hid_t dataset, Type type, Shape shape, std::size_t axis, std::int64_t first, std::int64_t count) {
  if (!shape.empty()) shape[axis] = count;
  if (bytes_in(type, shape) > static_cast<double>(host_memory_bytes()) / 2)
    throw InputError("the shape {} needs more than half of this machine's memory", describe(shape));
  Array array(type, shape);
  if (array.size() == 0) return array;
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  const Handle in_file(H5Dget_space(dataset));
  if (!shape.empty()) {
    std::vector<hsize_t> start(shape.size());
    start[axis] = first;
    checked(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, extents.data(), nullptr));
  }
  const Handle in_memory(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
  checked(H5Dread(dataset, hdf5::native_type(type), in_memory, in_file, H5P_DEFAULT, array.bytes().data()));
  return array;
}

// `subject` starts the message of an error in reading.
LazyArray open_array(const std::shared_ptr<Handle>& dataset, hid_t stored_type, const std::string& subject) {
  const Handle properties(H5Dget_create_plist(*dataset));
  if (H5Pget_external_count(properties) > 0 || H5Pget_layout(properties) == H5D_VIRTUAL) {
    throw std::runtime_error("its data is in another file");
  }
  const Handle space(H5Dget_space(*dataset));
  std::vector<hsize_t> extents(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  Type type = H5Tget_size(stored_type) > 4 ? Type::float64 : Type::float32;
  if (H5Tget_class(stored_type) != H5T_FLOAT) type = Type::int32;

  const Shape shape(extents.begin(), extents.end());
  const auto stored = static_cast<double>(H5Dget_storage_size(*dataset));
  if (bytes_in(type, shape) > bytes_always_allowed + most_bytes_per_stored_byte * stored) {
    throw InputError("it declares the shape {} but stores only {} bytes", describe(shape), stored);
  }
  return {type, shape, [=](std::size_t axis, std::int64_t first, std::int64_t count) {
            try {
              return read_part(*dataset, type, shape, axis, first, count);
            } catch (const std::runtime_error& error) {
              throw InputError("{}: {}", subject, error.what());
            }
          }};
}

// NumPy's booleans are stored as an enumeration.
std::optional<LazyArray> open_link(hid_t file, const std::string& path, const std::string& subject) {
  H5L_info_t link{};
  checked(H5Lget_info(file, path.c_str(), &link, H5P_DEFAULT));
  if (link.type != H5L_TYPE_HARD) throw std::runtime_error("it is a soft or external link, which is not followed");
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  checked(H5Pset_chunk_cache(access, cached_chunks, cached_bytes, 1));
  const auto object = std::make_shared<Handle>(H5Oopen(file, path.c_str(), access));
  if (H5Iget_type(*object) != H5I_DATASET) return std::nullopt;
  const Handle type(H5Dget_type(*object));
  const H5T_class_t kind = H5Tget_class(type);
  if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) return std::nullopt;
  return open_array(object, type, subject);
}

void read_attribute(hid_t file, const std::string& name, LazyHdf5& content) {
  const Handle attribute(H5Aopen(file, name.c_str(), H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) return;
  if (H5Tget_class(type) == H5T_INTEGER) checked(H5Aread(attribute, H5T_NATIVE_INT64, &content.integers[name]));
  if (H5Tget_class(type) != H5T_STRING) return;
  if (H5Tis_variable_str(type) > 0) {
    char* text = nullptr;
    checked(H5Aread(attribute, type, static_cast<void*>(&text)));
    content.texts[name] = text != nullptr ? text : "";
    H5free_memory(text);
  } else {
    std::vector<char> text(H5Tget_size(type) + 1);
    checked(H5Aread(attribute, type, text.data()));
    content.texts[name] = text.data();
  }
}

template <class Info>
herr_t collect_name(hid_t /*parent*/, const char* name, const Info* /*info*/, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

}  // namespace

bool is_hdf5(const fs::path& path) {
  hdf5::configure_library();
  return H5Fis_hdf5(path.c_str()) > 0;
}

LazyHdf5 open_hdf5(const fs::path& path) {
  require_file(path);
  if (!is_hdf5(path)) throw InputError("{} is not an HDF5 file", path.string());
  std::string subject = "the file is damaged";
  try {
    const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    std::vector<std::string> links;
    std::vector<std::string> attributes;
    // For any other order HDF5 builds a table, and frees wild pointers in it if the file is damaged.
    checked(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, collect_name<H5L_info_t>, &links));
    checked(H5Aiterate2(file, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect_name<H5A_info_t>, &attributes));
    LazyHdf5 content;
    for (const std::string& name : attributes) {
      subject = "cannot read the attribute " + name;
      read_attribute(file, name, content);
    }
    for (const std::string& name : links) {
      subject = "cannot read /" + name;
      if (auto array = open_link(file, "/" + name, path.string() + ": " + subject))
        content.arrays.emplace("/" + name, *array);
    }
    return content;
  } catch (const std::runtime_error& error) {
    throw InputError("{}: {}: {}", path.string(), subject, error.what());
  }
}

Hdf5Content read_hdf5(const fs::path& path) {
  LazyHdf5 file = open_hdf5(path);
  Hdf5Content content{{}, std::move(file.texts), std::move(file.integers)};
  // Each dataset is closed as soon as it is read, which frees its cache.
  while (!file.arrays.empty()) {
    const auto entry = file.arrays.extract(file.arrays.begin());
    content.arrays[entry.key()] = entry.mapped().whole();
  }
  return content;
}

}  // namespace truestep
