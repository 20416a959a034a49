#include "harness/storage/hdf5_v2.hpp"

#include <fmt/format.h>

#include "harness/storage/hdf5_chunks.hpp"

namespace truestep::hdf5 {
namespace {

enum MessageType { dataspace = 1, datatype = 3, fill_value = 5, layout = 8, filters = 11, continuation = 16 };
enum LayoutClass { compact, contiguous, chunked };

using Messages = std::map<std::uint64_t, Cursor>;

// The library has verified the header's checksums.
Messages read_messages(Cursor header) {
  header.skip(1);
  const std::uint64_t flags = header.number(1);
  header.skip(((flags & 0x20) != 0 ? 16 : 0) + ((flags & 0x10) != 0 ? 4 : 0));
  const std::uint64_t length = header.number(1 << (flags & 3));
  const int order_bytes = (flags & 4) != 0 ? 2 : 0;
  Messages messages;
  std::vector<std::pair<Cursor, std::uint64_t>> blocks{{header, header.address() + length}};
  while (!blocks.empty()) {
    auto [cursor, end] = blocks.back();
    blocks.pop_back();
    while (cursor.address() + 4 + order_bytes <= end) {
      const std::uint64_t type = cursor.number(1);
      const std::uint64_t size = cursor.number(2);
      const bool shared = (cursor.number(1) & 2) != 0;
      cursor.skip(order_bytes);
      Cursor body = cursor;
      cursor.skip(size);
      if (!shared) messages.emplace(type, body);
      if (type != continuation) continue;
      const std::uint64_t next = body.number();
      blocks.emplace_back(header.at(next, "OCHK"), next + body.number() - checksum_bytes);
    }
  }
  return messages;
}

// An enumeration, such as NumPy's booleans, is read as its base. Returns null for what is not a number.
std::shared_ptr<Handle> read_type(Cursor message) {
  constexpr int prefix = 8;
  constexpr int longest_properties = 12;
  const auto class_of = [](Cursor cursor) { return cursor.number(1) & 0xF; };
  if (class_of(message) == H5T_ENUM) message.skip(prefix);
  if (class_of(message) > H5T_FLOAT) return nullptr;
  const std::string encoded = std::string{datatype, 0} + message.bytes(prefix + longest_properties);
#if H5_VERS_MAJOR < 2
  return std::make_shared<Handle>(H5Tdecode(encoded.data()));
#else
  return std::make_shared<Handle>(H5Tdecode2(encoded.data(), encoded.size()));
#endif
}

std::pair<std::vector<hsize_t>, std::vector<hsize_t>> read_extents_and_limits(Cursor message) {
  require_sound(message.number(1) == 2);
  std::vector<hsize_t> extents(message.number(1));
  const bool has_limits = (message.number(1) & 1) != 0;
  if (message.number(1) == H5S_NULL) throw std::runtime_error("it has no shape");
  for (hsize_t& extent : extents) extent = message.number();
  std::vector<hsize_t> limits = extents;
  for (hsize_t& limit : limits) limit = has_limits ? message.number() : limit;
  return {extents, limits};
}

void add_filters(Cursor message, hid_t properties) {
  require_sound(message.number(1) == 2);
  for (std::uint64_t left = message.number(1); left > 0; --left) {
    const auto filter = static_cast<H5Z_filter_t>(message.number(2));
    const std::uint64_t name_bytes = filter >= H5Z_FILTER_RESERVED ? message.number(2) : 0;
    message.skip(2);
    std::vector<unsigned> parameters(message.number(2));
    const std::string name = message.bytes(name_bytes);
    for (unsigned& parameter : parameters) parameter = message.number(4);
    require_filter(filter, name.c_str());
    checked(H5Pset_filter(properties, filter, H5Z_FLAG_OPTIONAL, parameters.size(), parameters.data()));
  }
}

void add_fill_value(Cursor message, hid_t type, hid_t properties) {
  if (message.number(1) != 3 || (message.number(1) & 0x20) == 0) return;
  require_sound(message.number(4) == H5Tget_size(type));
  checked(H5Pset_fill_value(properties, type, message.bytes(H5Tget_size(type)).data()));
}

// Its file lives as long as it does.
std::shared_ptr<Handle> create_in_memory(hid_t type, const std::vector<hsize_t>& extents, hid_t properties) {
  static int files = 0;
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_core(access, 1 << 20, false));
  const Handle file(
      H5Fcreate(fmt::format("/truestep/part-{}.h5", ++files).c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
  // A chunk may be larger than a dataset only if that can grow.
  const std::vector<hsize_t> unlimited(extents.size(), H5S_UNLIMITED);
  const Handle space(H5Screate_simple(static_cast<int>(extents.size()), extents.data(),
                                      H5Pget_layout(properties) == H5D_CHUNKED ? unlimited.data() : nullptr));
  return std::make_shared<Handle>(H5Dcreate2(file, "part", type, space, H5P_DEFAULT, properties, H5P_DEFAULT));
}

Dataset whole_dataset(const std::shared_ptr<Handle>& dataset, std::uint64_t stored_bytes) {
  return {[dataset](std::size_t, std::int64_t, std::int64_t) { return dataset; }, stored_bytes};
}

// Only booleans come this way, and there are few of them.
Dataset copy_unchunked(Cursor message, bool is_compact, const std::shared_ptr<Handle>& dataset, hid_t type) {
  const std::uint64_t address = is_compact ? message.address() + 2 : message.number();
  if (address == undefined) return whole_dataset(dataset, 0);
  const std::uint64_t size = message.number(is_compact ? 2 : 8);
  const std::string values = message.at(address).bytes(size);
  require_sound(values.size() == H5Tget_size(type) * H5Sget_simple_extent_npoints(Handle(H5Dget_space(*dataset))));
  checked(H5Dwrite(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  return whole_dataset(dataset, values.size());
}

Dataset open_messages(const Messages& messages) {
  const std::shared_ptr<Handle> type = read_type(messages.at(datatype));
  if (!type) return whole_dataset(create_in_memory(H5T_C_S1, {0}, H5P_DATASET_CREATE_DEFAULT), 0);
  const auto sizes = read_extents_and_limits(messages.at(dataspace));
  const std::vector<hsize_t>& extents = sizes.first;
  const auto properties = std::make_shared<Handle>(H5Pcreate(H5P_DATASET_CREATE));
  if (messages.contains(fill_value)) add_fill_value(messages.at(fill_value), *type, *properties);
  Cursor message = messages.at(layout);
  const std::uint64_t version = message.number(1);
  const std::uint64_t kind = message.number(1);
  if (kind < chunked)
    return copy_unchunked(message, kind == compact, create_in_memory(*type, extents, *properties), *type);
  if (kind > chunked || version < 4) throw std::runtime_error("its layout needs HDF5 2");

  const auto index = std::make_shared<Chunking>(find_chunks(message, sizes.second, messages.contains(filters)));
  checked(H5Pset_chunk(*properties, static_cast<int>(extents.size()), index->extents.data()));
  if (messages.contains(filters)) add_filters(messages.at(filters), *properties);
  std::uint64_t stored_bytes = 0;
  for (const Chunk& chunk : index->chunks) stored_bytes += chunk.bytes;
  require_sound(stored_bytes <= message.file_bytes());
  const auto open_part = [=](std::size_t axis, hsize_t first, hsize_t count) {
    std::shared_ptr<Handle> part = create_in_memory(*type, extents, *properties);
    for (const Chunk& chunk : index->chunks) {
      if (chunk.origin[axis] >= first + count || chunk.origin[axis] + index->extents[axis] <= first) continue;
      checked(H5Dwrite_chunk(*part, H5P_DEFAULT, chunk.skipped_filters, chunk.origin.data(), chunk.bytes,
                             message.at(chunk.address).bytes(chunk.bytes).data()));
    }
    return part;
  };
  return {open_part, stored_bytes};
}

}  // namespace

std::optional<Dataset> open_v2_dataset(const fs::path& path, hid_t file, const std::string& name, haddr_t address) {
  const Handle creation(H5Fget_create_plist(file));
  hsize_t base = 0;
  std::size_t address_size = 0;
  std::size_t length_size = 0;
  checked(H5Pget_userblock(creation, &base));
  checked(H5Pget_sizes(creation, &address_size, &length_size));
  // This makes the library load the object's header and verify it, without decoding the messages that it does not know.
  checked(H5Oget_comment_by_name(file, name.c_str(), nullptr, 0, H5P_DEFAULT));
  Cursor header = Cursor(path, base).at(address);
  if (address_size != 8 || length_size != 8 || header.bytes(4) != "OHDR") return std::nullopt;
  const Messages messages = read_messages(header);
  if (!messages.contains(dataspace) || !messages.contains(datatype) || !messages.contains(layout)) return std::nullopt;
  const std::uint64_t layout_version = Cursor(messages.at(layout)).number(1);
  const std::uint64_t type_version = Cursor(messages.at(datatype)).number(1) >> 4;
  if (layout_version > 5 || type_version > 5 || (layout_version < 5 && type_version < 4)) return std::nullopt;
  return open_messages(messages);
}

}  // namespace truestep::hdf5
