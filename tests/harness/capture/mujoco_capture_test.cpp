#include "harness/cases/goldens.hpp"
#include "harness/core/text.hpp"
#include "tests/support/cli.hpp"

namespace truestep::testing {
namespace {

const std::string drop = "goldens/scenes/drop.h5";

fs::path scene_of(const std::string& name) { return Library({}).select({name}).front().scene; }

void replace_in(const fs::path& path, const std::string& from, const std::string& to) {
  std::string text = read_text(path);
  write_file(path, text.replace(text.find(from), from.size(), to));
}

// Writes a model, and verifies some variants of each stage on it.
Reply verify_model(const std::string& file, const std::string& text, const std::string& options = "") {
  const TemporaryFolder folder;
  write_file(folder.path() / file, text);
  return cli(
      fmt::format("verify {} --steps 150 --device emu32 --variant hessian/patch-adaptive --variant cholesky/rank-one "
                  "--variant '*/serial' --variant solve/monolith --variant noslip/component {}",
                  word(folder.path() / file), options));
}

}  // namespace

TEST_SUITE_BEGIN("unit/capture");

TEST_CASE("capture samples states that differ, and follows its seed") {
  const TemporaryFolder folder;
  const auto captured = [&](const std::string& scene, const std::string& options) {
    const fs::path path = folder.path() / "golden.h5";
    const Reply reply = cli(fmt::format("capture {} -o {} {}", word(scene_of(scene)), word(path), options));
    REQUIRE_STATUS(reply, 0);
    return load_golden(path);
  };
  const Golden golden = captured("quadruped", "--steps 300 --samples 6 --seed 3");
  CHECK(golden.sample_labels.size() == 6);
  CHECK(captured("quadruped", "--steps 300 --samples 6 --seed 3").content_hash() == golden.content_hash());
  CHECK(captured("quadruped", "--steps 300 --samples 6 --seed 4").content_hash() != golden.content_hash());
  CHECK(captured("quadruped", "--steps 2").sample_labels.size() == 2);

  const Golden sleeping = captured("sleep_wake", "");
  const Array& nefc = sleeping.stages.at("hessian").in.at("nefc");
  const auto rows_at = [&](const std::string& reason) {
    for (std::size_t i = 0; i < nefc.size(); ++i) {
      if (sleeping.sample_labels[i].find(reason) != std::string::npos) return static_cast<int>(nefc.get(i));
    }
    return -1;
  };
  for (const char* reason : {"impact", "worst conditioning", "nearest rest", "most trees asleep", "waking"}) {
    CHECK_MESSAGE(rows_at(reason) >= 0, std::string(reason));
  }
  CHECK(rows_at("no rows") == 0);
  CHECK(rows_at("most rows") ==
        *std::max_element(nefc.values<std::int32_t>().begin(), nefc.values<std::int32_t>().end()));
}

TEST_CASE("models with meshes, tendons, flexes and plug-ins, and URDF, are taken") {
  const Reply mjcf = verify_model("RICH.XML", R"(<mujoco>
  <extension><plugin plugin="mujoco.pid"/></extension>
  <option integrator="implicitfast" solver="PGS"/>
  <asset><mesh name="wedge" vertex="0 0 0  0.2 0 0  0 0.2 0  0 0 0.2"/></asset>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body pos="0 0 0.02"><freejoint/><geom type="mesh" mesh="wedge"/></body>
    <body pos="1 0 1"><joint name="arm" axis="0 1 0"/><geom type="cylinder" size="0.02" fromto="0 0 0 0.3 0 0"/></body>
    <flexcomp name="rope" type="grid" count="3 1 1" spacing="0.1 0.1 0.1" dim="1" radius="0.01" pos="2 0 0.05" mass="0.1">
      <edge equality="true"/>
    </flexcomp>
  </worldbody>
  <tendon><fixed range="-0.1 0.1"><joint joint="arm" coef="1"/></fixed></tendon>
  <actuator><plugin joint="arm" plugin="mujoco.pid"><config key="kp" value="1"/></plugin></actuator>
</mujoco>)");
  REQUIRE_STATUS(mjcf, 0);
  const Reply urdf = verify_model("arm.urdf", R"(<robot name="arm">
  <link name="base"/>
  <link name="tip">
    <inertial><origin xyz="0.2 0 0"/><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="j" type="revolute">
    <parent link="base"/><child link="tip"/><axis xyz="0 1 0"/><limit lower="-0.2" upper="0.2" effort="1" velocity="1"/>
  </joint>
</robot>)");
  REQUIRE_STATUS(urdf, 0);
}

// A body that turns about its centre of mass has no weight for its contacts, so their D is 10¹⁵.
TEST_CASE("a hinged body that is wedged into the floor raises no alarm") {
  const Reply reply = verify_model("wedged.xml", R"(<mujoco><worldbody>
  <geom type="plane" size="0 0 1"/>
  <body pos="0 0 0.008">
    <joint axis="0 1 0"/><geom type="box" size="0.02 0.01 0.01" euler="0 3 0" mass="0.01"/>
    <body pos="0 0.1 0.1"><joint axis="0 1 0" stiffness="3" springref="20"/><geom type="box" size="0.01 0.01 0.01" mass="1e-4"/></body>
  </body>
</worldbody></mujoco>)",
                                   "--variant solve/fast");
  REQUIRE_STATUS(reply, 0);
  CHECK(reply.checks("fail").empty());
  CHECK(reply.checks("beyond-float32", "solve/fast").contains("gate-polished-cg"));
  CHECK(reply.checks("pass", "solve/fast").contains("gate-shipped"));
  CHECK(reply.checks("pass", "solve/fast").contains("gate-polished"));
  CHECK(reply.checks("beyond-float32", "solve/fast").contains("line-search"));
}

