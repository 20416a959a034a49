#include "harness/bisect/dumps.hpp"

#include "harness/bisect/values.hpp"
#include "harness/check/check.hpp"
#include "harness/check/judging.hpp"
#include "harness/core/text.hpp"
#include "harness/results/tail.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

// The two may be padded to different lengths, with zeros.
std::pair<Array, Array> in_one_shape(const Array& good, const Array& bad) {
  if (good.shape().size() != bad.shape().size()) throw InputError("an array has another rank in each dump");
  Shape shape = good.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = std::max(shape[axis], bad.shape()[axis]);
  return {block_of(good, shape), block_of(bad, shape)};
}

std::string first_differing(const std::vector<Field>& fields, const Arrays& good, const Arrays& bad) {
  for (const Field& field : fields) {
    if (!good.contains(field.name) || !bad.contains(field.name)) continue;
    const auto [first, second] = in_one_shape(good.at(field.name), bad.at(field.name));
    if (pick_entry(first, second, false)) return field.name;
  }
  return "";
}

std::int64_t count_samples(const Dump& dump, const StageDump& stage, const DumpOptions& options) {
  try {
    return DumpReader(stage, options).count();
  } catch (const InputError& error) {
    throw InputError("{}: {}", dump.source, error.what());
  }
}

// What only one dump has would pass for unchanged.
void require_all_in(const Dump& other, const Dump& dump, const DumpOptions& options) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError("{} and {} cannot be compared in full: {}", dump.source, other.source, cause);
  };
  for (const StageDump& own : dump.stages) {
    const std::string stage = own.stage->name();
    const auto counterpart = std::ranges::find(other.stages, own.stage, &StageDump::stage);
    if (counterpart == other.stages.end()) refuse(fmt::format("only the first has /{}/out", stage));
    for (const Field& field : dump_outputs(*own.stage)) {
      if (own.out.contains(field.name) && !counterpart->out.contains(field.name))
        refuse(fmt::format("only the first has /{}/out/{}", stage, field.name));
    }
    const std::int64_t count = count_samples(dump, own, options);
    if (const std::int64_t others = count_samples(other, *counterpart, options); count != others)
      refuse(fmt::format("/{} has {} samples in the first, and {} in the second", stage, count, others));
  }
}

// One stage of both dumps.
class StageBisector {
 public:
  StageBisector(const Dump& good, const Dump& bad, const StageDump& of_good, const StageDump& of_bad,
                const DumpOptions& options, Bisection& found, std::int64_t& spare_stops)
      : good_(good),
        bad_(bad),
        of_bad_(of_bad),
        stage_(*of_bad.stage),
        reader_(of_good, options),
        options_(options),
        found_(found),
        spare_stops_(spare_stops) {}

  void run(bool quiet) {
    judge_stage_dump(bad_, of_bad_, {.options = options_, .quiet = quiet}, assumed_,
                     [&](std::int64_t first, const Samples& bad, const auto& findings) {
                       const std::int64_t count = std::ssize(findings);
                       const Samples good = read_good(first, count);
                       for (int i = 0; i < count; ++i)
                         look(first + i, one_sample(good, i), one_sample(bad, i), findings[i]);
                       return true;
                     });
  }

 private:
  Samples read_good(std::int64_t first, std::int64_t count) {
    try {
      return reader_.read(first, count, assumed_);
    } catch (const InputError& error) {
      throw InputError("its good side {} is malformed: {}", good_.source, error.what());
    }
  }

