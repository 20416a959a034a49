// truestep-capture MODEL RESULT STEPS SAMPLES SEED: the only program that links MuJoCo. `truestep` runs it.
// RESULT gets the inputs in the layout of a golden or, if the exit status is not 0, the reason as text.
#include <dlfcn.h>

#include "harness/capture/newton_system.hpp"
#include "harness/capture/sampling.hpp"
#include "harness/capture/solver_problem.hpp"
#include "harness/capture/whole_step.hpp"
#include "harness/cases/path.hpp"
#include "harness/cases/solver_stages.hpp"
#include "harness/core/text.hpp"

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

// A run applies no outside forces, so the last state gets some.
void add_whole_step(Golden& golden, const mjModel& model, std::vector<Arrays> states) {
  Random random(states.size());
  for (const char* name : {"qfrc_applied", "xfrc_applied"}) {
    for (float& force : states.back().at(name).values<float>()) force = static_cast<float>(random.uniform());
  }
  const Arrays arrays = in_float32(read_model_arrays(model));
  for (Arrays& state : states) state.insert(arrays.begin(), arrays.end());
  Arrays& in = golden.stages["dynamics"].in = stack(states);
  golden.stages["rows"].in.insert(in.extract("tree_asleep"));
}

// A line for each, which is empty if it has no name.
void add_names(Golden& golden, const mjModel& model) {
  for (const auto& [key, type, count] :
       {std::tuple("body_names", mjOBJ_BODY, model.nbody), std::tuple("joint_names", mjOBJ_JOINT, model.njnt),
        std::tuple("geom_names", mjOBJ_GEOM, model.ngeom), std::tuple("equality_names", mjOBJ_EQUALITY, model.neq),
        std::tuple("actuator_names", mjOBJ_ACTUATOR, model.nactuator)}) {
    std::vector<std::string> names;
    for (int id = 0; id < count; ++id) {
      const char* name = mj_id2name(&model, type, id);
      std::ranges::replace(names.emplace_back(name != nullptr ? name : ""), '\n', ' ');
    }
    golden.provenance[key] = join(names, "\n");
  }
}

Golden capture(const fs::path& path, const CaptureSettings& settings) {
  const ModelPointer model = load_model(path);
  Golden golden{.provenance = {{"mujoco", mj_versionString()}}};
  // The run is repeated, which takes less memory than keeping every candidate.
  Simulation simulation(*model, settings);
  std::vector<Arrays> samples;
  std::vector<Arrays> problems;
  std::vector<Arrays> states;
  const auto [chosen_steps, most_contacts, most_rows] = choose_steps(*model, settings);
  const std::vector<std::string> unsupported = unsupported_features(*model);
  int step = 0;
  for (const auto& [chosen, reasons] : chosen_steps) {
    for (; step < chosen; ++step) simulation.step();
    samples.push_back(newton_sample(*model, simulation.data()));
    problems.push_back(solver_sample(*model, simulation.data()));
    if (unsupported.empty()) states.push_back(in_float32(read_state(*model, simulation.data())));
    golden.sample_labels.push_back(fmt::format("step {}: {}", chosen, reasons));
  }
  add_newton_systems(golden, samples);
  add_solver_stages(golden, problems);
  if (unsupported.empty()) {
    add_whole_step(golden, *model, states);
    add_names(golden, *model);
    golden.start = in_float32(read_start(*model, most_contacts, most_rows));
  } else {
    golden.provenance["unsupported"] = join(unsupported, " and no ");
  }
  return golden;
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
    write_golden_file(result_path, capture(argv[1], {std::stoi(argv[3]), std::stoi(argv[4]), std::stoll(argv[5])}));
  } catch (const std::exception& error) {
    give_up(error.what());
  }
  return exit_held;
}
