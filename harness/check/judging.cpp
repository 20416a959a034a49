#include "harness/check/judging.hpp"

#include "harness/core/parallel.hpp"
#include "harness/core/text.hpp"
#include "harness/results/trial.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/step/compiled_model.hpp"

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

void check_outputs(const Stage& stage, const Extents& extents, const Arrays& out) {
  for (const Field& field : stage.outputs()) {
    if (field.needed && !out.contains(field.name)) throw InputError("/{}/out/{} is missing", stage.name(), field.name);
  }
  bool any = false;
  for (const Field& field : dump_outputs(stage)) {
    if (!out.contains(field.name)) continue;
    any = any || stage.is_result(field);
    const Shape& shape = out.at(field.name).shape();
    Shape expected = shape_of(field, extents);
    // These have been fitted to their counts.
    for (std::size_t i = 0; i < field.axes.size(); ++i) {
      const char* count = step::count_of(field.axes[i]);
      if (count != nullptr && out.contains(count)) expected[i + 1] = shape[i + 1];
    }
    if (shape != expected)
      throw ShapeError("/{}/out/{} has samples of the shape {}, and should have {}", stage.name(), field.name,
                       describe({shape.begin() + 1, shape.end()}), describe({expected.begin() + 1, expected.end()}));
  }
  if (!any) throw InputError("/{}/out has nothing to judge; see: truestep list stages", stage.name());
}

Type precision_of_bounds(const Stage& stage, Type precision) {
  return stage.is(step::on_model) ? Type::float32 : precision;
}

// Whether the array needs no reading, since it is of the model and has the form in which the harness keeps that.
bool is_plain_model_array(const std::string& name, const Array& values) {
  const Field* field = find_model_field(name);
  // These two tell the reader the number of dofs and the dialect.
  return field != nullptr && name != "dof_parentid" && name != "rules" &&
         (values.type() == Type::int32) == field->integer && values.shape().size() == field->axes.size();
}

void note_defaults(const Arrays& given, const Arrays& completed, std::set<std::string>& assumed) {
  const auto is_assumed = [&](const char* name) { return completed.contains(name) && !given.contains(name); };
  if (is_assumed("solver")) assumed.insert("solver is Newton");
  if (is_assumed("tolerance")) assumed.insert(fmt::format("tolerance is {:.3g}", completed.at("tolerance").get(0)));
  if (is_assumed("iterations")) assumed.insert(fmt::format("iterations is {}", completed.at("iterations").get(0)));
  if (is_assumed("meaninertia")) assumed.insert("meaninertia is the mean of M's diagonal");
  if (is_assumed("qacc_warmstart")) assumed.insert("there is no warm start");
}

// In float32, and without those of further calls.
Arrays own_inputs(const Stage& stage, const Arrays& in) {
  Arrays own = in_float32(in);
  for (const Field& field : stage.further_inputs()) own.erase(field.name);
  return own;
}

void add_capacities(const Stage& stage, const Arrays& out, Arrays& in) {
  for (const auto& [name, length] : capacities_of(stage, out, 1))
    in[name] = filled(Type::int32, {sample_count(in)}, length);
}

// `complete` adds the defaults to the float32 inputs.
Arrays checked_inputs(const Stage& stage, Arrays in, Type precision, std::int64_t first, std::set<std::string>& assumed,
                      const std::function<void(Arrays&)>& complete) {
  Arrays narrow;
  try {
    stage.derive_inputs(in);
    narrow = own_inputs(stage, in);
    validate_inputs(stage, narrow, first);
  } catch (const InputError& error) {
    rethrow_within(fmt::format("/{}/in/", stage.name()), error);
  }
  complete(narrow);
  note_defaults(in, narrow, assumed);
  if (precision == Type::float32) in = in_float32(std::move(in));
  in.merge(narrow);
  return in;
}

}  // namespace

Type precision_of(const Stage& stage, const Samples& samples, const DumpOptions& options) {
  if (options.precision) return real_type(*options.precision);
  if (!first_wide_array(dump_outputs(stage), samples.out).empty()) return Type::float64;
  const std::string input = first_wide_array(dump_inputs(stage), samples.in);
  if (input.empty()) return Type::float32;
  // Outputs that have no contact or row at all cannot show their precision.
  const auto is_empty = [&](const char* count) {
    return samples.out.contains(count) && !has_nonzero(samples.out.at(count));
  };
  if (is_empty("ncon") || is_empty("nefc")) return Type::float64;
  throw InputError(
      "/{}/in/{} has values that no float32 holds, but the outputs have none\n  give --precision 32 if the kernel got "
      "the "
      "inputs rounded to float32, or --precision 64 if it works in float64",
      stage.name(), input);
}

Arrays prepare_inputs(const Stage& stage, Arrays in, Type precision, std::int64_t first,
                      std::set<std::string>& assumed) {
  return checked_inputs(stage, std::move(in), precision, first, assumed, [&](Arrays& all) { stage.add_defaults(all); });
}

std::map<std::string, int> capacities_of(const Stage& stage, const Arrays& out, std::size_t first_axis) {
  std::map<std::string, int> capacities;
  for (const Field& field : stage.outputs()) {
    if (!field.needed || field.count() == nullptr) continue;
    const char* capacity = step::find_axis(field.axes.front())->capacity;
    if (capacity != nullptr && stage.takes(capacity))
      capacities[capacity] = out.contains(field.name) ? out.at(field.name).extent(first_axis) : 1;
  }
  return capacities;
}

