// A rollout blames the kernels for their own faults only: not for a tie in the model, nor for its instability.
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

constexpr const char* box_on_the_floor = R"(<mujoco><worldbody><geom type="plane" size="1 1 .1"/>
  <body pos="0 0 .1" euler="0 0 20"><freejoint/><geom type="box" size=".1 .1 .1"/></body></worldbody></mujoco>)";

constexpr const char* cart_deep_in_its_rail = R"(<mujoco><worldbody>
  <geom type="capsule" pos="0 .07 0" zaxis="1 0 0" size=".02 2"/>
  <body><joint damping="5e-4" type="slide" axis="1 0 0"/><geom type="box" size=".2 .15 .1" mass="1"/></body>
  </worldbody></mujoco>)";

constexpr const char* overdriven_arm = R"(<mujoco><worldbody>
  <body><joint name="a" axis="0 1 0"/><geom size=".02" pos=".1 0 0"/>
    <body pos=".1 0 0"><joint name="b" axis="1 0 1"/><geom size=".02" pos=".1 0 0"/></body></body></worldbody>
  <actuator><motor joint="a" ctrlrange="-20000 20000"/><motor joint="b" ctrlrange="-20000 20000"/></actuator></mujoco>)";

// Its velocity grows by 2% in each step, so it takes over 1,000 steps to blow up.
constexpr const char* slow_runaway = R"(<mujoco><worldbody>
  <body><joint name="x" type="slide" axis="1 0 0"/><geom size=".1" mass="1"/></body></worldbody>
  <actuator><general joint="x" biastype="affine" biasprm="0 0 10"/></actuator></mujoco>)";

class ModelFile {
 public:
  explicit ModelFile(const char* text) { write_file(folder_.path() / "model.xml", text); }

  [[nodiscard]] std::string file(const char* name) const { return word(folder_.path() / name); }
  [[nodiscard]] Reply roll_out(const std::string& options) const {
    return cli(fmt::format("rollout {} --device {} {}", file("model.xml"), device(), options));
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace

TEST_SUITE_BEGIN("device/blame");

TEST_CASE("the envelope allows for a contact that rounding decides or turns") {
  for (const char* text : {box_on_the_floor, cart_deep_in_its_rail}) {
    const Reply reply = ModelFile(text).roll_out("--steps 5 --worlds 8");
    REQUIRE_STATUS(reply, 0);
    CHECK(reply.checks("pass").contains("envelope"));
    CHECK_SAYS(reply, "the envelope was widened");
  }
}

TEST_CASE("a model that the controls blow up is called unstable, and passes under weaker ones") {
  const ModelFile arm(overdriven_arm);
  const Reply reply = arm.roll_out("--steps 5 --worlds 8");
  REQUIRE_STATUS(reply, 2);
  CHECK(reply.checks("fail").empty());
  CHECK_SAYS(reply, "the model is unstable: under the float64 reference too");
  CHECK_SAYS(reply, "lower --control-scale");
  CHECK(arm.roll_out("--steps 50 --worlds 8 --shadow 16 --control-scale 1e-6").status == 0);
}

TEST_CASE("a kernel that blows up a model fails, even one that would blow up later by itself") {
  const std::string kick = " --shadow 1 --fault nudge:stage=integrate:output=qvel_next:entry=0:world=0:step=0:by=";
  for (const char* text : {box_on_the_floor, overdriven_arm}) {
    const Reply reply = ModelFile(text).roll_out("--steps 5 --worlds 1" + kick + "1e11");
    REQUIRE_STATUS(reply, 1);
    CHECK(reply.checks("fail").contains("finite"));
  }
  // The last step of this one is right: the fault only brings the blow-up forward.
  const Reply hastened = ModelFile(slow_runaway).roll_out("--steps 2000 --worlds 1" + kick + "100");
  REQUIRE_STATUS(hastened, 1);
  CHECK(hastened.checks("fail").contains("finite"));
}

TEST_CASE("a late blow-up is the model's if the reference finds every step before it right") {
  const Reply reply = ModelFile(slow_runaway).roll_out("--steps 2000 --worlds 1 --shadow 8");
  REQUIRE_STATUS(reply, 2);
  CHECK_SAYS(reply, "the model is unstable: every step of world 0 is right until step");
}

TEST_CASE("bench step calls such a model unstable too, and records no baseline") {
  // The state passes 1e10 in the third step, which is the last that these repeats time.
  const ModelFile model(R"(<mujoco><option timestep=".02"/><worldbody><body>
    <joint type="slide" stiffness="1e6" springref=".1"/><geom size=".1" mass="1"/></body></worldbody></mujoco>)");
  for (const char* pipeline : {"fast", "reference"}) {
    const Reply reply = cli(fmt::format(
        "bench step {} --pipeline {} --worlds 2 --repeats 2 --baseline {} --update --junit /dev/stdout --device {}",
        model.file("model.xml"), pipeline, model.file("speeds.json"), device()));
    REQUIRE_STATUS(reply, 2);
    CHECK_SAYS(reply, "Incomplete: 1 timing was skipped; 1 part was not judged");
    CHECK_SAYS(reply, "<error message=\"incomplete: the model is unstable");
    CHECK_SAYS(reply, "is left as it was");
  }
}

TEST_CASE("a trace holds a run to the scale of its controls") {
  const ModelFile arm(overdriven_arm);
  const std::string run = "--steps 5 --worlds 2 --hash-only --control-scale ";
  const Reply recorded = arm.roll_out(run + "1e-6 --record " + arm.file("run.h5"));
  REQUIRE_STATUS(recorded, 0);
  CHECK(arm.roll_out(run + "1e-6 --against trace:" + arm.file("run.h5")).checks("pass").contains("against"));
  CHECK_SAYS(arm.roll_out(run + "2e-6 --against trace:" + arm.file("run.h5")), "or another --control-scale");
  CHECK(arm.roll_out(run + "2e-6").json.at("rollout").at("digest") != recorded.json.at("rollout").at("digest"));
}

TEST_SUITE_END();

}  // namespace truestep::testing
