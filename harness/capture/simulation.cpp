#include "harness/capture/simulation.hpp"

#include <algorithm>
#include <array>

#include "harness/core/error.hpp"
#include "truestep/contract.hpp"

namespace truestep {
namespace {

constexpr int steps_per_control = 25;
constexpr double share_of_control_range = 0.3;

void require_within(std::int64_t count, std::int64_t most, const char* things, const std::string& when) {
  if (count > most) throw InputError("it has {} {}{}, and the limit is {}", count, things, when, most);
}

mjModel* read_model(const fs::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".mjb") {
    mjModel* model = mj_loadModel(path.c_str(), nullptr);
    if (model == nullptr) throw InputError("MuJoCo {} cannot load this binary model", mj_versionString());
    return model;
  }
  std::array<char, 2048> error{};
  // mj_parse goes by the extension, and the XML reader by the content.
  const bool archive = extension == ".mjz" || extension == ".zip" || extension.starts_with(".usd");
  const std::unique_ptr<mjVFS, void (*)(mjVFS*)> files(new mjVFS, [](mjVFS* vfs) {
    mj_deleteVFS(vfs);
    delete vfs;
  });
  mj_defaultVFS(files.get());
  const std::unique_ptr<mjSpec, decltype(&mj_deleteSpec)> spec(
      archive ? mj_parse(path.c_str(), nullptr, files.get(), error.data(), error.size())
              : mj_parseXML(path.c_str(), files.get(), error.data(), error.size()),
      mj_deleteSpec);
  mjModel* model = spec ? mj_compile(spec.get(), files.get()) : nullptr;
  if (model != nullptr) return model;
  std::string reason = spec ? mjs_getError(spec.get()) : error.data();
  reason.erase(reason.find_last_not_of(" \n") + 1);
  throw InputError("MuJoCo cannot load it: {}", reason);
}

}  // namespace

ModelPointer load_model(const fs::path& path) {
  ModelPointer model(read_model(path), mj_deleteModel);
  if (model->nv == 0) throw InputError("it has no degrees of freedom, so there is nothing to solve");
  require_within(model->nv, limit::dofs, "dofs", "");
  return model;
}

Simulation::Simulation(const mjModel& model, const CaptureSettings& settings)
    : model_(model),
      data_(mj_makeData(&model), mj_deleteData),
      random_(settings.seed),
      driven_steps_(settings.steps - settings.steps / 3) {
  if (model.nkey > 0) mj_resetDataKeyframe(&model, data_.get(), 0);
  choose_controls();
}

void Simulation::choose_controls() {
  for (mjtSize i = 0; i < model_.nu; ++i) {
    const double low = model_.actuator_ctrlrange[2 * i];
    const double high = model_.actuator_ctrlrange[2 * i + 1];
    const bool limited = model_.actuator_ctrllimited[i];
    double control = model_.nkey > 0 ? model_.key_ctrl[i] : 0;
    if (steps_done_ < driven_steps_)
      control += share_of_control_range * (limited ? (high - low) / 2 : 1) * random_.uniform();
    data_->ctrl[i] = limited ? std::clamp(control, low, high) : control;
  }
}

bool Simulation::step() {
  mj_step(&model_, data_.get());
  const std::string when = fmt::format(" at step {}", steps_done_++);
  if (steps_done_ % steps_per_control == 0) choose_controls();
  const auto warned = [&](int warning) { return data_->warning[warning].number > 0; };
  if (warned(mjWARN_CONTACTFULL) || warned(mjWARN_CNSTRFULL)) {
    throw InputError("MuJoCo's {} buffer is full{}; raise <size memory=\"...\"/>",
                     warned(mjWARN_CONTACTFULL) ? "contact" : "row", when);
  }
  require_within(data_->nefc, limit::rows, "rows", when);
  require_within(data_->ncon, limit::contacts, "contacts", when);
  return !warned(mjWARN_BADQPOS) && !warned(mjWARN_BADQVEL) && !warned(mjWARN_BADQACC);
}

}  // namespace truestep
