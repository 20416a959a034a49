// The `collision` stage.
#include "reference/step/collision.hpp"

#include "harness/core/text.hpp"
#include "harness/stages/collision_judge.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/stages/step_stage.hpp"
#include "harness/stages/trees.hpp"

namespace truestep {
namespace {

// In metres or radians. The slacks are of first order in both settings, and past this they would excuse anything.
constexpr double widest_collider_setting = 0.1;

class Collision final : public StepStage {
 public:
  [[nodiscard]] std::string name() const override { return "collision"; }
  [[nodiscard]] std::string summary() const override {
    return "the contacts among planes, spheres, capsules and boxes";
  }
  [[nodiscard]] std::vector<Field> inputs() const override {
    const std::vector<Field> collider{{.name = "ccd_tolerance", .optional = true, .constant = true},
                                      {.name = "ccd_perturbation", .optional = true, .constant = true}};
    return step_fields("geom_xpos geom_xmat nconmax") + collider + model_fields();
  }
  [[nodiscard]] std::vector<Field> outputs() const override { return step_fields(contact_names); }
  [[nodiscard]] std::vector<std::string> needed_outputs() const override { return split(contact_names, ' '); }
  [[nodiscard]] std::vector<Field> truth_fields() const override { return outputs(); }

  // There is room for one more pair than the truth has, which a tie may add.
  void link_inputs(const Golden& golden, Arrays& in) const override {
    if (!in.empty() || !golden.stages.contains("dynamics")) return;
    link_from(golden, {"dynamics"}, inputs(), in);
    const Array counts =
        for_each_sample(in, [](const Arrays& sample) { return pick(find<double>(sample), {"ncon"}); }).at("ncon");
    const int most = *std::ranges::max_element(counts.values<std::int32_t>()) + most_contacts_of_a_pair;
    in["nconmax"] = filled(Type::int32, counts.shape(), std::min<int>(most, limit::contacts));
  }

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    return padded(find<reference::Exact>(sample), outputs(), "contacts", integer(sample, "nconmax"));
  }

  void check_values(const Arrays& sample) const override {
    StepStage::check_values(sample);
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
  template <class Real>
  static Arrays find(const Arrays& sample) {
    auto sheet = sheet_of<Real>(pick(sample, {"geom_xpos", "geom_xmat"}));
    reference::collision(*ModelView(sample), sheet);
    return arrays_of(sheet, step_fields(contact_names), 0);
  }
};

}  // namespace

const Stage& collision_stage() {
  static const Collision stage;
  return stage;
}

}  // namespace truestep
