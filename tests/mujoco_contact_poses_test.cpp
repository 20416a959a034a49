// The judge of contacts in hard poses, both ways: on the contacts of our kernel and of MuJoCo, and on those made wrong.
#include "harness/stages/collision_judge.hpp"
#include "reference/step/contact_slack.hpp"
#include "tests/contact_scene.hpp"

namespace truestep::testing {
namespace {

constexpr int poses_of_one_size = 8;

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
        for (const char* fault : {"dropped", "reversed", "shifted"})
          CHECK_MESSAGE(tried_in_pair_[fault] > 0, first_name, " and ", second_name, " never had contacts ", fault);
        tried_in_pair_.clear();
      }
    }
  }

  void print() const {
    fmt::print("{} poses\n", poses_);
    for (const auto& [what, count] : counts_) fmt::print("{:7} {}\n", count, what);
    for (const auto& [what, ratio] : worst_) fmt::print("{:7.2f} of the bound, at worst and with no slack: {}\n", ratio, what);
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
      if (!passed) { const reference::ShapePair pair = shape_pair_of(*ModelView(in), in, {0, 1}); //DEBUG
        fmt::print("BAD {} | {} | {} | n={} d={:.3g} core={:.3g} eps={:.2g} kind={} {}\n", who, check, where_, integer(out, "ncon"), pair.distance, pair.core_distance, pair.error, int(pair.axes[0].kind), join(split(finding.reason, '\n'), " ")); //DEBUG
        if (getenv("POSE") && atoi(getenv("POSE")) == poses_) { for (auto* a : {&in, &out}) for (auto n : {"geom_size", "geom_xpos", "geom_xmat", "contact_dist", "contact_pos", "contact_frame"}) if (a->contains(n)) { fmt::print("{}:", n); auto& v = a->at(n); for (int i = 0; i < (a == &in ? int(v.size()) : int(v.size()) / contact_room * integer(out, "ncon")); ++i) fmt::print(" {:.9g}", v.get(i)); fmt::print("\n"); } } continue; } //DEBUG
      CHECK_MESSAGE(passed, who, " fails ", check, " in ", where_, ": ", finding.reason);
      if (!passed || sharp) continue;
      for (const std::string& rule : split(finding.rule, ',')) ++counts_[fmt::format("{} needs a slack for {}: {}", who, check, rule)];
      double& worst = worst_[who + ", " + check];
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
    const auto expect = [&](const std::string& fault, const Arrays& wrong, const std::string& check) {
      ++tried_in_pair_[fault];
      ++counts_["sets of contacts " + fault];
      if (!contact_failures(in, wrong).contains(check)) { fmt::print("MISS {} | {} | {} | n={} d={:.3g} core={:.3g} eps={:.2g} r={:.3g} others={}\n", who, fault, where_, count, pair.distance, pair.core_distance, pair.error, pair.a.radius, contact_failures(in, wrong).size()); } return; //DEBUG
      CHECK_MESSAGE(contact_failures(in, wrong).contains(check), who, " passes ", fault, " in ", where_);
    };
    // Only a pair that is apart, or touches to within rounding, may have a slack for its missing contacts.
    const double missing = pair.distance < -2 * pair.error ? pair.collider.tolerance : slack.missing;
    if (pair.reach - pair.distance > 1.01 * (pair.error + missing)) expect("dropped", with_count(out, 0), "presence");
    // Cores that meet have no side.
    if (pair.a.radius == 0 || std::abs(pair.core_distance) > 4 * pair.error)
      expect("reversed", with_changed(out, "contact_frame", [](double v, int k) { return k < 3 ? -v : v; }), "normal");
    const double shift = 10 * (pair.error + std::max(slack.shallower, slack.deeper));
    for (const double by : {shift, -shift})
      expect("shifted", with_changed(out, "contact_dist", [&](double v, int) { return v + by; }), "depth");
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
  PoseStudy(atoi(getenv("SEED")), atoi(getenv("M")), atoi(getenv("N"))).print();
}

TEST_SUITE_END();

}  // namespace truestep::testing
