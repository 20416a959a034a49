// How this program sets up HDF5.
#include <fmt/format.h>

extern "C" {
#include <liblzf/lzf.h>
}

#include "harness/storage/hdf5_handle.hpp"

namespace truestep::hdf5 {
namespace {

// h5py's own compression. Its third parameter is the size of a chunk.
constexpr H5Z_filter_t lzf_filter = 32000;

std::size_t unpack_lzf(unsigned flags, std::size_t count, const unsigned* parameters, std::size_t packed_bytes,
                       std::size_t* room, void** chunk) {
  if ((flags & H5Z_FLAG_REVERSE) == 0 || count < 3) return 0;
  // A filter before this one, such as scale-offset, may have added a header.
  const unsigned most_bytes = parameters[2] + 64;
  void* unpacked = H5allocate_memory(most_bytes, true);
  const std::size_t bytes = unpacked != nullptr ? lzf_decompress(*chunk, packed_bytes, unpacked, most_bytes) : 0;
  // h5py stores a chunk as it is if it does not shrink, and marks it. In a dataset of one chunk in the latest format,
  // HDF5 1.10 overlooks that mark.
  const bool as_it_is = unpacked != nullptr && packed_bytes == parameters[2] && bytes != packed_bytes;
  if (bytes > 0 && !as_it_is) {
    std::swap(*chunk, unpacked);
    *room = most_bytes;
  }
  H5free_memory(unpacked);
  return as_it_is ? packed_bytes : bytes;
}

}  // namespace

OwnSettings::OwnSettings() {
  H5Eget_auto2(H5E_DEFAULT, &report_, &report_data_);
  H5PLget_loading_state(&plugins_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  H5PLset_loading_state(0);
  // h5py may have registered its own, and replaces ours if it is imported later.
  if (H5Zfilter_avail(lzf_filter) > 0) return;
  const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, lzf_filter, 1, 1, "lzf", nullptr, nullptr, unpack_lzf};
  checked(H5Zregister(&lzf));
}

OwnSettings::~OwnSettings() {
  H5Eset_auto2(H5E_DEFAULT, report_, report_data_);
  H5PLset_loading_state(plugins_);
}

void require_filter(H5Z_filter_t filter, const char* name) {
  if (H5Zfilter_avail(filter) > 0) return;
  throw std::runtime_error(
      fmt::format("it is compressed with the filter {} '{}'; use gzip, lzf or none", filter, name));
}

}  // namespace truestep::hdf5
