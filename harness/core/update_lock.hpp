// Keeps two processes from reading, changing and writing one file at the same time.
#pragma once

#include "harness/core/files.hpp"

namespace truestep {

// Waits for the lock and holds it. It is on PATH.lock, because `write_file` replaces the file itself.
class UpdateLock {
 public:
  explicit UpdateLock(const fs::path& path);
  UpdateLock(const UpdateLock&) = delete;
  UpdateLock& operator=(const UpdateLock&) = delete;
  ~UpdateLock();

 private:
  fs::path lock_;
  int descriptor_ = -1;
};

}  // namespace truestep
