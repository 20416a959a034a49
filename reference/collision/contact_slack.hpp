// The ways in which a right collider may depart from the exact contacts, beyond rounding. docs/contacts.md lists them.
#pragma once

#include "reference/collision/contact_bound.hpp"

namespace truestep::reference {

// Lengths, unless it says otherwise.
struct Allowance {
  double missing = 0, spurious = 0;  // how far under its reach a pair may have no contact, and how far over it one
  double shallower = 0, deeper = 0;  // of the least dist, against the signed distance
  double separation = 0;             // lost along the deepest contact's normal
  double turn = 0;                   // of any normal, in radians
  double points = 0;                 // off their surfaces
  double inside = 0;                 // and further, into a capsule
  double others = 0;                 // and further, for any contact but the deepest
  double patch = 0;                  // the width of a flush patch that may rest on one point

  Allowance& operator+=(const Allowance& more);
};

// n is the unit normal of the contact that is being judged, or the best axis if the pair has no contact.
struct Slack {
  const char* name;
  std::vector<std::pair<int, int>> shapes;  // empty for all pairs without a closed form
  bool (*applies)(const ShapePair& pair, const Point& n);
  Allowance (*amount)(const ShapePair& pair, const Point& n);
  const char* source;
  std::int32_t with_rule = 0, without_rule = 0;  // if only the dialects with or without some rule have it
  // A slack of multi-contact has this in place of `amount`, and applies only where there are clipped faces. They take
  // long to find on a large hull, so those slacks share them.
  Allowance (*of_faces)(const ShapePair& pair, const Point& n, const std::vector<Axis>& faces) = nullptr;

  [[nodiscard]] bool holds_under(std::int32_t rules) const {
    return (rules & with_rule) == with_rule && (rules & without_rule) == 0;
  }
};

// Multi-contact takes faces and edges within this angle as aligned.
inline constexpr double aligned_angle = 0.0889;

const std::vector<Slack>& contact_slacks();

// The part of that table for shapes without a closed form.
std::vector<Slack> slacks_of_searches();

// The faces that multi-contact may have clipped, if it has given the normal of one of them.
std::vector<Axis> clipped_faces(const ShapePair& pair, const Point& n);

// Those that two boxes share with them, since engines search those too.
Allowance for_tolerance(const ShapePair& pair, const Point& n);
Allowance for_witness_normal(const ShapePair& pair, const Point& n);
double turn_of_witnesses(const ShapePair& pair);

// The slacks that apply to one contact.
class Slacks {
 public:
  Slacks(const ShapePair& pair, const Point& n);

  // Those that add to one of these parts, each with its source.
  [[nodiscard]] std::vector<const Slack*> adding_to(std::initializer_list<double Allowance::*> parts) const;

  Allowance total;

 private:
  std::vector<std::pair<const Slack*, Allowance>> each_;
};

// Whether every right collider finds the same points and normals.
bool has_one_answer(const ShapePair& pair);

}  // namespace truestep::reference
