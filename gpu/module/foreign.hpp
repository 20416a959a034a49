// A plug-in's variant as a part of one of this module's solvers.
#pragma once

#include "gpu/module/variant.hpp"

namespace truestep::gpu {

// Returns false if it is known already, or cannot be a part.
bool register_foreign(const truestep_variant& foreign);

class Foreign {
 public:
  // Takes its workspace from the call.
  Foreign(const truestep_variant& variant, Call& call);

  // Its `reset` or its `enqueue`.
  void run(const char* (*function)(void*, const truestep_call*)) const;

 private:
  Call& call_;
  void* instance_ = nullptr;
  void* workspace_;
};

}  // namespace truestep::gpu
