#include "harness/core/hash.hpp"

#include <fmt/format.h>

#include <bit>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace truestep {

static_assert(std::endian::native == std::endian::little, "stored hashes are of little-endian bytes");

std::string hash_text(std::string_view text) { return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size())); }

std::string hash_arrays(const Arrays& arrays) {
  std::string listing;
  for (const auto& [name, array] : arrays) {
    const std::string_view bytes(reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size());
    listing += fmt::format("{} {} {} {}\n", name, name_of(array.type()), describe(array.shape()), hash_text(bytes));
  }
  return hash_text(listing);
}

}  // namespace truestep
