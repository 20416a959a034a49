// What a path leads to.
#pragma once

#include <optional>

#include "harness/core/files.hpp"

namespace truestep {

// Absolute, and through any links, even to a file that does not exist yet. It stops at an entry of /proc/PID/fd.
fs::path followed(const fs::path& path);

// The descriptor of this process that a path such as /dev/stdout or /dev/fd/3 stands for.
std::optional<int> own_descriptor(const fs::path& path);

// Whether it is a descriptor, a pipe or a terminal, which is written to and never replaced.
bool is_stream(const fs::path& path);

// Under any spelling and through links of both kinds. Neither need exist.
bool is_same_file(const fs::path& a, const fs::path& b);

}  // namespace truestep
