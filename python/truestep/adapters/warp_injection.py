"""One stage of MuJoCo Warp at a time, on given inputs. That needs private parts of it, which a release may lack."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import mujoco
import mujoco_warp as mjw
import numpy as np
import warp as wp
from mujoco_warp._src import smooth, solver

from ..arrays import Array, Arrays
from .engine import Call, Unsupported, mass_slots, pick
from .warp_data import FIRST_CONTACT_TYPE, first_rows, get, put, read, write
from .warp_releases import (
    factor_places,
    newton_context,
    read_solution,
    require_cones_in_hessian,
    require_sparse_mass,
    write_geom_frames,
)
from .warp_rows import JOINT_LIMIT, write_contacts, write_rows
from .warp_stages import read_left, read_options, read_solve

if TYPE_CHECKING:
    from .mujoco_warp import MujocoWarp

_STATE = "qpos qvel act ctrl qfrc_applied xfrc_applied mocap_pos mocap_quat"
_FOR_ROWS = "qpos qvel xpos xquat subtree_com cdof cdof_dot cvel ten_length ten_J"
_FOR_INTEGRATE = "qpos qvel act ctrl qacc M actuator_force qfrc_actuator cinert cdof"
_FORCES = "ten_length ten_J ten_velocity actuator_length actuator_velocity act_dot"
_QUADRATIC, _CONE = 1, 4
_ELLIPTIC = 7
_NO_WARM_START = int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
_SPARSE_TREE = -1


class Injector:
    """It has a Model of its own, without sleeping, islands and no-slip, which keep state between the stages."""

    def __init__(self, engine: "MujocoWarp") -> None:
        self.engine, self.model, self._compiled = engine, engine.model, engine.compile()
        option = self._compiled.opt
        option.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
        option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_ISLAND)
        option.noslip_iterations = 0
        self.m = mjw.put_model(self._compiled)
        self.m.opt.warn_overflow = False
        if engine.deterministic:
            self.m.opt.deterministic = engine.m.opt.deterministic
        self._spare: dict[int, Any] = {}

    def call(self, stage: str, inputs: Arrays) -> Call:
        method: Callable[[Any, Arrays], Call] | None = getattr(self, "run_" + stage.replace("-", "_"), None)
        if method is None:
            raise Unsupported("the adapter cannot run this stage alone")
        if features := self.engine.uncovered_stages.get(stage):
            raise Unsupported(f"it does not cover {'; '.join(features)}")
        worlds = len(next(iter(inputs.values())))
        if worlds not in self._spare:
            self._spare[worlds] = self.engine.new_data(self._compiled, worlds)
        require_sparse_mass(stage, self._spare[worlds])
        try:
            return method(self._spare[worlds], inputs)
        except (AttributeError, TypeError) as error:
            raise Unsupported(f"this release lacks a private part that the stage needs: {error}") from error

    def _shown(self, d: Any, stage: str) -> Call:
        """Each stage reads only its own arrays, so it does no harm that the others are stale."""
        engine = self.engine
        state = read(d, f"{_STATE} qacc_warmstart")
        inputs, outputs = engine.stages_in(state, read_left(engine, self.m, d), {}, {})[stage]
        return engine.with_model(inputs, d.nworld), outputs

    def _factor_in(self, d: Any) -> Arrays:
        """Each tree is diagonal, a dense upper block, or sparse."""
        kinds, stored = factor_places(self.m)[self.model["tree_dofadr"]], get(d.qLD)
        sizes = self.model["tree_dofnum"]
        blocks = [stored[:, at : at + size * size] for at, size in zip(kinds, sizes, strict=True) if at >= 0]
        factor = {"qLDiagInv": get(d.qLDiagInv), "tree_dense": np.tile(kinds != _SPARSE_TREE, (d.nworld, 1))}
        if blocks:
            factor["qU"] = np.concatenate(blocks, axis=1)
        if _SPARSE_TREE in kinds:
            factor["qLD"] = stored[:, self.m.qLD_block_total :]
        return factor

    def run_dynamics(self, d: Any, inputs: Arrays) -> Call:
        write(d, inputs, _STATE)
        for function in (mjw.kinematics, mjw.com_pos, mjw.tendon, mjw.crb, smooth.tendon_armature):
            function(self.m, d)
        if self.engine.has_adhesion:
            self._put_contacts_for_adhesion(d, inputs)
        for function in (mjw.transmission, mjw.fwd_velocity, mjw.fwd_actuation):
            function(self.m, d)
        mjw.fwd_acceleration(self.m, d, factorize=True)
        return self._shown(d, "dynamics")

    def _put_contacts_for_adhesion(self, d: Any, inputs: Arrays) -> None:
        """The engine takes their normals from their rows, so each gets one row, as a contact without friction."""
        if "ncon" not in inputs:
            raise Unsupported("the engine's adhesion needs the contacts, which the stage does not take")
        each = np.ones(inputs["contact_geom"].shape[:2])
        write_contacts(d, inputs | {"contact_dim": each, "contact_dist": -each}, inputs["ncon"])
        mjw.make_constraint(self.m, d)

    def run_mass_factor(self, d: Any, inputs: Arrays) -> Call:
        put(d.M, inputs["M"])
        mjw.factor_m(self.m, d)
        factor = self._factor_in(d)
        if "qLD" in factor and factor["tree_dense"].any():
            raise Unsupported("the adapter cannot show the factor of dense and sparse trees together")
        return pick(inputs, "M dof_parentid dof_simplenum"), factor

    def run_mass_solve(self, d: Any, inputs: Arrays) -> Call:
        sparse = factor_places(self.m)[self.model["tree_dofadr"]] == _SPARSE_TREE
        blocks = inputs["qU"][:, : self.m.qLD_block_total]
        put(d.qLD, np.concatenate([blocks, inputs["qLD"]], axis=1) if sparse.any() else blocks)
        put(d.qLDiagInv, inputs["qLDiagInv"])
        x = wp.zeros(inputs["y"].shape, dtype=float)
        mjw.solve_m(self.m, d, x, wp.array(inputs["y"], dtype=float))
        return inputs | {"tree_dense": np.tile(~sparse, (d.nworld, 1))}, {"x": get(x)}

    def run_collision(self, d: Any, inputs: Arrays) -> Call:
        put(d.geom_xpos, inputs["geom_xpos"])
        write_geom_frames(d, inputs["geom_xmat"])
        mjw.collision(self.m, d)
        return self._shown(d, "collision")

    def run_rows(self, d: Any, inputs: Arrays) -> Call:
        # An equality on sites needs their poses too.
        write(d, inputs, _STATE)
        mjw.kinematics(self.m, d)
        write(d, inputs, _FOR_ROWS)
        write_contacts(d, inputs, inputs["ncon"])
        mjw.make_constraint(self.m, d)
        return self._shown(d, "rows")

    def _put_mass(self, d: Any, dense: Array) -> None:
        put(d.M, dense[(slice(None), *mass_slots(self.model))])

    def run_hessian(self, d: Any, inputs: Arrays) -> Call:
        if "efc_residual" in inputs or (inputs["efc_state"] == _CONE).any():
            return self._hessian_with_cones(d, inputs if "efc_residual" in inputs else self._rows_at_minimiser(d))
        # The engine finds the active rows itself. A contact is active at qacc = 0 if its aref is positive.
        rows = pick(inputs, "M nefc efc_J efc_D") | {"efc_type": np.full_like(inputs["efc_state"], FIRST_CONTACT_TYPE)}
        outputs = self._hessian_at_zero(d, rows | {"efc_aref": np.where(inputs["efc_state"] == _QUADRATIC, 1.0, -1.0)})
        return pick(inputs, "M nefc efc_J efc_D efc_state"), outputs

    def _hessian_at_zero(self, d: Any, rows: Arrays) -> Arrays:
        write_rows(self.m, d, rows)
        self._put_mass(d, rows["M"])
        d.qacc.zero_()
        context = newton_context(self.m, d)
        context.h.zero_()
        solver.init_context(self.m, d, context, grad=True)
        return {"H": np.triu(get(context.h)[:, : self.m.nv, : self.m.nv])}

    def _rows_at_minimiser(self, d: Any) -> Arrays:
        """The engine makes a cone's block from the residuals, which only the goldens of `solve` have."""
        solve = self.engine.golden["solve"]
        rows = {name: np.resize(v, (d.nworld, *v.shape[1:])) for name, v in (solve.inputs | solve.truth).items()}
        residuals = np.einsum("wrv,wv->wr", rows["efc_J"], rows["qacc"]) - rows["efc_aref"]
        return rows | {"efc_residual": residuals.astype(np.float32)}

    def _hessian_with_cones(self, d: Any, inputs: Arrays) -> Call:
        require_cones_in_hessian(self.m)
        taken = pick(inputs, "M nefc efc_J efc_D efc_id efc_residual contact_dim contact_friction contact_mu")
        # The engine finds the state of a cone's rows, and any other row gets the type that gives it its own.
        is_elliptic = inputs["efc_type"] == _ELLIPTIC if "efc_type" in inputs else inputs["efc_state"] == _CONE
        is_pushing = inputs["efc_state"] == _QUADRATIC if "efc_state" in inputs else inputs["efc_residual"] < 0
        aref = np.where(is_elliptic, -inputs["efc_residual"], np.where(is_pushing, 1.0, -1.0))
        types = np.where(is_elliptic, _ELLIPTIC, JOINT_LIMIT)
        outputs = self._hessian_at_zero(d, taken | {"efc_type": types, "efc_aref": aref})
        return taken | {"efc_state": first_rows(d.efc.state, types.shape[1])}, outputs

    def run_cholesky(self, d: Any, inputs: Arrays) -> Call:
        context = newton_context(self.m, d)
        matrix = np.tile(np.eye(self.m.nv_pad), (d.nworld, 1, 1))
        matrix[:, : self.m.nv, : self.m.nv] = inputs["H"]
        put(context.h, matrix)
        put(context.grad, inputs["b"])
        context.done.zero_()
        solver._cholesky_factorize_solve(self.m, d, context)
        return pick(inputs, "H b"), {"x": read_solution(self.m, context)}

    def run_solve(self, d: Any, inputs: Arrays) -> Call:
        m = self.m
        write_rows(m, d, inputs)
        self._put_mass(d, inputs["M"])
        mjw.factor_m(m, d)
        write(d, inputs, "qfrc_smooth qacc_warmstart")
        mjw.solve_m(m, d, d.qacc_smooth, d.qfrc_smooth)
        kept = m.opt.iterations, m.opt.tolerance, m.opt.disableflags
        # The gates choose where the solve starts, even if the model does not.
        m.opt.disableflags &= ~_NO_WARM_START
        # As put_model does, but 0 stays, for the polished call.
        tolerance = np.where(inputs["tolerance"] > 0, np.maximum(inputs["tolerance"], np.float32(1e-6)), 0)
        m.opt.iterations, m.opt.tolerance = int(inputs["iterations"][0]), wp.array(tolerance[:1], dtype=float)
        try:
            mjw.solve(m, d)
            taken = {name: values for name, values in inputs.items() if name not in ("meaninertia", "qacc_smooth")}
            taken |= pick(read_options(m, d), "start_rule cg_rule meaninertia") | {"tolerance": tolerance}
            return taken | {"islands": np.zeros(d.nworld, np.int32)}, read_solve(d, inputs["efc_D"].shape[1])
        finally:
            m.opt.iterations, m.opt.tolerance, m.opt.disableflags = kept

    def run_sensors(self, d: Any, inputs: Arrays) -> Call:
        """The engine's sensors read more of its Data than the stage takes, so it makes all that from the state."""
        if not self.engine.has_sensors:
            raise Unsupported("the engine's model has no sensor that is covered")
        write(d, inputs, _STATE)
        mjw.forward(self.m, d)
        return self._shown(d, "sensors")

    def run_integrate(self, d: Any, inputs: Arrays) -> Call:
        if self.m.opt.integrator == mjw.IntegratorType.RK4:
            raise Unsupported("the engine takes the four evaluations of RK4 in one function")
        # The implicit step needs more of the kinematics than the stage has among its inputs.
        self.run_dynamics(d, inputs)
        write(d, inputs, f"{_FOR_INTEGRATE} {_FORCES}")
        put(d.efc.Ma, inputs["qfrc_smooth"] + inputs["qfrc_constraint"])
        taken = self._shown(d, "integrate")[0]
        (mjw.euler if self.m.opt.integrator == mjw.IntegratorType.EULER else mjw.implicit)(self.m, d)
        return taken, {f"{name}_next": values for name, values in read(d, "qvel qpos act").items()}
