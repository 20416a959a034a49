#include "reference/updates.hpp"

namespace truestep::reference {

Churn churn_between(const HessianInput<Wide>& before, const HessianInput<Wide>& after) {
  const Matrix<Wide> J = after.J.cwiseAbs();
  Churn churn{.size = Matrix<Wide>::Zero(J.cols(), J.cols())};
  for (Index row = 0; row < J.rows(); ++row) {
    if ((before.state[row] == zone::quadratic) == (after.state[row] == zone::quadratic)) continue;
    add_outer_product(churn.size, after.D[row], J, row, row);
    ++churn.flips;
  }
  return churn;
}

std::vector<History> admissible_histories(std::span<const Update> calls, const Vector<Wide>& fresh_diagonal) {
  const Index n = fresh_diagonal.size();
  std::vector<History> histories{{calls.size() - 1, {.size = Matrix<Wide>::Zero(n, n)}}};
  for (std::size_t call = calls.size() - 1; call > 0 && !calls[call].rebuilt; --call) {
    const Churn& later = histories.back().churn;
    Churn total{later.size + calls[call].churn.size, later.flips + calls[call].churn.flips};
    if ((total.size.diagonal().array() > churn_limit * fresh_diagonal.array()).any()) break;
    histories.push_back({call - 1, std::move(total)});
  }
  return histories;
}

}  // namespace truestep::reference
