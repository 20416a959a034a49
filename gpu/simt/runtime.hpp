// The back end's side of the module ABI.
#pragma once

#include <cstddef>
#include <exception>
#include <string>

#include "truestep/abi.h"

namespace truestep::simt {

const truestep_runtime& runtime();

// The caller may be of a release whose struct ends before that field.
inline void report_loop_nodes(truestep_device* device, bool has) {
  if (device->struct_size > offsetof(truestep_device, has_loop_nodes)) device->has_loop_nodes = has ? 1 : 0;
}

// Keeps a message alive until the thread's next call, as the ABI asks. An empty one is success.
inline const char* abi_message(const std::string& text) {
  thread_local std::string kept;
  kept = text;
  return kept.empty() ? nullptr : kept.c_str();
}

// No exception may cross the C ABI.
template <class Action>
const char* guarded(const Action& action) noexcept {
  try {
    action();
    return nullptr;
  } catch (const std::exception& error) {
    return abi_message(error.what());
  }
}

}  // namespace truestep::simt
