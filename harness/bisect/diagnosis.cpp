#include "harness/bisect/diagnosis.hpp"

#include "harness/bisect/inside_solve.hpp"
#include "harness/bisect/swaps.hpp"
#include "harness/bisect/values.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/step/names.hpp"

namespace truestep {
namespace {

// The buffer to show: the first that differs, or with `largest` the real one that differs most.
std::string pick_buffer(const Lockstep& lockstep, int world, std::size_t segment, const Divergence& found) {
  const bool largest = found.violation;
  std::string picked;
  float most = 0;
  for (std::size_t slot = 0; slot < lockstep.compared().size(); ++slot) {
    const auto& [owner, buffer] = lockstep.compared()[slot];
    const float score = lockstep.scores(world)[slot];
    if (owner != segment || score == 0) continue;
    // In the stages that need the model, the later outputs only follow from the one that fails.
    if (find_stage(found.stage)->is(step::on_model) && found.reason.find("worst " + buffer + "[") != std::string::npos)
      return buffer;
    const bool real = lockstep.bad.wiring().buffers.at(buffer).type == Type::float32;
    if (!picked.empty() && !(largest && real && score > most)) continue;
    picked = buffer;
    // A count that differs comes before the arrays that it counts, and explains them.
    most = real ? score : HUGE_VALF;
  }
  return picked;
}

std::optional<DifferingValue> explain(const Lockstep& lockstep, int world, std::size_t segment,
                                      const Divergence& found) {
  const Link& link = lockstep.bad.wiring().link_of(segment);
  const std::string buffer = pick_buffer(lockstep, world, segment, found);
  const Arrays step = lockstep.bad.snapshot(world);
  const Array& bad = step.at(buffer);
  Array good = lockstep.good.read(buffer, world);
  // The padding of a later axis would shift the entries.
  if (good.shape().size() > 1 && good.extent(1) != bad.extent(1)) good = block_of(good, bad.shape());
  const std::optional<std::size_t> index = pick_entry(good, bad, found.violation);
  if (!index) return std::nullopt;

  const auto bound = std::ranges::find(link.outputs, buffer, [](const auto& entry) { return entry.second; });
  const std::string name = bound != link.outputs.end() ? bound->first : buffer;
  const std::vector<Field>& fields = link.stage->outputs();
  DifferingValue value = differing_value(name, good, bad, *index);
  value.subject = ModelNames(lockstep.bad_side.scenario, step)
                      .of_entry(*std::ranges::find(fields, name, &Field::name), bad, *index);
  const Arrays truth = link.stage->ideal_outputs(found.inputs);
  if (!truth.contains(name) || *index >= truth.at(name).size()) return value;
  value.truth = truth.at(name).get(*index);
  // The reference may list the contacts of a pair in another order, and this entry is then another contact's.
  const double nearest = std::min(std::abs(*value.truth - value.good), std::abs(*value.truth - value.bad));
  if (link.stage->is(step::many_answers) && nearest > 1e-4 * (1 + std::abs(value.good))) value.truth.reset();
  return value;
}

Divergence place_of(const Lockstep& lockstep, int world, std::size_t segment) {
  const Link& link = lockstep.bad.wiring().link_of(segment);
  return {.step = lockstep.last_step(),
          .world = lockstep.bad.worlds().first + world,
          .stage = link.stage->name(),
          .culprits = {link.variant.name()},
          .good_variant = lockstep.good.wiring().link_of(segment).variant.name(),
          .bad_variant = link.variant.name()};
}

// A fault may need padding to show.
Arrays with_a_spare_row(Arrays in) {
  for (auto& [name, values] : in) {
    if (values.shape().empty()) continue;
    values = block_of(values, with_length(name, values.shape(), "nefc", values.extent(0) + 1));
  }
  return in;
}

void keep_arrays(const Lockstep& lockstep, int world, const Link& link, Divergence& found) {
  const KernelStepper& bad = lockstep.bad;
  const StageCall call = call_of(link, bad.snapshot(world, &link));
  found.inputs = with_a_spare_row(call.in);
  found.outputs = call.out;
  if (found.step > 0) found.earlier_inputs = call_of(link, bad.snapshot_of_checkpoint(world, link)).in;
  if (const int count = bad.worlds().count; count > 1)
    found.neighbour_inputs = call_of(link, bad.snapshot((world + count - 1) % count, &link)).in;
}

void swap_until_minimal(const Lockstep& lockstep, int world, std::size_t segment, Divergence& found) {
  const Link& link = lockstep.bad.wiring().link_of(segment);
  const auto shows = [&] {
    if (found.check == "exact") return call_of(link, lockstep.bad.snapshot(world, &link)).out == found.outputs;
    return std::ranges::any_of(lockstep.judge(lockstep.bad, segment, {world}).front(), [&](const Finding& finding) {
      return finding.verdict == Verdict::fail && finding.check == found.check;
    });
  };
  found.culprits.clear();
  for (const std::size_t number : Swaps(lockstep, world, segment).minimise(shows, found.experiments))
    found.culprits.push_back(lockstep.bad.wiring().link_of(number).variant.name());
}

}  // namespace

Divergence diagnose(const Lockstep& lockstep, int world, std::size_t segment, const Finding* failure) {
  const Link& link = lockstep.bad.wiring().link_of(segment);
  Divergence found = place_of(lockstep, world, segment);
  keep_arrays(lockstep, world, link, found);
  if (failure != nullptr) found.blame(*failure);
  found.value = explain(lockstep, world, segment, found);

  const bool races = differs_from_itself(lockstep, world, segment);
  found.experiments.push_back({"the same inputs again, for other bits", races});
  if (races) {
    found.cause = Cause::race;
    if (found.violation || !link.variant.claims(TRUESTEP_REPEATABLE)) return found;
    found.blame({.check = "repeat", .reason = "it claims the same bits on a repeat, and gives others"});
    found.cause = Cause::race;
    return found;
  }
  if (failure == nullptr) {
    const std::vector<Finding> of_good = lockstep.judge(lockstep.good, segment, {world}).front();
    if (const Finding* wrong = first_failure(of_good); wrong != nullptr && !wrong->rare) {
      found.blame(*wrong);
      found.reason = "it is the good side that fails: " + found.reason;
      found.culprits = {found.good_variant};
      return found;
    }
  }
  Divergence inside = found;
  if (link.stage->is(step::iterative))
    look_inside_solve(lockstep, world, segment, failure != nullptr && found.check != "exact", inside);
  if (failure == nullptr) return inside;
  // The swaps come last, because they overwrite the step.
  const std::vector<std::string> parts = inside.culprits;
  swap_until_minimal(lockstep, world, segment, inside);
  if (const auto place = std::ranges::find(inside.culprits, found.bad_variant); place != inside.culprits.end())
    inside.culprits.insert(inside.culprits.erase(place), parts.begin(), parts.end());
  return inside;
}

Divergence diagnose_error(const Lockstep& lockstep, const KernelError& error) {
  const Finding failure{.check = "run", .reason = fmt::format("a kernel failed: {}", error.what())};
  const std::optional<std::size_t> segment = find_failing_segment(lockstep);
  if (!segment)
    throw DeviceError("in step {}, {}; `truestep verify` runs each kernel apart", lockstep.last_step(), failure.reason);
  Divergence found = place_of(lockstep, 0, *segment);
  keep_arrays(lockstep, 0, lockstep.bad.wiring().link_of(*segment), found);
  found.blame(failure);
  return found;
}

}  // namespace truestep
