#include "harness/stages/stage.hpp"

#include <array>

namespace truestep {

const Stage& hessian_stage();
const Stage& cholesky_stage();

const std::vector<const Stage*>& all_stages() {
  static const std::vector<const Stage*> stages{&hessian_stage(), &cholesky_stage()};
  return stages;
}

const Stage* find_stage(const std::string& name) {
  for (const Stage* stage : all_stages()) {
    if (stage->name() == name) return stage;
  }
  return nullptr;
}

std::string stage_of(const std::string& variant) { return variant.substr(0, variant.find('/')); }

const char* name_of(Verdict verdict) {
  constexpr std::array names{"skipped", "pass", "unconverged", "beyond-float32", "fail"};
  return names.at(static_cast<std::size_t>(verdict));
}

}  // namespace truestep
