#include "harness/device/plugins.hpp"

#include <algorithm>
#include <set>

#include "harness/core/text.hpp"
#include "harness/core/workers.hpp"
#include "harness/stages/stage.hpp"

namespace truestep {
namespace {

std::vector<Module> loaded_plugins;
std::string loaded_options;

void check_plugin_variant(const truestep_variant& variant, std::set<std::string>& taken) {
  if (variant.struct_size < sizeof(truestep_variant) || variant.name == nullptr || variant.summary == nullptr)
    throw InputError("a variant lacks its struct_size, name or summary");
  const std::string name = variant.name;
  const Stage* stage = find_stage(stage_of(name));
  if (stage == nullptr || name.size() < stage->name().size() + 2 || name.find_first_of(" :,@=*") != std::string::npos)
    throw InputError("'{}' should be STAGE/NAME{}", name,
                     stage == nullptr ? suggestion(stage_of(name), stage_names()) : "");
  if (!taken.insert(name).second) throw InputError("there is already a variant {}", name);
  if (variant.declines == nullptr || variant.workspace_bytes == nullptr || variant.create == nullptr ||
      variant.reset == nullptr || variant.enqueue == nullptr || variant.destroy == nullptr)
    throw InputError("{} lacks one of declines, workspace_bytes, create, reset, enqueue and destroy", name);
  const Variant own(variant);
  for (const Field& output : stage->outputs()) {
    if (output.needed && own.operand(output.name) == nullptr)
      throw InputError("{} does not list the output {} among its operands", name, output.name);
  }
  const auto is_written = [&](const Field& field) {
    return own.operand(field.name) != nullptr && stage->is_result(field);
  };
  if (std::ranges::none_of(stage->outputs(), is_written))
    throw InputError("{} lists no output among its operands", name);
}

void check_plugin(const Module& plugin) {
  const truestep_module& abi = plugin.abi();
  const std::string kind = abi.device_kind != nullptr ? abi.device_kind : "";
  if (kind != "cuda" && kind != "hip" && kind != "emulator")
    throw InputError("its device_kind is '{}', and should be cuda, hip or emulator", kind);
  if (abi.variant_count < 1) throw InputError("it has no variant");
  std::set<std::string> taken;
  for (const Variant& variant : Module(Module::path_of("emulator")).variants()) taken.insert(variant.base_name());
  for (const Module& other : loaded_plugins) {
    for (const Variant& variant : other.abi().device_kind == kind ? other.variants() : std::vector<Variant>{})
      taken.insert(variant.base_name());
  }
  for (const truestep_variant* variant : std::span(abi.variants, abi.variant_count))
    check_plugin_variant(*variant, taken);
}

}  // namespace

void load_plugin(const fs::path& path) {
  constexpr double patience = 120;
  require_file(path);
  const fs::path whole = fs::absolute(path);
  std::string trouble;
  run_in_workers({.count = 1,
                  .prepare = [](int) { return "load"; },
                  .work =
                      [&](const std::string&, const Send& send) {
                        try {
                          check_plugin(Module(whole));
                        } catch (const std::exception& error) {
                          send(join(split(error.what(), '\n'), " "));
                        }
                        return false;
                      },
                  .receive = [&](int, const std::string& message) { trouble = message; },
                  .finish =
                      [&](int, const std::optional<Death>& death) {
                        if (death) trouble = "while it was being loaded, it " + death->cause;
                      }},
                 1, patience);
  if (!trouble.empty()) throw InputError("the plug-in {} cannot be used: {}", path.string(), trouble);
  loaded_plugins.emplace_back(whole);
  loaded_options += " --plugin " + shell_word(path);
}

const std::vector<Module>& plugins() { return loaded_plugins; }
std::string plugin_options() { return loaded_options; }

}  // namespace truestep