  void look(std::int64_t sample, const Samples& good, const Samples& bad, std::vector<Finding> findings) {
    const auto [step, world] = step_and_world(bad_, sample);
    if (step_and_world(good_, sample) != std::pair(step, world))
      throw InputError("sample {} is another step or world in {}", sample, good_.source);
    found_.search.steps = std::max(found_.search.steps, step + 1);
    found_.worlds.count = std::max(found_.worlds.count, static_cast<int>(world) + 1);
    const std::string output = first_differing(dump_outputs(stage_), good.out, bad.out);
    if (output.empty()) return note_shared_non_finite(bad, findings, step, world);
    found_.search.differing_stages.insert(stage_.name());
    found_.search.judged = ++found_.search.differing;
    std::erase_if(findings,
                  [&](const Finding& one) { return one.verdict == Verdict::fail && one.rare && --spare_stops_ >= 0; });
    found_.search.add_unjudged(findings, stage_.name(), step, world);
    const Finding* failure = first_failure(findings);
    // The stages come in the order of a step, so a later one has to be at an earlier step.
    const auto is_earlier = [&, at = step](const std::optional<Divergence>& known) {
      return !known || at < known->step;
    };
    const bool first_bit = is_earlier(found_.search.first_bit);
    const bool first_violation = failure != nullptr && is_earlier(found_.search.violation);
    if (!first_bit && !first_violation) return;

    const std::string variant = stage_.name() + "/" + bad_.name;
    Divergence own{step,   world, stage_.name(), Cause::rounding, false, {variant}, stage_.name() + "/" + good_.name,
                   variant};
    own.inputs = bad.in;
    own.outputs = bad.out;
    if (failure != nullptr) own.blame(*failure);
    const std::string other_input = first_differing(dump_inputs(stage_), good.in, bad.in);
    if (other_input.empty()) own.value = describe_value(output, good, bad, failure != nullptr);
    if (first_violation) found_.search.violation = own;
    if (!first_bit) return;
    found_.search.first_bit = own;
    found_.notes.clear();
    if (!other_input.empty())
      found_.notes.push_back(fmt::format(
          "the input {} of {} already differs there, so the first change is in something that the dumps lack",
          other_input, stage_.name()));
  }

  // Two NaNs are alike whatever made them, so they do not show that the sides agree.
  void note_shared_non_finite(const Samples& both, const std::vector<Finding>& findings, std::int64_t step,
                              std::int64_t world) {
    if (first_failure(findings) == nullptr && std::ranges::count(findings, "not-finite", &Finding::check) == 0) return;
    for (const auto& [name, values] : both.out) {
      if (values.type() == Type::int32 || !find_non_finite("", name, values)) continue;
      const Finding part{
          .check = "not-finite", .verdict = Verdict::skipped, .reason = name + " is not finite on both sides"};
      return found_.search.add_unjudged({part}, stage_.name(), step, world);
    }
  }

  [[nodiscard]] DifferingValue describe_value(const std::string& output, const Samples& good, const Samples& bad,
                                              bool largest) {
    const auto [first, second] = in_one_shape(good.out.at(output), bad.out.at(output));
    const std::size_t index = *pick_entry(first, second, largest);
    DifferingValue value = differing_value(output, first, second, index);
    // The reference may have this contact or row at another place.
    if (stage_.is(step::unordered)) return value;
    const Arrays truth =
        stage_.truth(sample_of(prepare_inputs(stage_, stack({bad.in}), Type::float64, 0, assumed_), 0));
    if (truth.contains(output) && truth.at(output).shape() == second.shape()) value.truth = truth.at(output).get(index);
    return value;
  }

  const Dump &good_, &bad_;
  const StageDump& of_bad_;
  const Stage& stage_;
  const DumpReader reader_;
  const DumpOptions& options_;
  Bisection& found_;
  std::int64_t& spare_stops_;
  std::set<std::string> assumed_;
};

}  // namespace

Bisection bisect_dumps(const Dump& good, const Dump& bad, const DumpOptions& options) {
  require_all_in(good, bad, options);
  require_all_in(bad, good, options);
  Bisection found{no_device(), bad.name, good.source, bad.source};
  found.judged_as_dump = true;
  for (const StageDump& of_bad : bad.stages) {
    const auto of_good = std::ranges::find(good.stages, of_bad.stage, &StageDump::stage);
    std::int64_t spare_stops = tolerated_early_stops(count_samples(bad, of_bad, options));
    StageBisector(good, bad, *of_good, of_bad, options, found, spare_stops).run(false);
  }
  return found;
}

void compare_stage(const Dump& good, const Dump& bad, const DumpOptions& options, Bisection& found,
                   std::int64_t& spare_stops) {
  StageBisector(good, bad, good.stages.front(), bad.stages.front(), options, found, spare_stops).run(true);
}

Reproducer write_dump_reproducer(const fs::path& path, const Divergence& found) {
  if (!found.whole_step.empty()) {
    write_dump(path, found.whole_step, {}, true);
    return {path, "all stages of one world and one step", "truestep check " + shell_word(path), found.violation};
  }
  write_dump(path, {{found.stage, {.in = stack({found.inputs}), .out = stack({found.outputs})}}}, {}, true);
  return {path, "one world and one step", "truestep check " + shell_word(path), found.violation};
}

}  // namespace truestep
