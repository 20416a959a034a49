// Which launches of a step may run side by side.
#include "harness/steppers/dependencies.hpp"

#include "harness/cases/goldens.hpp"
#include "harness/cases/library.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

using Awaited = std::vector<std::vector<std::int32_t>>;

bool waits_for(const Awaited& awaited, std::size_t link, std::size_t earlier) {
  std::set<std::size_t> reached{link};
  for (std::size_t at = link; at > earlier; --at) {
    if (reached.contains(at)) reached.insert(awaited[at].begin(), awaited[at].end());
  }
  return reached.contains(earlier);
}

}  // namespace

TEST_SUITE_BEGIN("unit/dependencies");

TEST_CASE("two links keep their order if one writes what the other uses") {
  const Variant any = emulator(32).load_module(false).instrument("watch");
  const auto link = [&](const std::string& read, const std::string& written) {
    return Link{find_stage("rows"), any, {{"in", read}}, {{"out", written}}};
  };
  const auto is_ordered = [](const Link& first, const Link& second) {
    return awaited_links(std::vector{first, second}) == Awaited{{}, {0}};
  };
  CHECK(is_ordered(link("a", "b"), link("b", "c")));
  CHECK(is_ordered(link("a", "b"), link("c", "a")));
  CHECK(is_ordered(link("a", "b"), link("c", "b")));
  CHECK_FALSE(is_ordered(link("a", "b"), link("a", "c")));
  CHECK(is_ordered(Link{nullptr, any, {{"seen", "a"}}}, link("a", "c")));
  CHECK(awaited_links(std::vector{link("a", "b"), link("b", "c"), link("c", "b")}) == Awaited{{}, {0}, {1}});
}

TEST_CASE("the mass stages run beside collision and rows, and the solve waits for them all") {
  const Scenario scenario("humanoid", load_golden(Library({}).select({"humanoid"}).front().golden));
  const Pipeline pipeline("fast", scenario, emulator(32));
  const Wiring wiring(scenario, pipeline, {.screen = true}, 0);
  const Awaited awaited = awaited_links(wiring.links);
  std::map<std::string, std::size_t> link_of;
  for (const Segment& segment : wiring.segments) link_of[segment.stage->name()] = segment.own;
  for (const char* stage : {"collision", "contact-sort", "rows"})
    CHECK_FALSE(waits_for(awaited, link_of.at(stage), link_of.at("mass-factor")));
  for (std::size_t link = 0; link < link_of.at("solve"); ++link) CHECK(waits_for(awaited, link_of.at("solve"), link));
}

TEST_SUITE_END();

}  // namespace truestep::testing
