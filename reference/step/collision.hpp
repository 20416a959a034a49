// Which geoms are tested against each other, and the contacts of one such pair.
#pragma once

#include <span>

#include "reference/step/step_data.hpp"

namespace truestep::reference {

struct GeomPair {
  int first, second;  // the lower type first
  int listed = -1;    // its number among the model's explicit pairs
};

// The explicit ones first, and then by their geoms. A stable sort by their bodies gives MuJoCo's order.
std::vector<GeomPair> geom_pairs(const StepModel& m);

// Without those whose bounding spheres are so far apart that no rounding makes a contact.
std::vector<GeomPair> pairs_in_reach(const StepModel& m, const double* geom_xpos, const double* geom_xmat);

// Whether the contacts among these geoms follow from formulas, so that a kernel can be held to the reference's own.
bool have_closed_forms(const StepModel& m, std::span<const std::int32_t> geoms);

// The real arrays of a contact, and the number of values that it has in each.
inline constexpr std::array<std::pair<const char*, int>, 8> contact_arrays{{{"contact_dist", 1},
                                                                            {"contact_pos", 3},
                                                                            {"contact_frame", 9},
                                                                            {"contact_includemargin", 1},
                                                                            {"contact_friction", 5},
                                                                            {"contact_solref", 2},
                                                                            {"contact_solreffriction", 2},
                                                                            {"contact_solimp", 5}}};

template <class Real>
struct Contact {
  int dim;
  std::vector<Real> values;  // those of contact_arrays, one after the other
};

// What all contacts of a pair have in common: the dimension, and the values from contact_includemargin on.
template <class Real>
Contact<Real> contact_parameters(const StepModel& m, const GeomPair& pair);

std::pair<double, double> margin_and_gap(const StepModel& m, const GeomPair& pair);

template <class Real>
std::vector<Contact<Real>> collide(const StepModel& m, const GeomPair& pair, StepData<Real>& data);

}  // namespace truestep::reference
