#include "harness/core/update_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "harness/core/error.hpp"
#include "harness/core/paths.hpp"

namespace truestep {

UpdateLock::UpdateLock(const fs::path& path) : lock_(followed(path).string() + ".lock") {
  // Each holder deletes the lock file, so one that was waited for may no longer be the one under that name.
  for (;;) {
    descriptor_ = open(lock_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0 || flock(descriptor_, LOCK_EX) != 0) {
      const int cause = errno;
      close(descriptor_);
      throw InputError("cannot lock {}: {}", path.string(), std::strerror(cause));
    }
    struct stat held {};
    struct stat named {};
    if (fstat(descriptor_, &held) == 0 && stat(lock_.c_str(), &named) == 0 && held.st_ino == named.st_ino) return;
    close(descriptor_);
  }
}

UpdateLock::~UpdateLock() {
  unlink(lock_.c_str());
  close(descriptor_);
}

}  // namespace truestep
