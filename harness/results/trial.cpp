#include "harness/results/trial.hpp"

#include <algorithm>
#include <cmath>

#include "harness/core/error.hpp"

namespace truestep {
namespace {

// A stage that makes rows or contacts has their count among its outputs, and any other among its inputs.
double used_length(const std::string& axis, const Arrays& in, const Arrays& out) {
  // A model without actuators still has room for one.
  if (axis == "nu") return in.contains("actuator_trnid") ? in.at("actuator_trnid").extent(0) : 0;
  const char* count = step::count_of(axis);
  for (const Arrays* arrays : {&out, &in}) {
    if (count != nullptr && arrays->contains(count)) return arrays->at(count).get(0);
  }
  return std::numeric_limits<double>::infinity();
}

bool is_past_a_count(const Field& field, const Shape& shape, std::size_t index, const Arrays& in, const Arrays& out) {
  for (std::size_t axis = std::min(shape.size(), field.axes.size()); axis-- > 0; index /= shape[axis]) {
    if (static_cast<double>(index % shape[axis]) >= used_length(field.axes[axis], in, out)) return true;
  }
  return false;
}

std::string describe_non_finite(std::span<const Field> fields, const Arrays& in, const Arrays& out) {
  for (const Field& field : fields) {
    if (field.integer || !out.contains(field.name)) continue;
    const Array& values = out.at(field.name);
    for (std::size_t i = values.first_non_finite(values.size()); i < values.size(); ++i) {
      if (!std::isfinite(values.get(i)) && !is_past_a_count(field, values.shape(), i, in, out))
        return fmt::format("{}{} is {}, which is not finite", field.name, values.position(i), values.get(i));
    }
  }
  return "";
}

// Of the outputs that have a truth, and a gradient that a dump gives. The others are factors, which may be written in
// part and which their judges read at any conditioning, or probes, which our own calls ask for only now and then.
std::string describe_non_finite(const Stage& stage, const Trial& trial, int call) {
  static const Field gradient{.name = "grad"};
  std::string found = describe_non_finite(stage.truth_fields(), trial.inputs[call], trial.outputs[call]);
  if (!found.empty() || !trial.foreign) return found;
  return describe_non_finite({&gradient, 1}, trial.inputs[call], trial.outputs[call]);
}

bool flags_a_breakdown(const Arrays& out) {
  for (std::size_t i = 0; out.contains("breakdown") && i < out.at("breakdown").size(); ++i) {
    if (out.at("breakdown").get(i) != 0) return true;
  }
  return false;
}

}  // namespace

std::vector<Finding> judge_trial(const Stage& stage, const Trial& trial) {
  std::vector<Finding> findings = stage.judge(trial);
  // A rare failure may yet be tolerated.
  const bool fails =
      std::ranges::any_of(findings, [](const Finding& one) { return one.verdict == Verdict::fail && !one.rare; });
  const bool beyond = std::ranges::count(findings, Verdict::beyond_float32, &Finding::verdict) > 0;
  for (int call = 0; call < std::ssize(trial.outputs) && !fails; ++call) {
    const std::string non_finite = describe_non_finite(stage, trial, call);
    if (flags_a_breakdown(trial.outputs[call])) {
      for (Finding& finding : findings) {
        if (finding.call == call && finding.verdict == Verdict::beyond_float32 &&
            (finding.check == "breakdown" || !non_finite.empty()))
          finding.broke_down = true;
      }
    } else if (!non_finite.empty()) {
      findings.push_back(beyond ? unflagged_non_finite(non_finite)
                                : Finding{.check = "finite", .verdict = Verdict::fail, .reason = non_finite});
      findings.back().call = call;
    }
  }
  return findings;
}

std::vector<Finding> name_unjudged_outputs(const Stage& stage, const Arrays& in, const Arrays& out) {
  std::vector<Finding> findings;
  for (const auto& [name, reason] : stage.unjudged_outputs(in, out))
    findings.push_back({.check = name, .verdict = Verdict::skipped, .reason = reason});
  return findings;
}

}  // namespace truestep
