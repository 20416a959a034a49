// `solve/fast` on worlds of several trees, each of which may get a tile and a warp of its own.
#include <numeric>

#include "harness/stages/stage_data.hpp"
#include "tests/support/kernels.hpp"
#include "truestep/contract.hpp"

namespace truestep::testing {
namespace {

enum class Twist { none, row_of_zeros, joining_row, idle_tree, crowded_tree, too_many_rows };

// The robot and the row that each row of the world is a copy of.
std::vector<std::pair<int, int>> deal_rows(const Arrays& robots, int count, Twist twist) {
  std::vector<std::pair<int, int>> sources;
  for (int row = 0; row < robots.at("efc_D").extent(1); ++row) {
    for (int robot = twist == Twist::idle_tree ? 1 : 0; robot < count; ++robot) {
      const int copies = twist == Twist::too_many_rows ? 16 : (twist == Twist::crowded_tree && robot == 1 ? 5 : 1);
      if (row < robots.at("nefc").get(robot)) sources.insert(sources.end(), copies, {robot, row});
    }
  }
  return sources;
}

// Samples of one robot side by side, each as one tree, with their rows dealt in turn.
Arrays side_by_side(const Arrays& robots, int count, Twist twist) {
  const int size = robots.at("M").extent(1);
  const int n = count * size;
  const auto sources = deal_rows(robots, count, twist);
  const auto rows = std::ssize(sources);
  Arrays world{{"M", Array(Type::float32, {n, n})},
               {"efc_J", Array(Type::float32, {rows, n})},
               {"qfrc_smooth", Array(Type::float32, {n})},
               {"nefc", filled(Type::int32, {}, rows)}};
  world["dof_parentid"] = Array(Type::int32, {n});
  for (int dof = 0; dof < n; ++dof) {
    world["dof_parentid"].set(dof, dof % size == 0 ? -1 : dof - 1);
    world["qfrc_smooth"].set(dof, robots.at("qfrc_smooth")[dof / size].get(dof % size));
    for (int k = 0; k < size; ++k)
      world["M"][dof].set(dof / size * size + k, robots.at("M")[dof / size][dof % size].get(k));
  }
  for (const char* name : {"efc_D", "efc_aref", "efc_type", "efc_frictionloss"}) {
    Array& values = world[name] = Array(robots.at(name).type(), {rows});
    for (int row = 0; row < rows; ++row) values.set(row, robots.at(name)[sources[row].first].get(sources[row].second));
  }
  for (int row = 0; row < rows - (twist == Twist::row_of_zeros ? 1 : 0); ++row) {
    const auto [robot, own] = sources[row];
    for (int k = 0; k < size; ++k) world["efc_J"][row].set(robot * size + k, robots.at("efc_J")[robot][own].get(k));
  }
  if (twist == Twist::joining_row) {
    world["efc_type"].set(rows - 1, row_type::equality);
    for (const int dof : {0, n - 1}) world["efc_J"][rows - 1].set(dof, 1);
  }
  return world;
}

}  // namespace

TEST_SUITE_BEGIN("device/tiles");

TEST_CASE("tiles are right however the rows fall, and keep their bits in a small window") {
  const Stage& stage = *find_stage("solve");
  for (const auto& [scene, count] :
       std::map<std::string, int>{{"humanoid", 3}, {"quadruped", 4}, {"condims", 3}, {"workshop", 3}}) {
    const Arrays all = from_library("solve", scene).in;
    std::vector<int> with_most_rows(sample_count(all));
    std::iota(with_most_rows.begin(), with_most_rows.end(), 0);
    std::ranges::stable_sort(with_most_rows, std::greater(), [&](int sample) { return all.at("nefc").get(sample); });
    std::vector<Arrays> worlds;
    for (const Twist twist : {Twist::none, Twist::row_of_zeros, Twist::joining_row, Twist::idle_tree,
                              Twist::crowded_tree, Twist::too_many_rows})
      worlds.push_back(side_by_side(gather(all, with_most_rows), count, twist));
    Arrays in = stack(worlds);
    stage.add_defaults(in);
    const Arrays call = call_for("solve/fast", in);
    const Arrays out = run("solve/fast", {call}).back();
    const std::string name = scene;
    INFO(name);
    const auto verdicts = verdicts_of("solve", call, out, compute_truth(stage, in));
    CHECK(verdicts.contains("gate-shipped"));
    for (const auto& verdict : verdicts) CHECK_MESSAGE(verdict.second == Verdict::pass, verdict.first);
    CHECK(run("solve/fast:on-chip=0", {call}).back() == out);
    // A wrong H would still converge, but not as soon.
    const Array plain = run("solve/monolith", {call}).back().at("solver_niter");
    for (int world = 0; world < plain.extent(0); ++world)
      CHECK(out.at("solver_niter").get(world) <= plain.get(world) + 2);
  }
}

TEST_CASE("every world is solved once, when the batch is ordered by several blocks") {
  const Arrays in = from_library("solve", "humanoid").in;
  std::vector<int> samples(301);
  for (int world = 0; world < std::ssize(samples); ++world) samples[world] = world % sample_count(in);
  const auto solved = [](const Arrays& worlds) { return run("solve/fast", {call_for("solve/fast", worlds)}).back(); };
  CHECK(solved(gather(in, samples)) == gather(solved(in), samples));
}

TEST_SUITE_END();

}  // namespace truestep::testing
