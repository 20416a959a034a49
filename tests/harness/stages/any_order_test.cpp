// The bounds of the step hold for any reasonable algorithm, and a tie excuses only what it can change.
#include "harness/core/random.hpp"
#include "harness/core/text.hpp"
#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/verify/judgement.hpp"
#include "reference/step/kinematics.hpp"
#include "tests/support/fault_tables.hpp"
#include "tests/support/kernels.hpp"

namespace truestep::testing {
namespace {

using Pose32 = reference::Pose<float>;

std::map<std::string, Finding> findings_by_check(const std::string& stage, const Arrays& in, const Arrays& out,
                                                 bool sharp = false) {
  std::map<std::string, Finding> by_check;
  for (const Finding& finding : find_stage(stage)->judge({.inputs = {in}, .outputs = {out}, .sharp = sharp}))
    by_check[finding.check] = finding;
  return by_check;
}

bool all_hold(const std::map<std::string, Finding>& findings) {
  return std::ranges::all_of(findings, [](const auto& entry) { return entry.second.verdict == Verdict::pass; });
}

// For each body, the shifts and turns on its path from the world. The model has no mocap body.
std::vector<std::vector<Pose32>> factors_of_bodies(const Arrays& in) {
  using Vec3 = reference::Vec3<float>;
  using Quat = reference::Quat<float>;
  const ModelView m(in);
  const float* qpos = in.at("qpos").values<float>().data();
  const Quat unturned{{1}};
  std::vector<std::vector<Pose32>> paths(m->nbody, {{{}, unturned}});
  for (int body = 1; body < m->nbody; ++body) {
    std::vector<Pose32>& path = paths[body] = paths[m->body_parentid[body]];
    path.push_back({Vec3::load(m->body_pos, body), Quat::load(m->body_quat, body)});
    for (int joint = m->body_jntadr[body], end = joint + m->body_jntnum[body]; joint < end; ++joint) {
      const float* q = qpos + m->jnt_qposadr[joint];
      const float travel = q[0] - static_cast<float>(m->qpos0[m->jnt_qposadr[joint]]);
      const Vec3 axis = Vec3::load(m->jnt_axis, joint);
      const Vec3 pivot = Vec3::load(m->jnt_pos, joint);
      if (m->jnt_type[joint] == joint_type::free) {
        path = {{Vec3::load(q), unit(Quat::load(q + 3))}};
      } else if (m->jnt_type[joint] == joint_type::slide) {
        path.push_back({axis * travel, unturned});
      } else {
        const Quat hinge = reference::quaternion(std::cos(travel / 2), axis * std::sin(travel / 2));
        path.push_back({pivot, m->jnt_type[joint] == joint_type::ball ? unit(Quat::load(q)) : hinge});
        path.push_back({-pivot, unturned});
      }
    }
  }
  return paths;
}

// With random brackets, and normalised at random places.
Pose32 compose_at_random(std::span<const Pose32> factors, Random& random) {
  if (factors.size() == 1) return factors.front();
  const int split = 1 + random.below(static_cast<int>(factors.size()) - 1);
  const Pose32 inner = compose_at_random(factors.subspan(split), random);
  Pose32 pose = compose_at_random(factors.first(split), random).then(inner.p, inner.r);
  if (random.chance(0.3)) pose.r = unit(pose.r);
  return pose;
}

Arrays poses_composed_at_random(const Arrays& in, Random& random) {
  const auto paths = factors_of_bodies(in);
  Array xpos(Type::float32, {std::ssize(paths), 3});
  Array xquat(Type::float32, {std::ssize(paths), 4});
  for (int body = 0; body < std::ssize(paths); ++body) {
    const Pose32 pose = compose_at_random(paths[body], random);
    std::ranges::copy(pose.p.at, xpos[body].values<float>().begin());
    std::ranges::copy(pose.r.at, xquat[body].values<float>().begin());
  }
  return {{"xpos", xpos}, {"xquat", xquat}};
}

Arrays with_entry(Arrays arrays, const std::string& name, std::size_t index, double value) {
  arrays[name] = arrays.at(name).clone();
  arrays[name].set(index, value);
  return arrays;
}

}  // namespace

TEST_SUITE_BEGIN("unit/any-order");

TEST_CASE("poses that are composed with any brackets pass, and fail once they are 0.1 mm or 0.1 mrad off") {
  Random random(14);
  int beyond_sharp = 0;
  for (const char* scene : {"humanoid", "hand", "linkage", "quadruped", "tree_81dof"}) {
    const Arrays samples = from_library("dynamics", scene).in;
    for (int sample = 0; sample < sample_count(samples); ++sample) {
      INFO(std::string(scene), ", sample ", sample);
      const Arrays in = sample_of(samples, sample);
      const Arrays out = poses_composed_at_random(in, random);
      CHECK(all_hold(findings_by_check("dynamics", in, out)));
      beyond_sharp += all_hold(findings_by_check("dynamics", in, out, true)) ? 0 : 1;
      for (const auto& [name, values] : out) {
        const int entry = random.below(static_cast<int>(values.size()));
        CHECK_FALSE(
            all_hold(findings_by_check("dynamics", in, with_entry(out, name, entry, values.get(entry) + 1e-4))));
      }
    }
  }
  CHECK(beyond_sharp > 0);
}

TEST_CASE("an output that is close to the truth passes, though it does not follow from the poses that are shown") {
  const Arrays in = sample_of(from_library("dynamics", "tree_81dof").in, 3);
  // All is exact but for the last body's position, which is off by half of its bound.
  const Arrays exact = in_float32(find_stage("dynamics")->truth(in));
  const std::size_t last = exact.at("xpos").size() - 1;
  const auto shifted = [&](double by) { return with_entry(exact, "xpos", last, exact.at("xpos").get(last) + by); };
  const double bound = 1 / findings_by_check("dynamics", in, shifted(1)).at("bound-frames").ratio.value_or(0);
  const Arrays out = shifted(bound / 2);
  CHECK(all_hold(findings_by_check("dynamics", in, out)));
  // Its inertial frame may follow the truth or that position, but may not go the other way.
  const auto with_centre = [&](double by) { return with_entry(out, "xipos", last, out.at("xipos").get(last) + by); };
  CHECK(findings_by_check("dynamics", in, with_centre(bound / 2)).at("bound-frames").verdict == Verdict::pass);
  CHECK(findings_by_check("dynamics", in, with_centre(-bound / 2)).at("bound-frames").verdict == Verdict::fail);
}

TEST_CASE("M of a simple body may be computed from its inertia, but not under the claim sharp") {
  Arrays in = sample_of(from_library("dynamics", "settling").in, 0);
  REQUIRE(in.at("dof_simplenum").get(0) > 0);
  const Arrays out = in_float32(find_stage("dynamics")->truth(in));
  // The model's own value differs from the computed one, as after a change of the masses.
  in = with_entry(in, "dof_M0", 0, in.at("dof_M0").get(0) * 1.001);
  CHECK(all_hold(findings_by_check("dynamics", in, out)));
  CHECK_FALSE(all_hold(findings_by_check("dynamics", in, out, true)));
  CHECK_FALSE(all_hold(findings_by_check("dynamics", in, with_entry(out, "M", 0, out.at("M").get(0) * 0.999))));
}

TEST_CASE("a joint equality may sum its polynomial by powers, also where the terms cancel") {
  Arrays in = sample_of(from_library("rows", "workshop").in, 0);
  const ModelView model(in);
  int id = 0;
  while (model->eq_type[id] != equality_type::joint || model->eq_obj2id[id] < 0) REQUIRE(++id < model->neq);
  const int first = model->jnt_qposadr[model->eq_obj1id[id]];
  const int second = model->jnt_qposadr[model->eq_obj2id[id]];
  for (const int q : {first, second}) in = with_entry(in, "qpos0", q, 0);
  Random random(15);
  int beyond_sharp = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const auto y = static_cast<float>(random.uniform(0.5, 2));
    const std::array<float, 5> coefficients{0, 0, 0, -0.7F * y, 0.7F};
    in = with_entry(with_entry(in, "qpos", first, 0), "qpos", second, y);
    for (int k = 0; k < 5; ++k) in = with_entry(in, "eq_data", 11 * id + k, coefficients[k]);
    const Arrays exact = pick(in_float32(find_stage("rows")->truth(in)), {"nefc", "efc_type", "efc_id", "efc_pos"});
    int row = 0;
    while (exact.at("efc_id").get(row) != id) ++row;
    const float sum = coefficients[3] * y * y * y + y * y * y * y * coefficients[4];
    CHECK(all_hold(findings_by_check("rows", in, with_entry(exact, "efc_pos", row, -sum))));
    beyond_sharp += all_hold(findings_by_check("rows", in, with_entry(exact, "efc_pos", row, -sum), true)) ? 0 : 1;
    CHECK_FALSE(all_hold(findings_by_check("rows", in, with_entry(exact, "efc_pos", row, 1e-4))));
  }
  CHECK(beyond_sharp > 0);
}

