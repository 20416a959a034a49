// Optimisations of MuJoCo Warp and Genesis, each with the variant that it replaced and the gain that was published.
#pragma once

#include <span>

namespace truestep {

struct Optimisation {
  const char *variant, *replaced;
  const char* scene;   // of the library, or n=SIZE for generated systems
  const char* method;  // of a solve
  int worlds;
  double published;    // how many times faster; 0 if no figure was given
  const char* source;  // and what the figure is of
};

std::span<const Optimisation> catalogue();

}  // namespace truestep
