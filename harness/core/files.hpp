// Reading and writing whole files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace truestep {

namespace fs = std::filesystem;

// Throws InputError unless `path` is a file that can be read.
void require_file(const fs::path& path);

// Throws InputError unless `write_file` could make `path`, so that a long run does not end in vain.
void require_writable(const fs::path& path);

// Without a byte-order mark or carriage returns.
std::string read_text(const fs::path& path);

// Writes a temporary file beside `path` and renames it, so `path` is always the old content or the new, whole.
void write_file(const fs::path& path, std::string_view content);

// The folder above the one that holds this program: it has bin/, lib/ and share/. A host such as Python sets it.
fs::path& installation_root();
bool is_build_tree();

// Lower-case, with the dot.
std::string extension_of(const fs::path& path);

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace truestep
