#include "harness/storage/hdf5_chunks.hpp"

#include <algorithm>
#include <bit>

namespace truestep::hdf5 {
namespace {

using Count = std::uint64_t;

enum IndexKind { single_chunk = 1, fixed_array = 3, extensible_array = 4, b_tree = 5 };

// Every structure of an index goes on with a version and a client.
constexpr int version_and_client = 2;
constexpr int address_bytes = 8, mask_bytes = 4;

Count rounded_up(Count count, Count unit) { return count / unit + (count % unit != 0 ? 1 : 0); }
Count bytes_to_count(Count most) { return rounded_up(std::bit_width(most), 8); }

Count power_of_two(Count exponent) {
  require_sound(exponent < 48);
  return Count{1} << exponent;
}

class ChunkIndex {
 public:
  ChunkIndex(Cursor file, std::vector<hsize_t> limits, bool filtered)
      : file_(std::move(file)), limits_(std::move(limits)), filtered_(filtered) {}

  Chunking read(Cursor layout) {
    const Count flags = layout.number(1);
    if ((flags & 1) != 0) throw std::runtime_error("its last chunks are left uncompressed, which HDF5 2 is needed for");
    // The size of an element counts as a last axis.
    require_sound(layout.number(1) == limits_.size() + 1 && !limits_.empty());
    const Count width = layout.number(1);
    for (std::size_t axis = 0; axis <= limits_.size(); ++axis) {
      const Count extent = layout.number(width);
      require_sound(extent > 0);
      plain_bytes_ *= extent;
      if (axis < limits_.size()) found_.extents.push_back(extent);
    }
    read_index(layout);
    return std::move(found_);
  }

 private:
  void read_index(Cursor layout) {
    const Count kind = layout.number(1);
    if (kind == single_chunk) {
      Chunk chunk{origin_of(0), undefined, plain_bytes_, 0};
      if (filtered_) chunk.bytes = layout.number();
      if (filtered_) chunk.skipped_filters = layout.number(mask_bytes);
      chunk.address = layout.number();
      return add(chunk);
    }
    if (kind < fixed_array || kind > b_tree) throw std::runtime_error("its index of chunks needs HDF5 2");
    // The index's own header repeats these parameters.
    layout.skip(kind == fixed_array ? 1 : kind + 1);
    const Count header = layout.number();
    if (header == undefined) return;
    if (kind == fixed_array) read_fixed_array(open(header, "FAHD"));
    if (kind == extensible_array) read_extensible_array(open(header, "EAHD"));
    if (kind == b_tree) read_b_tree(open(header, "BTHD"));
  }

  // In a damaged file the structures could lead to each other without end.
  Cursor open(Count address, const char* signature) {
    require_sound(++visits_ < file_.file_bytes());
    Cursor cursor = file_.at(address, signature);
    cursor.skip(version_and_client);
    return cursor;
  }

  void add(const Chunk& chunk) {
    require_sound(++visits_ < file_.file_bytes());
    if (chunk.address != undefined) found_.chunks.push_back(chunk);
  }

  // Arrays number the chunks row by row, with the unlimited axis as the slowest.
  [[nodiscard]] std::vector<hsize_t> origin_of(Count number) const {
    const std::size_t slowest = (std::ranges::find(limits_, undefined) - limits_.begin()) % limits_.size();
    std::vector<hsize_t> origin(limits_.size());
    for (std::size_t axis = origin.size(); axis-- > 0;) {
      if (axis == slowest) continue;
      const Count chunks = std::max<Count>(rounded_up(limits_[axis], found_.extents[axis]), 1);
      origin[axis] = number % chunks * found_.extents[axis];
      number /= chunks;
    }
    origin[slowest] = number * found_.extents[slowest];
    return origin;
  }

  [[nodiscard]] Chunk read_entry(Cursor& cursor, Count entry_bytes) const {
    Chunk chunk{{}, cursor.number(), plain_bytes_, 0};
    if (filtered_) chunk.bytes = cursor.number(entry_bytes - address_bytes - mask_bytes);
    if (filtered_) chunk.skipped_filters = cursor.number(mask_bytes);
    return chunk;
  }

  void read_entries(Cursor& cursor, Count first, Count count) {
    for (Count number = first; number < first + count; ++number) {
      Chunk chunk = read_entry(cursor, entry_bytes_);
      chunk.origin = origin_of(number);
      add(chunk);
    }
  }

  // A block that is longer than a page is split into pages, and `written` has a bit for each, from `first_bit` on.
  void read_block(Cursor cursor, Count first, Count count, const std::string& written, Count first_bit) {
    if (count <= page_) return read_entries(cursor, first, count);
    for (Count done = 0, bit = first_bit; done < count; done += page_, ++bit) {
      cursor.skip(checksum_bytes);
      require_sound(bit / 8 < written.size());
      if ((written[bit / 8] & (0x80 >> bit % 8)) != 0) {
        read_entries(cursor, first + done, std::min(page_, count - done));
      } else {
        cursor.skip(page_ * entry_bytes_);
      }
    }
  }

