#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <optional>

#include "harness/core/error.hpp"
#include "harness/core/parallel.hpp"
#include "harness/core/text.hpp"
#include "harness/storage/hdf5.hpp"
#include "harness/storage/hdf5_bytes.hpp"
#include "harness/storage/hdf5_v2.hpp"

namespace truestep {
namespace {

using hdf5::checked;
using hdf5::Handle;

// Deflate cannot pack tighter than about 1,030 to 1.
constexpr double most_bytes_per_stored_byte = 1100;
constexpr double bytes_always_allowed = 1 << 26;

constexpr int deepest_path = 3;  // as in /STAGE/in/NAME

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

void require_readable_storage(hid_t dataset) {
  const Handle properties(H5Dget_create_plist(dataset));
  if (H5Pget_external_count(properties) > 0 || H5Pget_layout(properties) == H5D_VIRTUAL)
    throw std::runtime_error("its data is in another file");
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    std::array<char, 32> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    hdf5::require_filter(checked(filter), name.data());
  }
}

// There is none if it holds no numbers. NumPy's booleans are stored as an enumeration.
std::optional<LazyArray> as_array(const hdf5::Dataset& dataset) {
  const std::shared_ptr<Handle> empty = dataset.open_part(0, 0, 0);
  const Handle stored_type(H5Dget_type(*empty));
  const Handle space(H5Dget_space(*empty));
  const H5T_class_t kind = H5Tget_class(stored_type);
  if ((kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) || H5Sget_simple_extent_type(space) == H5S_NULL)
    return std::nullopt;
  require_readable_storage(*empty);
  std::vector<hsize_t> extents(checked(H5Sget_simple_extent_ndims(space)));
  checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  Type type = H5Tget_size(stored_type) > 4 ? Type::float64 : Type::float32;
  if (kind != H5T_FLOAT) type = Type::int32;

  const Shape shape(extents.begin(), extents.end());
  const auto stored = static_cast<double>(dataset.stored_bytes);
  if (bytes_in(type, shape) > bytes_always_allowed + most_bytes_per_stored_byte * stored) {
    throw InputError("it declares the shape {} but stores only {} bytes", describe(shape), stored);
  }
  return LazyArray{type, shape, [=](std::size_t axis, std::int64_t first, std::int64_t count) {
                     const hdf5::OwnSettings settings;
                     try {
                       return read_part(*dataset.open_part(axis, first, count), type, shape, axis, first, count);
                     } catch (const std::runtime_error& error) {
                       throw InputError("cannot be read: {}", error.what());
                     }
                   }};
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

class ContentReader {
 public:
  explicit ContentReader(const fs::path& path)
      : path_(path), file_(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)) {
    checked(H5Pset_chunk_cache(access_, cached_chunks, cached_bytes, 1));
    // A soft link may lead through an external one, so the library is stopped wherever it would open another file.
    const H5L_elink_traverse_t refuse = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                                           void* leaves) -> herr_t {
      *static_cast<bool*>(leaves) = true;
      return -1;
    };
    checked(H5Pset_elink_cb(access_, refuse, &leaves_file_));
  }

  LazyHdf5 read() {
    read_group("", 1);
    try {
      std::vector<std::string> names;
      checked(H5Aiterate2(file_, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect_name<H5A_info_t>, &names));
      for (const std::string& name : names) read_attribute(file_, name, content_);
    } catch (const std::runtime_error& error) {
      content_.unreadable["/"] = fmt::format("its attributes: {}", error.what());
    }
    return std::move(content_);
  }

