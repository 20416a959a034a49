#include "harness/capture/newton_system.hpp"

#include <algorithm>

#include "harness/capture/releases.hpp"
#include "harness/cases/path.hpp"
#include "reference/constraints.hpp"
#include "truestep/contract.hpp"

namespace truestep {
namespace {

static_assert(zone::quadratic == mjCNSTRSTATE_QUADRATIC && zone::cone == mjCNSTRSTATE_CONE);

constexpr int cold_iterates = 3;

// Later releases of MuJoCo keep theirs to themselves. A test holds these to the derivative of its gradient.
Array cone_blocks(const mjData& data, const mjtNum* residuals) {
  Array blocks(Type::float64, {data.ncon, cone_block_slots});
  const reference::ConstraintProblem<double> rows{.D = Eigen::Map<reference::Vector<double>>(data.efc_D, data.nefc)};
  for (int id = 0; id < data.ncon; ++id) {
    const mjContact& contact = data.contact[id];
    if (contact.efc_address < 0 || data.efc_state[contact.efc_address] != mjCNSTRSTATE_CONE) continue;
    reference::Constraint<double> cone{row_type::elliptic, contact.efc_address, contact.dim, 0, {contact.mu}};
    std::copy_n(contact.friction, contact.dim - 1, cone.scales.begin() + 1);
    const reference::Response<double> response = rows.respond(cone, residuals + cone.first);
    for (int a = 0; a < contact.dim; ++a) {
      for (int b = 0; b < contact.dim; ++b) blocks[id].set(a * contact.dim + b, rows.weight(cone, response, a, b));
    }
  }
  return blocks;
}

}  // namespace

Arrays read_rows(const mjModel& model, const mjData& data) {
  const auto n = static_cast<int>(model.nv);
  Arrays rows{{"M", Array(Type::float64, {n, n})},
              {"nefc", copy_of(&data.nefc, {})},
              {"efc_J", Array(Type::float64, {data.nefc, n})},
              {"efc_D", copy_of(data.efc_D, {data.nefc})}};
  mju_sym2dense(rows["M"].values<double>().data(), data.M, n, model.M_rownnz, model.M_rowadr, model.M_colind);
  if (mj_isSparse(&model) != 0 && data.nefc > 0) {
    mju_sparse2dense(rows["efc_J"].values<double>().data(), data.efc_J, data.nefc, n, data.efc_J_rownnz,
                     data.efc_J_rowadr, data.efc_J_colind);
  } else {
    rows["efc_J"] = copy_of(data.efc_J, {data.nefc, n});
  }
  if (model.opt.cone != mjCONE_ELLIPTIC) return rows;

  rows["efc_id"] = copy_of(data.efc_id, {data.nefc});
  Array& dims = rows["contact_dim"] = Array(Type::int32, {data.ncon});
  Array& addresses = rows["contact_efc_address"] = Array(Type::int32, {data.ncon});
  for (int id = 0; id < data.ncon; ++id) {
    dims.set(id, data.contact[id].dim);
    addresses.set(id, data.contact[id].efc_address);
  }
  return rows;
}

Arrays linearise_at(const mjModel& model, mjData& data, const mjtNum* qacc) {
  std::vector<mjtNum> residual(data.nefc);
  mj_mulJacVec(&model, &data, residual.data(), qacc);
  mju_subFrom(residual.data(), data.efc_aref, data.nefc);
  update_constraints(model, data, residual.data());

  Arrays call{{"efc_state", copy_of(data.efc_state, {data.nefc})}, {"b", Array(Type::float64, {model.nv})}};
  const auto gradient = call["b"].values<double>();
  mj_mulM(&model, &data, gradient.data(), qacc);
  for (mjtSize i = 0; i < model.nv; ++i) gradient[i] -= data.qfrc_smooth[i] + data.qfrc_constraint[i];
  if (model.opt.cone == mjCONE_ELLIPTIC) call["contact_H"] = cone_blocks(data, residual.data());
  return call;
}

Arrays newton_sample(const mjModel& model, const mjData& data) {
  const ModelPointer newton(mj_copyModel(nullptr, &model), mj_deleteModel);
  newton->opt.solver = mjSOL_NEWTON;
  newton->opt.noslip_iterations = 0;
  newton->opt.disableflags |= mjDSBL_WARMSTART;
  const DataPointer work(mj_makeData(&model), mj_deleteData);
  const auto after = [&](int iterations) {
    newton->opt.iterations = iterations;
    mj_copyData(work.get(), &model, &data);
    mj_forward(newton.get(), work.get());
    return linearise_at(model, *work, work->qacc);
  };

  constexpr int to_convergence = 100;
  const Arrays solution = after(to_convergence);
  Arrays sample = read_rows(model, *work);
  // At the solution the gradient is rounding noise, so the sample itself solves for the smooth force.
  Arrays last = solution;
  last["b"] = copy_of(work->qfrc_smooth, {model.nv});
  const Arrays warm = linearise_at(model, *work, data.qacc_warmstart);

  std::vector<Arrays> calls{linearise_at(model, *work, work->qacc_smooth)};
  for (int iterations = 1; iterations <= cold_iterates; ++iterations) calls.push_back(after(iterations));
  calls.insert(calls.end(), {warm, solution, last});
  sample.merge(with_path(calls));
  return in_float32(sample);
}

}  // namespace truestep
