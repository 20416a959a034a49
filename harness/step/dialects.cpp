#include "harness/step/dialects.hpp"

#include <algorithm>
#include <cstdlib>

#include "harness/core/error.hpp"
#include "harness/core/text.hpp"
#include "truestep/model.hpp"

namespace truestep {

std::int32_t rules_of(const Arrays& arrays) {
  return arrays.contains("rules") ? static_cast<std::int32_t>(arrays.at("rules").get(0)) : 0;
}

std::int32_t rules_named(const std::string& dialect) {
  std::vector<std::string> names;
  for (const Dialect& known : dialects) {
    if (dialect == known.name) return known.rules;
    names.emplace_back(known.name);
  }
  if (!find_groups(R"(^mujoco-[0-9]{1,2}(\.[0-9]{1,2}){1,2}$)", dialect).empty())
    return rules_of_release(dialect.substr(dialect.find('-') + 1));
  // A set of rules that is no dialect's goes by their names.
  std::int32_t rules = 0;
  std::size_t found = 0;
  const std::vector<std::string> parts = split(dialect, '+');
  for (const Rule& one : all_rules) {
    if (std::ranges::count(parts, one.name) == 0) continue;
    rules |= one.bit;
    ++found;
  }
  if (found > 0 && found == parts.size()) return rules;
  throw InputError("'{}' is no dialect (see: truestep list dialects){}", dialect, suggestion(dialect, names));
}

std::int32_t rules_of_release(const std::string& version) {
  const std::vector<std::string> numbers = split(version + ".0", '.');
  const int release = 100 * std::atoi(numbers[0].c_str()) + std::atoi(numbers[1].c_str());
  if (release < 308) throw InputError("MuJoCo {} is too old, since truestep follows 3.8 and later", version);
  return rules_of_mujoco(release);
}

std::string dialect_name(std::int32_t rules) {
  for (const Dialect& known : dialects) {
    std::int32_t left_out = 0;
    for (const std::int32_t group : {rule::of_features, rule::of_sensors}) left_out |= (rules & group) == 0 ? group : 0;
    if ((known.rules & ~left_out) == (rules & ~rule::of_options)) return known.name;
  }
  std::vector<std::string> names;
  for (const Rule& one : all_rules) {
    if ((rules & one.bit) != 0) names.emplace_back(one.name);
  }
  return join(names, "+");
}

void set_dialect(Arrays& arrays, std::int32_t dialect, const Shape& shape) {
  const auto integrators = arrays.find("opt_integrator");
  const bool has_features =
      arrays.contains("tendon_adr") || arrays.contains("actuator_trntype") || arrays.contains("opt_density") ||
      (integrators != arrays.end() && integrators->second.size() > 0 && integrators->second.get(0) == integrator::rk4);
  const std::int32_t left_out =
      (has_features ? 0 : rule::of_features) | (arrays.contains("sensor_type") ? 0 : rule::of_sensors);
  const std::int32_t rules = (dialect & ~left_out) | (rules_of(arrays) & rule::of_options);
  arrays.erase("rules");
  if (rules != 0) arrays["rules"] = filled(Type::int32, shape, rules);
}

void check_rules(const Arrays& sample) {
  if ((rules_of(sample) & ~rule::all) != 0)
    throw InputError("rules is {}, which has a rule that this release does not know; use a newer truestep",
                     rules_of(sample));
}

}  // namespace truestep
