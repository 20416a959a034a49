#include "harness/stages/script.hpp"

#include <bit>

namespace truestep {

const truestep_operand* Abilities::operand(const std::string& name) const {
  for (int i = 0; i < variant_->operand_count; ++i) {
    if (name == variant_->operands[i]->name) return variant_->operands[i];
  }
  return nullptr;
}

bool Abilities::takes(const std::string& option, int value, int standard) const {
  const truestep_operand* listed = operand(option);
  return listed == nullptr || listed->values == 0 ? value == standard : (listed->values >> value & 1U) != 0;
}

void Abilities::adapt(Arrays& call, const std::string& option, int standard) const {
  const int other = takes(option, standard, standard) ? standard : std::countr_zero(operand(option)->values);
  Array& values = call.at(option) = call.at(option).clone();
  for (std::int32_t& value : values.values<std::int32_t>()) {
    if (!takes(option, value, standard)) value = other;
  }
}

void Script::add(const std::string& name, const Arrays& inputs) {
  calls.push_back({name, [inputs](const std::vector<Arrays>&) { return inputs; }});
}

Script fixed_script(const std::vector<Arrays>& calls) {
  Script script{.primary = static_cast<int>(calls.size()) - 1, .repeated = static_cast<int>(calls.size())};
  for (const Arrays& call : calls) script.add("", call);
  return script;
}

Arrays with(Arrays call, const std::string& name, double value) {
  Array& values = call.at(name);
  values = filled(values.type(), values.shape(), value);
  return call;
}

}  // namespace truestep
