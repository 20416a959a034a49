#include "harness/capture/simulation.hpp"

#include "harness/core/error.hpp"
#include "harness/step/scenario.hpp"
#include "truestep/contract.hpp"

namespace truestep {
namespace {

void require_within(double count, std::int64_t most, const char* things, const std::string& when) {
  if (count > static_cast<double>(most))
    throw InputError("it has {} {}{}, and the limit is {}", count, things, when, most);
}

}  // namespace

Simulation::Simulation(const Mujoco& mujoco, const CaptureSettings& settings)
    : mujoco_(mujoco),
      ranges_(mujoco.model.array("actuator_ctrlrange")),
      limited_(mujoco.model.array("actuator_ctrllimited")),
      random_(settings.seed),
      driven_steps_(settings.steps - settings.steps / 3) {
  if (mujoco.model.count("nv") == 0) throw InputError("it has no degrees of freedom, so there is nothing to solve");
  require_within(mujoco.model.count("nv"), limit::dofs, "dofs", "");
  if (mujoco.model.count("ncap") > 0) throw InputError("it has capstan friction, whose rows no stage takes");
  mujoco.reset();
  first_controls_ = mujoco.read("ctrl");
  choose_controls();
}

void Simulation::choose_controls() {
  Array controls = first_controls_.clone();
  for (std::size_t i = 0; i < controls.size(); ++i) {
    const double low = ranges_.get(2 * i);
    const double high = ranges_.get(2 * i + 1);
    const double spread = Scenario::share_of_control_range * (limited_.get(i) != 0 ? (high - low) / 2 : 1);
    // A control may leave its range, so that a kernel has to clamp it.
    if (steps_done_ < driven_steps_) controls.set(i, controls.get(i) + spread * random_.uniform());
  }
  mujoco_.set_controls(controls);
}

bool Simulation::step() {
  mujoco_.step();
  const std::string when = fmt::format(" at step {}", steps_done_++);
  if (steps_done_ % Scenario::steps_per_control == 0) choose_controls();
  const auto number = [&](const char* name) { return mujoco_.read(name).get(0); };
  if (number("contacts_full") != 0 || number("rows_full") != 0) {
    throw InputError("MuJoCo's {} buffer is full{}; raise <size memory=\"...\"/>",
                     number("contacts_full") != 0 ? "contact" : "row", when);
  }
  require_within(number("nefc"), limit::rows, "rows", when);
  require_within(number("ncon"), limit::contacts, "contacts", when);
  return number("unstable") == 0;
}

}  // namespace truestep
