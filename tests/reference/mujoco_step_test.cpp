// The references of the stages around the solve against MuJoCo, each on MuJoCo's own float64 inputs.
#include "harness/cases/goldens.hpp"
#include "harness/stages/common/model_stage.hpp"
#include "harness/steppers/reference_run.hpp"
#include "reference/step/collision.hpp"
#include "tests/support/cli.hpp"
#include "tests/support/mujoco.hpp"

namespace truestep::testing {
namespace {

using Doubles = std::vector<double>;

// The largest difference of each array so far, over its largest entry or 1. docs/dialects.md gives the limit.
class Agreement {
 public:
  Agreement() = default;
  Agreement(const Agreement&) = delete;
  Agreement& operator=(const Agreement&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): a test may end that way.
  ~Agreement() { MESSAGE(Json(worst_).dump()); }

  void add(const std::string& name, const Doubles& ours, const double* expected) {
    double difference = 0;
    double size = 1;
    for (std::size_t i = 0; i < ours.size(); ++i) {
      difference = std::max(difference, std::isnan(ours[i]) ? HUGE_VAL : std::abs(ours[i] - expected[i]));
      size = std::max(size, std::abs(expected[i]));
    }
    CHECK_MESSAGE(difference / size < 5e-13, name);
    worst_[name] = std::max(worst_[name], difference / size);
  }

