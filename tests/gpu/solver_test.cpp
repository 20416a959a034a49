// What the solvers and their judge promise beyond the checks of `verify`.
#include "harness/core/poison.hpp"
#include "harness/stages/stage_data.hpp"
#include "tests/support/kernels.hpp"
#include "truestep/contract.hpp"

namespace truestep::testing {
namespace {

using Names = std::set<std::string>;

std::vector<std::string> drivers() {
  std::vector<std::string> names;
  for (const Variant& variant : open_device().module().select("solve/*"))
    names.push_back(variant.name() == "solve/auto" ? "solve/auto:driver=split" : variant.name());
  return names;
}

Arrays solve(const std::string& variant, const Arrays& in) { return run(variant, {call_for(variant, in)}).back(); }

Arrays cloned(const Arrays& arrays) {
  Arrays copy = arrays;
  for (auto& [name, array] : copy) array = array.clone();
  return copy;
}

}  // namespace

TEST_SUITE_BEGIN("device/solvers");

TEST_CASE("raising the cap leaves converged worlds alone, and they converge at different times") {
  const StageData data = from_library("solve", "humanoid");
  for (const std::string& driver : drivers()) {
    INFO(driver);
    const Arrays out = solve(driver, with(data.in, "iterations", 150));
    const auto counts = out.at("solver_niter").values<std::int32_t>();
    REQUIRE(*std::ranges::max_element(counts) < 150);
    CHECK(std::set(counts.begin(), counts.end()).size() > 2);
    CHECK(solve(driver, with(data.in, "iterations", 400)) == out);
  }
}

TEST_CASE("one graph follows rows that vanish and return, and a world that turns to NaN and back") {
  const StageData data = from_library("solve", "quadruped");
  constexpr int victim = 3;
  for (const std::string& driver : drivers()) {
    INFO(driver);
    const Arrays sound = call_for(driver, data.in);
    const Arrays spoilt = cloned(sound);
    poison(spoilt.at("efc_J")[victim][0].bytes(), Poison::padding);
    poison(spoilt.at("efc_aref")[victim].bytes(), Poison::padding);
    const Run out = run(driver, {sound, with(sound, "nefc", 0), sound, spoilt, sound}, {},
                        {.as_graph = !driver.starts_with("solve/auto")});
    CHECK(out[1].at("qacc") == sound.at("qacc_smooth"));
    CHECK(out[1].at("qfrc_constraint") == Array(Type::float32, sound.at("qacc_smooth").shape()));
    CHECK(out[2] == out[0]);
    CHECK(out[4] == out[0]);
    for (int world = 0; world < sample_count(sound); ++world) {
      CHECK(out[3].at("breakdown").get(world) == (world == victim ? 1 : 0));
      if (world != victim) CHECK(sample_of(out[3], world) == sample_of(out[0], world));
    }
  }
}

TEST_CASE("solve/graph is right with every hessian, every cholesky and both searches") {
  const StageData data = from_library("solve", "row_types_n35");
  const Arrays standard = solve("solve/graph", data.in);
  std::vector<std::string> settings{"search=iterative"};
  for (const std::string stage : {"hessian", "cholesky"}) {
    for (const Variant& part : open_device().module().select(stage + "/*"))
      settings.push_back(stage + "=" + part.name().substr(stage.size() + 1));
  }
  int same = 0;
  for (const std::string& setting : settings) {
    INFO(setting);
    const Arrays out = solve("solve/graph:" + setting, data.in);
    CHECK(verdicts_of("solve", call_for("solve/graph", data.in), out, data.truth).at("gate-shipped") == Verdict::pass);
    for (int world = 0; world < sample_count(out); ++world)
      CHECK(out.at("solver_niter").get(world) <= standard.at("solver_niter").get(world) + 1);
    same += out == standard ? 1 : 0;
  }
  // Only the two parts that are the standard ones.
  CHECK(same == 2);
}

TEST_CASE("solve/auto tries each driver in turn, keeps one, says which, and can be pinned") {
  const Arrays call = call_for("solve/auto", from_library("solve", "quadruped").in);
  const auto served = [&](const std::string& tunables, int calls) {
    std::string numbers;
    for (const Arrays& out : run("solve/auto" + tunables, std::vector(calls, call)))
      numbers += std::to_string(static_cast<int>(out.at("driver").get(0)));
    return numbers;
  };
  const std::string kept = served(":retrial-ms=1000000", 11);
  CHECK(kept == "11223344" + std::string(3, kept.back()));
  CHECK(served(":warm-up=0:retrial-ms=0", 9) == "123412341");
  CHECK(served(":driver=split", 3) == "333");
  CHECK_THROWS_WITH(served(":driver=best", 1),
                    doctest::Contains("should be one of fastest, graph, monolith, split, lifted"));
}

TEST_CASE("a capped solve is judged against the same cap, and is not blamed for it") {
  const StageData data = from_library("solve", "box_pyramid");
  Arrays cold = with(data.in, "iterations", 1);
  cold["qacc_warmstart"] = cold.at("qacc_smooth");
  const Arrays out = solve("solve/monolith", cold);
  CHECK(verdicts_of("solve", cold, out, data.truth).at("gate-shipped") == Verdict::pass);
  // The same answer from a solver that was allowed to go on has stopped early.
  CHECK(failures_of("solve", with(cold, "iterations", 100), out, data.truth) == Names{"gate-shipped"});
  // One that used up a cap of which float64 needs much is not known to be wrong, and one that used up 100 is.
  CHECK(
      verdicts_of("solve", with(cold, "iterations", 7), with(out, "solver_niter", 7), data.truth).at("gate-shipped") ==
      Verdict::unconverged);
  CHECK(failures_of("solve", with(cold, "iterations", 100), with(out, "solver_niter", 100), data.truth) ==
        Names{"gate-shipped"});
}

TEST_CASE("each output of a solve is held to the others and to the truth") {
  const StageData all = from_library("solve", "condims_elliptic");
  const int sample = 5;
  const Arrays in = with(gather(all.in, {&sample, 1}), "solver", solver::newton);
  const Arrays truth = gather(all.truth, {&sample, 1});
  const Arrays honest = solve("solve/graph", in);
  const auto failures_after = [&](const char* name, const std::function<double(double)>& change) {
    Arrays out = cloned(honest);
    for (std::size_t i = 0; i < out.at(name).size(); ++i) out.at(name).set(i, change(out.at(name).get(i)));
    return failures_of("solve", call_for("solve/graph", in), out, truth);
  };
  CHECK(failures_after("qacc", [](double value) { return value; }).empty());
  CHECK(failures_after("qacc", [](double) { return NAN; }) == Names{"gate-shipped"});
  CHECK(failures_after("efc_force", [](double value) { return 1.5 * value; }) ==
        Names{"bound-force", "identity-force", "identity-qfrc"});
  CHECK(failures_after("qfrc_constraint", [](double value) { return 1.5 * value; }) ==
        Names{"bound-qfrc", "gradient", "identity-balance", "identity-qfrc"});
  CHECK(failures_after("efc_state", [](double state) { return state == zone::cone ? zone::quadratic : state; }) ==
        Names{"identity-state"});
}

TEST_CASE("no-slip may change no force but friction") {
  const StageData data = from_library("noslip", "hand");
  const Arrays call = call_for("noslip/serial", data.in);
  Arrays out = run("noslip/serial", {call}).back();
  CHECK(failures_of("noslip", call, out, data.truth).empty());
  const auto types = call.at("efc_type")[0].values<std::int32_t>();
  float& normal = out.at("efc_force")[0].values<float>()[std::ranges::find(types, row_type::elliptic) - types.begin()];
  normal = std::nextafter(normal, INFINITY);
  CHECK(failures_of("noslip", call, out, data.truth) == Names{"held-forces"});
}

TEST_CASE("noslip/component falls back on one block past either cap") {
  const Arrays call = call_for("noslip/component", from_library("noslip", "far_origin_4km").in);
  const Arrays whole = run("noslip/block", {call}).back();
  const int last = sample_count(call) - 1;
  CHECK(run("noslip/component", {call}).back().at("whole_world").get(last) == 0);
  for (const std::string cap : {"contacts=2", "components=1"}) {
    const Arrays out = run("noslip/component:" + cap, {call}).back();
    CHECK(out.at("whole_world").get(last) == 1);
    CHECK(out.at("efc_force")[last] == whole.at("efc_force")[last]);
  }
}

TEST_CASE(
    "a wrong driver that the dispatcher picks only for large batches hides in a small one, and is caught by its own "
    "name") {
  const DeviceChoice choice = choose_device(testing::device(), Probe::in_this_process);
  const Device device(choice, choice.load_module(true));
  const Variant variant = device.module().select("solve/auto").front();
  const Arrays call = call_for("solve/auto", from_library("solve", "liftoff_zero_rows").in);
  const auto driver_for = [&](int worlds) {
    const Arrays batch = gather(call, std::vector<int>(worlds));
    Session session(device, *find_stage("solve"), variant, batch, {.fault = &device.module().fault("P12")});
    return run_calls(device, session, {batch}, {}, [] {}).front().at("driver").get(0);
  };
  CHECK(driver_for(8) == 2);
  CHECK(driver_for(1024) == 4);
  const std::string verify = "verify humanoid --fault P12 --device " + testing::device() + " --variant ";
  CHECK(cli(verify + "solve/auto --variant solve/monolith").status == 0);
  CHECK(cli(verify + "solve/lifted --variant solve/monolith").checks("fail").contains("exact"));
}

TEST_SUITE_END();

}  // namespace truestep::testing
