// A loaded kernel module, and the variants and faults that it offers.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "harness/core/array.hpp"
#include "harness/core/files.hpp"
#include "harness/stages/script.hpp"
#include "truestep/abi.h"

namespace truestep {

// A variant with a value for each of its tunables.
class Variant {
 public:
  explicit Variant(const truestep_variant& described);

  [[nodiscard]] const truestep_variant& abi() const { return *abi_; }
  [[nodiscard]] std::string base_name() const { return abi_->name; }
  [[nodiscard]] std::string name() const;  // with the tunables that are not standard, after colons
  [[nodiscard]] bool claims(std::uint32_t claim) const { return (abi_->claims & claim) != 0; }
  [[nodiscard]] std::vector<std::string> claim_names(std::uint32_t among = ~0U) const;
  [[nodiscard]] bool offers(Type precision) const { return (abi_->precisions & static_cast<unsigned>(precision)) != 0; }
  [[nodiscard]] const truestep_operand* operand(const std::string& name) const { return abilities().operand(name); }
  [[nodiscard]] Abilities abilities() const { return Abilities(*abi_); }
  [[nodiscard]] std::string setting(std::size_t tunable) const;  // as `tune` takes it
  [[nodiscard]] const std::vector<std::int32_t>& tunable_values() const { return values_; }

  [[nodiscard]] std::span<const truestep_tunable* const> tunables() const {
    return {abi_->tunables, static_cast<std::size_t>(abi_->tunable_count)};
  }
  [[nodiscard]] std::span<const truestep_twin* const> twins() const {
    return {abi_->twins, static_cast<std::size_t>(abi_->twin_count)};
  }

  // Applies "name=value". Returns false if there is no such tunable, and throws InputError for a bad value.
  bool tune(const std::string& setting);

 private:
  const truestep_variant* abi_;
  std::vector<std::int32_t> values_;
};

// Modules stay loaded until the process ends. Loading one starts no GPU runtime.
class Module {
 public:
  // Where the module "emulator", "cuda", "hip-faults" and so on is, if it was built.
  static fs::path path_of(const std::string& name);

  // Throws DeviceError if it cannot be loaded or trusted.
  explicit Module(const fs::path& path);

  // With the variants of the plug-ins for its kind of device.
  [[nodiscard]] Module with_plugins() const;

  [[nodiscard]] const truestep_module& abi() const { return *abi_; }
  [[nodiscard]] std::vector<Variant> variants() const;
  [[nodiscard]] std::span<const truestep_fault* const> faults() const {
    return {abi_->faults, static_cast<std::size_t>(abi_->fault_count)};
  }

  // "GLOB" or "GLOB:tunable=value:...". Throws InputError if that leaves none.
  [[nodiscard]] std::vector<Variant> select(const std::string& pattern) const;

  // What any of the patterns selects, or all variants if there are none, among those of one stage.
  [[nodiscard]] std::vector<Variant> select(const std::vector<std::string>& patterns, const std::string& stage) const;

  // Throws DeviceError if the module lacks instrument/NAME.
  [[nodiscard]] Variant instrument(const std::string& name) const;

  // In any letter case. Throws InputError if there is none.
  [[nodiscard]] const truestep_fault& fault(const std::string& name) const;

 private:
  const truestep_module* abi_;
  std::vector<Variant> added_;
};

// The variants of hessian and cholesky that a solver's tunables choose, by stage and without the stage's name.
std::map<std::string, std::string> parts_of(const Variant& variant, int dofs);

// It or one of those parts.
bool holds_fault(const Variant& variant, const truestep_fault& fault);

// Throws InputError if there is a fault, and none of the variants of a run holds it.
void require_fault_in(const std::vector<Variant>& variants, const truestep_fault* fault);

}  // namespace truestep
