// Shows on standard error how far long work has come. Short work shows nothing.
#pragma once

#include <chrono>
#include <string>

namespace truestep {

class Progress {
 public:
  Progress(std::string task, std::int64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void advance(const std::string& item);

  // Call it before printing anything else.
  void clear();

 private:
  std::string task_;
  std::int64_t total_, done_ = 0;
  bool terminal_, visible_ = false;
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

}  // namespace truestep
