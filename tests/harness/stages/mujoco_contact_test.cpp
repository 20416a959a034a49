// The judge of contacts on small scenes: one fault for each check, and what it must not mind.
#include <numeric>

#include "tests/support/contact_scene.hpp"

namespace truestep::testing {
namespace {

// A fixed geom at the origin and a free one above it, with our kernel's contacts.
struct TwoGeoms {
  Arrays in, out;

  TwoGeoms(const std::string& lower, const std::string& upper, const std::string& place) {
    const ContactScene scene(
        fmt::format(R"(<mujoco><worldbody><geom {}/><body {}><freejoint/><geom {}/></body></worldbody></mujoco>)",
                    lower, place, upper));
    in = scene.inputs();
    out = scene.of_our_kernel();
    REQUIRE(integer(out, "ncon") > 0);
    REQUIRE(contact_failures(in, out).empty());
    REQUIRE(contact_failures(in, out, true).empty());
  }

  [[nodiscard]] bool fails(const std::string& check, const Arrays& wrong) const {
    return contact_failures(in, wrong).contains(check) && contact_failures(in, wrong, true).contains(check);
  }

  [[nodiscard]] Arrays with_added(const std::string& name, int place, double amount) const {
    return with_changed(out, name, [&](double value, int k) { return k == place ? value + amount : value; });
  }
};

const std::string cube_geom = R"(type="box" size=".1 .1 .1")";
const std::string rod_geom = R"(type="capsule" size=".1 .2" euler="0 90 0")";

// It rests 1 mm deep on its four corners.
TwoGeoms crate_on_a_table() {
  return {R"(type="box" size=".5 .4 .1")", cube_geom, R"(pos=".05 .03 .199" euler="0 0 20")"};
}

}  // namespace

TEST_SUITE_BEGIN("device/contacts");

TEST_CASE("no tie excuses the lack of a deep contact, or a NaN") {
  for (const TwoGeoms& scene :
       {TwoGeoms(cube_geom, cube_geom, R"(pos="0 0 .05")"), TwoGeoms(cube_geom, cube_geom, ""),
        TwoGeoms(cube_geom, cube_geom, R"(pos="0 0 .1999")"), TwoGeoms(rod_geom, rod_geom, R"(pos="0 0 .15")"),
        TwoGeoms(cube_geom, rod_geom, R"(pos="0 0 .05")")}) {
    CHECK(scene.fails("presence", with_count(scene.out, 0)));
    for (const auto& [name, width] : reference::contact_arrays) {
      const std::string array = name;
      const Arrays broken = scene.with_added(array, width - 1, std::nan(""));
      CHECK_MESSAGE(scene.fails("contacts", broken), array);
    }
  }
}

TEST_CASE("each property of a contact has a check that fails without it") {
  const TwoGeoms scene = crate_on_a_table();
  CHECK(scene.fails("depth", scene.with_added("contact_dist", 0, 2e-5)));
  CHECK(scene.fails("phantom", scene.with_added("contact_dist", 0, -2e-4)));
  CHECK(scene.fails("presence", scene.with_added("contact_dist", 0, 2e-3)));
  CHECK(scene.fails("points", scene.with_added("contact_pos", 2, 2e-4)));
  CHECK(scene.fails("points", scene.with_added("contact_pos", 0, 1e-3)));
  CHECK(scene.fails("frame", scene.with_added("contact_frame", 5, 1e-4)));
  CHECK(scene.fails("support", with_count(scene.out, 1)));
  CHECK(scene.fails("support", with_count(scene.out, 2)));
  CHECK(scene.fails("contacts", scene.with_added("contact_geom", 0, 1)));
  for (const char* name : {"dim", "includemargin", "friction", "solref", "solreffriction", "solimp"}) {
    const std::string array = std::string("contact_") + name;
    CHECK_MESSAGE(scene.fails("parameters", scene.with_added(array, 0, array == "contact_dim" ? 1 : 1e-4)), array);
  }
}

TEST_CASE("a face that is barely tilted needs support too, though two edges part the boxes best") {
  for (const char* tilt : {".006 .0034 0", "-.006 .0034 0", ".02 -.01 0"}) {
    const TwoGeoms scene(cube_geom, cube_geom, fmt::format(R"(pos=".05 .05 .198" euler="{}")", tilt));
    CHECK_MESSAGE(scene.fails("support", with_count(scene.out, 1)), std::string(tilt));
  }
}

TEST_CASE("a box that is tilted onto an edge may rest on the two ends of that edge") {
  const TwoGeoms scene(cube_geom, cube_geom, R"(pos="0 .02 .205" euler="0 7 -6")");
  Arrays ends = with_count(scene.out, 2);
  std::vector<int> slots(integer(scene.out, "ncon"));
  std::iota(slots.begin(), slots.end(), 0);
  const auto y_of = [&](int slot) { return scene.out.at("contact_pos")[slot].get(1); };
  const auto dist_of = [&](int slot) { return scene.out.at("contact_dist").get(slot); };
  std::ranges::sort(slots, {}, dist_of);
  slots[1] = *std::ranges::find_if(slots, [&](int slot) { return std::abs(y_of(slot) - y_of(slots[0])) > 0.1; });
  for (auto& [name, values] : ends) {
    if (name != "ncon") values = gather({{name, values}}, slots).at(name);
  }
  CHECK(contact_failures(scene.in, ends).empty());
}

TEST_CASE("a pair that is collided twice fails") {
  const TwoGeoms scene = crate_on_a_table();
  Arrays twice = with_count(scene.out, 8);
  const std::array slots{0, 1, 2, 3, 0, 1, 2, 3};
  for (auto& [name, values] : twice) {
    if (name != "ncon") values = gather({{name, values}}, slots).at(name);
  }
  CHECK(scene.fails("duplicates", twice));
}

TEST_CASE("a normal that is turned by a hundredth of a radian fails on flush faces") {
  const TwoGeoms scene = crate_on_a_table();
  const std::array<double, 9> frame{std::sin(0.01), 0, std::cos(0.01), 0, 1, 0, -std::cos(0.01), 0, std::sin(0.01)};
  CHECK(scene.fails("normal", with_changed(scene.out, "contact_frame", [&](double, int k) { return frame[k]; })));
}

TEST_CASE("other tangents, other points and the other order of the geoms fail only the claim sharp") {
  const TwoGeoms scene = crate_on_a_table();
  const auto with_frame = [&](const std::array<double, 9>& frame) {
    return with_changed(scene.out, "contact_frame", [&](double, int k) { return frame[k]; });
  };
  const Arrays swapped =
      with_changed(with_frame({0, 0, -1, 0, 1, 0, 1, 0, 0}), "contact_geom", [](double geom, int) { return 1 - geom; });
  for (const Arrays& other : {with_frame({0, 0, 1, 0.6, 0.8, 0, -0.8, 0.6, 0}), with_count(scene.out, 3), swapped}) {
    CHECK(contact_failures(scene.in, other).empty());
    CHECK_FALSE(contact_failures(scene.in, other, true).empty());
  }
}

TEST_CASE("a pair with one answer is held to it entry by entry") {
  const TwoGeoms scene(R"(type="plane" size="1 1 1")", cube_geom, R"(pos="0 0 .099")");
  CHECK(scene.fails("contacts", with_count(scene.out, 3)));
}

TEST_CASE("the margin is no part of dist") {
  const TwoGeoms scene(cube_geom + R"( margin=".01")", cube_geom + R"( margin=".01")", R"(pos=".05 .03 .215")");
  CHECK(scene.fails("depth", scene.with_added("contact_dist", 0, -0.02)));
  CHECK(scene.fails("presence", with_count(scene.out, 0)));
}

TEST_CASE("a count past the buffer is named as unjudged, and fails if the geoms cannot have so many contacts") {
  const TwoGeoms scene = crate_on_a_table();
  const Stage& stage = *find_stage("collision");
  Arrays cut = scene.out;
  const std::array kept{0, 1};
  for (auto& [name, values] : cut) {
    if (name != "ncon") values = gather({{name, values}}, kept).at(name);
  }
  CHECK(stage.unjudged_outputs(scene.in, scene.out).empty());
  CHECK(stage.unjudged_outputs(scene.in, cut).contains("ncon"));
  CHECK(contact_failures(scene.in, cut).empty());
  CHECK(scene.fails("points", with_changed(cut, "contact_pos", [](double value, int) { return value + 0.01; })));
  CHECK(scene.fails("contacts", with_count(cut, most_contacts_of_a_pair + 1)));
  CHECK(scene.fails("contacts", with_count(cut, -1)));
}

TEST_CASE("a collider's tolerance widens the bound, and one that would excuse anything is refused") {
  TwoGeoms scene = crate_on_a_table();
  const Arrays rough = scene.with_added("contact_dist", 0, 5e-5);
  CHECK(scene.fails("depth", rough));
  scene.in["ccd_tolerance"] = filled(Type::float32, {}, 1e-4);
  CHECK(contact_failures(scene.in, rough).empty());
  CHECK(contact_findings(scene.in, rough).at("depth").rule.starts_with("tolerance"));
  scene.in["ccd_tolerance"] = filled(Type::float32, {}, 1);
  CHECK_THROWS_WITH_AS(find_stage("collision")->check_values(scene.in), doctest::Contains("ccd_tolerance"), InputError);
}

TEST_SUITE_END();

}  // namespace truestep::testing
