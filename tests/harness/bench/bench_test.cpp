// `bench`. Only the test of P9 depends on what a clock says.
#include "harness/bench/catalogue.hpp"
#include "harness/bench/speed_baseline.hpp"
#include "harness/core/text.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

// The verdict on rounds that took these times, against a baseline with a noise of 0.9 to 1.1.
std::string verdict_on(std::vector<double> rounds) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "speeds.json";
  Json entry{{"variant", "a/b"}, {"verdict", "pass"}};
  std::vector<Quartiles> recorded{{0.9, 1, 1}, {1, 1, 1.1}};
  SpeedBaseline before(path, true, "card");
  before.hold(entry, {1, 1, 1}, [&] {
    const Quartiles next = recorded.back();
    recorded.pop_back();
    return next;
  });
  before.finish(false);
  std::size_t round = 0;
  const auto next = [&] { return quartiles_of({rounds.at(round++)}); };
  SpeedBaseline(path, false, "card").hold(entry, next(), next);
  CHECK(round == rounds.size());
  return entry.at("verdict");
}

void scale_speeds(const fs::path& path, double factor) {
  Json file = Json::parse(read_text(path));
  for (Json& band : file.at("speeds")) {
    for (Json& time : band) time = time.get<double>() * factor;
  }
  write_file(path, file.dump());
}

}  // namespace

TEST_SUITE_BEGIN("unit/speed-baseline");

TEST_CASE("a slowdown is one past the recorded noise in every round") {
  CHECK(verdict_on({1.13}) == "pass");
  CHECK(verdict_on({3, 2, 1.2, 1.1}) == "pass");
  CHECK(verdict_on({1.14, 1.14, 1.14, 1.14, 1.14}) == "fail");
}

TEST_CASE("a speedup is taken call by call") {
  const Quartiles speedup = speedup_of({.seconds = {1, 10, 100, 4, 5}}, {.seconds = {2, 20, 200, 4, 50}});
  CHECK(std::tuple(speedup.low, speedup.median, speedup.high) == std::tuple(2, 2, 2));
}

TEST_CASE("a file that is missing, broken, newer or of another device is refused, and stays") {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "speeds.json";
  const std::string bench = "bench cholesky --sizes 4 --variant cholesky/fast --device emu32 --baseline " + word(path);
  CHECK_SAYS(cli(bench), "record it with --update");
  REQUIRE(cli(bench + " --update").status == 0);
  const Reply unmatched = cli(bench + " --worlds 5");
  CHECK(unmatched.status == 2);
  CHECK(unmatched.json.at("outcome") == "incomplete");
  CHECK_SAYS(unmatched, "no baseline: cholesky/fast n=4 worlds=5");
  const Json good = Json::parse(read_text(path));
  const auto changed = [&](const Json& patch) {
    Json file = good;
    file.merge_patch(patch);
    return file.dump();
  };
  for (const auto& [text, cause] :
       std::map<std::string, std::string>{{"{", "parse error"},
                                          {"[]", "no baseline of bench"},
                                          {changed({{"format_version", 2}}), "format_version is 2"},
                                          {changed({{"device", "other"}}), "device is 'other'"},
                                          {changed({{"speeds", {{"x", {{"low_us", -1}}}}}}), "low_us of 'x'"}}) {
    write_file(path, text);
    const Reply reply = cli(bench + " --update");
    REQUIRE_STATUS(reply, 2);
    CHECK_SAYS(reply, path.string());
    CHECK_SAYS(cli(bench), cause);
    CHECK(read_text(path) == text);
  }
}

TEST_SUITE_BEGIN("device/bench");

TEST_CASE("bench reports no time for a wrong result") {
  const std::string bench =
      "bench cholesky --sizes 20 --worlds 40 --repeats 2 --variant cholesky/tile16-fused --device " + device();
  const Reply honest = cli(bench);
  REQUIRE_STATUS(honest, 0);
  for (const Json& timing : honest.json.at("timings")) CHECK(timing.at("median_us") > 0);
  const Reply faulty = cli(bench + " --fault P5");
  REQUIRE_STATUS(faulty, 1);
  CHECK(faulty.json.at("timings").back().at("verdict") == "fail");
  CHECK_FALSE(faulty.json.at("timings").back().contains("median_us"));
}

TEST_CASE("bench reports no time for a wrong step, though its state is finite") {
  const std::string bench = "bench step humanoid --worlds 2 --repeats 3 --device " + device();
  CHECK(cli(bench).status == 0);
  const Reply faulty = cli(bench + " --fault lost-armature");
  CHECK(faulty.status == 1);
  CHECK_SAYS(faulty, "dynamics/on-chip fails");
  CHECK_FALSE(faulty.json.at("timings").back().contains("mean_us"));
}

