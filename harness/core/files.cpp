#include "harness/core/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "harness/core/error.hpp"
#include "harness/core/text.hpp"

namespace truestep {
namespace {

bool write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(descriptor, content.data(), content.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) content.remove_prefix(written);
  }
  return true;
}

// Such as /dev/stdout or a pipe, which a rename would replace.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored));
}

fs::path followed(const fs::path& path) { return fs::exists(path) ? fs::canonical(path) : path; }
fs::path temporary_beside(const fs::path& path) { return fmt::format("{}.{}.tmp", followed(path).string(), getpid()); }

}  // namespace

void require_file(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
  if (!fs::is_regular_file(path)) throw InputError("cannot read {}: it is not a regular file", path.string());
}

void require_writable(const fs::path& path) {
  if (is_stream(path)) return;
  if (fs::is_directory(path)) throw InputError("cannot write {}: it is a folder", path.string());
  // Permissions say nothing for root, so this makes a file as `write_file` will.
  const fs::path trial = temporary_beside(path);
  const int descriptor = open(trial.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) throw InputError("cannot write {}: {}", path.string(), std::strerror(errno));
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
  const bool stream = is_stream(path);
  const fs::path target = stream ? path : followed(path);
  const fs::path temporary = stream ? path : temporary_beside(path);
  const int descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  const bool written = descriptor >= 0 && write_all(descriptor, content) &&
                       (stream || (fsync(descriptor) == 0 && rename(temporary.c_str(), target.c_str()) == 0));
  const int cause = errno;
  if (descriptor >= 0) close(descriptor);
  if (written) return;
  if (!stream) unlink(temporary.c_str());
  throw InputError("cannot write {}: {}", path.string(), std::strerror(cause));
}

fs::path& installation_root() {
  static fs::path root = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  return root;
}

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
