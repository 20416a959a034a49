// Files that earlier releases wrote. tests/formats has a folder for each version of the formats, and none is ever
// written anew: a release that cannot open one has to bring a migration.
#include "harness/bench/speed_baseline.hpp"
#include "harness/cases/goldens.hpp"
#include "harness/rollout/trace.hpp"
#include "harness/step/dialects.hpp"
#include "harness/storage/hdf5.hpp"
#include "harness/verify/baseline.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

fs::path formats(int version) { return installation_root() / "share/truestep/tests/formats" / std::to_string(version); }

}  // namespace

TEST_SUITE_BEGIN("unit/formats");

TEST_CASE("the present version of each format has its files") {
  for (const int version : {golden_format_version, trace_format_version, baseline_format_version, speed_format_version})
    CHECK(fs::is_directory(formats(version)));
}

TEST_CASE("goldens of version 1 open whole, and their recipes give the same inputs") {
  const std::string library = " --device emu32 --library " + word(formats(1));
  const Reply verified = cli("verify --variant '*/serial'" + library);
  REQUIRE_STATUS(verified, 0);
  const fs::path scene = formats(1) / "goldens/scenes/drop.h5";
  const Golden golden = load_golden(scene);
  CHECK(golden.stages.size() == 13);
  CHECK(golden.content_hash() == read_hdf5(scene).texts.at("content_hash"));
  CHECK(cli("rollout drop --steps 20 --worlds 8" + library).checks("pass").contains("envelope"));
}

TEST_CASE("a baseline, a trace, a dump, a reproducer and a result of version 1 open whole") {
  Baselines baselines(formats(1) / "goldens/baselines");
  const Measurement* recorded = baselines.find({.case_name = "drop", .variant = "solve/monolith"});
  REQUIRE(recorded != nullptr);
  CHECK(recorded->hashes.size() == 2);
  CHECK(recorded->iterations.size() > 0);

  const Trace trace(formats(1) / "trace.h5");
  const Scenario scenario("drop", load_golden(formats(1) / "goldens/scenes/drop.h5"));
  CHECK_NOTHROW(trace.require_covers(scenario, {0, 2}, 5, "the trace"));
  const std::uint64_t* digest = trace.digest_after(4, {0, 2});
  REQUIRE(digest != nullptr);
  CHECK(*digest == 0x30a6f518d4d28ff8);

  const Reply dump = cli("check " + word(formats(1) / "dump.h5"));
  REQUIRE_STATUS(dump, 0);
  CHECK(dump.json.at("samples").at("judged") == 26);

  const std::string replay = "verify --device emu32 " + word(formats(1) / "reproducer.h5");
  CHECK(cli(replay).status == 0);
  CHECK(cli(replay + " --fault short-step").checks("fail").contains("gate-one-step"));

  CHECK(cli("report " + word(formats(1) / "result.json")).checks("fail").contains("bound-L"));
}

TEST_CASE("a baseline of bench of version 1 opens whole") {
  Json entry{
      {"variant", "cholesky/fast"}, {"case", "n=16"}, {"worlds", 8192}, {"precision", 32}, {"profile", "strict"}};
  SpeedBaseline(formats(1) / "speeds.json", false, "a card").hold(entry, {}, {});
  CHECK(entry.at("baseline_us") == doctest::Approx(10.4));
}

TEST_CASE("files of version 1 follow MuJoCo 3.12, and a trace of 0.1.0 still holds") {
  const std::string library = " --library " + word(formats(1));
  CHECK(rules_of(load_golden(formats(1) / "goldens/scenes/drop.h5").model()) == 0);
  const std::string run = " drop --steps 100 --worlds 2 --device emu32" + library;
  const Reply traced =
      cli("rollout" + run + " --pipeline fast,solve=graph --against trace:" + word(formats(1) / "trace-with-graph.h5"));
  CHECK_MESSAGE(traced.checks("pass").contains("against"), traced.text);

  // The scene has elliptic cones, which the solve/fast of 0.1.0 added to H in another way.
  const Reply parted = cli("bisect" + run + " --bad fast --good trace:" + word(formats(1) / "trace-of-release.h5"));
  CHECK_MESSAGE(parted.json.at("culprits") == Json::array({"solve/fast"}), parted.text);
}

TEST_CASE("a golden, a dump and a reproducer of version 2 open whole") {
  const fs::path scene = formats(2) / "golden.h5";
  const Golden golden = load_golden(scene);
  CHECK(golden.content_hash() == read_hdf5(scene).texts.at("content_hash"));
  CHECK(dialect_name(rules_of(golden.model())) == "mujoco-4.2");
  CHECK(golden.uncovered_features() == std::vector<std::string>{"gravity compensation"});
  CHECK(golden.stages.size() == 12);
  CHECK(cli("verify --variant '*/warp' --device emu32 " + word(scene)).status == 0);

  const std::string dump = "check " + word(formats(2) / "dump.h5");
  CHECK(cli(dump).status == 0);
  CHECK(cli(dump + " --dialect mujoco-3.12").checks("fail").contains("bound-qacc"));

  const std::string replay = "verify --device emu32 " + word(formats(2) / "reproducer.h5");
  CHECK(cli(replay).status == 0);
  CHECK(cli(replay + " --fault lost-damping").checks("fail").contains("bound-qacc"));
}

TEST_SUITE_END();

}  // namespace truestep::testing
