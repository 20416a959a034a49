#include <algorithm>

#include "harness/storage/hdf5.hpp"
#include "harness/storage/hdf5_handle.hpp"

namespace truestep {
namespace {

using hdf5::checked;
using hdf5::Handle;

// Under this size the index of the chunks costs more than compression saves.
constexpr std::size_t least_compressed_bytes = 3000;
constexpr std::size_t chunk_bytes = std::size_t{4} << 20;

void write_array(hid_t file, hid_t with_parents, const std::string& path, const Array& array) {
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
  const Handle dataset(H5Dcreate2(file, path.c_str(), type, space, with_parents, properties, H5P_DEFAULT));
  if (array.size() > 0) checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes().data()));
}

void write_attribute(hid_t file, const std::string& name, hid_t type, const void* value) {
  const Handle scalar(H5Screate(H5S_SCALAR));
  checked(H5Awrite(Handle(H5Acreate2(file, name.c_str(), type, scalar, H5P_DEFAULT, H5P_DEFAULT)), type, value));
}

}  // namespace

// The file is built in memory, so that only `write_file` meets the disk and its errors.
void write_hdf5(const fs::path& path, const Hdf5Content& content) {
  hdf5::configure_library();
  const Handle in_memory(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_core(in_memory, chunk_bytes, false));
  const Handle file(H5Fcreate("/truestep/in-memory.h5", H5F_ACC_TRUNC, H5P_DEFAULT, in_memory));

  for (const auto& [name, value] : content.integers) write_attribute(file, name, H5T_NATIVE_INT64, &value);
  const Handle text_type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(text_type, H5T_VARIABLE));
  checked(H5Tset_cset(text_type, H5T_CSET_UTF8));
  for (const auto& [name, value] : content.texts) {
    const char* text = value.c_str();
    write_attribute(file, name, text_type, static_cast<const void*>(&text));
  }

  const Handle with_parents(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_create_intermediate_group(with_parents, 1));
  for (auto entry = content.arrays.begin(); entry != content.arrays.end(); ++entry) {
    const auto same = std::find_if(content.arrays.begin(), entry,
                                   [&](const auto& earlier) { return earlier.second == entry->second; });
    if (same == entry) {
      write_array(file, with_parents, entry->first, entry->second);
    } else {
      checked(H5Lcreate_hard(file, same->first.c_str(), file, entry->first.c_str(), with_parents, H5P_DEFAULT));
    }
  }

  checked(H5Fflush(file, H5F_SCOPE_GLOBAL));
  std::string image(checked(H5Fget_file_image(file, nullptr, 0)), '\0');
  checked(H5Fget_file_image(file, image.data(), image.size()));
  write_file(path, image);
}

}  // namespace truestep
