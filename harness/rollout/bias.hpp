// Whether the solver's errors, each too small to fail a gate, lean to one side.
#pragma once

#include "harness/results/result.hpp"

namespace truestep {

class BiasTest {
 public:
  // The signed errors of one polished solve, in units of the floor.
  void add(std::int64_t world, const std::array<double, 2>& leans);

  [[nodiscard]] Result result() const;

 private:
  struct Sums {
    int count = 0;
    std::array<double, 2> leans{};
  };

  std::map<std::int64_t, Sums> worlds_;
};

}  // namespace truestep
