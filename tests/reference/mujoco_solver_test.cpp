// The references of the mass, solver and dual stages against MuJoCo, on its own float64 inputs.
#include "harness/cases/library.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/noslip/judge.hpp"
#include "harness/stages/solve/judge.hpp"
#include "harness/stages/stage_data.hpp"
#include "tests/support/cli.hpp"
#include "tests/support/fifty_digits.hpp"
#include "tests/support/mujoco.hpp"

namespace truestep::testing {
namespace {

using Values = reference::Vector<double>;

Values theirs(const mjtNum* values, Index count) { return Eigen::Map<const Values>(values, count); }

double distance(const Values& ours, const Values& expected) {
  return (ours - expected).norm() / std::max(expected.norm(), 1e-6);
}

// Calls check(model, data, problem) along each scene's run, after mj_forward under the options that `choose` sets.
void for_each_solve(const std::function<void(mjOption&)>& choose,
                    const std::function<void(const mjModel&, mjData&, const Arrays&)>& check) {
  for (const Case& scene :
       Library({}).select({"humanoid", "hand", "linkage", "condims*", "cluttered_table", "frictionloss_reversal"})) {
    const ModelPointer model = load_model(scene.scene);
    const ModelPointer chosen(mj_copyModel(nullptr, model.get()), mj_deleteModel);
    chosen->opt.noslip_iterations = 0;
    chosen->opt.solver = mjSOL_NEWTON;
    chosen->opt.jacobian = mjJAC_DENSE;
    choose(chosen->opt);
    const DataPointer data(mj_makeData(chosen.get()), mj_deleteData);
    MujocoRun simulation(*model, scene.capture);
    for (int step = 1; step <= 400; ++step) {
      REQUIRE(simulation.step());
      if (step % 40 != 0) continue;
      INFO(scene.name, " at step ", step);
      mj_copyState(model.get(), &simulation.data(), data.get(), mjSTATE_INTEGRATION);
      mj_forward(chosen.get(), data.get());
      check(*chosen, *data, read_solver_problem(*chosen, *data));
    }
  }
}

void converge(mjOption& option) {
  option.tolerance = 0;
  option.iterations = 50;
}

Arrays with_factor(const mjModel& model, const mjData& data, Arrays sample) {
  const auto add = [&](const char* name, const mjtNum* values, Index count) {
    sample[name] = to_array(theirs(values, count), Type::float64);
  };
  add("qLD", data.qLD, model.nC);
  add("qLDiagInv", data.qLDiagInv, model.nv);
  add("qacc_smooth", data.qacc_smooth, model.nv);
  return sample;
}

}  // namespace

TEST_SUITE_BEGIN("unit/mujoco-solver");

TEST_CASE("the certified minimiser is that of a tightly converged MuJoCo, for every type of row") {
  std::set<std::pair<int, int>> kinds;
  std::set<int> states;
  double worst = 0;
  for_each_solve(converge, [&](const mjModel& model, mjData& data, const Arrays& sample) {
    const Arrays truth = find_stage("solve")->truth(sample);
    CHECK(truth.at("certificate").get(0) < 1e-18);
    for (const auto& [name, values, count] :
         {std::tuple("qacc", data.qacc, Index{model.nv}), std::tuple("efc_force", data.efc_force, Index{data.nefc}),
          std::tuple("qfrc_constraint", data.qfrc_constraint, Index{model.nv})}) {
      worst = std::max(worst, distance(to_vector<double>(truth.at(name), count), theirs(values, count)));
    }
    for (int row = 0; row < data.nefc; ++row) {
      kinds.insert(
          {data.efc_type[row], data.efc_type[row] >= row_type::frictionless ? data.contact[data.efc_id[row]].dim : 0});
      states.insert(data.efc_state[row]);
    }
  });
  MESSAGE("largest relative difference: ", worst);
  // docs/solve.md gives this figure.
  CHECK(worst < 5e-14);
  // Five kinds that are no contact, a frictionless one, and three dimensions of each cone.
  CHECK_MESSAGE(kinds.size() == 12, Json(kinds).dump());
  CHECK(states.size() == 5);
}

TEST_CASE("the float64 solver takes MuJoCo's steps, with and without islands") {
  for (const int method : {mjSOL_NEWTON, mjSOL_CG}) {
    for (const bool islands : {false, true}) {
      const auto choose = [&](mjOption& option) {
        option.solver = method;
        option.tolerance = 1e-6;
        // A long run of CG amplifies rounding.
        option.iterations = method == mjSOL_CG ? 3 : 100;
        option.disableflags |= islands ? 0 : mjDSBL_ISLAND;
      };
      for_each_solve(choose, [&](const mjModel& model, mjData& data, Arrays sample) {
        sample["cg_rule"] = sample["stop_rule"] = Array(Type::int32, {});
        const auto [qacc, iterations] =
            reference::run_solver(constraint_problem<double>(sample), solver_options(sample),
                                  theirs(data.qacc_smooth, model.nv), theirs(data.qacc_warmstart, model.nv));
        CHECK(iterations == *std::max_element(data.solver_niter, data.solver_niter + mjNISLAND));
        CHECK(distance(qacc, theirs(data.qacc, model.nv)) < 1e-6);
      });
    }
  }
}

TEST_CASE("the factor of M has MuJoCo's layout and values, and solves as MuJoCo's does") {
  for_each_solve(converge, [](const mjModel& model, mjData& data, const Arrays& sample) {
    const reference::Forest forest = forest_of(sample);
    REQUIRE(forest.entries() == model.nC);
    Values F = reference::to_sparse(forest, to_matrix<double>(sample.at("M")));
    CHECK(F == theirs(data.M, model.nC));
    for (const reference::Tree& tree : forest.trees) REQUIRE(reference::factor_tree(forest, tree, F));
    CHECK(distance(F, theirs(data.qLD, model.nC)) < 1e-12);
    Arrays solving = with_factor(model, data, sample);
    solving["y"] = sample.at("qfrc_smooth");
    CHECK(distance(to_vector<double>(find_stage("mass-solve")->truth(solving).at("x")),
                   theirs(data.qacc_smooth, model.nv)) < 1e-12);
  });
}

TEST_CASE("the dual stages give MuJoCo's matrices, and its forces and acceleration after no-slip") {
  for (const bool islands : {false, true}) {
    const auto choose = [&](mjOption& option) {
      converge(option);
      option.disableflags |= islands ? 0 : mjDSBL_ISLAND;
      // MuJoCo 4 stops an island's sweeps by another scale, so there only the sweeps themselves are compared.
      if (islands && mj_version() >= 4'000'000) option.noslip_tolerance = 0;
    };
    for_each_solve(choose, [](const mjModel& model, mjData& data, const Arrays& problem) {
      Arrays sample = with_factor(model, data, problem);
      const Index rows = data.nefc;
      sample["efc_force_primal"] = to_array(theirs(data.efc_force, rows), Type::float64);
      const ModelPointer slipless(mj_copyModel(nullptr, &model), mj_deleteModel);
      slipless->opt.noslip_iterations = integer(sample, "noslip_iterations");
      mj_forward(slipless.get(), &data);
      if (rows == 0) return;

      sample.merge(find_stage("dual-build")->truth(sample));
      reference::Matrix<double> AR = to_matrix<double>(sample.at("efc_A"));
      AR.diagonal() += theirs(data.efc_R, rows);
      CHECK(distance(theirs(AR.data(), AR.size()), theirs(data.efc_AR, AR.size())) < 1e-12);
      CHECK(distance(to_vector<double>(sample.at("efc_b")), theirs(data.efc_b, rows)) < 1e-12);

      sample.merge(find_stage("noslip")->truth(sample));
      const Arrays finished = find_stage("dual-finish")->truth(sample);
      CHECK(distance(to_vector<double>(finished.at("qfrc_constraint")), theirs(data.qfrc_constraint, model.nv)) < 1e-6);
      CHECK(distance(to_vector<double>(finished.at("qacc")), theirs(data.qacc, model.nv)) < 1e-6);
    });
  }
}

TEST_CASE("the minimiser's gradient vanishes in 50 digits too") {
  for_each_solve(converge, [](const mjModel& /*model*/, mjData& /*data*/, const Arrays& sample) {
    const auto problem = constraint_problem<Fifty>(sample);
    const auto qacc = to_vector<Fifty>(find_stage("solve")->truth(sample).at("qacc"));
    // The stored truth is a float64, whose rounding the stiff rows amplify.
    const Fifty size = problem.hessian(problem.residuals(qacc)).cwiseAbs().lazyProduct(qacc.cwiseAbs()).maxCoeff();
    CHECK(problem.gradient(qacc).cwiseAbs().maxCoeff() <= 0x1p-53 * size);
  });
}

TEST_SUITE_END();

}  // namespace truestep::testing
