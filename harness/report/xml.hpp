// Writing XML, in which a user's text stays text.
#pragma once

#include <pugixml.hpp>
#include <string>
#include <vector>

namespace truestep {

using XmlAttributes = std::vector<std::pair<const char*, std::string>>;

pugi::xml_node add_element(pugi::xml_node parent, const char* name, const XmlAttributes& attributes,
                           const std::string& text = "");

// By default it is fit to stand inside a page of HTML.
std::string xml_text(const pugi::xml_document& document,
                     unsigned format = pugi::format_raw | pugi::format_no_declaration);

}  // namespace truestep
