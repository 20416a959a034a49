// MuJoCo takes its own formulas and its own order, in float64. On float32 inputs, its outputs keep the step's bounds.
#include <mujoco/mjxmacro.h>

#include "harness/cases/library.hpp"
#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/stage_data.hpp"
#include "reference/step/collision.hpp"
#include "tests/support/cli.hpp"
#include "tests/support/mujoco.hpp"

namespace truestep::testing {
namespace {

template <class Value>
void round_to_float32([[maybe_unused]] Value* values, [[maybe_unused]] std::int64_t count) {
  if constexpr (std::is_same_v<Value, mjtNum>) {
    for (mjtNum& value : std::span(values, count)) value = static_cast<float>(value);
  }
}

void round_model(mjModel* m) {
  MJMODEL_POINTERS_PREAMBLE(m)
#define X(type, name, rows, columns) round_to_float32(m->name, m->rows*(columns));
  MJMODEL_POINTERS
#undef X
  round_to_float32(&m->opt.timestep, 1);
  round_to_float32(&m->opt.impratio, 1);
  round_to_float32(m->opt.gravity, 3);
}

// A simulation whose arrays are rounded as they are read, so that each stage starts from float32 values.
class RoundedStep {
 public:
  RoundedStep(const mjModel& model, const mjData& data)
      : m_(model), data_(mj_copyData(nullptr, &model, &data), mj_deleteData), arrays_(read_model_arrays(model)) {}

  void check_dynamics() {
    mjData& d = *data_;
    arrays_.merge(read_state(m_, d));
    take({{"qpos", d.qpos}, {"qvel", d.qvel}, {"ctrl", d.ctrl}});
    take({{"mocap_pos", d.mocap_pos}, {"mocap_quat", d.mocap_quat}});
    mj_forward(&m_, &d);
    arrays_.merge(find_stage("dynamics")->truth(inputs_of("dynamics")));
#define OWN(name) {#name, d.name}
    check("dynamics", "M",
          take({OWN(xpos), OWN(xquat), OWN(xanchor), OWN(xaxis), OWN(xipos), OWN(ximat), OWN(geom_xpos), OWN(geom_xmat),
                OWN(subtree_com), OWN(cinert), OWN(cdof), OWN(M), OWN(cvel), OWN(cdof_dot), OWN(qfrc_bias),
                OWN(qfrc_passive), OWN(actuator_force), OWN(qfrc_actuator), OWN(qfrc_smooth)}));
#undef OWN
  }

  void check_rows() {
    mjData& d = *data_;
    take_contacts();
    const std::vector<mjtNum> force(d.qfrc_constraint, d.qfrc_constraint + m_.nv);
    mj_makeConstraint(&m_, &d);
    mj_referenceConstraint(&m_, &d);
    std::ranges::copy(force, d.qfrc_constraint);
    Arrays out = pick(read_rows(m_, d), {"nefc", "efc_J", "efc_D"});
    out.insert({{"efc_type", copy_of(d.efc_type, {d.nefc})},
                {"efc_id", copy_of(d.efc_id, {d.nefc})},
                {"efc_pos", copy_of(d.efc_pos, {d.nefc})},
                {"efc_aref", copy_of(d.efc_aref, {d.nefc})}});
    if (d.nefc > 0) check("rows", "efc_D", in_float32(out));
  }

  void check_euler() {
    mjData& d = *data_;
    for (const char* name : {"qacc", "qfrc_constraint", "qvel_next"}) arrays_[name] = arrays_.at("qvel");
    arrays_["qpos_next"] = arrays_.at("qpos");
    arrays_["tree_island"] = Array(Type::int32, {m_.ntree});
    take({{"qacc", d.qacc}, {"qfrc_constraint", d.qfrc_constraint}});
    mj_Euler(&m_, &d);
    check("integrate", "qpos_next", take({{"qvel_next", d.qvel}, {"qpos_next", d.qpos}}));
  }

 private:
  // Of the names that have a shape by now.
  Arrays take(const std::map<std::string, mjtNum*>& sources) {
    Arrays taken;
    for (const auto& [name, values] : sources) {
      if (!arrays_.contains(name) || arrays_.at(name).size() == 0) continue;
      round_to_float32(values, static_cast<std::int64_t>(arrays_.at(name).size()));
      arrays_[name] = copy_of(values, arrays_.at(name).shape());
      taken[name] = arrays_.at(name);
    }
    return in_float32(taken);
  }

  void take_contacts() {
    StepData<double> ours;
    ours.integers = {{"ncon", {data_->ncon}}, {"contact_geom", {}}, {"contact_dim", {}}, {"contact_order", {}}};
    for (const auto& [name, width] : reference::contact_arrays) ours.reals[name] = {};
    for (int id = 0; id < data_->ncon; ++id) {
      mjContact& c = data_->contact[id];
      std::copy_n(c.geom, 2, std::back_inserter(ours.integers["contact_geom"]));
      ours.integers["contact_dim"].push_back(c.dim);
      ours.integers["contact_order"].push_back(id);
      const std::array<mjtNum*, 8> values{&c.dist,    c.pos,    c.frame,          &c.includemargin,
                                          c.friction, c.solref, c.solreffriction, c.solimp};
      for (std::size_t k = 0; k < values.size(); ++k) {
        const auto [name, width] = reference::contact_arrays[k];
        round_to_float32(values[k], width);
        std::copy_n(values[k], width, std::back_inserter(ours.reals[name]));
      }
    }
    arrays_.merge(arrays_of(ours, fields_named("@contacts contact_order"), static_cast<int>(m_.nv)));
  }

  [[nodiscard]] Arrays inputs_of(const std::string& stage) const {
    std::vector<std::string> names;
    for (const Field& field : find_stage(stage)->inputs()) names.push_back(field.name);
    return in_float32(pick(arrays_, names));
  }

  // The outputs pass as they are, and fail with the one that is named off by 1%.
  void check(const std::string& stage, const std::string& spoilt, Arrays out) const {
    const auto failures = [&] {
      std::string reasons;
      for (const Finding& finding : find_stage(stage)->judge({{inputs_of(stage)}, {out}})) {
        if (finding.verdict != Verdict::pass) reasons += finding.reason;
      }
      return reasons;
    };
    CHECK(failures() == "");
    for (float& value : out.at(spoilt).values<float>()) value *= 1.01F;
    CHECK(failures() != "");
  }

  const mjModel& m_;
  DataPointer data_;
  Arrays arrays_;
};

}  // namespace

TEST_CASE("MuJoCo's outputs keep the bounds of dynamics, rows and integrate" *
          doctest::test_suite("unit/mujoco-bounds")) {
  for (const Case& scene : Library({}).select(
           {"workshop", "humanoid", "hand", "linkage", "quadruped", "far_origin_4km", "pinch_impratio_1000"})) {
    const ModelPointer model = load_model(scene.scene);
    round_model(model.get());
    model->opt.integrator = mjINT_EULER;
    MujocoRun simulation(*model, {});
    for (int step = 1; step <= 300; ++step) {
      REQUIRE(simulation.step());
      if (step % 30 != 0) continue;
      INFO(scene.name, " at step ", step);
      RoundedStep rounded(*model, simulation.data());
      rounded.check_dynamics();
      rounded.check_rows();
      rounded.check_euler();
    }
  }
}

}  // namespace truestep::testing