Arrays complete_inputs(const Stage& stage, const StageData& data, const DumpOptions& options) {
  const StageDump dump = dump_of(stage, data.in, data.out);
  const DumpReader reader(dump, options);
  std::set<std::string> assumed;
  Samples samples = reader.read(0, reader.count(), assumed);
  add_capacities(stage, samples.out, samples.in);
  return own_inputs(stage, prepare_inputs(stage, samples.in, Type::float32, 0, assumed));
}

StageData further_results(const Stage& stage, const StageData& prepared, const StageRunner& run) {
  struct Declined {};
  try {
    return stage.further_results(prepared, [&](const Arrays& in) {
      Arrays out = run(in);
      if (out.empty()) throw Declined{};
      return out;
    });
  } catch (const Declined&) {
    return {};
  }
}

StageData with_further_results(const Stage& stage, StageData data, const DumpOptions& options, const StageRunner& run) {
  if (stage.further_outputs().empty() || !run) return data;
  Arrays in = complete_inputs(stage, {data.in}, options);
  in.merge(for_each_sample(
      in, [&](const Arrays& sample) { return stage.inputs_for_further_calls(sample, stage.truth_for_judge(sample)); }));
  StageData further = further_results(stage, {.in = in, .out = data.out}, run);
  data.in.merge(further.in);
  data.out.merge(further.out);
  return data;
}

Samples read_one_call(const Stage& stage, const Arrays& in, const Arrays& out, const DumpOptions& options,
                      std::set<std::string>& assumed) {
  const bool has_its_dialect = in.contains("rules") && options.dialect.empty() && !options.dofs;
  StageDump dump{&stage};
  Arrays model;
  for (const auto& [name, values] : in) {
    if (has_its_dialect && is_plain_model_array(name, values)) {
      model.emplace_hint(model.end(), name, values.as_batch());
    } else {
      dump.in.emplace(name, lazy(values.as_batch()));
    }
  }
  for (const auto& [name, values] : out) dump.out.emplace(name, lazy(values.as_batch()));
  Samples samples = DumpReader(dump, options).read(0, 1, assumed);
  samples.in.merge(model);
  return samples;
}

Samples prepare_samples(const Stage& stage, const Samples& samples, Type precision, std::int64_t first,
                        std::set<std::string>& assumed) {
  if (precision != precision_of_bounds(stage, precision))
    assumed.insert(stage.name() + " has only the bounds of float32, so its float64 values are held to those");
  // The values keep their precision even then, since no bound allows for an error in the inputs.
  Arrays in = samples.in;
  add_capacities(stage, samples.out, in);
  in = checked_inputs(stage, std::move(in), precision, first, assumed,
                      [&](Arrays& all) { stage.add_defaults_for_judge(all); });
  Arrays out = precision == Type::float32 ? in_float32(samples.out) : samples.out;
  const Extents extents = extents_of(stage, own_inputs(stage, in));
  for (const Field& field : stage.outputs()) {
    if (is_absent(field, extents) && out.erase(field.name) > 0)
      assumed.insert(
          fmt::format("/{}/out/{} is no array of this model's step, and is ignored", stage.name(), field.name));
  }
  check_outputs(stage, extents, out);
  for (const std::string& note : stage.notes_on_dump(out)) assumed.insert(note);
  return {std::move(in), std::move(out), samples.mirrored};
}

Arrays truth_of_sample(const Stage& stage, const Arrays& in, Type precision) {
  return precision_of_bounds(stage, precision) == Type::float64 ? stage.truth(in) : stage.truth_for_judge(in);
}

std::vector<Finding> judge_sample(const Stage& stage, Samples& one, const Arrays& truth, Type precision, bool sharp) {
  auto& [in, out, mirrored] = one;
  Trial trial{.inputs = {{}}, .outputs = {out}, .truth = truth, .precision = precision_of_bounds(stage, precision)};
  trial.foreign = true;
  trial.sharp = sharp;
  trial.inputs.front().swap(in);
  const std::vector<Finding> of_its_form = stage.complete_foreign_trial(trial);
  std::vector<Finding> findings = judge_trial(stage, trial);
  findings.insert(findings.end(), of_its_form.begin(), of_its_form.end());
  std::ranges::copy(name_unjudged_outputs(stage, trial.inputs.front(), out), std::back_inserter(findings));
  if (mirrored.empty()) {
    trial.inputs.front().swap(in);
    return findings;
  }
  in = trial.inputs.front();
  for (const auto& [name, values] : mirrored) trial.outputs.front()[name] = values;
  const bool lower_fails = first_failure(findings) != nullptr;
  if ((first_failure(judge_trial(stage, trial)) != nullptr) == lower_fails) return findings;
  throw InputError(
      "/{}/out/{} is right in its {} triangle, and wrong in the other; if only one counts, give --triangle {}",
      stage.name(), mirrored.begin()->first, lower_fails ? "upper" : "lower", lower_fails ? "upper" : "lower");
}

std::vector<std::vector<Finding>> judge_samples(const Stage& stage, const Samples& samples, Type precision, bool sharp,
                                                std::int64_t first, std::set<std::string>& assumed) {
  const Samples all = prepare_samples(stage, samples, precision, first, assumed);
  std::vector<std::vector<Finding>> findings(sample_count(all.in));
  parallel_for(sample_count(all.in), [&](int sample) {
    Samples one{sample_of(all.in, sample), sample_of(all.out, sample), sample_of(all.mirrored, sample)};
    findings[sample] = judge_sample(stage, one, truth_of_sample(stage, one.in, precision), precision, sharp);
  });
  return findings;
}

}  // namespace truestep
