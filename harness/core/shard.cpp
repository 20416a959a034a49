#include "harness/core/shard.hpp"

#include <charconv>

#include "harness/core/error.hpp"

namespace truestep {

Shard Shard::parse(const std::string& text) {
  Shard shard{-1, 0};
  const char* end = text.data() + text.size();
  const char* next = std::from_chars(text.data(), end, shard.number).ptr;
  if (next != end && *next == '/') next = std::from_chars(next + 1, end, shard.count).ptr;
  if (next != end || shard.count < 1 || shard.number < 0 || shard.number > shard.count)
    throw InputError("--shard is '{}', and should be I/N, with I from 1 to N", text);
  if (shard.number == 0) shard.number = shard.count;
  return shard;
}

}  // namespace truestep
