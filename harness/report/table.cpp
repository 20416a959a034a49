#include "harness/report/table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace truestep {

Table::Table(std::vector<std::string> headings) {
  for (std::string& heading : headings) {
    to_the_right_.push_back(heading.starts_with('>'));
    if (to_the_right_.back()) heading.erase(0, 1);
  }
  add(std::move(headings));
}

void Table::print() const { fmt::print("{}", text()); }

std::string Table::text() const {
  std::string lines;
  std::vector<std::size_t> widths(to_the_right_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line +=
          to_the_right_[i] ? fmt::format("{:>{}}  ", row[i], widths[i]) : fmt::format("{:<{}}  ", row[i], widths[i]);
    }
    lines += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }
  return lines;
}

}  // namespace truestep
