// What a hand-set tolerance and LAPACK's residual ratio would catch of the faults that `verify` catches.
#include "harness/cases/goldens.hpp"
#include "harness/core/text.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/verify/runs.hpp"
#include "tests/support/cli.hpp"
#include "tests/support/fault_tables.hpp"

namespace truestep::testing {
namespace {

constexpr double usual_tolerance = 0.1, lapack_ratio = 30;

// Both absolute and relative, and exact for integers, against the honest kernel. What that leaves unwritten does not
// count.
bool leaves_tolerance(const Arrays& honest, const Arrays& faulty) {
  for (const auto& [name, values] : honest) {
    if (name == "solver_niter" || name == "efc_sweeps" || name == "efc_state" || name == "driver") continue;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double error = std::abs(faulty.at(name).get(i) - values.get(i));
      const double allowed = values.type() == Type::int32 ? 0 : usual_tolerance * (1 + std::abs(values.get(i)));
      if (std::isfinite(values.get(i)) && !(error <= allowed)) return true;
    }
  }
  return false;
}

// The ratios of xPOT01 and xPOT02, in the 1-norm.
bool exceeds_lapack_ratio(const Arrays& in, const Arrays& out, double unit) {
  const auto norm = [](const WideMatrix& A) { return A.cwiseAbs().colwise().sum().maxCoeff(); };
  const WideMatrix H = to_matrix<Wide>(in.at("H"));
  if (out.at("breakdown").get(0) != 0) return false;
  const WideMatrix x = to_matrix<Wide>(out.at("x"));
  if (!x.allFinite() || norm(to_matrix<Wide>(in.at("b")) - H.lazyProduct(x)) > lapack_ratio * unit * norm(H) * norm(x))
    return true;
  const WideMatrix L = to_matrix<Wide>(out.at("L"));
  return !L.allFinite() || norm(H - L.lazyProduct(L.transpose())) > lapack_ratio * unit * H.rows() * norm(H);
}

struct Caught {
  bool by_tolerance = false, by_ratio = false;
};

// The calls of the variant's path, or for a solve the one as shipped, with the padding poisoned as in `verify`.
void try_usual_tolerances(const Catch& fault, const Case& of, Caught& caught) {
  const DeviceChoice choice = emulator(32);
  const Module module = choice.load_module(true);
  const Device device(choice, module);
  const Variant variant = module.select(fault.variant).front();
  const Stage& stage = *find_stage(stage_of(fault.variant));
  const StageData data = load_golden(of).stages.at(stage.name());
  const Type precision = fault.fault == "P8" ? Type::float64 : Type::float32;
  Script script = stage.script(data, variant.abilities());
  script.calls.resize(script.primary + 1);
  Calls calls;
  const auto run = [&](const truestep_fault* planted) {
    Session session(device, stage, variant, script.calls.front().inputs({}), {precision, planted});
    return run_script(device, session, script, calls, [] {}).back();
  };
  const Arrays honest = run(nullptr);
  try {
    const Arrays faulty = run(&module.fault(fault.fault));
    caught.by_tolerance = caught.by_tolerance || leaves_tolerance(honest, faulty);
    for (int sample = 0; sample < sample_count(faulty) && stage.name() == "cholesky"; ++sample) {
      caught.by_ratio = caught.by_ratio || exceeds_lapack_ratio(sample_of(calls.inputs.back(), sample),
                                                                sample_of(faulty, sample), rounding_of(precision).unit);
    }
  } catch (const KernelError&) {
    caught = {true, true};
  }
}

}  // namespace

TEST_SUITE_BEGIN("once/usual-tolerances");

TEST_CASE("the usual tolerances miss many of the catalogue's faults") {
  std::vector<Catch> faults = catches;
  for (const SolverFault& one : solver_faults) {
    if (one.fault != "P1") faults.push_back({one.fault, "solve/graph", one.scene});
  }
  std::map<std::string, std::map<std::string, Caught>> by_stage;
  for (const Catch& fault : faults) {
    Caught& caught = by_stage[stage_of(fault.variant)][fault.fault];
    if (fault.fault == "crash") {
      caught = {true, true};
      continue;
    }
    for (const Case& of : Library({}).select(split(fault.cases, ' '))) try_usual_tolerances(fault, of, caught);
  }
  int missed = 0;
  fmt::print("stage         faults  tolerance  ratio  missed by the tolerance\n");
  for (const auto& [stage, of_stage] : by_stage) {
    std::vector<std::string> names;
    int by_ratio = 0;
    for (const auto& [name, caught] : of_stage) {
      if (!caught.by_tolerance) names.push_back(name);
      by_ratio += caught.by_ratio ? 1 : 0;
    }
    missed += static_cast<int>(names.size());
    fmt::print("{:13} {:6} {:10} {:>6}  {}\n", stage, of_stage.size(), of_stage.size() - names.size(),
               stage == "cholesky" ? std::to_string(by_ratio) : "-", join(names, " "));
  }
  CHECK(missed > 0);
  CHECK(by_stage.at("cholesky").at("P5").by_tolerance);
  CHECK(by_stage.at("cholesky").at("P8").by_ratio);
  CHECK_FALSE(by_stage.at("cholesky").at("lost-bits").by_ratio);
}

TEST_SUITE_END();

}  // namespace truestep::testing
