// One of several parts into which a command's work is split.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace truestep {

struct Shard {
  int number = 1, count = 1;

  // Of "I/N". I runs from 1 to N, and 0 is another name for N, so that an array of jobs may count either way.
  static Shard parse(const std::string& text);

  [[nodiscard]] bool has(std::int64_t item) const { return item % count == number - 1; }

  // The first and the number of its items, where each shard takes a run of them.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> range(std::int64_t items) const {
    const std::int64_t first = items * (number - 1) / count;
    return {first, items * number / count - first};
  }
};

}  // namespace truestep