  [[nodiscard]] Count bitmap_bytes(Count entries) const {
    return entries > page_ ? rounded_up(rounded_up(entries, page_), 8) : 0;
  }

  void read_fixed_array(Cursor header) {
    entry_bytes_ = header.number(1);
    page_ = power_of_two(header.number(1));
    const Count count = header.number();
    const Count address = header.number();
    if (address == undefined) return;
    Cursor block = open(address, "FADB");
    block.skip(address_bytes);
    const std::string written = block.bytes(bitmap_bytes(count));
    read_block(block, 0, count, written, 0);
  }

  void read_extensible_array(Cursor header) {
    entry_bytes_ = header.number(1);
    const Count index_bits = header.number(1);
    const Count inline_entries = header.number(1);
    const Count least_entries = header.number(1);
    const Count direct_levels = 2 * Count{1} * std::countr_zero(header.number(1));
    page_ = power_of_two(header.number(1));
    header.skip(4 * sizeof(Count));
    const Count used = header.number();
    header.skip(sizeof(Count));
    const Count address = header.number();
    if (address == undefined) return;
    Cursor index = open(address, "EAIB");
    index.skip(address_bytes);
    read_entries(index, 0, inline_entries);
    // A block starts with the header's address and its own offset.
    const Count prefix = address_bytes + rounded_up(index_bits, 8);
    // Each level has twice the entries of the one before. The first list their blocks in the index block itself.
    for (Count level = 0, first = inline_entries; first < used; first += least_entries * power_of_two(level++)) {
      const Count blocks = power_of_two(level / 2);
      const Count entries = least_entries * power_of_two((level + 1) / 2);
      if (level < direct_levels) {
        read_level(index, prefix, first, blocks, entries, "");
      } else if (const Count secondary = index.number(); secondary != undefined) {
        Cursor list = open(secondary, "EASB");
        list.skip(prefix);
        const std::string written = list.bytes(blocks * bitmap_bytes(entries));
        read_level(list, prefix, first, blocks, entries, written);
      }
    }
  }

  void read_level(Cursor& list, Count prefix, Count first, Count blocks, Count entries, const std::string& written) {
    for (Count i = 0; i < blocks; ++i) {
      const Count address = list.number();
      if (address == undefined) continue;
      Cursor block = open(address, "EADB");
      block.skip(prefix);
      read_block(block, first + i * entries, entries, written, i * (entries / page_));
    }
  }

  void read_b_tree(Cursor header) {
    // Besides its records a node has a signature, a version, a type and a checksum.
    const Count room = header.number(4) - 4 - version_and_client - checksum_bytes;
    entry_bytes_ = header.number(2);
    const Count depth = header.number(2);
    require_sound(entry_bytes_ > 0 && depth < 16);
    header.skip(2);
    // The counts beside a child's address are as wide as their largest values need.
    Count most_below = room / entry_bytes_;
    count_bytes_ = bytes_to_count(most_below);
    total_bytes_ = {0};
    for (Count level = 1; level < depth; ++level) {
      const Count pointer = address_bytes + count_bytes_ + total_bytes_.back();
      const Count most = (room - pointer) / (entry_bytes_ + pointer);
      most_below = (most + 1) * most_below + most;
      total_bytes_.push_back(bytes_to_count(most_below));
    }
    if (const Count root = header.number(); root != undefined) read_node(root, header.number(2), depth);
  }

  void read_node(Count address, Count records, Count depth) {
    Cursor node = open(address, depth == 0 ? "BTLF" : "BTIN");
    for (Count i = 0; i < records; ++i) {
      Chunk chunk = read_entry(node, entry_bytes_ - sizeof(Count) * limits_.size());
      for (const hsize_t extent : found_.extents) chunk.origin.push_back(node.number() * extent);
      add(chunk);
    }
    for (Count i = 0; i <= records && depth > 0; ++i) {
      const Count child = node.number();
      read_node(child, node.number(count_bytes_), depth - 1);
      node.skip(total_bytes_[depth - 1]);
    }
  }

  Cursor file_;
  std::vector<hsize_t> limits_;
  bool filtered_;
  Chunking found_;
  Count plain_bytes_ = 1, entry_bytes_ = 0, page_ = 0, count_bytes_ = 0, visits_ = 0;
  std::vector<Count> total_bytes_;  // for each depth of a child
};

}  // namespace

Chunking find_chunks(Cursor layout, const std::vector<hsize_t>& limits, bool filtered) {
  ChunkIndex index(layout, limits, filtered);
  return index.read(std::move(layout));
}

}  // namespace truestep::hdf5
