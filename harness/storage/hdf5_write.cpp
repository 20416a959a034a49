#include <algorithm>

#include "harness/storage/hdf5.hpp"
#include "harness/storage/hdf5_handle.hpp"

namespace truestep {
namespace {

using hdf5::checked;
using hdf5::Handle;

// Under this size compression saves nothing.
constexpr std::size_t least_compressed_bytes = 256;
constexpr std::size_t chunk_bytes = std::size_t{4} << 20;

// HDF5 would make them by itself, but stamped with the time.
void create_groups(hid_t file, const std::string& path) {
  const Handle properties(H5Pcreate(H5P_GROUP_CREATE));
  checked(H5Pset_obj_track_times(properties, false));
  for (auto end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    const std::string name = path.substr(0, end);
    if (checked(H5Lexists(file, name.c_str(), H5P_DEFAULT)) > 0) continue;
    const Handle group(H5Gcreate2(file, name.c_str(), H5P_DEFAULT, properties, H5P_DEFAULT));
  }
}

void write_array(hid_t file, const std::string& path, const Array& array) {
  std::vector<hsize_t> extents(array.shape().begin(), array.shape().end());
  const auto rank = static_cast<int>(extents.size());
  const Handle space(H5Screate_simple(rank, extents.data(), nullptr));
  const Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_obj_track_times(properties, false));
  if (array.bytes().size() >= least_compressed_bytes) {
    extents[0] = std::clamp<hsize_t>(extents[0] * chunk_bytes / array.bytes().size(), 1, extents[0]);
    checked(H5Pset_chunk(properties, rank, extents.data()));
    // No byte shuffle: deflate gains more from the values that repeat in symmetric matrices and pyramid edges.
    checked(H5Pset_deflate(properties, 6));
  }
  const hid_t type = hdf5::native_type(array.type());
  const Handle dataset(H5Dcreate2(file, path.c_str(), type, space, H5P_DEFAULT, properties, H5P_DEFAULT));
  if (array.size() > 0) checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes().data()));
}

void write_attribute(hid_t file, const std::string& name, hid_t type, const void* value) {
  const Handle scalar(H5Screate(H5S_SCALAR));
  checked(H5Awrite(Handle(H5Acreate2(file, name.c_str(), type, scalar, H5P_DEFAULT, H5P_DEFAULT)), type, value));
}

// Makes HDF5 keep the file in `image`. Its own H5Fget_file_image copies a file that is still open, and in 1.10 leaves a
// wrong checksum in that.
void keep_in_memory(hid_t access, std::string& image) {
  H5FD_file_image_callbacks_t callbacks{
      .image_realloc = [](void*, std::size_t size, H5FD_file_image_op_t, void* own) -> void* {
        static_cast<std::string*>(own)->resize(size);
        return static_cast<std::string*>(own)->data();
      },
      .image_free = [](void*, H5FD_file_image_op_t, void*) { return 0; },
      .udata_copy = [](void* own) { return own; },
      .udata_free = [](void*) { return 0; },
      .udata = &image};
  checked(H5Pset_fapl_core(access, 1 << 16, false));
  checked(H5Pset_file_image_callbacks(access, &callbacks));
}

// Returns how much of the image is the file.
std::size_t write_image(const Hdf5Content& content, std::string& image) {
  const Handle in_memory(H5Pcreate(H5P_FILE_ACCESS));
  keep_in_memory(in_memory, image);
  // A golden has hundreds of small arrays of one chunk each, for which HDF5 1.10's format needs no index.
  checked(H5Pset_libver_bounds(in_memory, H5F_LIBVER_V110, H5F_LIBVER_V110));
  checked(H5Pset_meta_block_size(in_memory, 0));
  checked(H5Pset_small_data_block_size(in_memory, 0));
  const Handle layout(H5Pcreate(H5P_FILE_CREATE));
  checked(H5Pset_obj_track_times(layout, false));
  const Handle file(H5Fcreate("/truestep/in-memory.h5", H5F_ACC_TRUNC, layout, in_memory));

  for (const auto& [name, value] : content.integers) write_attribute(file, name, H5T_NATIVE_INT64, &value);
  const Handle text_type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(text_type, H5T_VARIABLE));
  checked(H5Tset_cset(text_type, H5T_CSET_UTF8));
  for (const auto& [name, value] : content.texts) {
    const char* text = value.c_str();
    write_attribute(file, name, text_type, static_cast<const void*>(&text));
  }

  for (auto entry = content.arrays.begin(); entry != content.arrays.end(); ++entry) {
    create_groups(file, entry->first);
    const auto same = std::find_if(content.arrays.begin(), entry,
                                   [&](const auto& earlier) { return earlier.second == entry->second; });
    if (same == entry) {
      write_array(file, entry->first, entry->second);
    } else {
      checked(H5Lcreate_hard(file, same->first.c_str(), file, entry->first.c_str(), H5P_DEFAULT, H5P_DEFAULT));
    }
  }

  checked(H5Fflush(file, H5F_SCOPE_GLOBAL));
  return checked(H5Fget_file_image(file, nullptr, 0));
}

}  // namespace

// The file is built in memory, so that only `write_file` meets the disk and its errors.
void write_hdf5(const fs::path& path, const Hdf5Content& content) {
  const hdf5::OwnSettings settings;
  std::string image;
  const std::size_t size = write_image(content, image);
  image.resize(size);
  write_file(path, image);
}

}  // namespace truestep
