// Ctrl-C in a long run.
#pragma once

#include <csignal>
#include <functional>

namespace truestep {

// Returns whether there has been one. A second ends the program at once.
inline std::function<bool()> catch_first_interrupt() {
  static volatile std::sig_atomic_t interrupted = 0;
  std::signal(SIGINT, [](int) {
    interrupted = 1;
    std::signal(SIGINT, SIG_DFL);
  });
  return [] { return interrupted != 0; };
}

// An unfinished run must not pass for a whole one.
inline void end_as_interrupted() { std::raise(SIGINT); }

}  // namespace truestep
