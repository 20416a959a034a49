// The contacts that MuJoCo and our kernel find in a model, and the judge's findings on them.
#pragma once

#include "harness/stages/common/model_stage.hpp"
#include "reference/step/collision.hpp"
#include "tests/support/contact_poses.hpp"
#include "tests/support/kernels.hpp"
#include "tests/support/mujoco.hpp"

namespace truestep::testing {

inline constexpr int contact_room = 16;

// A model, and the contacts that MuJoCo and our kernel find in it.
class ContactScene {
 public:
  explicit ContactScene(const std::string& xml)
      : model_(compiled(xml)), data_(mj_makeData(model_.get()), mj_deleteData) {
    mj_kinematics(model_.get(), data_.get());
    constants_ = in_float32(read_model_arrays(*model_));
    constants_["nconmax"] = filled(Type::int32, {}, contact_room);
  }

  void place(const PoseMaker::Pose& pose) {
    for (int side = 0; side < 2; ++side) {
      std::ranges::copy(pose.positions[side].at, data_->geom_xpos + 3 * side);
      std::ranges::copy(pose.matrices[side].at, data_->geom_xmat + 9 * side);
    }
  }

  [[nodiscard]] Arrays inputs() const {
    StepData<double> ours;
    ours.reals["geom_xpos"].assign(data_->geom_xpos, data_->geom_xpos + 3 * model_->ngeom);
    ours.reals["geom_xmat"].assign(data_->geom_xmat, data_->geom_xmat + 9 * model_->ngeom);
    Arrays in = in_float32(arrays_of(ours, fields_named("geom_xpos geom_xmat"), 0));
    in.insert(constants_.begin(), constants_.end());
    return in;
  }

  // Found in float64, and rounded.
  Arrays of_mujoco() {
    mj_collision(model_.get(), data_.get());
    StepData<double> ours;
    ours.integers = {{"ncon", {data_->ncon}}, {"contact_geom", {}}, {"contact_dim", {}}};
    for (const auto& [name, width] : reference::contact_arrays) ours.reals[name] = {};
    for (const mjContact& c : std::span(data_->contact, data_->ncon)) {
      std::copy_n(c.geom, 2, std::back_inserter(ours.integers["contact_geom"]));
      ours.integers["contact_dim"].push_back(c.dim);
      const std::array<const double*, 8> values{&c.dist,    c.pos,    c.frame,          &c.includemargin,
                                                c.friction, c.solref, c.solreffriction, c.solimp};
      for (std::size_t k = 0; k < values.size(); ++k) {
        const auto [name, width] = reference::contact_arrays[k];
        std::copy_n(values[k], width, std::back_inserter(ours.reals[name]));
      }
    }
    const std::vector<Field> fields = fields_named("@contacts");
    return in_float32(resized(arrays_of(ours, fields, 0), "ncon", contact_room));
  }

  [[nodiscard]] Arrays of_our_kernel() const {
    return sample_of(run("collision/serial", {stack({inputs()})}).back(), 0);
  }

 private:
  static ModelPointer compiled(const std::string& xml) {
    const TemporaryFolder folder;
    write_file(folder.path() / "scene.xml", xml);
    ModelPointer model = load_model(folder.path() / "scene.xml");
    // The poses of the geoms are set without those of their bodies, which the midphase reads.
    model->opt.disableflags |= mjDSBL_MIDPHASE;
    return model;
  }

  ModelPointer model_;
  DataPointer data_;
  Arrays constants_;
};

// By their checks. Outputs that are not sharp are judged as an engine's.
inline std::map<std::string, Finding> contact_findings(const Arrays& in, const Arrays& out, bool sharp = false) {
  Trial trial{{in}, {out}};
  trial.sharp = sharp;
  trial.foreign = !sharp;
  std::map<std::string, Finding> by_check;
  for (const Finding& finding : find_stage("collision")->judge(trial)) by_check[finding.check] = finding;
  return by_check;
}

inline std::map<std::string, std::string> contact_failures(const Arrays& in, const Arrays& out, bool sharp = false) {
  std::map<std::string, std::string> reasons;
  for (const auto& [check, finding] : contact_findings(in, out, sharp)) {
    if (finding.verdict == Verdict::fail) reasons[check] = finding.reason;
  }
  return reasons;
}

// `change` gets each entry of one array with its place among a contact's values.
inline Arrays with_changed(Arrays out, const std::string& name, const std::function<double(double, int)>& change) {
  Array& values = out[name] = out.at(name).clone();
  const int width = values.shape().empty() ? 1 : static_cast<int>(values.size()) / values.extent(0);
  for (int i = 0; i < static_cast<int>(values.size()); ++i) values.set(i, change(values.get(i), i % width));
  return out;
}

inline Arrays with_count(const Arrays& out, int count) {
  return with_changed(out, "ncon", [&](double, int) { return count; });
}

}  // namespace truestep::testing
