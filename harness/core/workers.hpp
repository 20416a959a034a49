// Runs jobs in forked processes, so that a crash or a hang costs one job. Fork before any GPU runtime has started.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace truestep {

// A message is one line. Each one also shows that its job is alive.
using Send = std::function<void(const std::string& message)>;

struct Death {
  bool hung;
  std::string cause;
};

struct Jobs {
  int count;
  // In the parent, just before a job starts: one line for `work`, or nothing to pass the job over.
  std::function<std::optional<std::string>(int job)> prepare;
  // In a worker. Returns whether that process is fit for another job.
  std::function<bool(const std::string& request, const Send& send)> work;
  // In the parent.
  std::function<void(int job, const std::string& message)> receive;
  std::function<void(int job, const std::optional<Death>& death)> finish;
};

// A worker that is silent for `patience` seconds is killed.
void run_in_workers(const Jobs& jobs, int workers, double patience);

}  // namespace truestep
