// Another project's engine, behind its adapter in Python. python/truestep/adapters/service.py answers the requests.
#pragma once

#include <nlohmann/json.hpp>

#include "harness/device/device.hpp"
#include "harness/results/result.hpp"
#include "harness/steppers/host_stepper.hpp"

namespace truestep {

// An array's name is a path, such as "solve/out/qacc".
struct Message {
  Json body;
  Arrays arrays{};
};

// It answers a request, in this process or in another.
using EngineLink = std::function<Message(const Message&)>;

struct Engine {
  // Asks the engine what it is, and what it has made of the model.
  explicit Engine(EngineLink engine_link);

  // The engine's own model and start, with the seed, the controls and the capacities of `asked`.
  [[nodiscard]] Scenario scenario(const Scenario& asked) const;
  // A world's model as the engine has it, which is not rounded if the engine works in float64.
  [[nodiscard]] Arrays model_of(const Scenario& scenario, std::int64_t world) const;

  EngineLink link;
  std::string name;  // as in "solve/mujoco-warp"
  DeviceChoice device = no_device();
  DumpOptions options;
  std::vector<std::string> conventions;
  std::vector<Unjudged> omitted;
  bool solves_in_place = false, has_census = false;

 private:
  Message description_;
};

class EngineStepper final : public HostStepper {
 public:
  // The engine must outlive it.
  EngineStepper(const Scenario& scenario, WorldRange worlds, const Engine& engine, bool only_timed);

  [[nodiscard]] StageRunner rerunner(const Stage& stage, const std::vector<int>& worlds) const override;
  [[nodiscard]] bool reruns_in_place() const override { return engine_.solves_in_place; }
  bool take_state(const Arrays& state) override;
  Lap time_steps(int steps) override;
  [[nodiscard]] std::size_t bytes() const override { return bytes_; }
  [[nodiscard]] bool is_engine() const override { return true; }
  [[nodiscard]] bool has_unseen_choices() const override;
  [[nodiscard]] bool keeps_warm_start() const override { return keeps_warm_start_; }
  [[nodiscard]] std::string broken_promise(int world) const override;
  [[nodiscard]] std::vector<Unjudged> unjudged() const override { return unjudged_; }

 private:
  void start(const Arrays& state) override;
  std::vector<std::vector<StageCall>> advance(std::int64_t step, int evaluation, const Array& controls) override;
  // Null unless the stage's calls in this batch can be brief.
  const std::set<std::string>* notes_if_plain(const StageCall& batch, bool takes_model);
  [[nodiscard]] std::size_t model_number(int world) const { return models_.size() > 1 ? world : 0; }

  const Engine& engine_;
  bool only_timed_, has_controls_ = false;
  std::size_t bytes_ = 0;
  std::vector<Arrays> models_;                              // of each world, or one for all
  std::map<const Stage*, std::vector<char>> sound_models_;  // whether each has passed the stage's check
  std::set<std::set<std::string>> notes_;
  bool keeps_warm_start_ = false;
  Arrays clock_;  // each world's time before and after the last step, if the engine has one
  mutable std::vector<Unjudged> unjudged_;
};

}  // namespace truestep
