#include "harness/rollout/scenario.hpp"

#include <algorithm>

#include "harness/core/hash.hpp"
#include "harness/core/text.hpp"
#include "harness/stages/model.hpp"
#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

constexpr double spread_of_velocities = 0.05, share_of_control_range = 0.3, spread_of_held_controls = 0.1;

// SplitMix64, which costs nothing to seed: thousands of worlds need new controls between two steps.
class Draws {
 public:
  Draws(std::initializer_list<std::int64_t> keys) {
    for (const std::int64_t key : keys) state_ = next() ^ static_cast<std::uint64_t>(key);
  }

  // From −1 to 1.
  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-52 - 1; }

  double nearly_normal() {
    double sum = 0;
    for (int i = 0; i < 12; ++i) sum += uniform();
    return sum / 2;
  }

 private:
  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
  }

  std::uint64_t state_ = 0;
};

void check_start(const Arrays& start, const Arrays& state) {
  for (const char* name : {"qpos", "qvel", "ctrl", "mocap_pos", "mocap_quat"}) {
    if (!state.contains(name)) continue;
    if (!start.contains(name) || start.at(name).shape() != state.at(name).shape() ||
        start.at(name).type() != Type::float32)
      throw InputError("{} is missing, or is not like /dynamics/in/{}", name, name);
    require_finite(name, start.at(name), start.at(name).size());
  }
  const std::vector<std::tuple<const char*, double, double>> settings{{"solver", solver::cg, solver::newton},
                                                                      {"iterations", 0, limit::iterations},
                                                                      {"ls_iterations", 0, limit::iterations},
                                                                      {"noslip_iterations", 0, limit::iterations},
                                                                      {"warmstart", 0, 1},
                                                                      {"nconmax", 1, limit::contacts},
                                                                      {"njmax", 1, limit::rows},
                                                                      {"tolerance", 0, 1e30},
                                                                      {"ls_tolerance", 0, 1e30},
                                                                      {"noslip_tolerance", 0, 1e30},
                                                                      {"meaninertia", 0, 1e30}};
  for (const auto& [name, least, most] : settings) {
    if (!start.contains(name) || !start.at(name).shape().empty())
      throw InputError("{} is missing, or is no scalar", name);
    require_range(start, name, least, most);
  }
}

}  // namespace

Scenario::Scenario(std::string case_name, const Golden& golden) : name(std::move(case_name)), start(golden.start) {
  if (const std::string features = golden.unsupported(); !features.empty())
    throw InputError("{} cannot be rolled out: the whole step has no {}", name, features);
  if (start.empty() || !golden.stages.contains("dynamics"))
    throw InputError("{} cannot be rolled out: it holds no model, only the inputs of some stages", name);
  const Arrays sample = sample_of(golden.stages.at("dynamics").in, 0);
  model = model_of(sample);
  for (const auto& [key, lines] : golden.provenance) {
    if (key.ends_with("_names")) names[key.substr(0, key.rfind('_'))] = split(lines, '\n');
  }
  try {
    check_start(start, sample);
  } catch (const InputError& error) {
    throw InputError("{}: /start/{}", name, error.what());
  }
}

Arrays Scenario::initial_state(std::int64_t world) const {
  Arrays state = pick(start, {"qpos", "mocap_pos", "mocap_quat"});
  Draws draws{seed, world, -1};
  for (float& velocity : (state["qvel"] = start.at("qvel").clone()).values<float>())
    velocity = static_cast<float>(velocity + spread_of_velocities * draws.nearly_normal());
  state["tree_asleep"] = filled(Type::int32, model.at("tree_dofadr").shape(), fully_awake);
  return state;
}

bool Scenario::changes_controls(std::int64_t step) const {
  return start.contains("ctrl") && (driven ? step % steps_per_control : step) == 0;
}

void Scenario::write_controls(std::int64_t world, std::int64_t step, std::span<float> controls) const {
  const auto key = start.at("ctrl").values<float>();
  const auto range = model.at("actuator_ctrlrange").values<float>();
  const auto limited = model.at("actuator_ctrllimited").values<std::int32_t>();
  Draws draws{seed, world, driven ? step / steps_per_control : 0};
  for (std::size_t id = 0; id < controls.size(); ++id) {
    const double half_range = limited[id] != 0 ? (double{range[2 * id + 1]} - range[2 * id]) / 2 : 1;
    const double spread = driven ? share_of_control_range * half_range : spread_of_held_controls;
    controls[id] = static_cast<float>(key[id] + control_scale * spread * draws.uniform());
  }
}

std::vector<double> Scenario::controls(std::int64_t world, std::int64_t step) const {
  if (!start.contains("ctrl")) return {};
  std::vector<float> values(start.at("ctrl").size());
  write_controls(world, step, values);
  return {values.begin(), values.end()};
}

std::string Scenario::hash() const {
  Arrays decisive = start;
  decisive.erase("nconmax");
  decisive.erase("njmax");
  std::string text = fmt::format("{} {} {} {}", hash_arrays(model), hash_arrays(decisive), seed, driven);
  // Stored traces, envelopes and baselines have this hash without a scale.
  if (control_scale != 1 && start.contains("ctrl")) text += fmt::format(" {}", control_scale);
  return hash_text(text);
}

}  // namespace truestep
