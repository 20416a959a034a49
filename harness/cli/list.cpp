// `list`.
#include <nlohmann/json.hpp>

#include "harness/cli/commands.hpp"
#include "harness/core/text.hpp"
#include "harness/device/plugins.hpp"
#include "harness/report/table.hpp"
#include "harness/report/verdicts.hpp"
#include "reference/collision/contact_slack.hpp"
#include "truestep/dialect.hpp"

namespace truestep {
namespace {

Json describe_variant(const Variant& variant) {
  const Json none = Json::array();
  Json entry{{"name", variant.base_name()},
             {"stage", stage_of(variant.base_name())},
             {"summary", variant.abi().summary},
             {"stateful", variant.claims(TRUESTEP_STATEFUL)},
             {"precisions", none},
             {"claims", variant.claim_names()},
             {"exact", none},
             {"tunables", none}};
  for (const int bits : {32, 64}) {
    if (variant.offers(real_type(bits))) entry["precisions"].push_back(bits);
  }
  for (const truestep_twin* twin : variant.twins()) {
    if (entry["exact"].empty() || entry["exact"].back() != twin->variant) entry["exact"].push_back(twin->variant);
  }
  for (std::size_t i = 0; i < variant.tunables().size(); ++i) {
    const truestep_tunable& tunable = *variant.tunables()[i];
    entry["tunables"].push_back(variant.setting(i));
    if (tunable.choices != nullptr) entry["choices"][tunable.name] = split(tunable.choices, ' ');
  }
  return entry;
}

// Every back end is built from the same kernels, and the emulator is always there.
Json list_variants(const Options& /*options*/) {
  Json list;
  for (const Stage* stage : all_stages()) {
    for (const Variant& variant : emulator(32).load_module(false).select({}, stage->name())) {
      list.push_back(describe_variant(variant));
    }
    for (const Module& plugin : plugins()) {
      if (std::string_view(plugin.abi().device_kind) == "emulator") continue;
      for (const Variant& variant : plugin.select({}, stage->name())) list.push_back(describe_variant(variant));
    }
  }
  return list;
}

Json list_stages(const Options& /*options*/) {
  Json list;
  for (const Stage* stage : all_stages()) {
    list.push_back({{"name", stage->name()},
                    {"summary", stage->summary()},
                    {"in", names_of(stage->inputs())},
                    {"out", names_of(stage->outputs())}});
  }
  return list;
}

Json list_cases(const Options& options) {
  Json list;
  for (const Case& one : Library(options.library).select({})) {
    list.push_back({{"name", one.name},
                    {"kind", one.recipe.empty() ? "scene" : "family"},
                    {"summary", one.summary},
                    {"golden", one.golden}});
  }
  return list;
}

Json list_faults(const Options& /*options*/) {
  Json list;
  const Module module = emulator(32).load_module(true);
  for (const truestep_fault* fault : module.faults()) {
    list.push_back({{"name", fault->name}, {"variants", split(fault->variants, ' ')}, {"summary", fault->summary}});
  }
  return list;
}

Json describe_rule(const Rule& rule) {
  return {{"name", rule.name},
          {"bit", rule.bit},
          {"stage", rule.stage},
          {"summary", rule.summary},
          {"source", rule.source}};
}

Json list_dialects(const Options& /*options*/) {
  Json list;
  for (const Dialect& dialect : dialects) {
    Json rules = Json::array();
    Json slacks = Json::array();
    for (const Rule& one : all_rules) {
      if ((dialect.rules & one.bit) != 0) rules.push_back(describe_rule(one));
    }
    for (const reference::Slack& slack : reference::contact_slacks()) {
      if (slack.holds_under(dialect.rules)) slacks.push_back({{"name", slack.name}, {"source", slack.source}});
    }
    list.push_back({{"name", dialect.name}, {"releases", dialect.releases}, {"rules", rules}, {"slacks", slacks}});
  }
  return list;
}

void print_rules() {
  Table rules({"rule", "bit", "stage", "summary", "source"});
  for (const Rule& one : all_rules) rules.add({one.name, std::to_string(one.bit), one.stage, one.summary, one.source});
  fmt::print("\n");
  rules.print();
  Table slacks({"contact slack", "dialects", "source"});
  for (const reference::Slack& slack : reference::contact_slacks()) {
    std::string holders = "all";
    for (const Rule& one : all_rules) {
      if (slack.with_rule == one.bit) holders = fmt::format("with {}", one.name);
      if (slack.without_rule == one.bit) holders = fmt::format("without {}", one.name);
    }
    slacks.add({slack.name, holders, slack.source});
  }
  fmt::print("\n");
  slacks.print();
}

Json list_features(const Options& /*options*/) {
  Json list;
  for (const step::Feature& feature : step::features)
    list.push_back({{"name", feature.name}, {"covered", feature.covered}, {"changes", split(feature.changes, ' ')}});
  return list;
}

Json list_devices(const Options& /*options*/) {
  Json list;
  for (const char* kind : {"cuda", "hip", "emulator"}) {
    const Survey found = survey(kind);
    for (const DeviceChoice& device : found.devices) {
      list.push_back(
          {{"name", device.option()}, {"kind", kind}, {"available", true}, {"summary", device.description()}});
    }
    if (found.devices.empty())
      list.push_back({{"name", kind}, {"kind", kind}, {"available", false}, {"summary", found.why_none}});
  }
  return list;
}

// For ctest --resource-spec-file, with one test at a time on each card. A test of either kind may get any number, so
// each number is that of a card of every kind that is here.
Json resource_spec(const Json& devices) {
  std::map<std::string, int> counts;
  for (const Json& device : devices) {
    if (device.at("available") == true && device.at("kind") != "emulator") ++counts[device.at("kind")];
  }
  Json cards = Json::array();
  const auto each_kind_has = [&](int id) {
    return !counts.empty() && std::ranges::all_of(counts, [&](const auto& kind) { return id < kind.second; });
  };
  for (int id = 0; each_kind_has(id); ++id) cards.push_back({{"id", std::to_string(id)}, {"slots", 1}});
  // The tests of a missing card still need a slot, to be shown as skipped.
  if (cards.empty()) cards.push_back({{"id", "0"}, {"slots", 1}});
  return {{"version", {{"major", 1}, {"minor", 0}}}, {"local", Json::array({{{"gpus", cards}}})}};
}

struct Topic {
  Json (*list)(const Options&);
  std::vector<std::string> columns;
  void (*print_more)() = nullptr;
};

const std::map<std::string, Topic> topics{
    {"variants", {list_variants, {"name", "precisions", "tunables", "exact", "summary"}}},
    {"stages", {list_stages, {"name", "out", "summary"}}},
    {"cases", {list_cases, {"name", "kind", "summary"}}},
    {"faults", {list_faults, {"name", "variants", "summary"}}},
    {"dialects", {list_dialects, {"name", "releases", "rules"}, print_rules}},
    {"features", {list_features, {"name", "covered", "changes"}}},
    {"devices", {list_devices, {"name", "available", "summary"}}}};

std::string as_cell(const Json& value) {
  if (value.is_string()) return value;
  if (value.is_boolean()) return value ? "yes" : "no";
  if (value.is_object()) return value.at("name");
  if (!value.is_array()) return value.dump();
  std::vector<std::string> parts;
  for (const Json& part : value) parts.push_back(as_cell(part));
  return join(parts, " ");
}

}  // namespace

ExitStatus list_command(const Options& options) {
  const std::string name = options.names.empty() ? "variants" : options.names.front();
  const Topic& topic = topics.at(name);
  const Json list = topic.list(options);
  Table table(topic.columns);
  for (const Json& entry : list) {
    std::vector<std::string> cells;
    for (const std::string& column : topic.columns) cells.push_back(as_cell(entry.at(column)));
    table.add(cells);
  }
  table.print();
  if (topic.print_more != nullptr) topic.print_more();
  if (!options.json.empty()) write_json(options.json, nullptr, {{name, list}});
  if (!options.resources.empty())
    write_file(options.resources, to_text(resource_spec(list_devices(options)), 1) + "\n");
  return exit_held;
}

}  // namespace truestep
