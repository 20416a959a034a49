// The `rows` stage.
#include <numeric>

#include "harness/stages/stage_data.hpp"
#include "harness/stages/step_stage.hpp"
#include "harness/stages/trees.hpp"

namespace truestep {
namespace {

// Each joint that is at its limit to within a rounding may add one.
constexpr int spare_rows = 8;

struct RowsReference {
  static void run(const reference::StepModel& model, auto& sheet) {
    reference::rows(model, sheet);
    sheet.integers["rows_wanted"] = sheet.integers["nefc"];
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
    if (name.starts_with("efc_")) values = values.gather(rows);
  }
  return out;
}

class RowBuilding final : public StepStageOf<RowsReference> {
 public:
  [[nodiscard]] std::string name() const override { return "rows"; }
  [[nodiscard]] std::string summary() const override { return "the constraint rows, and which trees are awake"; }

  [[nodiscard]] std::vector<Field> inputs() const override {
    return step_fields(
               "qpos qvel qfrc_applied xfrc_applied tree_asleep xpos xquat subtree_com cdof cdof_dot cvel "
               "contact_order njmax " +
               contact_names) +
           model_fields();
  }

  [[nodiscard]] std::vector<Field> outputs() const override {
    return step_fields(
        "nefc rows_wanted efc_type efc_id efc_J efc_pos efc_D efc_aref efc_frictionloss contact_mu tree_island");
  }

  [[nodiscard]] std::vector<std::string> needed_outputs() const override { return {"nefc", "efc_type", "efc_id"}; }
  [[nodiscard]] std::vector<Field> truth_fields() const override { return outputs(); }

  // `in` starts with tree_asleep.
  void link_inputs(const Golden& golden, Arrays& in) const override {
    if (!golden.stages.contains("dynamics")) return;
    if (!awaits_links(in, {"tree_asleep"}, 2, golden.stages.at("dynamics").in)) return;
    link_from(golden, {"dynamics", "collision", "contact-sort"}, inputs(), in);
    in["njmax"] = filled(Type::int32, {sample_count(in)}, limit::rows);
    validate_inputs(*this, in);
    const Array counts = for_each_sample(in, [&](const Arrays& sample) {
                           Sheet<double> sheet = sheet_of<double>(sample);
                           run(*ModelView(sample), sheet);
                           return arrays_of(sheet, step_fields("nefc"), 0);
                         }).at("nefc");
    const int most = *std::ranges::max_element(counts.values<std::int32_t>()) + spare_rows;
    in["njmax"] = filled(Type::int32, counts.shape(), std::min<int>(most, limit::rows));
  }

  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    return padded(padded(StepStageOf::truth(sample), outputs(), "rows", integer(sample, "njmax")), outputs(),
                  "contacts", sample.at("contact_dim").extent(0));
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    return judge_outputs(
        trial.inputs.front(), in_standard_order(trial.inputs.front(), trial.outputs.front()), "rows",
        {{"bound-J", "efc_J"}, {"bound-D", "contact_mu efc_D efc_frictionloss"}, {"bound-aref", "efc_pos efc_aref"}},
        trial.sharp);
  }
};

}  // namespace

const Stage& rows_stage() {
  static const RowBuilding stage;
  return stage;
}

}  // namespace truestep
