#include "harness/stages/common/matrices.hpp"

#include <cmath>

#include "harness/core/poison.hpp"

namespace truestep {

reference::Rounding rounding_of(Type precision) {
  return precision == Type::float64 ? reference::Rounding::of<double>() : reference::Rounding::of<float>();
}

Finding compare_entries(const std::string& check, const std::function<std::string(Index)>& entry,
                        const WideVector& value, const WideVector& truth, const WideVector& bound) {
  Wide worst = 0;
  Wide squares = 0;
  Index at = 0;
  Index beyond = 0;
  for (Index i = 0; i < value.size(); ++i) {
    Wide ratio = abs(value[i] - truth[i]) / bound[i];
    if (!isfinite(ratio) || !isfinite(bound[i])) ratio = std::numeric_limits<Wide>::infinity();
    squares += ratio * ratio;
    beyond += ratio > 1 ? 1 : 0;
    if (ratio > worst) std::tie(worst, at) = std::pair(ratio, i);
  }
  Finding finding{.check = check,
                  .ratio = static_cast<double>(worst),
                  .typical_ratio = static_cast<double>(sqrt(squares / std::max<Wide>(value.size(), 1)))};
  if (beyond == 0) return finding;
  finding.verdict = Verdict::fail;
  finding.reason = fmt::format(
      "{} of {} entries exceed their bound\n"
      "worst {}: got {:.10g}, truth {:.10g}, error {:.2e}, bound {:.2e} ({:.3g} times over)",
      beyond, value.size(), entry(at), value[at], truth[at], abs(value[at] - truth[at]), bound[at], worst);
  return finding;
}

Finding compare(const std::string& check, const std::string& entry, const WideMatrix& value, const WideMatrix& truth,
                const WideMatrix& bound) {
  std::vector<Index> places;
  for (Index i = 0; i < value.rows(); ++i) {
    for (Index j = 0; j <= std::min(i, value.cols() - 1); ++j) places.push_back(i * value.cols() + j);
  }
  const auto name = [&](Index k) {
    return fmt::format(fmt::runtime(entry), places[k] / value.cols(), places[k] % value.cols());
  };
  Finding finding = compare_entries(check, name, flat(value)(places), flat(truth)(places), flat(bound)(places));
  if (finding.verdict != Verdict::fail) return finding;
  WideVector of_triangle = WideVector::Constant(value.size(), -1);
  of_triangle(places) = flat(bound)(places);
  return with_map(finding, entry.substr(0, entry.find('[')), value.cols(), flat(value) - flat(truth), of_triangle);
}

Finding with_map(Finding finding, const std::string& name, Index columns, const WideVector& error,
                 const WideVector& bound) {
  constexpr Index most_cells = 48;
  constexpr Wide highest = 1e30;
  if (finding.verdict != Verdict::fail || columns < 2) return finding;
  const Index rows = error.size() / columns;
  const Index height = std::min(rows, most_cells);
  const Index width = std::min(columns, most_cells);
  HeatMap map{name, static_cast<int>(rows), static_cast<int>(columns),
              std::vector(height, std::vector<float>(width, -1))};
  for (Index i = 0; i < rows * columns; ++i) {
    if (bound[i] < 0) continue;
    const Wide ratio = abs(error[i]) / bound[i];
    float& cell = map.cells[i / columns * height / rows][i % columns * width / columns];
    cell = std::max(cell, static_cast<float>(ratio < highest ? ratio : highest));
  }
  finding.map = std::move(map);
  return finding;
}

const Finding* first_failure(const std::vector<Finding>& findings) {
  const auto found = std::ranges::find(findings, Verdict::fail, &Finding::verdict);
  return found != findings.end() ? &*found : nullptr;
}

Finding worst_of(const std::vector<Finding>& findings) {
  const auto rank = [](const Finding& one) { return std::pair(one.verdict, one.ratio.value_or(-1)); };
  return *std::max_element(findings.begin(), findings.end(),
                           [&](const Finding& a, const Finding& b) { return rank(a) < rank(b); });
}

std::vector<Finding> worst_of_each_check(const std::vector<Finding>& findings) {
  std::map<std::string, std::vector<Finding>> by_check;
  for (const Finding& finding : findings) by_check[finding.check].push_back(finding);
  std::vector<Finding> worst;
  worst.reserve(by_check.size());
  for (const auto& [check, all] : by_check) worst.push_back(worst_of(all));
  return worst;
}

std::optional<Finding> find_non_finite(const std::string& check, const std::string& name, const Array& output) {
  std::size_t first = output.size();
  std::size_t count = 0;
  for (std::size_t i = output.size(); i-- > 0;) {
    if (isfinite(output.get(i))) continue;
    first = i;
    ++count;
  }
  if (count == 0) return std::nullopt;
  const char* hint = "";
  if (holds_poison(output, first, Poison::output)) hint = ": it was never written, or was read before it was";
  if (holds_poison(output, first, Poison::padding)) hint = ", from padding or a triangle that must not be read";
  return Finding{.check = check,
                 .verdict = Verdict::fail,
                 .reason = fmt::format("{} entries of {} are not finite\nfirst {}{} is {}{}", count, name, name,
                                       output.position(first), output.get(first), hint)};
}

}  // namespace truestep
