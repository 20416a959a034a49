// Reading a TOML file that a user has written.
#pragma once

#include <toml++/toml.h>

#include "harness/core/error.hpp"
#include "harness/core/files.hpp"

namespace truestep {

// Returns read(the file's table, path). An error of the syntax, or one that `read` throws, names the file.
template <class Read>
auto read_toml(const fs::path& path, const Read& read) {
  const std::string text = read_text(path);
  try {
    return read(toml::parse(text), path);
  } catch (const toml::parse_error& error) {
    throw InputError("{}: line {}: {}", path.string(), error.source().begin.line, error.description());
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

}  // namespace truestep
