#include "harness/cases/generators.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "harness/capture/path.hpp"
#include "truestep/contract.hpp"

namespace truestep {

double setting(const SampleSettings& settings, const char* name, double standard) {
  return settings.contains(name) ? settings.at(name) : standard;
}

double interpolate_ratio(double ratio, double t) {
  const int exponent = std::ilogb(ratio);
  const double logarithm = t * (exponent + std::scalbn(ratio, -exponent) - 1);
  const double whole = std::floor(logarithm);
  return std::scalbn(1 + (logarithm - whole), static_cast<int>(whole));
}

Array random_values(const Shape& shape, Random& random, double share_of_zeros) {
  Array array(Type::float32, shape);
  for (float& value : array.values<float>()) {
    value = random.chance(share_of_zeros) ? 0 : static_cast<float>(random.uniform());
  }
  return array;
}

namespace {

class Symmetric {
 public:
  // Eigenvalues from 1 down to 1 / condition, mixed by sweeps of plane rotations on random pairs.
  Symmetric(int n, double condition, Random& random) : n_(n), entries_(std::size_t{1} * n * n) {
    for (int i = 0; i < n; ++i) at(i, i) = 1 / interpolate_ratio(condition, n > 1 ? i / (n - 1.0) : 0);
    std::vector<int> order(n);
    std::iota(order.begin(), order.end(), 0);
    for (int reach = 1; reach < 16 * n; reach *= 2) {
      for (int i = n - 1; i > 0; --i) std::swap(order[i], order[random.below(i + 1)]);
      for (int i = 0; i + 1 < n; i += 2) rotate(order[i], order[i + 1], random.uniform(0.25, 2));
    }
  }

  double& at(int i, int j) { return entries_[i * n_ + j]; }

  void scale(int i, double factor) {
    for (int k = 0; k < n_; ++k) at(i, k) *= factor;
    for (int k = 0; k < n_; ++k) at(k, i) *= factor;
  }

  // From the lower triangle.
  Array rounded() {
    Array array(Type::float32, {n_, n_});
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < n_; ++j) array.set(i * n_ + j, at(std::max(i, j), std::min(i, j)));
    }
    return array;
  }

 private:
  void rotate(int a, int b, double tangent) {
    const double c = 1 / std::sqrt(1 + tangent * tangent);
    const double s = tangent * c;
    const auto turn = [&](double& x, double& y) { std::tie(x, y) = std::pair(c * x + s * y, c * y - s * x); };
    for (int k = 0; k < n_; ++k) turn(at(a, k), at(b, k));
    for (int k = 0; k < n_; ++k) turn(at(k, a), at(k, b));
  }

  int n_;
  std::vector<double> entries_;
};

constexpr int path_calls = 7;
constexpr std::array cone_dims{3, 4, 6};

// The contacts take the first rows. They are cones at both ends of the path, with new blocks in each call.
void add_cones(int contacts, Arrays& sample, std::vector<Arrays>& calls, Random& random) {
  Array& id = sample.at("efc_id");
  Array& dims = sample["contact_dim"] = Array(Type::int32, {contacts});
  Array& addresses = sample["contact_efc_address"] = Array(Type::int32, {contacts});
  for (Arrays& call : calls) call["contact_H"] = Array(Type::float32, {contacts, cone_block_slots});
  for (int contact = 0, first = 0; contact < contacts; ++contact) {
    const int dim = cone_dims[contact % cone_dims.size()];
    dims.set(contact, dim);
    addresses.set(contact, first);
    for (const int call : {0, 1, path_calls - 2, path_calls - 1}) {
      calls[call]["contact_H"][contact].assign(Symmetric(dim, 1e3, random).rounded());
      for (int k = 0; k < dim; ++k) calls[call]["efc_state"].set(first + k, zone::cone);
    }
    for (int k = 0; k < dim; ++k) id.set(first++, contact);
  }
}

}  // namespace

Arrays generate_matrix(int n, const SampleSettings& settings, Random& random) {
  Symmetric H(n, setting(settings, "condition", 10), random);
  Array b = random_values({n}, random);
  const auto position = [&](const char* name) { return static_cast<int>(settings.at(name) * (n - 1)); };
  if (settings.contains("negative-pivot")) {
    // An entry too large for its two diagonals spoils this pivot and no earlier one, and the diagonal gives no hint.
    const int i = position("negative-pivot");
    const int j = i / 2;
    H.at(i, j) = H.at(j, i) = (i == 0 ? -1 : 1.5) * std::sqrt(H.at(i, i) * H.at(j, j));
  }
  if (settings.contains("zero-row")) H.scale(position("zero-row"), 0);
  const double spread = setting(settings, "scale", 1);
  for (int i = 0; i < n; ++i) {
    const double factor =
        setting(settings, "factor", 1) * interpolate_ratio(spread * spread, random.uniform(0, 1)) / spread;
    H.scale(i, factor);
    b.set(i, b.get(i) * factor);
  }
  return {{"H", H.rounded()}, {"b", b}};
}

Arrays generate_rows(int n, const SampleSettings& settings, Random& random) {
  const auto contacts = static_cast<int>(setting(settings, "cones", 0));
  const bool stiff = settings.contains("stiff");
  int rows = static_cast<int>(setting(settings, "rows", 0)) + (stiff ? 1 : 0);
  for (int contact = 0; contact < contacts; ++contact) rows += cone_dims[contact % cone_dims.size()];

  Arrays sample{{"M", Symmetric(n, 10, random).rounded()},
                {"nefc", Array(Type::int32, {})},
                {"efc_J", random_values({rows, n}, random, 0.3)},
                {"efc_D", Array(Type::float32, {rows})},
                {"efc_id", Array(Type::int32, {rows})}};
  sample["nefc"].set(0, rows);
  for (float& D : sample["efc_D"].values<float>())
    D = static_cast<float>(interpolate_ratio(16, random.uniform(0, 1)) / n);
  if (stiff) sample["efc_D"].set(rows - 1, settings.at("stiff"));

  // From call to call: one flip, a few, none, most (unless that rebuild would hide the stiff row's trace), a few, one.
  const std::array<int, path_calls> flips{0, 1, 3, 0, stiff ? 2 : rows, 3, 1};
  const std::array inactive{zone::satisfied, zone::linear_negative, zone::linear_positive};
  Array state(Type::int32, {rows});
  for (int row = 0; row < rows; ++row) state.set(row, random.chance(0.6) ? zone::quadratic : inactive[row % 3]);
  std::vector<Arrays> calls;
  for (int call = 0; call < path_calls; ++call) {
    const int first = random.below(std::max(rows, 1));
    for (int flip = 0; flip < std::min(flips[call], rows); ++flip) {
      const int row = (first + flip) % rows;
      state.set(row, state.get(row) == zone::quadratic ? inactive[row % 3] : zone::quadratic);
    }
    if (stiff) state.set(rows - 1, call == 1 || call == 4 ? zone::quadratic : zone::satisfied);
    calls.push_back({{"efc_state", state.clone()}, {"b", random_values({n}, random)}});
  }
  if (contacts > 0) add_cones(contacts, sample, calls, random);
  sample.merge(with_path(calls));
  return sample;
}

}  // namespace truestep
