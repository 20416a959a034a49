// Datasets in the format of HDF5 2, which h5py's libver="latest" gives to compressed and boolean arrays.
//
// Distributions ship an HDF5 that cannot open them, and HDF5 2 is packaged only with its own OpenSSL, which clashes
// with Python's. So this finds such a dataset's chunks, and hands them to the library as a dataset in memory. Filters
// and conversions stay the library's work.
#pragma once

#include <optional>

#include "harness/core/files.hpp"
#include "harness/storage/hdf5_handle.hpp"

namespace truestep::hdf5 {

// Returns a dataset that holds at least `count` entries of one axis, from `first` on.
using OpenPart = std::function<std::shared_ptr<Handle>(std::size_t axis, std::int64_t first, std::int64_t count)>;

struct Dataset {
  OpenPart open_part;
  std::uint64_t stored_bytes;
};

// `address` is that of the object `name` in `file`, which was opened from `path`. Returns nothing unless it is such a
// dataset. One that holds no numbers comes back as an empty array of text.
std::optional<Dataset> open_v2_dataset(const fs::path& path, hid_t file, const std::string& name, haddr_t address);

}  // namespace truestep::hdf5