 private:
  std::map<std::string, double> worst_;
};

#define AGREE(name) agreement.add(#name, ours.reals.at(#name), data.name)
#define ADOPT(name, count) ours.reals[#name].assign(data.name, data.name + (count))

// In the order of reference::contact_arrays.
std::array<const double*, 8> values_of(const mjContact& c) {
  return {&c.dist, c.pos, c.frame, &c.includemargin, c.friction, c.solref, c.solreffriction, c.solimp};
}

void check_dynamics(const mjData& data, const ModelView& model, StepData<double>& ours, Agreement& agreement) {
  reference::dynamics(*model, ours);
  AGREE(xpos), AGREE(xquat), AGREE(xanchor), AGREE(xaxis), AGREE(xipos), AGREE(ximat), AGREE(geom_xpos),
      AGREE(geom_xmat);
  AGREE(subtree_com), AGREE(cinert), AGREE(cdof), AGREE(M), AGREE(cvel), AGREE(cdof_dot), AGREE(qfrc_bias);
  AGREE(qfrc_passive), AGREE(actuator_force), AGREE(qfrc_actuator), AGREE(qfrc_smooth);
  AGREE(ten_length), AGREE(ten_J), AGREE(ten_velocity), AGREE(actuator_length), AGREE(actuator_velocity),
      AGREE(act_dot);
}

bool is_capsule_on_box(const mjModel& m, const int* geoms) {
  return m.geom_type[geoms[0]] == mjGEOM_CAPSULE && m.geom_type[geoms[1]] == mjGEOM_BOX;
}

// Returns the number of contacts compared. Of a capsule on a box, only the depth counts.
int check_contacts(const mjModel& m, const mjData& data, const ModelView& model, StepData<double>& ours,
                   Agreement& agreement) {
  ADOPT(geom_xpos, 3 * m.ngeom), ADOPT(geom_xmat, 9 * m.ngeom);
  reference::collision(*model, ours);
  const std::int32_t* geoms = ours.integers["contact_geom"].data();
  std::array<std::map<std::pair<int, int>, double>, 2> depths;
  const auto note_depth = [&](int side, const int* pair, double dist) {
    if (!is_capsule_on_box(m, pair)) return false;
    double& depth = depths[side].try_emplace({pair[0], pair[1]}, dist).first->second;
    depth = std::min(depth, dist);
    return true;
  };
  std::vector<int> order = reference::contact_order(m.geom_bodyid, geoms, ours.integers["ncon"][0]);
  std::erase_if(order, [&](int id) { return note_depth(0, geoms + 2 * id, ours.reals["contact_dist"][id]); });
  std::vector<mjContact> expected(data.contact, data.contact + data.ncon);
  std::erase_if(expected, [&](const mjContact& one) { return note_depth(1, one.geom, one.dist); });
  REQUIRE(order.size() == expected.size());
  for (std::size_t i = 0; i < order.size(); ++i) {
    REQUIRE(std::equal(expected[i].geom, expected[i].geom + 2, geoms + 2 * order[i]));
    CHECK(expected[i].dim == ours.integers["contact_dim"][order[i]]);
    for (std::size_t k = 0; k < reference::contact_arrays.size(); ++k) {
      const auto [name, width] = reference::contact_arrays[k];
      const double* values = &ours.reals[name][width * order[i]];
      agreement.add(name, {values, values + width}, values_of(expected[i])[k]);
    }
  }
  REQUIRE(depths[0].size() == depths[1].size());
  for (const auto& [pair, depth] : depths[0]) {
    const bool axis_is_outside = depth > -m.geom_size[3 * pair.first] + 1e-9;
    if (axis_is_outside) agreement.add("the depth of a capsule on a box", {depth}, &depths[1].at(pair));
  }
  return static_cast<int>(order.size() + depths[0].size());
}

void adopt_contacts(const mjData& data, StepData<double>& ours) {
  ours.integers["ncon"] = {data.ncon};
  for (const char* name : {"contact_geom", "contact_dim", "contact_order"}) ours.integers[name].clear();
  for (const auto& [name, width] : reference::contact_arrays) ours.reals[name].clear();
  for (int id = 0; id < data.ncon; ++id) {
    const mjContact& contact = data.contact[id];
    std::copy_n(contact.geom, 2, std::back_inserter(ours.integers["contact_geom"]));
    ours.integers["contact_dim"].push_back(contact.dim);
    ours.integers["contact_order"].push_back(id);
    for (std::size_t k = 0; k < reference::contact_arrays.size(); ++k) {
      const auto [name, width] = reference::contact_arrays[k];
      std::copy_n(values_of(contact)[k], width, std::back_inserter(ours.reals[name]));
    }
  }
}

void check_rows(const mjModel& m, const mjData& data, const ModelView& model, StepData<double>& ours,
                Agreement& agreement) {
  adopt_contacts(data, ours);
  reference::rows(*model, ours);
  REQUIRE(ours.integers["efc_type"] == std::vector(data.efc_type, data.efc_type + data.nefc));
  CHECK(ours.integers["efc_id"] == std::vector(data.efc_id, data.efc_id + data.nefc));
  AGREE(efc_pos), AGREE(efc_aref), AGREE(efc_frictionloss);
  for (int row = 0; row < data.nefc; ++row) agreement.add("efc_D", {ours.reals["efc_D"][row]}, data.efc_D + row);
  agreement.add("efc_J", ours.reals["efc_J"], read_rows(m, data).at("efc_J").values<double>().data());
}

void check_step(const mjModel& m, mjData& data, Agreement& agreement) {
  const ModelView model(read_model_arrays(m));
  StepData<double> ours = step_data_of<double>(read_state(m, data));
  mj_forward(&m, &data);
  adopt_contacts(data, ours);
  check_dynamics(data, model, ours, agreement);
  check_contacts(m, data, model, ours, agreement);
  check_rows(m, data, model, ours, agreement);
  ADOPT(qacc, m.nv), ADOPT(qfrc_constraint, m.nv);
  reference::integrate(*model, ours);
  m.opt.integrator == mjINT_EULER ? mj_Euler(&m, &data) : mj_implicit(&m, &data);
  agreement.add("qvel_next", ours.reals["qvel_next"], data.qvel);
  agreement.add("qpos_next", ours.reals["qpos_next"], data.qpos);
  agreement.add("act_next", ours.reals["act_next"], data.act);
}

void check_run(const fs::path& path, int disabled, Agreement& agreement) {
  const ModelPointer m = load_model(path);
  m->opt.disableflags |= disabled;
  REQUIRE(uncovered_features(compiled_model(*m)).empty());
  MujocoRun simulation(*m, {});
  Random random(4);
  for (int step = 1; step <= 600; ++step) {
    REQUIRE(simulation.step());
    if (step % 30 != 0) continue;
    INFO(path.stem().string(), " at step ", step, " without the flags ", disabled);
    const DataPointer data(mj_copyData(nullptr, m.get(), &simulation.data()), mj_deleteData);
    std::generate_n(data->qfrc_applied, m->nv, [&] { return random.uniform(); });
    std::generate_n(data->xfrc_applied, 6 * m->nbody, [&] { return random.uniform(); });
    check_step(*m, *data, agreement);
  }
}

Case scene_named(const std::string& name) { return Library({}).select({name}).front(); }

// Both step freely from the keyframe, with MuJoCo's Newton at tolerance 0.
void run_side_by_side(const std::string& name, int steps,
                      const std::function<void(const mjData&, StepData<double>&)>& check) {
  const ModelPointer m = load_model(scene_named(name).scene);
  m->opt.tolerance = 0;
  m->opt.solver = mjSOL_NEWTON;
  Scenario scenario(name, load_golden(scene_named(name)));
  scenario.model = read_model_arrays(*m);
  MujocoRun simulation(*m, {});
  ReferenceRun run(scenario, 0, read_state(*m, simulation.data()), true);
  for (int step = 0; step < steps; ++step) {
    INFO(name, " at step ", step);
    run.step({simulation.data().ctrl, static_cast<std::size_t>(m->nu)});
    REQUIRE(simulation.step());
    check(simulation.data(), run.data);
  }
}

}  // namespace

TEST_SUITE_BEGIN("unit/mujoco-step");

TEST_CASE("each stage agrees with MuJoCo along the scenes' runs") {
  Agreement agreement;
  for (const Case& scene :
       Library({}).select({"workshop*", "humanoid", "hand", "linkage", "quadruped", "tree_81dof", "settling",
                           "cluttered_table", "frictionloss_reversal", "liftoff_zero_rows", "sinews", "climber"}))
    check_run(scene.scene, 0, agreement);
}

TEST_CASE("each stage agrees with MuJoCo under each flag that takes something out") {
  Agreement agreement;
  for (const int flag : {mjDSBL_CONSTRAINT, mjDSBL_EQUALITY, mjDSBL_FRICTIONLOSS, mjDSBL_LIMIT, mjDSBL_CONTACT,
                         mjDSBL_SPRING, mjDSBL_DAMPER, mjDSBL_GRAVITY, mjDSBL_CLAMPCTRL, mjDSBL_FILTERPARENT,
                         mjDSBL_REFSAFE, mjDSBL_EULERDAMP, mjDSBL_ACTUATION}) {
    for (const char* name : {"workshop", "workshop_implicit"}) check_run(scene_named(name).scene, flag, agreement);
  }
}

TEST_CASE("every pair of shapes agrees with MuJoCo in random poses") {
  const TemporaryFolder folder;
  const std::vector<std::string> shapes{"plane", "sphere", "capsule", "box"};
  Agreement agreement;
  Random random(5);
  for (std::size_t first = 0; first < shapes.size(); ++first) {
    for (std::size_t second = std::max<std::size_t>(first, 1); second < shapes.size(); ++second) {
      INFO(shapes[first], " and ", shapes[second]);
      write_file(folder.path() / "pair.xml",
                 fmt::format(
                     R"(<mujoco><worldbody><geom type="{}" size="0.1 0.15 0.07" euler="10 20 30" margin="0.01"/><body>)"
                     R"(<freejoint/><geom type="{}" size="0.06 0.12 0.09"/></body></worldbody></mujoco>)",
                     shapes[first], shapes[second]));
      const ModelPointer m = load_model(folder.path() / "pair.xml");
      const DataPointer data(mj_makeData(m.get()), mj_deleteData);
      const ModelView model(read_model_arrays(*m));
      StepData<double> ours;
      int contacts = 0;
      for (int pose = 0; pose < 1500; ++pose) {
        std::generate_n(data->qpos, 7, [&] { return 0.22 * random.uniform(); });
        mj_fwdPosition(m.get(), data.get());
        contacts += check_contacts(*m, *data, model, ours, agreement);
      }
      CHECK(contacts > 200);
    }
  }
}

TEST_CASE("the whole step follows MuJoCo's") {
  Agreement agreement;
  for (const char* name : {"humanoid", "settling", "frictionloss_reversal", "glider"})
    run_side_by_side(name, 100,
                     [&](const mjData& data, StepData<double>& ours) { AGREE(qpos), AGREE(qvel), AGREE(act); });
}

TEST_CASE("trees fall asleep and wake in the same steps as MuJoCo's") {
  std::set<int> numbers_asleep;
  int wakings = 0;
  int before = 0;
  run_side_by_side("sleep_wake", 700, [&](const mjData& data, StepData<double>& ours) {
    int asleep = 0;
    for (std::size_t tree = 0; tree < ours.integers["tree_asleep"].size(); ++tree) {
      REQUIRE((ours.integers["tree_asleep"][tree] >= 0) == (data.tree_asleep[tree] >= 0));
      asleep += data.tree_asleep[tree] >= 0 ? 1 : 0;
    }
    numbers_asleep.insert(asleep);
    wakings += asleep < std::exchange(before, asleep) ? 1 : 0;
  });
  CHECK(numbers_asleep.size() >= 3);
  CHECK(wakings > 0);
}

TEST_SUITE_END();

#undef AGREE
#undef ADOPT

}  // namespace truestep::testing
