#include "harness/check/judging.hpp"

#include "harness/core/parallel.hpp"
#include "harness/core/text.hpp"
#include "harness/results/trial.hpp"
#include "harness/stages/matrices.hpp"
#include "harness/stages/solve_script.hpp"
#include "harness/stages/stage_data.hpp"
#include "reference/cholesky_bound.hpp"

namespace truestep {
namespace {

// The first real array with a value that no float32 has.
std::string first_wide_array(const std::vector<Field>& fields, const Arrays& arrays) {
  for (const Field& field : fields) {
    if (field.constant || field.setting || !arrays.contains(field.name) ||
        arrays.at(field.name).type() != Type::float64)
      continue;
    const auto is_wide = [](double value) { return !std::isnan(value) && static_cast<float>(value) != value; };
    if (std::ranges::any_of(arrays.at(field.name).values<double>(), is_wide)) return field.name;
  }
  return "";
}

bool has_own_bounds_in_float64(const Stage& stage) { return std::ranges::count(whole_step_stages, stage.name()) == 0; }

void check_outputs(const Stage& stage, const Arrays& in, const Arrays& out) {
  for (const std::string& name : stage.needed_outputs()) {
    if (!out.contains(name)) throw InputError("/{}/out/{} is missing", stage.name(), name);
  }
  const Extents extents = extents_of(stage, in);
  bool any = false;
  for (const Field& field : dump_outputs(stage)) {
    if (!out.contains(field.name)) continue;
    any = any || !field.integer || stage.name() == "contact-sort";
    const Shape& shape = out.at(field.name).shape();
    Shape expected = shape_of(field, extents);
    // These have been fitted to their counts.
    for (std::size_t i = 0; i < field.axes.size(); ++i) {
      const bool counted =
          (field.axes[i] == "rows" && out.contains("nefc")) || (field.axes[i] == "contacts" && out.contains("ncon"));
      if (counted) expected[i + 1] = shape[i + 1];
    }
    if (shape != expected)
      throw ShapeError("/{}/out/{} has samples of the shape {}, and should have {}", stage.name(), field.name,
                       describe({shape.begin() + 1, shape.end()}), describe({expected.begin() + 1, expected.end()}));
  }
  if (!any) throw InputError("/{}/out has nothing to judge; see: truestep list stages", stage.name());
}

void note_missing_gates(const Arrays& out, std::set<std::string>& assumed) {
  if (!out.contains("qacc_polished"))
    assumed.insert("gate-polished could not run: there is no /solve/out/qacc_polished");
  if (!out.contains("qacc_one_step"))
    assumed.insert("gate-one-step could not run: there is no /solve/out/qacc_one_step");
}

void add_further_calls(Trial& trial) {
  const Arrays in = trial.inputs.front();
  const Arrays out = trial.outputs.front();
  trial.names = {solve_call::shipped};
  const auto add = [&](const std::string& name, const Arrays& call, const char* output) {
    trial.names.push_back(name);
    trial.inputs.push_back(call);
    trial.outputs.push_back({{"qacc", out.at(output)}});
  };
  if (out.contains("qacc_polished") && !find_non_finite("", "", out.at("qacc")))
    add(solve_call::polished, polishing_call(in, out.at("qacc")), "qacc_polished");
  if (out.contains("qacc_one_step"))
    add(solve_call::one_step, one_step_call(in, in.at("qacc_one_step_start")), "qacc_one_step");
}

// A kernel without a flag shows a breakdown by its NaN. Unless H is safely definite that is no proof of a fault, but
// neither can it pass. Returns the finding that says so.
std::optional<Finding> infer_breakdown(Trial& trial) {
  Arrays& out = trial.outputs.front();
  const auto is_broken = [](const auto& entry) { return find_non_finite("", "", entry.second).has_value(); };
  const auto broken = std::ranges::find_if(out, is_broken);
  if (out.contains("breakdown") || broken == out.end()) return std::nullopt;
  const auto kind =
      reference::definiteness(to_matrix<Wide>(trial.inputs.front().at("H")), rounding_of(trial.precision));
  if (kind == reference::Definiteness::definite) return std::nullopt;
  out["breakdown"] = filled(Type::int32, {}, 1);
  return unflagged_non_finite(broken->first + " is not finite");
}

std::vector<Finding> judge_sample(const Stage& stage, const Arrays& in, const Arrays& out, const Arrays& mirrored,
                                  Type precision, bool sharp) {
  Trial trial{{in}, {out}, precision == Type::float64 ? stage.truth(in) : stage.truth_for_judge(in), precision};
  trial.elsewhere = true;
  trial.sharp = sharp;
  if (stage.name() == "solve") add_further_calls(trial);
  const std::optional<Finding> unflagged = stage.name() == "cholesky" ? infer_breakdown(trial) : std::nullopt;
  std::vector<Finding> findings = judge_trial(stage, trial);
  if (unflagged) findings.push_back(*unflagged);
  std::ranges::copy(name_unjudged_outputs(stage, in, out), std::back_inserter(findings));
  if (mirrored.empty()) return findings;
  for (const auto& [name, values] : mirrored) trial.outputs.front()[name] = values;
  const bool lower_fails = first_failure(findings) != nullptr;
  if ((first_failure(judge_trial(stage, trial)) != nullptr) == lower_fails) return findings;
  throw InputError(
      "/{}/out/{} is right in its {} triangle, and wrong in the other; if only one counts, give --triangle {}",
      stage.name(), mirrored.begin()->first, lower_fails ? "upper" : "lower", lower_fails ? "upper" : "lower");
}

void note_defaults(const Arrays& given, const Arrays& completed, std::set<std::string>& assumed) {
  const auto is_assumed = [&](const char* name) { return completed.contains(name) && !given.contains(name); };
  if (is_assumed("solver")) assumed.insert("solver is Newton");
  if (is_assumed("tolerance")) assumed.insert(fmt::format("tolerance is {:.3g}", completed.at("tolerance").get(0)));
  if (is_assumed("iterations")) assumed.insert(fmt::format("iterations is {}", completed.at("iterations").get(0)));
  if (is_assumed("meaninertia")) assumed.insert("meaninertia is the mean of M's diagonal");
  if (is_assumed("qacc_warmstart")) assumed.insert("there is no warm start");
}

// Sizes of buffers, which a dump has no need to give.
void add_capacities(const Stage& stage, const Arrays& out, Arrays& in) {
  const int count = sample_count(in);
  const auto room = [&](const char* array) {
    return filled(Type::int32, {count}, out.contains(array) ? out.at(array).extent(1) : 1);
  };
  if (stage.name() == "collision") in["nconmax"] = room("contact_dim");
  if (stage.name() == "rows") in["njmax"] = room("efc_type");
}

}  // namespace

Type precision_of(const Stage& stage, const Samples& samples, const DumpOptions& options) {
  if (options.precision) return real_type(*options.precision);
  if (!first_wide_array(dump_outputs(stage), samples.out).empty()) return Type::float64;
  const std::string input = first_wide_array(dump_inputs(stage), samples.in);
  if (input.empty()) return Type::float32;
  throw InputError(
      "/{}/in/{} has values that no float32 holds, but the outputs have none\n  give --precision 32 if the kernel got "
      "the "
      "inputs rounded to float32, or --precision 64 if it works in float64",
      stage.name(), input);
}

Arrays prepare_inputs(const Stage& stage, Arrays in, Type precision, std::int64_t first,
                      std::set<std::string>& assumed) {
  Arrays narrow = in_float32(in);
  narrow.erase("qacc_one_step_start");
  validate(stage, {narrow}, "", first);
  const Arrays given = narrow;
  stage.add_defaults(narrow);
  note_defaults(given, narrow, assumed);
  if (precision == Type::float32) in = in_float32(in);
  in.merge(narrow);
  return in;
}

std::vector<std::vector<Finding>> judge_samples(const Stage& stage, const Samples& samples, Type precision, bool sharp,
                                                std::int64_t first, std::set<std::string>& assumed) {
  if (precision == Type::float64 && !has_own_bounds_in_float64(stage)) {
    assumed.insert(stage.name() + " has only the bounds of float32, so its float64 values are held to those");
    precision = Type::float32;
  }
  Arrays in = samples.in;
  add_capacities(stage, samples.out, in);
  in = prepare_inputs(stage, in, precision, first, assumed);
  const Arrays out = precision == Type::float32 ? in_float32(samples.out) : samples.out;
  Arrays shapes = in_float32(in);
  shapes.erase("qacc_one_step_start");
  check_outputs(stage, shapes, out);
  if (stage.name() == "solve") note_missing_gates(out, assumed);
  if (out.contains("qacc_one_step") && !in.contains("qacc_one_step_start"))
    throw InputError("/solve/in/qacc_one_step_start is missing, though /solve/out/qacc_one_step is there");

  std::vector<std::vector<Finding>> findings(sample_count(in));
  parallel_for(sample_count(in), [&](int sample) {
    findings[sample] = judge_sample(stage, sample_of(in, sample), sample_of(out, sample),
                                    sample_of(samples.mirrored, sample), precision, sharp);
  });
  return findings;
}

}  // namespace truestep
