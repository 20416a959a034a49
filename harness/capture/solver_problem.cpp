#include "harness/capture/solver_problem.hpp"

#include "harness/capture/newton_system.hpp"
#include "harness/cases/solver_stages.hpp"
#include "truestep/contract.hpp"

namespace truestep {

static_assert(row_type::dof_friction == mjCNSTR_FRICTION_DOF && row_type::elliptic == mjCNSTR_CONTACT_ELLIPTIC);
static_assert(solver::cg == mjSOL_CG && solver::newton == mjSOL_NEWTON);

Arrays read_solver_options(const mjModel& model) {
  const mjOption& option = model.opt;
  const auto count = [](int value) { return filled(Type::int32, {}, std::clamp(value, 0, limit::iterations)); };
  const auto real = [](double value) { return filled(Type::float64, {}, std::max(value, 0.0)); };
  return {// PGS is no stage here, and has the same minimiser.
          {"solver", count(option.solver == mjSOL_CG ? solver::cg : solver::newton)},
          {"islands", count((option.disableflags & mjDSBL_ISLAND) == 0 ? 1 : 0)},
          {"iterations", count(option.iterations)},
          {"ls_iterations", count(option.ls_iterations)},
          {"tolerance", real(std::max(option.tolerance, float32_tolerance))},
          {"ls_tolerance", real(option.ls_tolerance)},
          {"meaninertia", real(model.stat.meaninertia)},
          {"noslip_iterations", count(option.noslip_iterations > 0 ? option.noslip_iterations : standard_sweeps)},
          {"noslip_tolerance", real(option.noslip_tolerance)}};
}

Arrays read_solver_problem(const mjModel& model, const mjData& data) {
  const mjOption& option = model.opt;
  const bool warm = (option.disableflags & mjDSBL_WARMSTART) == 0;
  Arrays problem = read_rows(model, data);
  problem.erase("contact_efc_address");
  problem.insert({{"dof_parentid", copy_of(model.dof_parentid, {model.nv})},
                  {"dof_simplenum", copy_of(model.dof_simplenum, {model.nv})},
                  {"qfrc_smooth", copy_of(data.qfrc_smooth, {model.nv})},
                  {"qacc_warmstart", copy_of(warm ? data.qacc_warmstart : data.qacc_smooth, {model.nv})},
                  {"efc_aref", copy_of(data.efc_aref, {data.nefc})},
                  {"efc_type", copy_of(data.efc_type, {data.nefc})},
                  {"efc_id", copy_of(data.efc_id, {data.nefc})},
                  {"efc_frictionloss", copy_of(data.efc_frictionloss, {data.nefc})}});
  problem.merge(read_solver_options(model));
  if (option.cone != mjCONE_ELLIPTIC) return problem;

  Array& mu = problem["contact_mu"] = Array(Type::float64, {data.ncon});
  const Array friction = problem["contact_friction"] = Array(Type::float64, {data.ncon, max_contact_dim - 1});
  for (int id = 0; id < data.ncon; ++id) {
    mu.set(id, data.contact[id].mu);
    friction[id].assign(copy_of(data.contact[id].friction, {max_contact_dim - 1}));
  }
  return problem;
}

Arrays solver_sample(const mjModel& model, const mjData& data) {
  const DataPointer work(mj_copyData(nullptr, &model, &data), mj_deleteData);
  mj_forward(&model, work.get());
  mju_copy(work->qacc_warmstart, data.qacc_warmstart, static_cast<int>(model.nv));
  return in_float32(read_solver_problem(model, *work));
}

}  // namespace truestep
