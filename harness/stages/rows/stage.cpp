// The `rows` stage.
#include <numeric>

#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

// Each joint that is at its limit to within a rounding may add one.
constexpr int spare_rows = 8;

struct RowsReference {
  static void run(const reference::StepModel& model, auto& data) {
    reference::rows(model, data);
    data.integers["rows_wanted"] = data.integers["nefc"];
  }
};

// The kernel's rows in the reference's order. Those of one constraint keep theirs.
Arrays in_standard_order(const Arrays& in, Arrays out) {
  const auto order = in.at("contact_order").values<std::int32_t>();
  std::map<int, int> place_of_contact;
  for (int place = 0; place < std::min<int>(integer(in, "ncon"), order.size()); ++place)
    place_of_contact[order[place]] = place;
  const auto types = out.at("efc_type").values<std::int32_t>();
  const auto ids = out.at("efc_id").values<std::int32_t>();
  std::vector<int> rows(std::clamp<int>(integer(out, "nefc"), 0, types.size()));
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](int row) {
    return types[row] < row_type::frictionless ? std::pair(types[row], ids[row])
                                               : std::pair(row_type::frictionless, place_of_contact[ids[row]]);
  });
  for (auto& [name, values] : out) {
    if (std::ranges::count(field_named(name).axes, "rows") > 0) values = values.gather(rows);
  }
  return out;
}

class Rows final : public ModelStageOf<RowsReference> {
 public:
  Rows() : ModelStageOf("rows", "the constraint rows, and which trees are awake") {}

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    const Arrays rows = resized(ModelStageOf::truth(sample), "nefc", integer(sample, "njmax"));
    return resized(rows, "ncon", sample.at("contact_dim").extent(0));
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    return judge_outputs(
        trial.inputs.front(), in_standard_order(trial.inputs.front(), trial.outputs.front()), "rows",
        {{"bound-J", "efc_J"}, {"bound-D", "contact_mu efc_D efc_frictionloss"}, {"bound-aref", "efc_pos efc_aref"}},
        trial.sharp);
  }

 private:
  [[nodiscard]] int room_for(const Arrays& in) const override {
    const auto count_rows = [&](const Arrays& sample) {
      StepData<double> data = step_data_of<double>(sample);
      run(*ModelView(sample), data);
      return arrays_of(data, fields_named("nefc"), 0);
    };
    const Array counts = for_each_sample(in, count_rows).at("nefc");
    return std::ranges::max(counts.values<std::int32_t>()) + spare_rows;
  }
};

}  // namespace

const Stage& rows_stage() {
  static const Rows stage;
  return stage;
}

}  // namespace truestep
