#include "harness/core/parallel.hpp"

#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace truestep {
namespace {
int chosen_jobs = 0;
}

int job_count() {
  if (chosen_jobs > 0) return chosen_jobs;
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void set_job_count(int jobs) { chosen_jobs = jobs; }

std::int64_t host_memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

void parallel_for(int count, const std::function<void(int)>& body) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<int> next = 0;
  const auto work = [&] {
    for (int index = next++; index < count; index = next++) {
      try {
        body(index);
      } catch (...) {
        errors[index] = std::current_exception();
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (int i = 1; i < std::min(count, job_count()); ++i) helpers.emplace_back(work);
    work();
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace truestep
