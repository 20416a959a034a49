// truestep-capture MODEL RESULT STEPS SAMPLES SEED: the only program that links MuJoCo. `truestep` runs it.
// RESULT gets the inputs in the layout of a golden or, if the exit status is not 0, the reason as text. With 0
// steps it gets the model alone.
#include <dlfcn.h>

#include "harness/capture/capture.hpp"
#include "harness/mujoco/library.hpp"

namespace truestep {
namespace {

fs::path result_path;

[[noreturn]] void give_up(const char* reason) {
  write_file(result_path, reason);
  std::_Exit(exit_bad_input);
}

// MuJoCo's own plug-ins lie in a folder beside its library.
void load_plugins() {
  Dl_info library{};
  if (dladdr(mj_versionString(), &library) == 0) return;
  const fs::path folder = fs::path(library.dli_fname).parent_path();
  for (const fs::path& plugins : {folder / "plugin", folder / "../bin/mujoco_plugin"}) {
    if (fs::is_directory(plugins)) mj_loadAllPluginLibraries(plugins.c_str(), nullptr);
  }
}

}  // namespace
}  // namespace truestep

int main(int argc, char** argv) {
  using namespace truestep;
  if (argc != 6) {
    std::fputs("truestep-capture is a helper of truestep; run: truestep capture MODEL -o FILE.h5\n", stderr);
    return exit_bad_input;
  }
  result_path = argv[2];
  mju_user_error = give_up;
  // Simulation::step reads the warnings that matter. The default handler would leave a log file behind.
  mju_user_warning = [](const char*) {};
  try {
    load_plugins();
    const ModelPointer model = load_model(argv[1]);
    const DataPointer data(mj_makeData(model.get()), mj_deleteData);
    const CaptureSettings settings{std::stoi(argv[3]), std::stoi(argv[4]), std::stoll(argv[5])};
    const Mujoco mujoco = linked_mujoco(*model, *data);
    settings.steps == 0 ? write_hdf5(result_path, content_of_model(capture_model(mujoco)))
                        : write_golden_file(result_path, capture(mujoco, settings));
  } catch (const std::exception& error) {
    give_up(error.what());
  }
  return exit_held;
}