TEST_CASE("bench refuses a choice that would have no effect") {
  for (const auto& [arguments, cause] :
       {std::pair("step --variant solve/graph", "takes no --variant"),
        {"step --precision 64", "no --precision 64"},
        {"step --fault P9", "which the pipeline 'fast' does not have"},
        {"cholesky --pipeline plain", "only for bench step"},
        {"cholesky --variant cholesky/fast --variant solve/fast", "solve/fast matches no variant that"},
        {"catalogue --variant cholesky/fast --variant cholesky/tile16", "cholesky/fast matches no variant that"},
        {"cholesky --variant cholesky/fast --against cholesky/tile16 --fault P9", "would not reach"},
        {"cholesky --variant cholesky/fast --fault P9", "would not reach"}}) {
    const Reply reply = cli(fmt::format("bench {} --device {}", arguments, device()));
    CHECK(reply.status == 2);
    CHECK_SAYS(reply, cause);
  }
}

TEST_CASE("bench gives no ratio to a variant whose result is wrong") {
  const std::string bench =
      "bench cholesky --sizes 20 --worlds 40 --repeats 2 --variant cholesky/fast --against cholesky/tile16-fused "
      "--device " +
      device();
  const Json honest = cli(bench).json.at("timings").back().at("against");
  CHECK(honest.at("low") <= honest.at("speedup"));
  CHECK(honest.at("speedup") <= honest.at("high"));
  const Reply faulty = cli(bench + " --fault P5");
  REQUIRE_STATUS(faulty, 1);
  CHECK_FALSE(faulty.json.at("timings").back().at("against").contains("speedup"));
}

TEST_CASE("a baseline fails a stage or a step that is far slower, and takes no wrong result") {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "speeds.json";
  const std::string options = " --repeats 2 --baseline " + word(path) + " --device " + device();
  const std::string stage = "bench cholesky --sizes 20 --variant cholesky/tile16-fused --worlds ";
  const std::vector<std::string> commands{stage + "4" + options, "bench step quadruped --worlds 1" + options};
  for (const std::string& command : commands) REQUIRE(cli(command + " --update").status == 0);
  const std::string recorded = read_text(path);
  CHECK(cli(commands[0] + " --update --fault P5").status == 1);
  CHECK(read_text(path) == recorded);
  CHECK(cli(stage + "5" + options).status == 2);

  scale_speeds(path, 1e4);
  for (const std::string& command : commands) CHECK(cli(command).status == 0);
  scale_speeds(path, 1e-8);
  for (const std::string& command : commands) {
    const Reply reply = cli(command);
    REQUIRE_STATUS(reply, 1);
    CHECK_SAYS(reply, "slower than the baseline");
  }
}

TEST_CASE("every pair of the catalogue is timed") {
  const Reply reply = cli("bench catalogue --worlds 2 --repeats 1 --device " + device());
  REQUIRE_STATUS(reply, 0);
  CHECK(reply.json.at("timings").size() == catalogue().size());
  for (const Json& entry : reply.json.at("timings")) {
    if (entry.at("reason") != "cholesky/blocked-upper-cublasdx is not built for this device")
      CHECK_MESSAGE(entry.at("against").contains("speedup"), entry.dump());
  }
}

TEST_CASE("P9 changes no bit") {
  CHECK(cli("verify humanoid --variant hessian/shared-tiled --variant cholesky/serial --fault P9 --device " + device())
            .status == 0);
}

TEST_CASE("but a baseline catches it on a GPU" * doctest::test_suite("long/speed-pitfall")) {
  const TemporaryFolder folder;
  for (const std::string what : {"hessian --sizes 126 --variant hessian/shared-tiled --worlds 1024",
                                 "cholesky --sizes 16 --variant cholesky/serial --worlds 8192"}) {
    // Both sides have the module with the faults, so that only P9 differs.
    const std::string bench =
        fmt::format("bench {} --device {} --module {} --baseline {}", what, device(),
                    word(Module::path_of(device() + "-faults")), word(folder.path() / "speeds.json"));
    REQUIRE(cli(bench + " --update").status == 0);
    const Reply honest = cli(bench);
    CHECK_MESSAGE(honest.status == 0, honest.text);
    const Reply slower = cli(bench + " --fault P9");
    CHECK_SAYS(slower, "slower than the baseline");
    MESSAGE(slower.json.at("timings").back().at("reason").dump());
  }
}

TEST_SUITE_END();

}  // namespace truestep::testing