TEST_CASE("a model gives the same golden as Windows saves it, in a folder of any name") {
  const TemporaryFolder folder;
  const std::string clean = read_text(scene_of("linkage"));
  const auto hash_of = [&](const fs::path& file, const std::string& text) {
    fs::create_directories((folder.path() / file).parent_path());
    write_file(folder.path() / file, text);
    const Reply reply = cli(fmt::format("capture {0} -o {0}.H5 --steps 20", word(folder.path() / file)));
    REQUIRE_STATUS(reply, 0);
    return reply.json.at("content_hash");
  };
  CHECK(hash_of("mes modèles/Linkage.XML", "\xEF\xBB\xBF" + join(split(clean, '\n'), "\r\n")) ==
        hash_of("linkage.xml", clean));
}

TEST_CASE("a model that cannot be used exits 2 with the reason") {
  const std::vector<std::pair<std::string, std::string>> models{
      {"<mujoco><worldbody>", "cannot load it"},
      {R"(<mujoco><worldbody><body><joint/><geom size="-1"/></body></worldbody></mujoco>)", "size"},
      {"<mujoco/>", "no degrees of freedom"},
      {R"(<mujoco><worldbody><replicate count="171" offset="1 0 0"><body><freejoint/><geom size="0.1"/></body></replicate>
          </worldbody></mujoco>)",
       "1026 dofs, and the limit is 1024"},
      {R"(<mujoco><size memory="30K"/><worldbody><geom type="plane" size="0 0 1"/><replicate count="12" offset="1 0 0">
          <body pos="0 0 0.11"><freejoint/><geom type="box" size="0.1 0.1 0.1"/></body></replicate></worldbody></mujoco>)",
       "memory"}};
  for (const auto& model : models) {
    const Reply reply = verify_model("broken.xml", model.first);
    CHECK_MESSAGE(reply.status == 2, reply.text);
    CHECK_SAYS(reply, "broken.xml: ");
    CHECK_SAYS(reply, model.second);
  }
}

TEST_CASE("an edited scene or manifest makes its golden stale, and other line endings do not") {
  const ScratchLibrary library(true);
  write_file(library.path("cases/options.xml"), R"(<mujoco><option timestep="0.002"/></mujoco>)");
  replace_in(library.path("cases/drop.xml"), "<worldbody>", R"(<include file="options.xml"/><worldbody>)");
  REQUIRE(library.cli("regen").status == 0);
  write_file(library.path("cases/drop.xml"), join(split(read_text(library.path("cases/drop.xml")), '\n'), "\r\n"));
  REQUIRE(library.cli("regen --check").status == 0);

  std::string cause = "the scene has changed";
  SUBCASE("the scene") { replace_in(library.path("cases/drop.xml"), "0.07", "0.08"); }
  SUBCASE("a file that it includes") { replace_in(library.path("cases/options.xml"), "0.002", "0.003"); }
  SUBCASE("the manifest") {
    replace_in(library.path("cases/drop.toml"), "200", "120");
    cause = "the manifest has changed";
  }
  SUBCASE("the stored inputs") {
    tamper(library.path(drop), [](Arrays& arrays) { arrays.at("/cholesky/in/b").set(0, 5); });
    cause = "damaged or w";
  }
  const Reply check = library.cli("regen --check");
  REQUIRE_STATUS(check, 1);
  CHECK_SAYS(check, cause);
  const Reply verified = library.cli("verify drop");
  REQUIRE_STATUS(verified, 2);
  CHECK_SAYS(verified, cause);
  CHECK_SAYS(library.cli("regen"), "cholesky/in/b: ");
  CHECK(library.cli("regen --check").status == 0);
}

TEST_CASE("verify and regen need no MuJoCo once the inputs are stored") {
  const ScratchLibrary library(true);
  REQUIRE(library.cli("regen").status == 0);
  fs::create_directory(library.path("bin"));
  fs::copy_file(installation_root() / "bin/truestep", library.path("bin/truestep"));
  fs::create_directory_symlink(installation_root() / "lib", library.path("lib"));
  const auto without_mujoco = [&](const std::string& arguments) {
    return shell(
        fmt::format("{} {} --library {}", word(library.path("bin/truestep")), arguments, word(library.path(""))));
  };
  tamper(library.path(drop), [](Arrays& arrays) { arrays.at("/cholesky/truth/x").set(0, 5); });
  CHECK_SAYS(without_mujoco("regen"), "drop: rewritten");
  CHECK(without_mujoco("verify drop --device emu32").status == 0);
  CHECK_SAYS(without_mujoco("regen --recapture"), "need a build with MuJoCo");
}

TEST_SUITE_END();

// Robots that others wrote, if the folder TRUESTEP_MODELS is there.
TEST_CASE("every variant passes on the public models" * doctest::test_suite("device/public-models")) {
  const char* folder = std::getenv("TRUESTEP_MODELS");
  if (folder == nullptr || !fs::is_directory(folder)) {
    MESSAGE("skipping the suite: TRUESTEP_MODELS names no folder of models");
    return;
  }
  std::string models;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (extension_of(entry.path()) == ".xml") models += " " + word(entry.path());
  }
  REQUIRE_FALSE(models.empty());
  const Reply reply = cli("verify --device " + device() + models);
  REQUIRE_STATUS(reply, 0);
  CHECK(reply.checks("pass").contains("devices"));
  for (const Json& run : reply.json.at("runs"))
    CHECK_MESSAGE(run.at("beyond-float32").get<int>() + run.at("unconverged").get<int>() == 0, run.dump());
}

}  // namespace truestep::testing
