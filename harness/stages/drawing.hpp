// Some geoms and their contacts, as a report draws them.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace truestep {

// Its frame has z along the contact's normal. The views are from the side, with x and z, and from above, with x and y.
struct Drawing {
  using Outline = std::vector<std::array<float, 2>>;

  struct Geom {
    std::string label;
    std::array<std::vector<Outline>, 2> views;  // each has an outline for every convex piece
  };

  struct Contact {
    std::array<float, 3> pos, normal;
    float dist;
  };

  float half_width = 0;  // of the square that is worth showing
  std::vector<Geom> geoms{};
  std::vector<Contact> truth{}, kernel{};
  bool shows_kernel = false;
};

}  // namespace truestep