 private:
  // H5Lvisit would show a group that has two names under only one of them.
  void read_group(const std::string& group, int depth) {
    std::vector<std::string> names;
    // For any other order HDF5 builds a table, and frees wild pointers in it if the file is damaged.
    checked(H5Literate_by_name(file_, (group + "/").c_str(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr,
                               collect_name<H5L_info_t>, &names, access_));
    for (const std::string& name : names) {
      const std::string path = fmt::format("{}/{}", group, name);
      leaves_file_ = false;
      try {
        read_link(path, depth);
      } catch (const std::runtime_error& error) {
        content_.unreadable[path] = error.what();
      }
    }
  }

  void read_link(const std::string& path, int depth) {
    H5L_info_t link{};
    checked(H5Lget_info(file_, path.c_str(), &link, access_));
    if (link.type != H5L_TYPE_HARD && H5Oexists_by_name(file_, path.c_str(), access_) <= 0) {
      if (leaves_file_) throw std::runtime_error("it is an external link, which is not followed");
      content_.passed_over[path] = "it is a link that leads nowhere";
      return;
    }
    hobj_ref_t address = 0;
    checked(H5Rcreate(&address, file_, path.c_str(), H5R_OBJECT, -1));
    std::shared_ptr<Handle> object;
    try {
      object = std::make_shared<Handle>(H5Oopen(file_, path.c_str(), access_));
    } catch (const std::runtime_error&) {
      const std::optional<hdf5::Dataset> newer = hdf5::open_v2_dataset(path_, file_, path, address);
      if (!newer) throw;
      return add_dataset(path, *newer);
    }
    if (H5Iget_type(*object) == H5I_DATASET) {
      add_dataset(path,
                  {[object](std::size_t, std::int64_t, std::int64_t) { return object; }, H5Dget_storage_size(*object)});
    } else if (H5Iget_type(*object) == H5I_GROUP && depth < deepest_path) {
      content_.groups[path] = address;
      read_group(path, depth + 1);
    } else {
      content_.passed_over[path] = "it is a group, and not an array";
    }
  }

  void add_dataset(const std::string& path, const hdf5::Dataset& dataset) {
    if (const std::optional<LazyArray> array = as_array(dataset)) {
      content_.arrays.emplace(path, *array);
    } else {
      content_.passed_over[path] = "it holds no real numbers or integers";
    }
  }

  fs::path path_;
  Handle file_, access_{H5Pcreate(H5P_DATASET_ACCESS)};
  bool leaves_file_ = false;
  LazyHdf5 content_;
};

// HDF5 holds this lock on a file that it writes.
bool is_locked_by_writer(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  return locked;
}

// From version 3 on, the superblock has flags that a writer sets until it closes the file.
bool is_marked_as_open(const fs::path& path) {
  const hdf5::Cursor file(path, 0);
  for (std::uint64_t start = 0; start + 12 <= file.file_bytes(); start = std::max<std::uint64_t>(2 * start, 512)) {
    const std::string superblock = file.at(start).bytes(12);
    if (superblock.starts_with("\x89HDF")) return superblock[8] >= 3 && superblock[11] != 0;
  }
  return false;
}

}  // namespace

bool is_hdf5(const fs::path& path) {
  const hdf5::OwnSettings settings;
  return H5Fis_hdf5(path.c_str()) > 0;
}

LazyHdf5 open_hdf5(const fs::path& path) {
  require_file(path);
  if (is_locked_by_writer(path))
    throw InputError("{} is still open in its writer; close it there first", path.string());
  if (!is_hdf5(path)) throw InputError("{} is not an HDF5 file", path.string());
  const hdf5::OwnSettings settings;
  try {
    return ContentReader(path).read();
  } catch (const std::runtime_error& error) {
    if (is_marked_as_open(path)) {
      throw InputError(
          "{} is still open in its writer; close it there first\n  if the writer has ended, run: h5clear -s {}",
          path.string(), shell_word(path));
    }
    throw InputError("{}: the file is damaged, or its writer has not closed it: {}", path.string(), error.what());
  }
}

Hdf5Content read_hdf5(const fs::path& path) {
  LazyHdf5 file = open_hdf5(path);
  if (const auto first = file.unreadable.begin(); first != file.unreadable.end())
    throw InputError("{}: cannot read {}: {}", path.string(), first->first, first->second);
  Hdf5Content content{{}, std::move(file.texts), std::move(file.integers)};
  // Each dataset is closed as soon as it is read, which frees its cache.
  while (!file.arrays.empty()) {
    const auto entry = file.arrays.extract(file.arrays.begin());
    try {
      content.arrays[entry.key()] = entry.mapped().whole();
    } catch (const InputError& error) {
      throw InputError("{}: {} {}", path.string(), entry.key(), error.what());
    }
  }
  return content;
}

}  // namespace truestep
