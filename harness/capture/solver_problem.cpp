#include "harness/capture/solver_problem.hpp"

#include <algorithm>

#include "harness/capture/solver_stages.hpp"
#include "harness/step/dialects.hpp"
#include "truestep/model.hpp"

namespace truestep {
namespace {

// `part` gives the rownnz, rowadr and colind of MuJoCo's compressed rows.
Array dense_of(const Array& values, const std::function<Array(const std::string&)>& part, int rows, int columns) {
  Array dense(Type::float64, {rows, columns});
  if (rows == 0) return dense;
  const Array lengths = part("_rownnz");
  const Array starts = part("_rowadr");
  const Array indices = part("_colind");
  for (int row = 0; row < rows; ++row) {
    const int first = starts.values<std::int32_t>()[row];
    for (int slot = first; slot < first + lengths.values<std::int32_t>()[row]; ++slot)
      dense.set(std::size_t{1} * row * columns + indices.values<std::int32_t>()[slot], values.get(slot));
  }
  return dense;
}

double mean_of_diagonal(const Array& matrix) {
  double trace = 0;
  for (int i = 0; i < matrix.extent(0); ++i) trace += matrix[i].get(i);
  return trace / matrix.extent(0);
}

}  // namespace

Arrays read_solver_options(const CompiledModel& model) {
  const auto count = [](int value) { return filled(Type::int32, {}, std::clamp(value, 0, limit::iterations)); };
  const auto real = [&](const char* name, double least = 0) {
    return filled(Type::float64, {}, std::max(model.number(name), least));
  };
  const int sweeps = model.count("opt_noslip_iterations");
  return {// PGS is no stage here, and has the same minimiser.
          {"solver", count(model.count("opt_solver") == solver::cg ? solver::cg : solver::newton)},
          {"islands", count(model.disables("island") ? 0 : 1)},
          {"iterations", count(model.count("opt_iterations"))},
          {"ls_iterations", count(model.count("opt_ls_iterations"))},
          {"tolerance", real("opt_tolerance", float32_tolerance)},
          {"ls_tolerance", real("opt_ls_tolerance")},
          {"meaninertia", real("stat_meaninertia")},
          {"noslip_iterations", count(sweeps > 0 ? sweeps : standard_sweeps)},
          {"noslip_tolerance", real("opt_noslip_tolerance")}};
}

Arrays read_rows(const CompiledModel& model, const MujocoData& data) {
  const int dofs = model.count("nv");
  const auto count = static_cast<int>(data("nefc").get(0));
  Array M = dense_of(
      data("M"), [&](const std::string& part) { return model.array("M" + part); }, dofs, dofs);
  for (int i = 0; i < dofs; ++i) {
    for (int j = 0; j < i; ++j) M[j].set(i, M[i].get(j));
  }
  Array J(Type::float64, {count, dofs});
  if (model.is_sparse()) {
    J = dense_of(
        data("efc_J"), [&](const std::string& part) { return data("efc_J" + part); }, count, dofs);
  } else if (count > 0) {
    const Array flat = data("efc_J");
    std::copy_n(flat.bytes().begin(), J.bytes().size(), J.bytes().begin());
  }
  Arrays rows{{"M", M}, {"nefc", data("nefc")}, {"efc_J", J}, {"efc_D", data("efc_D")}};
  if (model.count("opt_cone") != elliptic_cones) return rows;
  for (const char* name : {"efc_id", "contact_dim", "contact_efc_address"}) rows[name] = data(name);
  return rows;
}

Arrays read_solver_problem(const CompiledModel& model, const MujocoData& data) {
  Arrays problem = read_rows(model, data);
  problem.erase("contact_efc_address");
  for (const char* name : {"dof_parentid", "dof_simplenum"}) problem[name] = model.array(name);
  for (const char* name : {"qfrc_smooth", "efc_aref", "efc_type", "efc_id", "efc_frictionloss"})
    problem[name] = data(name);
  problem["qacc_warmstart"] = data(model.disables("warmstart") ? "qacc_smooth" : "qacc_warmstart");
  problem.merge(read_solver_options(model));
  if ((rules_of_release(model.version) & rule::trace_scale) != 0)
    problem["meaninertia"] = filled(Type::float64, {}, mean_of_diagonal(problem.at("M")));
  if (model.count("opt_cone") != elliptic_cones) return problem;
  for (const char* name : {"contact_mu", "contact_friction"}) problem[name] = data(name);
  return problem;
}

}  // namespace truestep