TEST_CASE("too many ties excuse neither a NaN nor an error that none of them can change") {
  Arrays in = sample_of(from_library("integrate", "hail_capacity").in, 0);
  REQUIRE(in.at("tree_asleep").size() > 8);
  // The speed of every tree is at the tolerance of sleep.
  for (const auto& [name, value] : std::map<std::string, double>{
           {"tree_may_sleep", 1}, {"dof_length", 1}, {"qvel", 0.25}, {"opt_sleep_tolerance", 0.25}})
    in[name] = filled(in.at(name).type(), in.at(name).shape(), value);
  const Arrays right = in_float32(find_stage("integrate")->truth(in));
  CHECK(all_hold(findings_by_check("integrate", in, right)));
  CHECK(findings_by_check("integrate", in, with_entry(right, "qpos_next", 0, 77)).at("bound-state").verdict ==
        Verdict::fail);

  Arrays all_resting = right;
  all_resting["tree_asleep_next"] = filled(Type::int32, in.at("tree_asleep").shape(), fully_awake + 1);
  CHECK(findings_by_check("integrate", in, all_resting).at("tie").verdict == Verdict::beyond_float32);
  CHECK(findings_by_check("integrate", in, with_entry(all_resting, "qpos_next", 0, NAN)).at("bound-state").verdict ==
        Verdict::fail);
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("device/any-order");

TEST_CASE("aref need not follow from the J that is shown") {
  int beyond_sharp = 0;
  for (const char* scene : {"humanoid", "linkage", "workshop"}) {
    const Arrays samples = from_library("rows", scene).in;
    const Arrays outputs = run("rows/serial", {samples}).back();
    for (int sample = 0; sample < sample_count(samples); ++sample) {
      const Arrays in = sample_of(samples, sample);
      Arrays out = sample_of(outputs, sample);
      out["efc_J"] = in_float32(find_stage("rows")->truth(in)).at("efc_J");
      CHECK(all_hold(findings_by_check("rows", in, out)));
      beyond_sharp += all_hold(findings_by_check("rows", in, out, true)) ? 0 : 1;
      if (integer(out, "nefc") == 0) continue;
      const double aref = out.at("efc_aref").get(0);
      CHECK_FALSE(all_hold(findings_by_check("rows", in, with_entry(out, "efc_aref", 0, aref * 1.01 + 0.1))));
    }
  }
  CHECK(beyond_sharp > 0);
}

TEST_CASE("M and the forces need not follow from the poses that are shown") {
  for (const char* scene : {"humanoid", "hand", "snake_33dof"}) {
    const Arrays samples = from_library("dynamics", scene).in;
    const Arrays outputs = run("dynamics/serial", {samples}).back();
    for (int sample = 0; sample < sample_count(samples); ++sample) {
      const Arrays in = sample_of(samples, sample);
      Arrays out = pick(sample_of(outputs, sample), {"xanchor", "xaxis", "xipos", "ximat"});
      out.merge(pick(in_float32(find_stage("dynamics")->truth(in)), {"M", "qfrc_bias"}));
      CHECK(all_hold(findings_by_check("dynamics", in, out)));
      CHECK_FALSE(all_hold(findings_by_check("dynamics", in, with_entry(out, "M", 0, out.at("M").get(0) * 1.01))));
      CHECK_FALSE(
          all_hold(findings_by_check("dynamics", in, with_entry(out, "xipos", 5, out.at("xipos").get(5) + 1e-4))));
    }
  }
}

TEST_CASE("the planted faults of arithmetic fail without the claim sharp too") {
  const DeviceChoice choice = choose_device(device(), Probe::in_this_process);
  const Device faulty(choice, choice.load_module(true));
  for (const Catch& expected :
       std::vector<Catch>{{"tf32-product", "dynamics/pointer-jumping", "humanoid",
                           "bound-frames bound-inertia bound-bias bound-force"},
                          {"tf32-product", "rows/serial", "humanoid", "bound-J bound-D bound-aref"},
                          {"tf32-product", "integrate/serial", "humanoid", "bound-qacc bound-state"},
                          {"tf32-product", "mass-factor/dense-blocks", "humanoid", "bound-M"},
                          {"tf32-product", "hessian/serial", "humanoid", "bound-H"},
                          {"tf32-product", "cholesky/serial", "humanoid", "bound-L bound-x"},
                          {"tf32-product", "cholesky/tile16-fused", "humanoid", "bound-x"},
                          {"lost-armature", "dynamics/pointer-jumping", "humanoid", "bound-inertia"},
                          {"chained-ball", "dynamics/pointer-jumping", "workshop", "bound-bias"},
                          {"rootless-impratio", "rows/serial", "hand", "bound-D"},
                          {"lost-drift", "rows/serial", "linkage", "bound-aref"},
                          {"lost-damping", "integrate/serial", "quadruped", "bound-qacc"},
                          {"old-velocity", "integrate/serial", "humanoid", "bound-state"},
                          {"P5", "cholesky/tile16-fused", "borders_n17", "bound-x"},
                          {"P7", "cholesky/crout-shared", "borders_n5", "bound-L"}}) {
    INFO(expected.fault, " in ", expected.variant);
    const Stage& stage = *find_stage(stage_of(expected.variant));
    const Variant variant = faulty.module().select(expected.variant).front();
    const StageData data = from_library(stage.name(), expected.cases);
    const Arrays call = stage.single_call(data.in, variant.abilities());
    // The fused Cholesky kernel then shows no L.
    Session session(faulty, stage, variant, call,
                    {.fault = &faulty.module().fault(expected.fault), .optional_outputs = false});
    const Run outputs = run_calls(faulty, session, {call}, {}, [] {});
    Memo memo;
    std::set<std::string> failed;
    for (const Result& result :
         judge_run(stage, {{call}}, outputs, data.truth, Type::float32, false, memo, [] {}).results) {
      if (result.verdict == Verdict::fail) failed.insert(result.check);
    }
    for (const std::string& check : split(expected.checks, ' ')) CHECK_MESSAGE(failed.contains(check), check);
  }
}

TEST_CASE("pointer jumping keeps the bounds of any order, and would break the sharp ones") {
  int beyond_sharp = 0;
  for (const char* scene : {"humanoid", "snake_33dof", "workshop"}) {
    const Arrays in = from_library("dynamics", scene).in;
    const Arrays out = run("dynamics/pointer-jumping", {in}).back();
    for (int sample = 0; sample < sample_count(in); ++sample) {
      CHECK(all_hold(findings_by_check("dynamics", sample_of(in, sample), sample_of(out, sample))));
      beyond_sharp +=
          all_hold(findings_by_check("dynamics", sample_of(in, sample), sample_of(out, sample), true)) ? 0 : 1;
    }
  }
  CHECK(beyond_sharp > 0);
}

TEST_SUITE_END();

}  // namespace truestep::testing
