// Whole HDF5 files as named arrays and root attributes.
#pragma once

#include "harness/core/array.hpp"
#include "harness/core/files.hpp"

namespace truestep {

struct Hdf5Content {
  Arrays arrays;  // by path, such as "/cholesky/in/H"
  std::map<std::string, std::string> texts;
  std::map<std::string, std::int64_t> integers;
};

bool is_hdf5(const fs::path& path);

// Integers of any width become int32. What holds no numbers, or lies more than three names deep, is passed over. Links
// out of the file, and arrays that would not fit in memory, are refused.
Hdf5Content read_hdf5(const fs::path& path);

// The same, with arrays that are read on demand. They keep the file open, and their errors do not name it. It is for
// the caller to say which paths matter, so nothing is refused here but a file that does not open.
struct LazyHdf5 {
  std::map<std::string, LazyArray> arrays;
  std::map<std::string, std::string> texts;
  std::map<std::string, std::int64_t> integers;
  std::map<std::string, std::uint64_t> groups;  // links to one group have the same number
  // Why a path gives no array. The root's attributes count as "/".
  std::map<std::string, std::string> passed_over, unreadable;
};

LazyHdf5 open_hdf5(const fs::path& path);

// Compressed, with equal arrays stored once. The same content gives the same bytes.
void write_hdf5(const fs::path& path, const Hdf5Content& content);

}  // namespace truestep
