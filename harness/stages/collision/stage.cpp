// The `collision` stage.
#include "reference/step/collision.hpp"

#include "harness/core/text.hpp"
#include "harness/stages/collision/judge.hpp"
#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/step/shapes.hpp"

namespace truestep {
namespace {

// In metres or radians. The slacks are of first order in both settings, and past this they would excuse anything.
constexpr double widest_collider_setting = 0.1;

class Collision final : public ModelStage {
 public:
  Collision() : ModelStage("collision", "the contacts among convex shapes, planes and height fields") {}

  [[nodiscard]] std::vector<Field> further_inputs() const override { return fields_named("tree_awake?"); }

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    return resized(find<reference::Exact>(sample), "ncon", integer(sample, "nconmax"));
  }

  void check_constants(const Arrays& sample) const override {
    ModelStage::check_constants(sample);
    check_shapes(*ModelView(sample));
  }

  void check_values(const Arrays& sample) const override {
    ModelStage::check_values(sample);
    for (const char* name : {"ccd_tolerance", "ccd_perturbation", "opt_ccd_tolerance"}) {
      if (sample.contains(name) && (sample.at(name).get(0) < 0 || sample.at(name).get(0) > widest_collider_setting))
        throw InputError("{} is {}, and should be from 0 to {}", name, sample.at(name).get(0), widest_collider_setting);
    }
  }

  [[nodiscard]] std::map<std::string, std::string> unjudged_outputs(const Arrays& /*in*/,
                                                                    const Arrays& out) const override {
    std::map<std::string, std::string> unjudged;
    for (const auto& [name, values] : has_parameters(out) ? Arrays{} : pick(out, parameter_arrays))
      unjudged[name] = fmt::format("it is judged only with all of {}", join(parameter_arrays, ", "));
    const int count = integer(out, "ncon");
    const int room = out.at("contact_dist").extent(0);
    if (count > room) {
      unjudged["ncon"] = fmt::format(
          "it is {}, and the buffer holds {} contacts, so presence, depth and support cannot be "
          "judged; raise nconmax",
          count, room);
    }
    return unjudged;
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override { return judge_collision(trial); }

 private:
  // There is room for one more pair than the truth has, which a tie may add.
  [[nodiscard]] int room_for(const Arrays& in) const override {
    const Array counts =
        for_each_sample(in, [](const Arrays& sample) { return pick(find<double>(sample), {"ncon"}); }).at("ncon");
    return std::ranges::max(counts.values<std::int32_t>()) + most_contacts_of_a_pair;
  }

  template <class Real>
  static Arrays find(const Arrays& sample) {
    auto data = step_data_of<Real>(pick(sample, {"geom_xpos", "geom_xmat"}));
    reference::collision(*ModelView(sample), data);
    return arrays_of(data, fields_named("@contacts"), 0);
  }
};

}  // namespace

const Stage& collision_stage() {
  static const Collision stage;
  return stage;
}

}  // namespace truestep
