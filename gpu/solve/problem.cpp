#include "gpu/solve/problem.hpp"

namespace truestep::gpu::solve {

Problem::Problem(Call& call, bool is_on_chip)
    : worlds(call.worlds()),
      dofs(call.vectors<const float>("qfrc_smooth").size),
      capacity(call.vectors<const float>("efc_D").size),
      most_iterations(call.constant("most_iterations")[0]),
      any_newton((call.constant("solvers")[0] >> solver::newton & 1) != 0),
      any_cg((call.constant("solvers")[0] >> solver::cg & 1) != 0),
      probed(call.has("grad") || call.has("Mgrad") || call.has("search")),
      solver(call.scalars<const std::int32_t>("solver")),
      cg_rule(call.scalars<const std::int32_t>("cg_rule")),
      stop_rule(call.scalars<const std::int32_t>("stop_rule")),
      iterations(call.scalars<const std::int32_t>("iterations")),
      ls_iterations(call.scalars<const std::int32_t>("ls_iterations")),
      tolerance(call.scalars<const float>("tolerance")),
      ls_tolerance(call.scalars<const float>("ls_tolerance")),
      meaninertia(call.scalars<const float>("meaninertia")),
      factor(call),
      rows(call),
      M(call.matrices<const float>("M")),
      friction(call.matrices<const float>("contact_friction", Call::optional)),
      qfrc_smooth(call.vectors<const float>("qfrc_smooth")),
      qacc_smooth(call.vectors<const float>("qacc_smooth")),
      warmstart(call.vectors<const float>("qacc_warmstart")),
      aref(call.vectors<const float>("efc_aref")),
      frictionloss(call.vectors<const float>("efc_frictionloss", Call::optional)),
      mu(call.vectors<const float>("contact_mu", Call::optional)),
      type(call.vectors<const std::int32_t>("efc_type")),
      qacc(call.vectors<float>("qacc")),
      force(call.vectors<float>("efc_force")),
      qfrc_constraint(call.vectors<float>("qfrc_constraint")),
      grad(call.output_or_workspace<float>("grad", dofs)),
      Mgrad(call.output_or_workspace<float>("Mgrad", dofs)),
      search(call.output_or_workspace<float>("search", dofs)),
      Ma(call.workspace<float>(dofs)),
      Mv(call.workspace<float>(dofs)),
      Jaref(call.workspace<float>(is_on_chip ? 0 : capacity)),
      Jv(call.workspace<float>(is_on_chip ? 0 : capacity)),
      last_grad(call.workspace<float>(dofs)),
      last_Mgrad(call.workspace<float>(dofs)),
      state(call.vectors<std::int32_t>("efc_state")),
      contact_efc_address(call.workspace<std::int32_t>(mu.size)),
      contact_H(call.workspace<float>(any_newton && !is_on_chip ? mu.size : 0, cone_block_slots)),
      niter(call.scalars<std::int32_t>("solver_niter")),
      breakdown(call.scalars<std::int32_t>("breakdown")),
      live(call.workspace<std::int32_t>()),
      live_newton(call.workspace<std::int32_t>()),
      alpha(call.has("alpha") ? call.scalars<float>("alpha") : call.workspace<float>()),
      decrease(call.workspace<float>()) {
  rows.contact_efc_address = {contact_efc_address.data, contact_efc_address.world_stride, contact_efc_address.size};
  rows.contact_H = {contact_H.data, contact_H.world_stride, contact_H.rows, contact_H.columns, contact_H.row_stride, 1};
}

std::vector<Operand> operands_for(std::initializer_list<int> solvers) {
  return {option("solver", solvers),
          option("cg_rule", {cg_rule::hager_zhang, cg_rule::polak_ribiere}),
          option("stop_rule", {stop_rule::mujoco, stop_rule::genesis}),
          {"qacc"},
          {"efc_force"},
          {"efc_state"},
          {"qfrc_constraint"},
          {"solver_niter"},
          {"breakdown"},
          on_request("grad"),
          on_request("Mgrad"),
          on_request("search"),
          on_request("alpha")};
}

}  // namespace truestep::gpu::solve
