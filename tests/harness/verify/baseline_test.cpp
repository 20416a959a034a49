#include "harness/verify/baseline.hpp"

#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

const std::string serial = " --variant cholesky/serial --device emu32";
const std::string file = "goldens/baselines/cholesky/serial.json";

Verdict verdict_after(const std::vector<double>& factors) {
  Measurement recorded;
  Measurement now;
  for (const double factor : factors) {
    recorded.errors["bound-L"].push_back(0.05);
    now.errors["bound-L"].push_back(0.05 * factor);
  }
  return compare_errors(recorded, now).verdict;
}

}  // namespace

TEST_SUITE_BEGIN("unit/baselines");

TEST_CASE("an error is worse only if it has more than doubled, and steadily") {
  CHECK(verdict_after({3, 3.2, 2.9, 3.1}) == Verdict::fail);
  CHECK(verdict_after({1.8, 1.9, 1.8, 1.9}) == Verdict::pass);
  CHECK(verdict_after({100, 1, 0.8, 1.1}) == Verdict::pass);
  CHECK(verdict_after({0.1, 0.1, 0.1, 0.1}) == Verdict::pass);
  CHECK(verdict_after({9, 9}) == Verdict::skipped);
}

TEST_CASE("only baseline --update writes a baseline, and only from a run that passes") {
  const ScratchLibrary library;
  REQUIRE(library.cli("regen").status == 0);
  CHECK(library.cli("verify" + serial).checks("skipped") == std::set<std::string>{"baseline-bits"});
  CHECK(library.cli("baseline" + serial).status == 1);
  CHECK(library.cli("baseline --update --fault lost-bits" + serial).status == 2);
  // No kernel answers within so short a time on a system of this size.
  write_file(library.path("cases/large.toml"),
             "generator = \"matrices\"\nsizes = [200]\nsamples = [\"\", \"\", \"\", \"\"]\n");
  REQUIRE(library.cli("regen").status == 0);
  const Reply failing = library.cli("baseline large --update --timeout 0.001" + serial);
  REQUIRE_STATUS(failing, 1);
  CHECK_SAYS(failing, "No baseline was written");
  CHECK_FALSE(fs::exists(library.path("goldens/baselines")));

  REQUIRE(library.cli("baseline small --update" + serial).status == 0);
  const Reply compared = library.cli("baseline small" + serial);
  REQUIRE_STATUS(compared, 0);
  CHECK(compared.checks("pass").contains("baseline-bits"));
  CHECK_SAYS(library.cli("baseline small --update" + serial), "wrote 0 files");
}

TEST_CASE("a baseline that is changed, outdated, damaged or newer says so") {
  const ScratchLibrary library;
  REQUIRE(library.cli("regen").status == 0);
  REQUIRE(library.cli("baseline --update" + serial).status == 0);
  Json stored = Json::parse(read_text(library.path(file)));
  const auto verify_with = [&](const std::string& text) {
    write_file(library.path(file), text);
    return library.cli("verify" + serial);
  };

  stored["cases"]["small_n5 float32"]["hashes"][3] = "0";
  const Reply changed = verify_with(stored.dump());
  CHECK(changed.checks("fail") == std::set<std::string>{"baseline-bits"});
  CHECK_SAYS(changed, "on small_n5, sample 3");
  CHECK(library.cli("verify --sample 2" + serial).status == 0);
  CHECK(library.cli("verify --sample 3" + serial).status == 1);

  stored["cases"]["small_n5 float32"]["inputs"] = "0";
  CHECK_SAYS(verify_with(stored.dump()), "the baseline is of other inputs");
  CHECK_SAYS(verify_with(stored.dump().substr(0, 90)), "serial.json is not a whole baseline");
  stored["format_version"] = 2;
  CHECK_SAYS(verify_with(stored.dump()), "format_version 2");
}

TEST_SUITE_END();

}  // namespace truestep::testing
