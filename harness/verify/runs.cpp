#include "harness/verify/runs.hpp"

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

std::optional<std::string> describe_difference(const std::string& name, const Array& a, const Array& b) {
  if (a == b) return std::nullopt;
  std::size_t first = 0;
  std::size_t count = 0;
  for (std::size_t i = a.size(); i-- > 0;) {
    const double x = a.get(i);
    const double y = b.get(i);
    if ((x == y && std::signbit(x) == std::signbit(y)) || (std::isnan(x) && std::isnan(y))) continue;
    first = i;
    ++count;
  }
  if (count == 0) return std::nullopt;
  const int digits = a.type() == Type::float64 ? 17 : 10;
  return fmt::format("{} of {} entries of {} differ; first {}{}: {:.{}g} against {:.{}g}", count, a.size(), name, name,
                     a.position(first), a.get(first), digits, b.get(first), digits);
}

}  // namespace

Run run_calls(const Device& device, Session& session, const std::vector<Arrays>& calls, const RunOptions& options,
              const std::function<void()>& alive) {
  device.runtime().set_schedule(device.stream(), options.schedule);
  Run run;
  for (const Arrays& inputs : calls) {
    alive();
    session.load(inputs);
    if (run.empty()) session.reset();
    if (!run.empty() && options.save_and_restore) session.save_and_restore();
    options.as_graph ? session.replay() : session.enqueue();
    run.push_back(session.collect());
  }
  return run;
}

std::vector<Pairing> same_worlds(int count) {
  std::vector<Pairing> pairs(count);
  for (int world = 0; world < count; ++world) pairs[world] = {world, world};
  return pairs;
}

BitComparison compare_bits(const Run& first, const Run& second, const std::vector<Pairing>& pairs, const char* only,
                           const char* where) {
  BitComparison comparison;
  for (std::size_t call = 0; call < first.size(); ++call) {
    for (const auto& [a, b] : pairs) {
      if (where != nullptr && first[call].at(where).get(a) == 0) continue;
      bool any = false;
      for (const auto& [name, values] : first[call]) {
        if ((only != nullptr && name != only) || !second[call].contains(name)) continue;
        any = true;
        if (const auto found = describe_difference(name, values[a], second[call].at(name)[b])) {
          const std::string when = first.size() > 1 ? fmt::format("in call {}, ", call) : "";
          comparison.difference = Difference{a, when + *found};
          return comparison;
        }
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
