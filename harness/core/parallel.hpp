// The cores and memory of this machine, and loops over all cores.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace truestep {

// The cores that this process may use, unless `set_job_count` said otherwise.
int job_count();
void set_job_count(int jobs);

std::int64_t host_memory_bytes();

// Calls body(0) ... body(count − 1) in any order. Rethrows the exception of the lowest index that threw.
void parallel_for(int count, const std::function<void(int)>& body);

// Freeing the arrays of many worlds takes as long as making them, so that is shared out too.
template <class Items>
void clear_in_parallel(Items& items) {
  parallel_for(static_cast<int>(items.size()), [&](int i) { std::exchange(items[i], {}); });
  items.clear();
}

}  // namespace truestep
