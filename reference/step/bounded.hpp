// A number that carries the most by which a float32 kernel's version of it can be off. The references of the whole step
// run on it too, so each formula derives its own bound.
#pragma once

#include <algorithm>
#include <functional>
#include <string>

#include "reference/step/elementary.hpp"

namespace truestep::reference {

// Twice float32's, so that a kernel may reach a value by another formula with twice the roundings.
inline constexpr double step_roundoff = 0x1p-23;

// A sum stays open until something else is done with it. So its bound is (terms − 1)·u·Σ|term|, which no order of the
// terms can break.
class Bounded {
 public:
  Bounded(double exact = 0) : Bounded(exact, 0) {}
  Bounded(double value, double error)
      : value_(value),
        inherited_(error < unknown ? error : unknown),
        size_(std::abs(value) + inherited_),
        terms_(size_ == 0 ? 0 : 1) {}

  // The result of one more operation, or of several.
  static Bounded rounded(double value, double error = 0, double roundings = 1) {
    const bool exactly_zero = value == 0 && error == 0;
    return {value, exactly_zero ? 0 : error + roundings * step_roundoff * (std::abs(value) + error) + 0x1p-126};
  }

  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] double error() const {
    return inherited_ + step_roundoff * (terms_ == 2 ? std::abs(value_) : std::max(terms_ - 1, 0) * size_);
  }
  explicit operator double() const { return value_; }

  Bounded operator-() const {
    Bounded negated = *this;
    negated.value_ = -value_;
    return negated;
  }

  Bounded& operator+=(const Bounded& other) {
    value_ += other.value_;
    inherited_ += other.inherited_;
    size_ += other.size_;
    terms_ += other.terms_;
    return *this;
  }
  Bounded& operator-=(const Bounded& other) { return *this += -other; }

  friend Bounded operator+(Bounded a, const Bounded& b) { return a += b; }
  friend Bounded operator-(Bounded a, const Bounded& b) { return a -= b; }

  friend Bounded operator*(const Bounded& a, const Bounded& b) {
    return rounded(a.value_ * b.value_, std::abs(a.value_) * b.error() + (std::abs(b.value_) + b.error()) * a.error());
  }

  friend Bounded operator/(const Bounded& a, const Bounded& b) {
    const double quotient = a.value_ / b.value_;
    const double least = std::abs(b.value_) - b.error();
    if (!(least > 0)) return {std::isfinite(quotient) ? quotient : 0, unknown};
    return rounded(quotient, (a.error() + std::abs(quotient) * b.error()) / least);
  }

 private:
  // Finite, so that a product with an exact 0 is 0.
  static constexpr double unknown = 1e30;

  double value_, inherited_, size_;
  int terms_;
};

template <class Real>
inline constexpr bool is_bounded = std::is_same_v<Real, Bounded>;

Bounded root(const Bounded& x);
std::pair<Bounded, Bounded> cosine_and_sine(const Bounded& angle);
Bounded first_quadrant_atan2(const Bounded& y, const Bounded& x);
Bounded power(const Bounded& x, const Bounded& exponent);
Bounded exponential(const Bounded& x);

// A constant that float32 does not hold.
template <class Real>
Real inexact(double value) {
  if constexpr (is_bounded<Real>) return Bounded::rounded(value);
  return Real(value);
}

template <class Real>
Real rounded_pi() {
  if constexpr (is_bounded<Real>) {
    return Bounded::rounded(pi<double>());
  } else {
    return pi<Real>();
  }
}

// These are continuous, so they make no tie.
Bounded larger(const Bounded& a, const Bounded& b);

template <class Real>
Real larger(const Real& a, const Real& b) {
  return a < b ? b : a;
}

template <class Real>
Real smaller(const Real& a, const Real& b) {
  return -larger(Real(-a), Real(-b));
}

template <class Real>
Real clamped(const Real& x, const Real& least, const Real& most) {
  return smaller(larger(x, least), most);
}

// For a value that lies in this range whatever its operands are, such as a weighted mean. Its error then stays finite
// where a division by a sum near 0 would leave it unknown.
template <class Real>
Real known_within(const Real& x, const Real& least, const Real& most) {
  if constexpr (is_bounded<Real>) {
    const double width = most.value() + most.error() - least.value() + least.error();
    const double size = std::max(std::abs(least.value()), std::abs(most.value()));
    return {x.value(), std::min(x.error(), width + 8 * step_roundoff * size)};
  }
  return x;
}

template <class Real>
Real magnitude(const Real& x) {
  return static_cast<double>(x) < 0 ? Real(-x) : x;
}

// A tie is a branch whose sides are closer than their errors, so that a kernel may go either way. `subject` names it.
bool is_less(const Bounded& a, const Bounded& b, const char* subject);

template <class Real>
bool is_less(const Real& a, const Real& b, const char* /*subject*/) {
  return a < b;
}

// `winner`, or on a tie any other whose score may be as high.
int settle(int winner, const std::vector<Bounded>& scores, const char* subject);

template <class Real>
int settle(int winner, const std::vector<Real>& /*scores*/, const char* /*subject*/) {
  return winner;
}

// The first of the highest.
template <class Real>
int highest(const std::vector<Real>& scores, const char* subject) {
  const auto by_value = [](const Real& a, const Real& b) { return static_cast<double>(a) < static_cast<double>(b); };
  return settle(static_cast<int>(std::ranges::max_element(scores, by_value) - scores.begin()), scores, subject);
}

struct TieSearch {
  enum { fits, misfit, undecided } outcome;
  std::string subject;  // of a tie that had to go the other way, or of the first if there were too many to try
};

// Runs `fits` with every way for its ties to go, the fewest changes first, until it returns true.
TieSearch search_ties(const std::function<bool()>& fits, int most_tries);

}  // namespace truestep::reference
