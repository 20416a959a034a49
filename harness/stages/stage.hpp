// A stage as the harness sees it: its arrays, its truth and its acceptance rule.
#pragma once

#include <array>
#include <optional>
#include <set>

#include "harness/stages/drawing.hpp"
#include "harness/stages/script.hpp"
#include "harness/step/fields.hpp"
#include "harness/storage/golden.hpp"

namespace truestep {

// In rising order of what a result shows when its samples differ.
enum class Verdict { skipped, pass, unconverged, beyond_float32, fail };

const char* name_of(Verdict verdict);

// An input NAME that varies may come with NAME_path, which holds its values in the calls before the sample's own.
inline constexpr std::string_view path_suffix = "_path";

// What a variant did with one sample.
struct Trial {
  std::vector<Arrays> inputs;   // for each call, without the sample axis
  std::vector<Arrays> outputs;  // likewise; a triangular output is in the lower triangle, with zeros above
  Arrays truth;                 // of the sample itself
  Type precision = Type::float32;
  std::vector<std::string> names{};  // of the calls, as the script has them; empty for a single call
  bool foreign = false;  // the outputs are of an engine, which may take another route to one than the stage names
  bool sharp = false;    // the variant claims TRUESTEP_SHARP; otherwise the bounds hold for any reasonable algorithm
};

// Error over bound across a matrix that fails. A cell is the worst of a block of entries, or −1 if it has none.
struct HeatMap {
  std::string name;
  int rows = 0, columns = 0;
  std::vector<std::vector<float>> cells{};
};

// The outcome of one check on one call.
struct Finding {
  std::string check;
  Verdict verdict = Verdict::pass;
  std::optional<double> ratio{};  // the worst error over its bound
  double typical_ratio = 0;       // their root mean square, which is steadier
  std::string reason{};
  int call = 0;
  std::optional<std::array<double, 2>> leans{};  // signed errors for the test of bias, in units of the floor
  bool rare = false;  // a failure that an honest kernel has now and then, so that a long run has to count them
  std::optional<HeatMap> map{};
  std::string rule{};           // the name of the rule that excused a miss, for the report to cite
  bool broke_down = false;      // the sample goes unjudged because the kernel flagged a breakdown
  bool uncovered = false;       // what it skips is a feature outside the coverage, which leaves a run complete
  bool of_whole_stage = false;  // it skips all that the sample has to be judged on
  std::optional<Drawing> drawing{};
};

// Runs a stage on a batch of inputs, and returns its outputs.
using StageRunner = std::function<Arrays(const Arrays& inputs)>;

// Its name, its arrays and its traits are those of truestep/step.hpp. Methods that take `sample` get arrays without the
// sample axis.
class Stage {
 public:
  // `truth` names the arrays of a golden's truth, where they are not the outputs.
  Stage(std::string_view name, std::string summary, std::string_view truth = "");
  virtual ~Stage() = default;

  [[nodiscard]] std::string name() const { return row_.name; }
  [[nodiscard]] const std::string& summary() const { return summary_; }
  [[nodiscard]] bool is(std::uint32_t trait) const { return (row_.traits & trait) != 0; }
  [[nodiscard]] const std::vector<Field>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<Field>& outputs() const { return outputs_; }
  [[nodiscard]] const std::vector<Field>& truth_fields() const { return truth_; }
  [[nodiscard]] bool takes(const std::string& input) const;

  // Whether an output is worth judging by itself. Counts and flags are not, unless the stage has nothing else.
  [[nodiscard]] bool is_result(const Field& output) const;

  // Throws InputError, starting with the array's name, for values that the stage cannot take. Shapes are right.
  // The constants are checked first, and once for all samples that share them.
  virtual void check_constants(const Arrays& /*sample*/) const {}
  virtual void check_values(const Arrays& sample) const = 0;

  // Adds the inputs that follow from earlier stages to those that were captured or generated. Leaves `in` empty if the
  // stage takes none of the samples.
  virtual void link_inputs(const Golden& /*golden*/, Arrays& /*in*/) const {}

