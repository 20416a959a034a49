// The `contact-sort` stage.
#include <numeric>

#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

class ContactSort final : public ModelStage {
 public:
  ContactSort() : ModelStage("contact-sort", "the stable order of the contacts by their two bodies") {}

  // First the contacts backwards and over again, at each count where a variant changes its method, and past the
  // capacity.
  [[nodiscard]] Script script(const StageData& data, const Abilities& /*abilities*/) const override {
    Arrays backwards = data.in;
    const Array geoms = backwards["contact_geom"] = data.in.at("contact_geom").clone();
    const int room = geoms.extent(1);
    for (int world = 0; world < geoms.extent(0); ++world) {
      const int count = std::clamp(static_cast<int>(data.in.at("ncon").get(world)), 1, room);
      for (int slot = 0; slot < room; ++slot)
        geoms[world][slot].assign(data.in.at("contact_geom")[world][count - 1 - slot % count]);
    }
    std::vector<Arrays> calls{with(backwards, "ncon", room + 1)};
    for (const int count : {513, 512, 33, 32, 1, 0}) {
      if (count < room) calls.push_back(with(backwards, "ncon", count));
    }
    calls.push_back(data.in);
    return fixed_script(calls);
  }

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    const int room = sample.at("contact_geom").extent(0);
    const int count = std::min(integer(sample, "ncon"), room);
    const Array order(Type::int32, {room});
    const auto places = order.values<std::int32_t>();
    std::iota(places.begin(), places.end(), 0);
    std::ranges::copy(reference::contact_order(sample.at("geom_bodyid").values<std::int32_t>().data(),
                                               sample.at("contact_geom").values<std::int32_t>().data(), count),
                      places.begin());
    return {{"nsorted", filled(Type::int32, {}, count)}, {"contact_order", order}};
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    std::vector<Finding> findings;
    for (std::size_t call = 0; call < trial.inputs.size(); ++call) {
      Finding& finding = findings.emplace_back(Finding{.check = "order", .call = static_cast<int>(call)});
      const Arrays sorted = truth(trial.inputs[call]);
      for (const auto& [name, expected] : sorted) {
        if (!trial.outputs[call].contains(name)) continue;
        const Array& got = trial.outputs[call].at(name);
        // What follows the sorted contacts is padding.
        const std::size_t used = name == "nsorted" ? 1 : integer(sorted, "nsorted");
        for (std::size_t i = 0; i < used && finding.reason.empty(); ++i) {
          if (got.get(i) == expected.get(i)) continue;
          finding.verdict = Verdict::fail;
          finding.reason =
              fmt::format("with {} contacts, {}{} is {}, and should be {}", integer(trial.inputs[call], "ncon"), name,
                          got.position(i), got.get(i), expected.get(i));
        }
      }
    }
    return findings;
  }
};

}  // namespace

const Stage& contact_sort_stage() {
  static const ContactSort stage;
  return stage;
}

}  // namespace truestep
