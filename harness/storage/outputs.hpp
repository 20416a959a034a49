// What a run may overwrite: only an earlier output of the same kind, and none of its own inputs.
#pragma once

#include <vector>

#include "harness/core/files.hpp"

namespace truestep {

enum class FileKind {
  result,
  junit,
  html,
  markdown,
  resources,
  speeds,
  golden,
  trace,
  reproducer,
  dump,
  recording,
  reduction
};

struct Output {
  std::string option;  // that names it, such as "--json"
  fs::path path;       // empty if it was not asked for
  FileKind kind;
};

// Throws InputError if an output cannot be written, or would replace an input, another output or a file of another
// kind. Inputs that do not exist are passed over.
void require_safe_outputs(const std::vector<Output>& outputs, const std::vector<fs::path>& inputs = {});

}  // namespace truestep
