// The calls by which a stage examines a variant. A later call may start from the outputs of an earlier one.
#pragma once

#include <functional>

#include "harness/core/array.hpp"

namespace truestep {

// What a variant declares, as far as it decides its calls.
class Abilities {
 public:
  explicit Abilities(const truestep_variant& variant) : variant_(&variant) {}

  [[nodiscard]] bool claims(std::uint32_t claim) const { return (variant_->claims & claim) != 0; }
  [[nodiscard]] const truestep_operand* operand(const std::string& name) const;

  // A variant that does not list an option takes only its standard value.
  [[nodiscard]] bool takes(const std::string& option, int value, int standard) const;

  // Replaces each world's value of an option by one that the variant takes, where it takes the value not.
  void adapt(Arrays& call, const std::string& option, int standard) const;

 private:
  const truestep_variant* variant_;
};

struct PlannedCall {
  std::string name;  // empty on a path
  std::function<Arrays(const std::vector<Arrays>& earlier_outputs)> inputs;
};

struct Script {
  std::vector<PlannedCall> calls;
  int primary = 0;   // the call that decides whether a sample counts as judged
  int repeated = 1;  // so many calls, from the first, are made again for `repeat` and `batch`

  void add(const std::string& name, const Arrays& inputs);
};

// A path: its last call is the primary one, and all are repeated.
Script fixed_script(const std::vector<Arrays>& calls);

// The call with one scalar set in every world.
Arrays with(Arrays call, const std::string& name, double value);

}  // namespace truestep
