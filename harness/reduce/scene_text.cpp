#include "harness/reduce/scene_text.hpp"

#include <sstream>

#include "harness/core/error.hpp"
#include "harness/core/text.hpp"

namespace truestep {
namespace {

constexpr const char* key_of_a_reduction = "reduced";

std::vector<double> numbers_or(const pugi::xml_node& node, const char* name, std::vector<double> usual) {
  return node.attribute(name).empty() ? std::move(usual) : numbers_in(node.attribute(name));
}

std::vector<double> joined(std::vector<double> first, const std::vector<double>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::map<std::string, std::vector<double>> key_of(const pugi::xml_document& scene) {
  std::map<std::string, std::vector<double>> key;
  const auto add = [&](const char* name, const pugi::xml_node& node, const std::vector<double>& usual) {
    key[name] = joined(key[name], numbers_or(node, (std::string("_") + name).c_str(), usual));
  };
  for (const pugi::xpath_node& found : scene.select_nodes("//body")) {
    const pugi::xml_node body = found.node();
    const std::vector<double> place = numbers_or(body, "pos", {0, 0, 0});
    const std::vector<double> turn = numbers_or(body, "quat", {1, 0, 0, 0});
    if (body.attribute("mocap").as_bool()) {
      add("mpos", body, place);
      add("mquat", body, turn);
    }
    for (const pugi::xml_node& joint : body.children("joint")) {
      const std::string type = joint.attribute("type").value();
      const std::vector<double> of_ball{1, 0, 0, 0};
      add("qpos", joint,
          type == "free"   ? joined(place, turn)
          : type == "ball" ? of_ball
                           : numbers_or(joint, "ref", {0}));
      add("qvel", joint, std::vector<double>(type == "free" ? 6 : type == "ball" ? 3 : 1));
    }
  }
  for (const pugi::xpath_node& found : scene.select_nodes("//general")) {
    add("ctrl", found.node(), {0});
    if (!found.node().attribute("dyntype").empty()) add("act", found.node(), {0});
  }
  return key;
}

}  // namespace

std::vector<double> numbers_in(const pugi::xml_attribute& attribute) {
  std::vector<double> values;
  for (const std::string& word : split(attribute.value(), ' ')) values.push_back(std::strtod(word.c_str(), nullptr));
  return values;
}

void set_numbers(pugi::xml_node node, const char* name, std::span<const double> values, int digits) {
  std::vector<std::string> words;
  for (const double value : values) {
    const double rounded = digits > 0 ? std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr) : value;
    // A mask of bits may have more digits than float32 keeps.
    const bool is_whole = std::abs(rounded) < 0x1p32 && rounded == std::round(rounded);
    words.push_back(is_whole ? fmt::format("{:.0f}", rounded + 0.0) : fmt::format("{}", static_cast<float>(rounded)));
  }
  (node.attribute(name).empty() ? node.append_attribute(name) : node.attribute(name)) = join(words, " ").c_str();
}

SceneSize size_of_scene(const pugi::xml_document& scene) {
  const auto count = [&](const char* path) { return scene.select_nodes(path).size(); };
  std::size_t vertices = 0;
  for (const pugi::xpath_node& found : scene.select_nodes("//@vertex"))
    vertices += numbers_in(found.attribute()).size() / 3;
  return {count("//body"), count("//worldbody//geom"), count("//body/joint"), count("//general"),
          vertices,        scene_text(scene).size()};
}

std::string describe(const SceneSize& size) {
  return fmt::format("{}, {}, {}{} and {} bytes", counted(size.bodies, "body", "bodies"),
                     counted(size.geoms, "geom", "geoms"), counted(size.actuators, "actuator", "actuators"),
                     size.vertices > 0 ? fmt::format(", {} vertices", size.vertices) : "", size.bytes);
}

std::string scene_text(const pugi::xml_document& scene, const std::string& command) {
  pugi::xml_document file;
  file.append_child(pugi::node_comment)
      .set_value(" Reduced by truestep. It starts exactly at its keyframe, and holds the controls. ");
  pugi::xml_node root = file.append_copy(scene.document_element());
  pugi::xml_node key = root.append_child("keyframe").append_child("key");
  key.append_attribute("name") = key_of_a_reduction;
  for (const auto& [name, values] : key_of(scene)) {
    if (name == "qpos" || name == "mpos" || std::ranges::count(values, 0) < std::ssize(values))
      set_numbers(key, name.c_str(), values);
  }
  if (!command.empty()) {
    pugi::xml_node text = root.append_child("custom").append_child("text");
    text.append_attribute("name") = "repeat";
    text.append_attribute("data") = command.c_str();
  }
  for (const pugi::xpath_node& found : file.select_nodes("//@*[starts-with(name(), '_')]"))
    found.parent().remove_attribute(found.attribute());
  for (const char* idle : {"//flag[not(@*)]", "/mujoco/*[not(* or @*)]"}) {
    for (const pugi::xpath_node& found : file.select_nodes(idle)) found.parent().remove_child(found.node());
  }
  std::ostringstream text;
  file.save(text, "  ", pugi::format_indent | pugi::format_no_declaration);
  return text.str();
}

bool is_reduced_model(const fs::path& path) {
  pugi::xml_document file;
  file.load_file(path.c_str());
  return file.child("mujoco").child("keyframe").child("key").attribute("name").value() ==
         std::string(key_of_a_reduction);
}

}  // namespace truestep
