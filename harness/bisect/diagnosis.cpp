#include "harness/bisect/diagnosis.hpp"

#include "harness/bisect/inside_solve.hpp"
#include "harness/bisect/names.hpp"
#include "harness/bisect/swaps.hpp"
#include "harness/bisect/values.hpp"
#include "harness/stages/matrices.hpp"
#include "harness/stages/trees.hpp"

namespace truestep {
namespace {

// A factor has no stored truth.
Arrays truth_of(const Stage& stage, const Arrays& in) {
  if (stage.name() != "mass-factor") return stage.truth(in);
  return rounded_factors(forest_of(in), to_vector<reference::Exact>(in.at("M")));
}

// The buffer to show: the first that differs, or with `largest` the real one that differs most.
std::string pick_buffer(const Tandem& tandem, int world, std::size_t segment, bool largest) {
  std::string picked;
  float most = 0;
  for (std::size_t slot = 0; slot < tandem.compared().size(); ++slot) {
    const auto& [owner, buffer] = tandem.compared()[slot];
    const float score = tandem.scores(world)[slot];
    if (owner != segment || score == 0) continue;
    const bool real = tandem.bad.wiring().buffers.at(buffer).type == Type::float32;
    if (!picked.empty() && !(largest && real && score > most)) continue;
    picked = buffer;
    // A count that differs comes before the arrays that it counts, and explains them.
    most = real ? score : HUGE_VALF;
  }
  return picked;
}

std::optional<DifferingValue> explain(const Tandem& tandem, int world, std::size_t segment, const Divergence& found) {
  const Link& link = tandem.bad.wiring().link_of(segment);
  const std::string buffer = pick_buffer(tandem, world, segment, found.violation);
  const Arrays step = tandem.bad.snapshot(world);
  const Array& bad = step.at(buffer);
  Array good = tandem.good.read(buffer, world);
  if (buffer == "efc_A") good = tandem.good.snapshot(world, &tandem.good.wiring().link_of(segment)).at(buffer);
  const std::optional<std::size_t> index = pick_entry(good, bad, found.violation);
  if (!index) return std::nullopt;

  const auto bound = std::ranges::find(link.outputs, buffer, [](const auto& entry) { return entry.second; });
  const std::string name = bound != link.outputs.end() ? bound->first : buffer;
  const std::vector<Field> fields = link.stage->outputs();
  DifferingValue value = differing_value(name, good, bad, *index);
  value.subject =
      ModelNames(tandem.bad_side.scenario, step).of_entry(*std::ranges::find(fields, name, &Field::name), bad, *index);
  const Arrays truth = truth_of(*link.stage, found.inputs);
  if (!truth.contains(name) || *index >= truth.at(name).size()) return value;
  value.truth = truth.at(name).get(*index);
  // The reference may list the contacts of a pair in another order, and this entry is then another contact's.
  const double nearest = std::min(std::abs(*value.truth - value.good), std::abs(*value.truth - value.bad));
  if (found.stage == "collision" && nearest > 1e-4 * (1 + std::abs(value.good))) value.truth.reset();
  return value;
}

Divergence place_of(const Tandem& tandem, int world, std::size_t segment) {
  const Link& link = tandem.bad.wiring().link_of(segment);
  return {.step = tandem.last_step(),
          .world = tandem.bad.worlds().first + world,
          .stage = link.stage->name(),
          .culprits = {link.variant.name()},
          .good_variant = tandem.good.wiring().link_of(segment).variant.name(),
          .bad_variant = link.variant.name()};
}

// A fault may need padding to show.
Arrays with_a_spare_row(Arrays in) {
  for (auto& [name, values] : in) {
    if (!name.starts_with("efc_")) continue;
    Shape shape = values.shape();
    ++shape[0];
    if (name == "efc_A") ++shape[1];
    values = block_of(values, shape);
  }
  return in;
}

void keep_arrays(const Tandem& tandem, int world, const Link& link, Divergence& found) {
  const Engine& bad = tandem.bad;
  const Arrays buffers = bad.snapshot(world, &link);
  found.inputs = with_a_spare_row(inputs_of(link, buffers));
  found.outputs = arrays_at(buffers, link.outputs);
  if (found.step > 0) found.earlier_inputs = inputs_of(link, bad.snapshot_of_checkpoint(world, link));
  if (const int count = bad.worlds().count; count > 1)
    found.neighbour_inputs = inputs_of(link, bad.snapshot((world + count - 1) % count, &link));
}

void swap_until_minimal(const Tandem& tandem, int world, std::size_t segment, Divergence& found) {
  const Link& link = tandem.bad.wiring().link_of(segment);
  const auto shows = [&] {
    if (found.check == "exact") return arrays_at(tandem.bad.snapshot(world, &link), link.outputs) == found.outputs;
    return std::ranges::any_of(tandem.judge(tandem.bad, segment, {world}).front(), [&](const Finding& finding) {
      return finding.verdict == Verdict::fail && finding.check == found.check;
    });
  };
  found.culprits.clear();
  for (const std::size_t number : Swaps(tandem, world, segment).minimise(shows, found.experiments))
    found.culprits.push_back(tandem.bad.wiring().link_of(number).variant.name());
}

}  // namespace

Divergence diagnose(const Tandem& tandem, int world, std::size_t segment, const Finding* failure) {
  const Link& link = tandem.bad.wiring().link_of(segment);
  Divergence found = place_of(tandem, world, segment);
  keep_arrays(tandem, world, link, found);
  if (failure != nullptr) found.blame(*failure);
  found.value = explain(tandem, world, segment, found);

  const bool races = differs_from_itself(tandem, world, segment);
  found.experiments.push_back({"the same inputs again, for other bits", races});
  if (races) {
    found.cause = Cause::race;
    if (found.violation || !link.variant.claims(TRUESTEP_REPEATABLE)) return found;
    found.blame({.check = "repeat", .reason = "it claims the same bits on a repeat, and gives others"});
    found.cause = Cause::race;
    return found;
  }
  if (failure == nullptr) {
    const std::vector<Finding> of_good = tandem.judge(tandem.good, segment, {world}).front();
    if (const Finding* wrong = first_failure(of_good); wrong != nullptr && !wrong->rare) {
      found.blame(*wrong);
      found.reason = "it is the good side that fails: " + found.reason;
      found.culprits = {found.good_variant};
      return found;
    }
  }
  Divergence inside = found;
  if (found.stage == "solve")
    look_inside_solve(tandem, world, segment, failure != nullptr && found.check != "exact", inside);
  if (failure == nullptr) return inside;
  // The swaps come last, because they overwrite the step.
  const std::vector<std::string> parts = inside.culprits;
  swap_until_minimal(tandem, world, segment, inside);
  if (const auto place = std::ranges::find(inside.culprits, found.bad_variant); place != inside.culprits.end())
    inside.culprits.insert(inside.culprits.erase(place), parts.begin(), parts.end());
  return inside;
}

Divergence diagnose_error(const Tandem& tandem, const KernelError& error) {
  const Finding failure{.check = "run", .reason = fmt::format("a kernel failed: {}", error.what())};
  const std::optional<std::size_t> segment = find_failing_segment(tandem);
  if (!segment)
    throw DeviceError("in step {}, {}; `truestep verify` runs each kernel apart", tandem.last_step(), failure.reason);
  Divergence found = place_of(tandem, 0, *segment);
  keep_arrays(tandem, 0, tandem.bad.wiring().link_of(*segment), found);
  found.blame(failure);
  return found;
}

}  // namespace truestep
