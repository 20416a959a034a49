// Columns of text, each as wide as its widest cell.
#pragma once

#include <string>
#include <vector>

namespace truestep {

class Table {
 public:
  // A heading that starts with '>' is of a column that is aligned to the right.
  explicit Table(std::vector<std::string> headings);

  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  [[nodiscard]] std::string text() const;
  void print() const;

 private:
  std::vector<bool> to_the_right_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace truestep
