// Matrices of which only one triangle is given.
#include "harness/check/layouts.hpp"

namespace truestep {
namespace {

enum class Half { lower, upper };

// Calls visit(a place in that half off the diagonal, the place of its mirror image), in all samples.
template <class Visit>
void for_each_pair(const Array& matrices, Half half, const Visit& visit) {
  const auto n = static_cast<std::size_t>(matrices.extent(1));
  for (std::size_t first = 0; first < matrices.size(); first += n * n) {
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const std::size_t below = first + i * n + j;
        const std::size_t above = first + j * n + i;
        half == Half::lower ? visit(below, above) : visit(above, below);
      }
    }
  }
}

template <class Holds>
bool holds_throughout(const Array& matrices, Half half, const Holds& holds) {
  bool all = true;
  for_each_pair(matrices, half, [&](std::size_t own, std::size_t mirror) { all = all && holds(own, mirror); });
  return all;
}

// `leftovers` is what a factorisation in place leaves in the other half, or null.
std::optional<Half> find_half(const Array& matrices, const DumpOptions& options, const Array* leftovers) {
  const auto is_unused = [&](Half half) {
    return holds_throughout(matrices, half,
                            [&](std::size_t own, std::size_t) { return is_blank(matrices.get(own)); }) ||
           (leftovers != nullptr && holds_throughout(matrices, half, [&](std::size_t own, std::size_t) {
              return matrices.get(own) == leftovers->get(own);
            }));
  };
  const bool lower_will_do = is_unused(Half::upper);
  const bool upper_will_do = is_unused(Half::lower);
  if (lower_will_do && upper_will_do) {
    // Zeros are values, and NaN is not.
    const auto is_zero = [&](std::size_t own, std::size_t) { return matrices.get(own) == 0; };
    return holds_throughout(matrices, Half::upper, is_zero) && !holds_throughout(matrices, Half::lower, is_zero)
               ? Half::upper
               : Half::lower;
  }
  if (lower_will_do || upper_will_do) return lower_will_do ? Half::lower : Half::upper;
  if (!options.triangle.empty()) return options.triangle == "lower" ? Half::lower : Half::upper;
  const auto is_mirrored = [&](std::size_t own, std::size_t mirror) {
    return matrices.get(own) == matrices.get(mirror) ||
           (std::isnan(matrices.get(own)) && std::isnan(matrices.get(mirror)));
  };
  return holds_throughout(matrices, Half::lower, is_mirrored) ? std::optional(Half::lower) : std::nullopt;
}

Array from_half(const Array& matrices, Half half, bool as_factor) {
  Array result = matrices.clone();
  for_each_pair(matrices, half, [&](std::size_t own, std::size_t mirror) {
    result.set(std::max(own, mirror), matrices.get(own));
    result.set(std::min(own, mirror), as_factor ? 0 : matrices.get(own));
  });
  return result;
}

bool is_square(const Arrays& arrays, const char* name) {
  return arrays.contains(name) && arrays.at(name).shape().size() == 3 &&
         arrays.at(name).extent(1) == arrays.at(name).extent(2);
}

[[noreturn]] void refuse(const std::string& array, const char* what) {
  throw ShapeError("{} is {}; if only one triangle counts, give --triangle lower or --triangle upper", array, what);
}

}  // namespace

void complete_triangles(const DumpOptions& options, Samples& samples) {
  for (const char* name : {"M", "H"}) {
    if (!is_square(samples.in, name)) continue;
    const std::optional<Half> half = find_half(samples.in.at(name), options, nullptr);
    if (!half) refuse(std::string("in/") + name, "not symmetric");
    samples.in[name] = from_half(samples.in.at(name), *half, false);
  }
  for (const char* name : {"H", "efc_A"}) {
    if (!is_square(samples.out, name)) continue;
    const std::optional<Half> half = find_half(samples.out.at(name), options, nullptr);
    if (!half) samples.mirrored[name] = from_half(samples.out.at(name), Half::upper, false);
    samples.out[name] = from_half(samples.out.at(name), half.value_or(Half::lower), false);
  }
  if (!is_square(samples.out, "L") || !is_square(samples.in, "H")) return;
  const std::optional<Half> half = find_half(samples.out.at("L"), options, &samples.in.at("H"));
  if (!half) refuse("out/L", "not triangular");
  samples.out["L"] = from_half(samples.out.at("L"), *half, true);
}

}  // namespace truestep
