#include "harness/storage/outputs.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>

#include "harness/core/error.hpp"
#include "harness/core/paths.hpp"
#include "harness/storage/hdf5.hpp"

namespace truestep {
namespace {

const char* describe(FileKind kind) {
  constexpr std::array names{"a JSON result",   "a JUnit report",   "an HTML report", "a Markdown summary",
                             "a resource file", "a speed baseline", "a golden",       "a trace",
                             "a reproducer",    "a dump",           "a recording",    "a reduced model"};
  return names.at(static_cast<std::size_t>(kind));
}

std::optional<FileKind> kind_of_hdf5(const fs::path& path) {
  LazyHdf5 file = open_hdf5(path);
  const auto has_group = [&](std::string_view end) {
    return std::ranges::any_of(file.groups, [&](const auto& group) { return group.first.ends_with(end); });
  };
  const std::string& kind = file.texts["kind"];
  if (kind == "recording") return FileKind::recording;
  if (kind == "trace") return FileKind::trace;
  if (kind == "reproducer" || kind == "dump-reproducer") return FileKind::reproducer;
  if (has_group("/out")) return FileKind::dump;
  if (file.texts.contains("content_hash") && has_group("/in")) return FileKind::golden;
  // What `write_dump` makes of inputs alone.
  return has_group("/in") && file.integers.contains("format_version") ? std::optional(FileKind::dump) : std::nullopt;
}

std::optional<FileKind> kind_of_json(const fs::path& path) {
  const auto json = nlohmann::json::parse(std::ifstream(path), nullptr, false);
  if (json.contains("schema") && json.contains("device")) return FileKind::result;
  if (json.contains("format_version") && json.contains("speeds")) return FileKind::speeds;
  if (json.contains("version") && json.contains("local")) return FileKind::resources;
  return std::nullopt;
}

// By its content. There is none for what truestep does not write through an option.
std::optional<FileKind> kind_of_file(const fs::path& path) {
  if (is_hdf5(path)) return kind_of_hdf5(path);
  std::string head(512, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  const auto has = [&](const char* mark) { return head.find(mark) != std::string::npos; };
  if (head.starts_with("## truestep") && has("**")) return FileKind::markdown;
  if (head.starts_with("<") && has("<title>truestep report")) return FileKind::html;
  if (head.starts_with("<?xml") && has(R"(<testsuites name="truestep")")) return FileKind::junit;
  if (head.starts_with("<!-- Reduced by truestep")) return FileKind::reduction;
  return kind_of_json(path);
}

void require_same_kind(const Output& output) {
  if (is_stream(output.path) || !fs::exists(output.path) || fs::file_size(output.path) == 0) return;
  std::string found;
  try {
    const std::optional<FileKind> kind = kind_of_file(output.path);
    if (kind == output.kind) return;
    found = kind ? fmt::format("{}, and not {}", describe(*kind), describe(output.kind))
                 : fmt::format("not {} of truestep", describe(output.kind));
  } catch (const InputError& error) {
    found = fmt::format("unreadable ({})", error.what());
  }
  throw InputError("{} would overwrite {}, which is {}\n  name another file, or delete this one first", output.option,
                   output.path.string(), found);
}

}  // namespace

void require_safe_outputs(const std::vector<Output>& outputs, const std::vector<fs::path>& inputs) {
  std::vector<Output> earlier;
  for (const Output& output : outputs) {
    if (output.path.empty()) continue;
    for (const fs::path& input : inputs) {
      if (std::error_code ignored; fs::is_regular_file(input, ignored) && is_same_file(input, output.path))
        throw InputError("{} would overwrite {}, which is an input of this run", output.option, input.string());
    }
    for (const Output& other : earlier) {
      if (is_same_file(other.path, output.path) && !(is_stream(other.path) && is_stream(output.path)))
        throw InputError("{} and {} would both write {}", other.option, output.option, output.path.string());
    }
    require_writable(output.path);
    require_same_kind(output);
    earlier.push_back(output);
  }
}

}  // namespace truestep
