#include <nlohmann/json.hpp>

#include "harness/report/verdicts.hpp"
#include "harness/results/runs_json.hpp"

namespace truestep {

Json with_header(const DeviceChoice* device, const Json& body) {
  Json json{{"schema", result_schema},
            {"device",
             {{"kind", device != nullptr ? device->kind : "none"}, {"name", device != nullptr ? device->name : ""}}}};
  if (device != nullptr) json["device"]["description"] = device->description();
  json.update(body);
  return json;
}

void write_json(const fs::path& path, const DeviceChoice* device, const Json& body) {
  write_file(path, to_text(with_header(device, body), 1) + "\n");
}

}  // namespace truestep
