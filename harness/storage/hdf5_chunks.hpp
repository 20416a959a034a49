// Where the chunks of a dataset lie, by appendix C of the HDF5 file format specification.
#pragma once

#include <hdf5.h>

#include <vector>

#include "harness/storage/hdf5_bytes.hpp"

namespace truestep::hdf5 {

struct Chunk {
  std::vector<hsize_t> origin;  // its first entry in each axis
  std::uint64_t address, bytes;
  std::uint32_t skipped_filters;
};

struct Chunking {
  std::vector<hsize_t> extents;  // of one chunk
  std::vector<Chunk> chunks;     // those that were written
};

// `layout` is past the class of a layout message of version 4 or 5. `limits` are the dataset's maximum extents.
Chunking find_chunks(Cursor layout, const std::vector<hsize_t>& limits, bool filtered);

}  // namespace truestep::hdf5
