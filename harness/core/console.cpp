#include "harness/core/console.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "harness/core/descriptors.hpp"

namespace truestep {
namespace {

int last_console_error = 0;

template <int Descriptor>
FILE* open_forgiving_stream(int buffering) {
  const auto write_or_drop = [](void*, const char* text, std::size_t size) {
    if (!write_all(Descriptor, {text, size}) && Descriptor == STDOUT_FILENO) last_console_error = errno;
    return static_cast<ssize_t>(size);
  };
  FILE* stream = fopencookie(nullptr, "w", {.write = write_or_drop});
  std::setvbuf(stream, nullptr, buffering, BUFSIZ);
  return stream;
}

}  // namespace

void shield_from_console_errors() {
  // Unlike SIG_IGN, a handler is not passed on to the programs that this one starts.
  std::signal(SIGPIPE, [](int) {});
  // In a log, lines then come in the order in which they were printed.
  stdout = open_forgiving_stream<STDOUT_FILENO>(_IOLBF);
  stderr = open_forgiving_stream<STDERR_FILENO>(_IONBF);
}

int console_error() {
  std::fflush(stdout);
  return last_console_error;
}

}  // namespace truestep
