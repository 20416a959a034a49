// Bad input that another reading of the arrays' axes might mend.
#pragma once

#include "harness/core/error.hpp"

namespace truestep {

struct ShapeError : InputError {
  using InputError::InputError;
};

// Throws an error of the same kind, with more text around its message.
[[noreturn]] inline void rethrow_within(const std::string& before, const InputError& error,
                                        const std::string& after = "") {
  if (dynamic_cast<const ShapeError*>(&error) != nullptr) throw ShapeError("{}{}{}", before, error.what(), after);
  throw InputError("{}{}{}", before, error.what(), after);
}

}  // namespace truestep
