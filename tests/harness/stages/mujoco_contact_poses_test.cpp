// The judge of contacts in hard poses, both ways: on the contacts of our kernel and of MuJoCo, and on those made wrong.
#include <fmt/ranges.h>

#include "harness/stages/collision/judge.hpp"
#include "reference/collision/contact_slack.hpp"
#include "tests/support/contact_scene.hpp"

namespace truestep::testing {
namespace {

constexpr int poses_of_one_size = 8;

// Where MuJoCo 3.12 is wrong in float64. Each has a scene of round numbers that shows it.
struct FaultOfMujoco {
  const char *name, *bodies;
  std::set<std::string> checks;
  bool (*applies)(const reference::ShapePair& pair, int contacts);
  bool mended = true;  // in MuJoCo 4.2

  [[nodiscard]] bool is_in_this_release() const { return !mended || mj_version() < 4'002'000; }
};

const std::vector<FaultOfMujoco> faults_of_mujoco{
    // The capsule's lowest point is at 0.09, and the box reaches up to 0.1.
    {"a capsule of a large radius sinks into a box",
     R"(<geom type="box" size=".1 .1 .1"/><body pos="0 0 3.59"><freejoint/><geom type="capsule" size="3 .5"/></body>)",
     {"presence"},
     [](const auto& pair, int) { return pair.is(shape::capsule, shape::box) && pair.a.radius > 1; }},
    // Both have their centres at the origin.
    {"a capsule whose axis pierces a box has a shallow contact or none",
     R"(<geom type="box" size=".2 .2 .02"/><body><freejoint/><geom type="capsule" size=".03 .1"/></body>)",
     {"presence", "depth"},
     [](const auto& pair, int) { return pair.is(shape::capsule, shape::box) && pair.core_distance < 0; }},
    // Its centre is over the top face, and its one contact is on an edge of that face.
    {"a capsule that lies across a face tips over one contact",
     R"(<geom type="box" size=".1 .1 .1"/><body pos="0 .02 .149" euler="0 0 45"><freejoint/>
        <geom type="capsule" size=".05 .2" euler="0 90 0"/></body>)",
     {"support"},
     [](const auto& pair, int contacts) { return pair.is(shape::capsule, shape::box) && contacts == 1; },
     false},
    // The axes are 0.09 apart, and the radii add up to 0.1.
    {"a capsule passes through a long one that is parallel to it",
     R"(<body euler="45 25 0"><geom type="capsule" size=".05 20"/></body><body euler="45 25 0"><freejoint/>
        <geom type="capsule" size=".05 .1" pos=".09 0 1"/></body>)",
     {"presence"},
     [](const auto& pair, int) {
       return pair.is(shape::capsule, shape::capsule) && std::max(pair.a.half[2], pair.b.half[2]) > 1 &&
              length(cross(pair.a.axes[2], pair.b.axes[2])) < 1e-6;
     }}};

const FaultOfMujoco* find_fault_of_mujoco(const std::string& check, const Arrays& in, const Arrays& out) {
  const reference::ShapePair pair = shape_pair_of(*ModelView(in), in, {0, 1});
  const auto found = std::ranges::find_if(faults_of_mujoco, [&](const FaultOfMujoco& fault) {
    return fault.is_in_this_release() && fault.checks.contains(check) && fault.applies(pair, integer(out, "ncon"));
  });
  return found == faults_of_mujoco.end() ? nullptr : &*found;
}

class PoseStudy {
 public:
  // Capsules and boxes have most of the ways to go wrong, so their pairs get more sizes.
  PoseStudy(std::uint64_t seed, int sizes, int sizes_of_hard_pairs) : random_(seed) {
    for (const auto& [first, first_name] : shape_names) {
      for (const auto& [second, second_name] : shape_names) {
        if (second < first || second == shape::plane) continue;
        for (const std::string& kind : pose_kinds) {
          for (int size = 0; size < (first >= shape::capsule ? sizes_of_hard_pairs : sizes); ++size)
            try_poses({first, second}, kind);
        }
        const std::string names = fmt::format("{} and {}", first_name, second_name);
        for (const std::string fault : {"dropped", "reversed", "shifted"})
          CHECK_MESSAGE(tried_in_pair_[fault] > 0, names, " never had contacts ", fault);
        tried_in_pair_.clear();
      }
    }
  }

  void print() const {
    fmt::print("{} poses\n", poses_);
    for (const auto& [what, count] : counts_) fmt::print("{:7} {}\n", count, what);
    for (const auto& [what, ratio] : worst_)
      fmt::print("{:7.2f} of the bound, at worst and with no slack: {}\n", ratio, what);
  }

