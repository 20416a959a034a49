#include "harness/core/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace truestep {

Progress::Progress(std::string task, std::int64_t total)
    : task_(std::move(task)), total_(total), terminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::advance(const std::string& item) {
  using namespace std::chrono_literals;
  ++done_;
  const auto now = std::chrono::steady_clock::now();
  // A terminal redraws one line; a log gets a new line now and then.
  if (now - shown_ < (terminal_ ? 200ms : 5000ms)) return;
  shown_ = now;
  clear();
  fmt::print(stderr, "{} {}/{}: {:.55}{}", task_, done_, total_, item, terminal_ ? "" : "\n");
  visible_ = terminal_;
}

void Progress::clear() {
  if (visible_) std::fputs("\r\x1b[K", stderr);
  visible_ = false;
}

}  // namespace truestep
