#include "harness/verify/runs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/core/hash.hpp"

namespace truestep {
namespace {

// Hardware differs in the sign and payload of the NaNs that it makes.
Array with_canonical_nans(const Array& values) {
  Array canonical = values.clone();
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values.get(i))) canonical.set(i, std::numeric_limits<double>::quiet_NaN());
  }
  return canonical;
}

bool is_unwritten(const Array& a, const Array& b, std::size_t i) {
  return holds_poison(a, i, Poison::output) || holds_poison(b, i, Poison::output);
}

bool share_an_entry(const Array& a, const Array& b) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (!is_unwritten(a, b, i)) return true;
  }
  return false;
}

std::optional<std::string> describe_difference(const std::string& name, const Array& a, const Array& b, bool partial) {
  if (a == b) return std::nullopt;
  std::size_t first = 0;
  std::size_t count = 0;
  for (std::size_t i = a.size(); i-- > 0;) {
    const double x = a.get(i);
    const double y = b.get(i);
    if ((x == y && std::signbit(x) == std::signbit(y)) || (std::isnan(x) && std::isnan(y)) ||
        (partial && is_unwritten(a, b, i)))
      continue;
    first = i;
    ++count;
  }
  if (count == 0) return std::nullopt;
  const int digits = a.type() == Type::float64 ? 17 : 10;
  return fmt::format("{} of {} entries of {} differ; first {}{}: {:.{}g} against {:.{}g}", count, a.size(), name, name,
                     a.position(first), a.get(first), digits, b.get(first), digits);
}

Run play(const Device& device, Session& session, const Script& script, const RunOptions& options, Calls& made,
         const std::function<void()>& alive) {
  device.runtime().set_schedule(device.stream(), options.schedule);
  made = {.primary = script.primary};
  Run run;
  for (const PlannedCall& call : script.calls) {
    alive();
    made.names.push_back(call.name);
    session.load(made.inputs.emplace_back(call.inputs(run)));
    if (run.empty()) session.reset();
    if (!run.empty() && options.save_and_restore) session.save_and_restore();
    options.as_graph ? session.replay() : session.enqueue();
    run.push_back(session.collect());
  }
  return run;
}

}  // namespace

Calls Calls::part(std::size_t count, std::span<const int> worlds) const {
  Calls taken{.primary = std::min(primary, static_cast<int>(count) - 1)};
  for (std::size_t call = 0; call < count; ++call) taken.inputs.push_back(gather(inputs[call], worlds));
  if (!names.empty()) taken.names.assign(names.begin(), names.begin() + count);
  return taken;
}

std::string Calls::during(std::size_t call) const {
  if (inputs.size() == 1) return "";
  return fmt::format("in call {}{}, ", call, names.empty() || names[call].empty() ? "" : " (" + names[call] + ")");
}

Run run_calls(const Device& device, Session& session, const std::vector<Arrays>& calls, const RunOptions& options,
              const std::function<void()>& alive) {
  Calls made;
  return play(device, session, fixed_script(calls), options, made, alive);
}

Run run_script(const Device& device, Session& session, const Script& script, Calls& made,
               const std::function<void()>& alive) {
  return play(device, session, script, {}, made, alive);
}

std::vector<Pairing> same_worlds(int count) {
  std::vector<Pairing> pairs(count);
  for (int world = 0; world < count; ++world) pairs[world] = {world, world};
  return pairs;
}

BitComparison compare_bits(const Run& first, const Run& second, const std::vector<Pairing>& pairs,
                           const BitScope& scope) {
  BitComparison comparison;
  for (std::size_t call = 0; call < std::min(first.size(), second.size()); ++call) {
    for (const auto& [a, b] : pairs) {
      if (scope.holds && !scope.holds(call, a)) continue;
      bool any = false;
      for (const auto& [name, values] : first[call]) {
        if ((!scope.outputs.empty() && std::ranges::count(scope.outputs, name) == 0) || !second[call].contains(name))
          continue;
        const bool partial = std::ranges::count(scope.partial, name) > 0;
        const Array other = second[call].at(name)[b];
        any = any || !partial || share_an_entry(values[a], other);
        if (const auto found = describe_difference(name, values[a], other, partial))
          return {Difference{a, call, *found}, comparison.compared};
      }
      comparison.compared += any ? 1 : 0;
    }
  }
  return comparison;
}

std::string hash_world(const Run& run, int world) {
  Arrays all;
  for (std::size_t call = 0; call < run.size(); ++call) {
    for (const auto& [name, values] : run[call])
      all[fmt::format("{}/{}", call, name)] = with_canonical_nans(values[world]);
  }
  return hash_arrays(all);
}

}  // namespace truestep
