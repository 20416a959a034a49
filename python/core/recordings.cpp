// What the recorder needs of the harness.
#include "harness/explain/causes.hpp"
#include "harness/storage/outputs.hpp"
#include "python/core/bindings.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

using RecordingParts = std::tuple<Arrays, std::map<std::string, std::string>, std::map<std::string, std::int64_t>>;

Hdf5Content content_of(const RecordingParts& parts) {
  Hdf5Content content{std::get<0>(parts), std::get<1>(parts), std::get<2>(parts)};
  content.texts.insert({{"kind", "recording"}, {"written_by", "truestep " TRUESTEP_VERSION}});
  content.integers["format_version"] = recording_format_version;
  return content;
}

void write_recording(const fs::path& path, const RecordingParts& parts) {
  require_safe_outputs({{"the recorder", path, FileKind::recording}});
  write_hdf5(path, content_of(parts));
}

std::vector<int> steps_worth_repeating(const RecordingParts& parts) {
  const Recording recording = recording_in(content_of(parts), "recording");
  return find_unfit_value(recording) ? std::vector<int>{} : telling_steps(recording);
}

}  // namespace

void define_recordings(nanobind::module_& module) {
  module.attr("speed_limit") = usual_speed_limit;
  module.attr("largest_value") = watch::largest_value;
  module.def("write_recording", write_recording);
  module.def("telling_steps", steps_worth_repeating);
}

}  // namespace truestep
