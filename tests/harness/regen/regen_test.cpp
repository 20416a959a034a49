#include "harness/cases/goldens.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

const std::string small = "goldens/families/small_n18.h5";

// As if an earlier reference had given another truth: the hashes are in order.
void shift_truth(const fs::path& path, const std::string& stage, const std::string& name, double relative) {
  Golden golden = open_golden(path);
  Array values = golden.stages.at(stage).truth.at(name)[1];
  values.set(0, values.get(0) * (1 + relative));
  write_golden_file(path, golden);
}

}  // namespace

TEST_SUITE_BEGIN("unit/regen");

TEST_CASE("regen gives the same bytes on any number of threads, and leaves current files untouched") {
  const ScratchLibrary one;
  const ScratchLibrary many;
  REQUIRE(one.cli("regen --jobs 1").status == 0);
  REQUIRE(many.cli("regen --jobs 7").status == 0);
  CHECK(bytes_of(one.path(small)) == bytes_of(many.path(small)));

  const auto long_ago = fs::last_write_time(one.path(small)) - std::chrono::hours(24);
  fs::last_write_time(one.path(small), long_ago);
  CHECK_SAYS(one.cli("regen"), "0 of 2 goldens rewritten");
  CHECK(one.cli("regen --recapture").status == 0);
  CHECK((fs::last_write_time(one.path(small)) == long_ago));
}

TEST_CASE("regen --check names why a golden is stale and writes nothing, and regen mends it") {
  const ScratchLibrary library;
  REQUIRE(library.cli("regen").status == 0);
  std::string cause;
  SUBCASE("another truth") {
    shift_truth(library.path(small), "hessian", "H", 1e-3);
    cause = "the reference gives another truth";
  }
  SUBCASE("an edited truth") {
    tamper(library.path(small), [](Arrays& arrays) { arrays.at("/cholesky/truth/x").set(3, 7); });
    cause = "damaged or was edited";
    CHECK(library.cli("verify").status == 2);
  }
  SUBCASE("another recipe") {
    write_file(library.path("cases/small.toml"), read_text(library.path("cases/small.toml")) + "seed = 9\n");
    cause = "the manifest's recipe has changed";
    CHECK_SAYS(library.cli("verify"), "truestep regen small_n5");
  }
  SUBCASE("no golden") {
    fs::remove(library.path(small));
    cause = "it has no golden";
  }
  const std::string before = bytes_of(library.path(small));
  const Reply check = library.cli("regen --check");
  REQUIRE_STATUS(check, 1);
  CHECK_SAYS(check, "small_n18: stale, because");
  CHECK_SAYS(check, cause);
  CHECK(bytes_of(library.path(small)) == before);

  CHECK_SAYS(library.cli("regen"), "small_n18: rewritten");
  CHECK(library.cli("regen --check").status == 0);
}

TEST_CASE("regen and diff say what moved, in units of the bound") {
  const ScratchLibrary library;
  REQUIRE(library.cli("regen").status == 0);
  fs::copy_file(library.path(small), library.path("new.h5"));
  const std::string diff = fmt::format("diff {} {}", word(library.path(small)), word(library.path("new.h5")));
  CHECK(cli(diff).status == 0);

  // On the diagonal every term is positive, so the bound is γ(k + 2) of the entry itself.
  const auto state = open_golden(library.path(small)).stages.at("hessian").in.at("efc_state")[1].clone();
  const auto active = std::count(state.values<std::int32_t>().begin(), state.values<std::int32_t>().end(), 1);
  shift_truth(library.path(small), "hessian", "H", 5 * static_cast<double>(active + 2) * 0x1p-24);
  shift_truth(library.path(small), "cholesky", "x", 1e-9);

  const Reply compared = cli(diff);
  REQUIRE_STATUS(compared, 1);
  CHECK_SAYS(compared, "hessian/truth/H: 5 times the bound in sample 1; 1 of 1620 entries moved, most H[1,0,0]");
  const Json& of_x = compared.json.at("changes").at(0);
  CHECK(of_x.at("array") == "truth/x");
  CHECK((of_x.at("ratio") > 1e-6 && of_x.at("ratio") < 1e-2));
  CHECK_SAYS(library.cli("regen"), "hessian/truth/H: 5 times the bound");
  CHECK(bytes_of(library.path(small)) == bytes_of(library.path("new.h5")));

  const Reply unlike =
      cli(fmt::format("diff {} {}", word(library.path("goldens/families/small_n5.h5")), word(library.path(small))));
  REQUIRE_STATUS(unlike, 1);
  CHECK_SAYS(unlike, "cholesky/in/H: the shape was [5,5,5], and is [5,18,18]");
}

TEST_CASE("regen replaces an unreadable golden only when told to, and reports one without a case") {
  const ScratchLibrary library;
  REQUIRE(library.cli("regen").status == 0);
  fs::resize_file(library.path(small), 3000);
  const Reply refused = library.cli("regen");
  REQUIRE_STATUS(refused, 2);
  CHECK_SAYS(refused, "truncated");
  CHECK(library.cli("regen --recapture").status == 0);

  fs::copy_file(library.path(small), library.path("goldens/families/forgotten.h5"));
  const Reply check = library.cli("regen --check");
  REQUIRE_STATUS(check, 1);
  CHECK_SAYS(check, "forgotten.h5 belongs to no case");
}

TEST_CASE("a regen that is killed leaves every golden whole") {
  const ScratchLibrary library;
  REQUIRE(library.cli("regen").status == 0);
  shift_truth(library.path(small), "hessian", "H", 1e-3);
  const std::string before = bytes_of(library.path(small));
  // The signal for a file past its size limit kills the process in the middle of the write.
  CHECK(shell("ulimit -c 0; ulimit -f 4; truestep regen --library " + word(library.path(""))).status > 128);
  CHECK(bytes_of(library.path(small)) == before);
  CHECK(library.cli("regen").status == 0);
  CHECK(library.cli("regen --check").status == 0);
}

TEST_CASE("a stage's inputs are linked to the earlier stages' only if they are its own settings, well formed") {
  const Golden whole = load_golden(Library({}).select({"liftoff_zero_rows"}).front());
  const auto refusal = [&](const std::string& stage, const std::string& array) {
    Golden golden = whole;
    golden.stages.at(stage).in = {{array, filled(Type::int32, {1}, 0)}};
    CHECK_THROWS_WITH_AS(compute_golden(golden, "mine.h5"), doctest::Contains(("mine.h5: /" + stage + "/in").c_str()),
                         InputError);
  };
  refusal("noslip", "efc_type");
  refusal("noslip", "noslip_iterations");
  refusal("rows", "tree_asleep");
}

TEST_SUITE_END();

}  // namespace truestep::testing
