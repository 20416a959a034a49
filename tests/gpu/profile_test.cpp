// The fast-math profile, the share of samples that is judged, and models from outside the library.
#include "harness/cases/library.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

// These scenes have a geom with adhesion, which these stages do not cover.
bool lacks_stage(const std::string& name, const std::string& stage) {
  return std::set<std::string>{"condims", "condims_elliptic"}.contains(name) &&
         std::set<std::string>{"dynamics", "collision", "rows", "integrate"}.contains(stage);
}

// Of the samples that the variants of a stage take, by case.
void require_nine_tenths_judged(const Reply& reply, const std::set<std::string>& exempt) {
  std::map<std::pair<std::string, std::string>, Coverage> shares;
  for (const Json& run : reply.json.at("runs"))
    shares[{run.at("case"), stage_of(run.at("variant"))}] += run.get<Coverage>();
  for (const auto& [key, coverage] : shares) {
    const std::string run = key.first + ", " + key.second;
    INFO(run);
    CHECK((coverage.seen() == 0) == lacks_stage(key.first, key.second));
    if (!exempt.contains(key.first)) CHECK(10 * coverage.judged >= 9 * coverage.seen());
  }
}

std::string hash_of(const Reply& reply, const std::string& variant) {
  for (const Json& result : reply.json.at("results")) {
    if (result.at("variant") == variant) return result.at("hash");
  }
  return "";
}

std::set<std::string> declared_beyond_float32() {
  std::set<std::string> names;
  for (const Case& one : Library({}).select({})) {
    if (one.beyond_float32) names.insert(one.name);
  }
  return names;
}

}  // namespace

TEST_SUITE_BEGIN("device/fast-math");

TEST_CASE("static shapes keep the monolith's bits, unless their sums may be reassociated") {
  for (const std::string profile : {"strict", "fast-math"}) {
    const Reply reply =
        cli(fmt::format("verify humanoid --variant 'solve/static-*' --variant solve/monolith --profile {} --device {}",
                        profile, device()));
    REQUIRE_STATUS(reply, 0);
    CHECK(reply.json.at("results").at(0).at("profile") == profile);
    CHECK(hash_of(reply, "solve/static-elementwise") == hash_of(reply, "solve/monolith"));
    const bool same = hash_of(reply, "solve/static-all") == hash_of(reply, "solve/monolith");
    MESSAGE("in the ", profile, " profile solve/static-all has ", std::string(same ? "the monolith's" : "other"),
            " bits");
    if (profile == "strict" || device().starts_with("emu")) CHECK(same == (profile == "strict"));
  }
}

TEST_CASE("every variant holds its bounds in the fast-math profile") {
  const Reply reply =
      cli("verify quadruped condims_elliptic row_types_n35 forests_n131 --profile fast-math --device " + device());
  REQUIRE_STATUS(reply, 0);
  CHECK_SAYS(reply, "in the fast-math profile");
  CHECK_FALSE(reply.checks("pass").contains("baseline-bits"));
  CHECK(cli("verify humanoid --profile fast-math --fault P1 --device " + device()).status == 2);
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("full/library");

TEST_CASE("in both profiles, some variant of each stage takes every case, and nine tenths of it are judged") {
  for (const std::string profile : {"strict", "fast-math"}) {
    const Reply reply = cli(fmt::format("verify --profile {} --device {}", profile, device()));
    REQUIRE_STATUS(reply, 0);
    require_nine_tenths_judged(reply, declared_beyond_float32());
  }
}

TEST_SUITE_END();

}  // namespace truestep::testing
