// Shards, and the report that joins them.
#include "harness/core/text.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

// Runs the shards of a command, and returns the paths of their results as words.
std::vector<std::string> run_shards(const TemporaryFolder& folder, const std::string& command, int count,
                                    int status = 0) {
  std::vector<std::string> parts;
  for (int number = 1; number <= count; ++number) {
    parts.push_back(word(folder.path() / fmt::format("{}.json", number)));
    REQUIRE_STATUS(shell(fmt::format("truestep {} --shard {}/{} --json {}", command, number, count, parts.back())),
                   status);
  }
  return parts;
}

std::multiset<std::string> results_of(const Json& json) {
  std::multiset<std::string> all;
  for (const Json& result : json.at("results"))
    all.insert(to_text(
        {result.at("case"), result.at("variant"), result.at("check"), result.at("verdict"), result.at("hash")}));
  return all;
}

}  // namespace

TEST_SUITE_BEGIN("unit/report");

TEST_CASE("the shards of a verify are the whole of it, and a missing or a double one is noticed") {
  const TemporaryFolder folder;
  const std::string command = "verify quadruped conditioned_n16 --variant 'cholesky/*' --device emu32";
  const std::vector<std::string> parts = run_shards(folder, command, 3);
  const Reply merged = cli("report " + join(parts, " "));
  REQUIRE_STATUS(merged, 0);
  CHECK(results_of(merged.json) == results_of(cli(command).json));

  const fs::path page = folder.path() / "page.html";
  const Reply incomplete = cli(fmt::format("report {} {} --html {}", parts[0], parts[2], word(page)));
  REQUIRE_STATUS(incomplete, 2);
  CHECK_SAYS(incomplete, "shard 2/3 of `verify");
  CHECK(read_text(page).find("Missing: shard 2/3") != std::string::npos);
  const Reply doubled = cli(fmt::format("report {0} {0}", parts[0]));
  REQUIRE_STATUS(doubled, 2);
  CHECK_SAYS(doubled, "it is shard 1/3, and so is");
}

TEST_CASE("the shards of a rollout take its worlds, and a failure in one fails the report") {
  const TemporaryFolder folder;
  const std::string command = "rollout settling --steps 20 --worlds 4 --device emu32";
  const Reply merged = cli("report " + join(run_shards(folder, command, 2), " "));
  REQUIRE_STATUS(merged, 0);
  CHECK(merged.json.at("samples") == cli(command).json.at("samples"));
  const fs::path summary = folder.path() / "summary.md";
  const Reply failed =
      cli(fmt::format("report {} --markdown {}", join(run_shards(folder, command + " --fault tf32-product", 2, 1), " "),
                      word(summary)));
  REQUIRE_STATUS(failed, 1);
  const std::string text = read_text(summary);
  CHECK(text.find("**Fail: ") < text.find("| Why |"));
  CHECK(text.find("| Why |") < text.find("| Stage |"));
}

TEST_CASE("what is no shard or no result is refused") {
  const TemporaryFolder folder;
  write_file(folder.path() / "cut.json", R"({"schema": 1, "dev)");
  write_file(folder.path() / "newer.json", R"({"schema": 2, "device": {}})");
  for (const auto& [arguments, cause] :
       std::vector<std::pair<std::string, std::string>>{{"verify --shard 4/3", "4/3"},
                                                        {"verify --shard half", "half"},
                                                        {"report " + word(folder.path() / "cut.json"), "cut.json"},
                                                        {"report " + word(folder.path() / "newer.json"), "schema 2"}}) {
    const Reply reply = cli(arguments);
    CHECK_MESSAGE(reply.status == 2, reply.text);
    CHECK_SAYS(reply, cause);
  }
}

TEST_CASE("CTest gives each test a card of its own from the resource file") {
  const TemporaryFolder folder;
  const fs::path resources = folder.path() / "gpus.json";
  REQUIRE_STATUS(cli("list devices --resources " + word(resources)), 0);
  Json spec = Json::parse(read_text(resources));
  REQUIRE(spec.at("local").at(0).at("gpus").at(0).at("id") == "0");
  spec["local"][0]["gpus"] = {{{"id", "57"}, {"slots", 1}}};
  write_file(resources, to_text(spec));
  write_file(folder.path() / "CTestTestfile.cmake",
             fmt::format("set(root [[{0}]])\ninclude([[{0}/{1}]])", installation_root().string(),
                         fs::is_symlink(installation_root() / "share/truestep") ? "share/truestep/tests/discover.cmake"
                                                                                : "CTestTestfile.cmake"));
  const Reply reply = shell(fmt::format("ctest --test-dir {} -V -R cuda:cholesky/serial --resource-spec-file {}",
                                        word(folder.path()), word(resources)));
  CHECK_SAYS(reply, "device not present: cuda:57");
}

TEST_SUITE_END();

}  // namespace truestep::testing
