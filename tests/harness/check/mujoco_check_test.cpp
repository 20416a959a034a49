// The reference against MuJoCo, which shares no code with it.
#include "harness/cases/library.hpp"
#include "harness/stages/common/newton_rows.hpp"
#include "reference/cholesky.hpp"
#include "tests/support/cli.hpp"
#include "tests/support/mujoco.hpp"

namespace truestep::testing {
namespace {

using DoubleVector = reference::Vector<double>;

// Calls check(model, data, H), with the reference's H at MuJoCo's solution, at states along each scene's run.
int for_each_state(const std::function<void(const mjModel&, mjData&, const reference::Matrix<double>&)>& check) {
  int cones = 0;
  for (const Case& scene : Library({}).select({"humanoid", "hand", "linkage", "tree_81dof", "frictionloss_reversal"})) {
    const ModelPointer model = load_model(scene.scene);
    const DataPointer data(mj_makeData(model.get()), mj_deleteData);
    MujocoRun simulation(*model, scene.capture);
    for (int step = 1; step <= 400; ++step) {
      REQUIRE(simulation.step());
      if (step % 50 != 0) continue;
      INFO(scene.name, " at step ", step);
      mj_copyData(data.get(), model.get(), &simulation.data());
      mj_forward(model.get(), data.get());
      Arrays sample = read_rows(*model, *data);
      sample.merge(linearise_at(*model, *data, data->qacc));
      const auto in = hessian_input<reference::Exact>(sample);
      cones += static_cast<int>(in.cones.size());
      check(*model, *data, to_matrix<double>(to_array(reference::hessian(in), Type::float64)));
    }
  }
  return cones;
}

DoubleVector random_vector(Index n, Random& random) {
  DoubleVector values(n);
  for (double& value : values) value = random.uniform();
  return values;
}

}  // namespace

TEST_SUITE_BEGIN("unit/mujoco");

TEST_CASE("the reference Hessian is the derivative of MuJoCo's gradient") {
  Random random(21);
  int compared = 0;
  const int cones = for_each_state([&](const mjModel& model, mjData& data, const reference::Matrix<double>& H) {
    const DoubleVector qacc = Eigen::Map<DoubleVector>(data.qacc, model.nv);
    const DoubleVector step = 1e-6 * random_vector(model.nv, random);
    const auto at = [&](const DoubleVector& point) { return linearise_at(model, data, point.data()); };
    const Arrays above = at(qacc + step);
    const Arrays below = at(qacc - step);
    if (above.at("efc_state") != below.at("efc_state")) return;  // H jumps in between
    const DoubleVector difference = (to_matrix<double>(above.at("b")) - to_matrix<double>(below.at("b"))) / 2;
    // A central difference of this size is good to about 1e-7; one missing row or a wrong block is off by percents.
    CHECK((H.lazyProduct(step) - difference).norm() < 1e-5 * difference.norm());
    ++compared;
  });
  CHECK(compared > 30);
  CHECK(cones > 10);
}

TEST_CASE("the reference solves as MuJoCo's Cholesky does") {
  Random random(22);
  for_each_state([&](const mjModel& model, mjData&, const reference::Matrix<double>& H) {
    const auto n = static_cast<int>(model.nv);
    const DoubleVector b = random_vector(n, random);
    reference::Matrix<double> L = H;
    REQUIRE(mju_cholFactor(L.data(), n, 0) == n);
    DoubleVector theirs(n);
    mju_cholSolve(theirs.data(), L.data(), b.data(), n);

    const auto factored = reference::factor<reference::Exact>(H.cast<reference::Exact>());
    const DoubleVector ours =
        reference::solve<reference::Exact>(factored.value(), b.cast<reference::Exact>()).cast<double>();
    CHECK((ours - theirs).norm() < 1e-10 * ours.norm());
  });
}

TEST_SUITE_END();

}  // namespace truestep::testing
