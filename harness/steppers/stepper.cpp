#include "harness/steppers/stepper.hpp"

#include "truestep/watch.hpp"

namespace truestep {

Lap lap_of(double seconds, const Arrays& counts, std::span<const Watched> watched) {
  const auto mean = [&](const char* name) -> std::optional<double> {
    if (!counts.contains(name) || counts.at(name).size() == 0) return std::nullopt;
    const Array& values = counts.at(name);
    double sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i) sum += values.get(i);
    return sum / static_cast<double>(values.size());
  };
  Lap lap{seconds, mean("nefc"), mean("solver_niter")};
  const auto bad = std::ranges::find_if(watched, [](const Watched& one) { return (one.events & ~watch::capped) != 0; });
  if (bad != watched.end()) lap.troubled_world = static_cast<int>(bad - watched.begin());
  return lap;
}

Array Stepper::read_all(const std::string& array) const {
  std::vector<Arrays> rows;
  for (int world = 0; world < worlds_.count; ++world) {
    if (rows.emplace_back(Arrays{{array, read(array, world)}}).at(array).size() == 0) return {};
  }
  return stack(rows).at(array);
}

Lap Stepper::time_steps(int steps) {
  const double seconds = time([&] {
    for (int done = 0; done < steps; ++done) step();
  });
  return lap_of(seconds, {{"nefc", read_all("nefc")}, {"solver_niter", read_all("solver_niter")}}, watch());
}

}  // namespace truestep
