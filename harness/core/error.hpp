// The two kinds of failure that end a command. A kernel's wrong answer is neither: it is a result.
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace truestep {

enum ExitStatus { exit_held = 0, exit_failed = 1, exit_bad_input = 2, exit_no_device = 3 };

template <ExitStatus Status>
struct Error : std::runtime_error {
  template <class... Args>
  explicit Error(fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

using InputError = Error<exit_bad_input>;
using DeviceError = Error<exit_no_device>;

}  // namespace truestep