 private:
  void try_poses(std::array<int, 2> types, const std::string& kind) {
    PoseMaker maker(types, kind, random_);
    ContactScene scene(maker.xml());
    std::vector<Arrays> inputs;
    std::vector<Arrays> of_mujoco;
    for (int pose = 0; pose < poses_of_one_size; ++pose) {
      scene.place(maker.next());
      inputs.push_back(scene.inputs());
      of_mujoco.push_back(scene.of_mujoco());
    }
    const Arrays ours = run("collision/parallel", {stack(inputs)}).back();
    for (int pose = 0; pose < poses_of_one_size; ++pose, ++poses_) {
      where_ = fmt::format("pose {} ({}, {} and {})", poses_, kind, shape_names.at(types[0]), shape_names.at(types[1]));
      const Arrays& in = inputs[pose];
      passes("ours, as sharp", in, sample_of(ours, pose), true);
      if (passes("ours", in, sample_of(ours, pose))) try_faults("ours", in, sample_of(ours, pose));
      if (passes("MuJoCo", in, of_mujoco[pose])) try_faults("MuJoCo", in, of_mujoco[pose]);
    }
  }

  bool passes(const std::string& who, const Arrays& in, const Arrays& out, bool sharp = false) {
    bool all = true;
    for (const auto& [check, finding] : contact_findings(in, out, sharp)) {
      const bool passed = finding.verdict == Verdict::pass;
      all = all && passed;
      if (const auto* fault = !passed && who == "MuJoCo" ? find_fault_of_mujoco(check, in, out) : nullptr) {
        ++counts_[fmt::format("MuJoCo is wrong: {}", fault->name)];
        continue;
      }
      const std::string failure = fmt::format("{} fails {} in {}, of the sizes {}: {}", who, check, where_,
                                              fmt::join(in.at("geom_size").values<float>(), " "), finding.reason);
      CHECK_MESSAGE(passed, failure);
      if (!passed || sharp) continue;
      if (!finding.rule.empty()) ++counts_[fmt::format("{} needs a slack for {}", who, check)];
      double& worst = worst_[fmt::format("{}, {}", who, check)];
      if (finding.rule.empty()) worst = std::max(worst, finding.ratio.value_or(0));
    }
    return all;
  }

  // Makes right contacts wrong in each way that the pose can show.
  void try_faults(const std::string& who, const Arrays& in, const Arrays& out) {
    const int count = integer(out, "ncon");
    if (count == 0) return;
    const reference::ShapePair pair = shape_pair_of(*ModelView(in), in, {0, 1});
    const auto dists = out.at("contact_dist").values<float>().first(count);
    const auto normal = out.at("contact_frame")[std::ranges::min_element(dists) - dists.begin()].values<float>();
    const reference::Allowance slack = reference::Slacks(pair, unit(reference::Point::load(normal.data()))).total;
    const auto expect = [&](const std::string& fault, const Arrays& wrong) {
      ++tried_in_pair_[fault];
      ++counts_["sets of contacts " + fault];
      CHECK_FALSE_MESSAGE(contact_failures(in, wrong).empty(), who, " passes ", fault, " in ", where_);
    };
    // Only a pair that is apart, or touches to within rounding, may have a slack for its missing contacts.
    const double missing = pair.distance < -2 * pair.error ? pair.collider.tolerance : slack.missing;
    if (pair.reach - pair.distance > 1.01 * (pair.error + missing)) expect("dropped", with_count(out, 0));
    // Cores that meet have no side.
    if (pair.a.radius == 0 || std::abs(pair.core_distance) > 4 * pair.error)
      expect("reversed", with_changed(out, "contact_frame", [](double v, int k) { return k < 3 ? -v : v; }));
    const double shift = 10 * (pair.error + std::max(slack.shallower, slack.deeper));
    for (const double by : {shift, -shift})
      expect("shifted", with_changed(out, "contact_dist", [&](double v, int) { return v + by; }));
  }

  Random random_;
  int poses_ = 0;
  std::string where_;
  std::map<std::string, int> tried_in_pair_, counts_;
  std::map<std::string, double> worst_;
};

}  // namespace

TEST_SUITE_BEGIN("device/contact-poses");

TEST_CASE("in hard poses of every pair of shapes, right contacts pass and wrong ones fail") {
  PoseStudy(1, 1, 3).print();
}

TEST_CASE("each fault of MuJoCo's shows in a plain scene, in which our kernel is right") {
  for (const FaultOfMujoco& fault : faults_of_mujoco) {
    INFO(std::string(fault.name));
    ContactScene scene(fmt::format("<mujoco><worldbody>{}</worldbody></mujoco>", fault.bodies));
    const auto failures = contact_failures(scene.inputs(), scene.of_mujoco());
    CHECK(failures.size() == (fault.is_in_this_release() ? 1 : 0));
    for (const auto& [check, reason] : failures) CHECK(fault.checks.contains(check));
    CHECK(contact_failures(scene.inputs(), scene.of_our_kernel(), true).empty());
  }
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("once/many-contact-poses");

TEST_CASE("in ten thousand hard poses, right contacts pass and wrong ones fail") { PoseStudy(2, 3, 40).print(); }

TEST_SUITE_END();

}  // namespace truestep::testing
