// The bytes of an HDF5 file, read as its specification numbers them.
#pragma once

#include <cstdint>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>

#include "harness/core/files.hpp"

namespace truestep::hdf5 {

inline constexpr std::uint64_t undefined = ~std::uint64_t{0};  // as an address or as the limit of an extent
inline constexpr int checksum_bytes = 4;

inline void require_sound(bool sound) {
  if (!sound) throw std::runtime_error("the file is damaged");
}

// A place in a file that moves on as it is read. Copies move on their own.
class Cursor {
 public:
  // Addresses count from `base`, the end of the user block.
  Cursor(const fs::path& path, std::uint64_t base)
      : file_(std::make_shared<std::ifstream>(path, std::ios::binary)), base_(base), end_(fs::file_size(path) - base) {}

  [[nodiscard]] std::uint64_t address() const { return address_; }
  [[nodiscard]] std::uint64_t file_bytes() const { return end_; }
  void skip(std::uint64_t count) { address_ += count; }

  // Past the signature that a structure there has to start with.
  [[nodiscard]] Cursor at(std::uint64_t address, const std::string& signature = "") const {
    Cursor moved = *this;
    moved.address_ = address;
    require_sound(moved.bytes(signature.size()) == signature);
    return moved;
  }

  std::string bytes(std::uint64_t count) {
    require_sound(address_ <= end_ && count <= end_ - address_);
    std::string content(count, '\0');
    file_->seekg(static_cast<std::streamoff>(base_ + address_));
    require_sound(file_->read(content.data(), static_cast<std::streamsize>(count)).good());
    address_ += count;
    return content;
  }

  // Little-endian. Addresses and lengths have the default width.
  std::uint64_t number(std::uint64_t width = 8) {
    require_sound(width <= 8);
    const std::string digits = bytes(width);
    std::uint64_t value = 0;
    for (std::size_t i = width; i-- > 0;) value = value << 8 | static_cast<unsigned char>(digits[i]);
    return value;
  }

 private:
  std::shared_ptr<std::ifstream> file_;
  std::uint64_t base_, end_, address_ = 0;
};

}  // namespace truestep::hdf5
