#include "harness/report/xml.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "harness/report/verdicts.hpp"

namespace truestep {
namespace {

// XML has no way to write most control characters, or bytes that are no UTF-8. The way through JSON replaces those.
std::string fit_for_xml(const std::string& text) {
  std::string fit = Json::parse(to_text(text)).get<std::string>();
  std::ranges::replace_if(
      fit, [](char letter) { return letter != '\n' && static_cast<unsigned char>(letter) < ' '; }, '?');
  return fit;
}

}  // namespace

pugi::xml_node add_element(pugi::xml_node parent, const char* name, const XmlAttributes& attributes,
                           const std::string& text) {
  pugi::xml_node element = parent.append_child(name);
  for (const auto& [key, value] : attributes) element.append_attribute(key) = fit_for_xml(value).c_str();
  if (!text.empty()) element.text() = fit_for_xml(text).c_str();
  return element;
}

std::string xml_text(const pugi::xml_document& document, unsigned format) {
  std::ostringstream text;
  document.save(text, " ", format);
  return text.str();
}

std::string escaped(const std::string& text) {
  pugi::xml_document document;
  document.append_child(pugi::node_pcdata).set_value(fit_for_xml(text).c_str());
  return xml_text(document);
}

}  // namespace truestep