  // Adds the optional inputs that kernels rely on, once the others are known to be valid.
  virtual void add_defaults(Arrays& /*in*/) const {}
  // Only those of them that the judge reads.
  virtual void add_defaults_for_judge(Arrays& /*in*/) const {}

  // The calls that examine a variant. By default a stateful one gets the sample's path, and any other a single call.
  [[nodiscard]] virtual Script script(const StageData& data, const Abilities& abilities) const;

  // The samples as one call that needs no earlier one, with options that the variant takes.
  [[nodiscard]] virtual Arrays single_call(const Arrays& in, const Abilities& abilities) const;

  // Fills in what a call of a path does not store, given the call after it.
  virtual void complete_call(Arrays& /*call*/, const Arrays& /*next*/) const {}

  // Fills what a kernel must not read with whatever does the most harm if it is read.
  virtual void poison_padding(Arrays& call) const { poison_past_counts(call); }

  [[nodiscard]] virtual Arrays truth(const Arrays& sample) const = 0;
  [[nodiscard]] virtual std::vector<Finding> judge(const Trial& trial) const = 0;

  // For a step of a rollout: as much of the truth as the judge needs, as cheaply as it can be had.
  [[nodiscard]] virtual Arrays truth_for_judge(const Arrays& sample) const { return truth(sample); }

  // The outputs of a kernel that made no error but the last rounding. They are the truth, where that is of the outputs.
  [[nodiscard]] virtual Arrays ideal_outputs(const Arrays& sample) const { return truth(sample); }

  // The outputs in `out` that the judge cannot judge from what is there, each with the reason.
  [[nodiscard]] virtual std::map<std::string, std::string> unjudged_outputs(const Arrays& /*in*/,
                                                                            const Arrays& /*out*/) const {
    return {};
  }

  // The calls that judge steps of a rollout, if the rollout's own are not enough. The first stands for those.
  [[nodiscard]] virtual bool needs_further_calls() const { return false; }
  [[nodiscard]] virtual Script shadow_script(const StageData& data, const Abilities& abilities) const {
    return script(data, abilities);
  }

  // A dump or an engine follows no script, so it gives the results of further calls as arrays of its one call.
  // `further_results` makes those calls for a batch with its defaults and its `inputs_for_further_calls`, and returns
  // the arrays to add.
  [[nodiscard]] virtual std::vector<Field> further_inputs() const { return {}; }
  [[nodiscard]] virtual std::vector<Field> further_outputs() const { return {}; }
  [[nodiscard]] virtual Arrays inputs_for_further_calls(const Arrays& /*sample*/, const Arrays& /*truth*/) const {
    return {};
  }
  [[nodiscard]] virtual StageData further_results(const StageData& /*data*/, const StageRunner& /*run*/) const {
    return {};
  }

  // Adds the inputs that a dump may give in another form, among those. It comes before the validation.
  virtual void derive_inputs(Arrays& /*in*/) const {}

  // What a report should say about the checks that these outputs of a dump leave out.
  [[nodiscard]] virtual std::vector<std::string> notes_on_dump(const Arrays& /*out*/) const { return {}; }

  // Makes the one call of a dump into the trial that the judge expects. Returns findings to add to the judge's.
  virtual std::vector<Finding> complete_foreign_trial(Trial& /*trial*/) const { return {}; }

  // How far two float32 results for one sample's inputs are apart, in units of the bound. Empty if `name` has none.
  [[nodiscard]] virtual std::optional<double> distance(const Arrays& sample, const std::string& name,
                                                       const Array& before, const Array& after) const = 0;

 private:
  const step::Stage& row_;
  std::string summary_;
  std::vector<Field> inputs_, outputs_, truth_;
};

// In the order of a step.
const std::vector<const Stage*>& all_stages();
std::vector<std::string> stage_names();
const Stage* find_stage(const std::string& name);

// Those that a step launches, without the ones inside the solve.
std::vector<const Stage*> stages_of_step(bool with_noslip, bool with_sensors);

// For values that are not finite where the inputs leave no bound to hold them to.
Finding unflagged_non_finite(const std::string& description);

// "hessian" of "hessian/serial".
std::string stage_of(const std::string& variant);

}  // namespace truestep
