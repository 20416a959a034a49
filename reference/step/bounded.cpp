#include "reference/step/bounded.hpp"

#include <deque>
#include <memory>

namespace truestep::reference {
namespace {

// The ties of one run. Way 0 is the one that the values themselves take.
struct Ties {
  std::vector<int> planned, ways;
  std::string first, changed;

  int take(int count, const char* subject) {
    const int way = ways.size() < planned.size() ? planned[ways.size()] : 0;
    ways.push_back(count);
    if (first.empty()) first = subject;
    if (way != 0 && changed.empty()) changed = subject;
    return way;
  }
};

thread_local Ties* ties = nullptr;

bool are_tied(const Bounded& a, const Bounded& b) {
  return ties != nullptr && std::abs(a.value() - b.value()) < a.error() + b.error();
}

// Of a function that never falls, over the whole range of its argument.
template <class Function>
double spread(const Function& f, const Bounded& x) {
  const double middle = f(x.value());
  return std::max(f(x.value() + x.error()) - middle, middle - f(x.value() - x.error()));
}

// What a kernel's own sine, arc tangent or power may lose.
constexpr double roundings_of_a_function = 3;

}  // namespace

Bounded root(const Bounded& x) {
  const auto f = [](double y) { return std::sqrt(std::max(y, 0.0)); };
  return Bounded::rounded(f(x.value()), spread(f, x));
}

std::pair<Bounded, Bounded> cosine_and_sine(const Bounded& angle) {
  // Near 0 the sine is accurate relative to itself; elsewhere the reduction of the angle leaves an absolute error.
  const double error = angle.error() + step_roundoff * std::min(1.0, std::abs(angle.value()));
  return {Bounded::rounded(std::cos(angle.value()), error, roundings_of_a_function),
          Bounded::rounded(std::sin(angle.value()), error, roundings_of_a_function)};
}

Bounded first_quadrant_atan2(const Bounded& y, const Bounded& x) {
  const double distance = std::hypot(x.value(), y.value()) - std::hypot(x.error(), y.error());
  const double turn = (std::abs(x.value()) + x.error()) * y.error() + (std::abs(y.value()) + y.error()) * x.error();
  return Bounded::rounded(std::atan2(y.value(), x.value()), distance > 0 ? turn / (distance * distance) : 2,
                          roundings_of_a_function);
}

// As exp(p·log x), a power also has the rounding of that product.
Bounded power(const Bounded& x, const Bounded& exponent) {
  const auto f = [&](double y) { return std::pow(std::max(y, 0.0), exponent.value()); };
  const double logarithm = x.value() > 0 ? std::abs(std::log(x.value())) : 0;
  return Bounded::rounded(f(x.value()), spread(f, x) + f(x.value()) * logarithm * exponent.error(),
                          roundings_of_a_function * (1 + exponent.value() * logarithm));
}

// As 2 to the power x·log₂e, it also has the rounding of that product.
Bounded exponential(const Bounded& x) {
  const auto f = [](double y) { return std::exp(y); };
  return Bounded::rounded(f(x.value()), spread(f, x), roundings_of_a_function * (1 + std::abs(x.value())));
}

Bounded larger(const Bounded& a, const Bounded& b) {
  const Bounded& high = a.value() < b.value() ? b : a;
  const double reach = std::max(a.value() + a.error(), b.value() + b.error()) - high.value();
  const double depth = high.value() - std::max(a.value() - a.error(), b.value() - b.error());
  return {high.value(), std::max(reach, depth)};
}

bool is_less(const Bounded& a, const Bounded& b, const char* subject) {
  return (a.value() < b.value()) != (are_tied(a, b) && ties->take(2, subject) == 1);
}

int settle(int winner, const std::vector<Bounded>& scores, const char* subject) {
  std::vector<int> tied{winner};
  for (int other = 0; other < std::ssize(scores); ++other) {
    if (other != winner && are_tied(scores[other], scores[winner])) tied.push_back(other);
  }
  return tied.size() == 1 ? winner : tied.at(ties->take(static_cast<int>(tied.size()), subject));
}

TieSearch search_ties(const std::function<bool()>& fits, int most_tries) {
  std::deque<std::vector<int>> plans(1);
  for (int tries = 1; !plans.empty(); ++tries, plans.pop_front()) {
    Ties run{plans.front()};
    const std::unique_ptr<Ties, void (*)(Ties*)> scope(ties = &run, [](Ties*) { ties = nullptr; });
    if (fits()) return {TieSearch::fits, run.changed};
    for (std::size_t tie = run.planned.size(); tie < run.ways.size(); ++tie) {
      for (int way = 1; way < run.ways[tie] && tries + std::ssize(plans) <= most_tries + 2; ++way) {
        plans.push_back(run.planned);
        plans.back().resize(tie);
        plans.back().push_back(way);
      }
    }
    if (tries == most_tries && plans.size() > 1) return {TieSearch::undecided, run.first};
  }
  return {TieSearch::misfit, ""};
}

}  // namespace truestep::reference
