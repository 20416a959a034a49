#include "harness/core/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "harness/core/descriptors.hpp"
#include "harness/core/error.hpp"
#include "harness/core/paths.hpp"
#include "harness/core/text.hpp"

namespace truestep {
namespace {

fs::path temporary_beside(const fs::path& path) { return fmt::format("{}.{}.tmp", followed(path).string(), getpid()); }

[[noreturn]] void cannot_write(const fs::path& path, int cause) {
  throw InputError("cannot write {}: {}", path.string(), std::strerror(cause));
}

// A descriptor of our own is used as it is: opened anew, its file would be written at another offset than the shell's.
void write_to_stream(const fs::path& path, std::string_view content) {
  std::fflush(stdout);
  const std::optional<int> own = own_descriptor(path);
  const int descriptor = own ? dup(*own) : open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  const bool written = descriptor >= 0 && write_all(descriptor, content);
  const int cause = errno;
  if (descriptor >= 0) close(descriptor);
  if (!written) cannot_write(path, cause);
}

}  // namespace

void require_file(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
  if (!fs::is_regular_file(path)) throw InputError("cannot read {}: it is not a regular file", path.string());
}

void require_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw InputError("cannot write {}: it is a folder", path.string());
  if (fs::is_block_file(path, ignored)) throw InputError("cannot write {}: it is a disk", path.string());
  if (const std::optional<int> own = own_descriptor(path)) {
    const int flags = fcntl(*own, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) cannot_write(path, EBADF);
    return;
  }
  // A rename would replace even a file that is read-only.
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) cannot_write(path, errno);
  if (is_stream(path) && fs::exists(path)) return;
  // Permissions say nothing for root, so this makes a file as `write_file` will.
  const fs::path trial = temporary_beside(path);
  const int descriptor = open(trial.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) cannot_write(path, errno);
  close(descriptor);
  unlink(trial.c_str());
}

std::string read_text(const fs::path& path) {
  require_file(path);
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  std::string text = content.str();
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::erase(text, '\r');
  return text;
}

void write_file(const fs::path& path, std::string_view content) {
  if (is_stream(path)) return write_to_stream(path, content);
  const fs::path temporary = temporary_beside(path);
  const int descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) cannot_write(path, errno);
  if (struct stat old{}; stat(path.c_str(), &old) == 0) fchmod(descriptor, old.st_mode & ACCESSPERMS);
  const bool written = write_all(descriptor, content) && fsync(descriptor) == 0 &&
                       rename(temporary.c_str(), followed(path).c_str()) == 0;
  const int cause = errno;
  close(descriptor);
  if (written) return;
  unlink(temporary.c_str());
  cannot_write(path, cause);
}

fs::path& installation_root() {
  static fs::path root = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  return root;
}

bool is_build_tree() { return fs::exists(installation_root() / "share/truestep/CMakeLists.txt"); }

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::temp_directory_path() / "truestep-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw InputError("cannot make {}: {}", name, std::strerror(errno));
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace truestep
