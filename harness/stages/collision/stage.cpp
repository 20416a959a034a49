// The `collision` stage.
#include "reference/step/collision.hpp"

#include "harness/core/text.hpp"
#include "harness/stages/collision/judge.hpp"
#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

// In metres or radians. The slacks are of first order in both settings, and past this they would excuse anything.
constexpr double widest_collider_setting = 0.1;

class Collision final : public ModelStage {
 public:
  Collision() : ModelStage("collision", "the contacts among planes, spheres, capsules and boxes") {}

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    return resized(find<reference::Exact>(sample), "ncon", integer(sample, "nconmax"));
  }

  void check_values(const Arrays& sample) const override {
    ModelStage::check_values(sample);
    const ModelView m(sample);
    for (const reference::GeomPair& pair : reference::geom_pairs(*m)) {
      if (reference::has_collider(m->geom_type[pair.first], m->geom_type[pair.second])) continue;
      throw InputError(
          "geom_type[{}] and [{}] are {} and {}, which collide, and should be a plane, sphere, capsule or box",
          pair.first, pair.second, m->geom_type[pair.first], m->geom_type[pair.second]);
    }
    for (const char* name : {"ccd_tolerance", "ccd_perturbation"}) {
      if (sample.contains(name) && (sample.at(name).get(0) < 0 || sample.at(name).get(0) > widest_collider_setting))
        throw InputError("{} is {}, and should be from 0 to {}", name, sample.at(name).get(0), widest_collider_setting);
    }
  }

  [[nodiscard]] std::map<std::string, std::string> unjudged_outputs(const Arrays& /*in*/,
                                                                    const Arrays& out) const override {
    const int count = integer(out, "ncon");
    const int room = out.at("contact_dim").extent(0);
    if (count <= room) return {};
    return {{"ncon", fmt::format("it is {}, and the buffer holds {} contacts, so presence, depth and support cannot be "
                                 "judged; raise nconmax",
                                 count, room)}};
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
