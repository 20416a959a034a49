"""The adapter for MuJoCo Warp."""

from importlib.metadata import version
from typing import Any
from unittest import mock

import mujoco
import mujoco_warp as mjw
import numpy as np
import warp as wp
from mujoco_warp._src import forward, smooth, solver

from .. import DeviceError, _core
from ..arrays import Array, Arrays
from ..compiled import step_model
from . import geometry
from .engine import Call, Engine, Unsupported, dense_mass, mass_slots, pick, require_attributes, state_of_rk4
from .warp_data import FIRST_CONTACT_TYPE, get, put, read, read_contacts, read_rows, write, write_contacts, write_rows
from .warp_forces import has_adhesion, read_forces

_STATE = "qpos qvel act ctrl qfrc_applied xfrc_applied mocap_pos mocap_quat"
_DYNAMICS = (
    "xaxis xanchor xpos xquat xipos geom_xpos subtree_com cinert cdof M cdof_dot cvel qfrc_bias qfrc_passive "
    "actuator_force qfrc_actuator qfrc_smooth"
)
_FOR_ROWS = "qpos qvel xpos xquat subtree_com cdof cdof_dot cvel ten_length ten_J"
_FOR_INTEGRATE = "qpos qvel act ctrl qacc M actuator_force qfrc_actuator cinert cdof"
_FORCES = "ten_length ten_J ten_velocity actuator_length actuator_velocity act_dot"
_MOTION = "subtree_com cvel cdof_dot xipos geom_xpos"
_FOR_SENSORS = "qpos qvel xfrc_applied qacc xpos xquat cinert cdof actuator_force qfrc_actuator"
_FOR_ADHESION = "ncon contact_geom contact_pos contact_frame"
_OPTIONS = "solver iterations ls_iterations tolerance ls_tolerance"
_QUADRATIC, _CONE = 1, 4
_ALWAYS_WARM = 1
_NO_WARM_START = int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
_DIAGONAL_TREE, _SPARSE_TREE = -2, -1


def _frames(d: Any) -> Arrays:
    return {"ximat": geometry.matrices_of(get(d.xiquat)), "geom_xmat": geometry.matrices_of(get(d.geom_xquat))}


def _next_state(d: Any) -> Arrays:
    return {f"{name}_next": values for name, values in read(d, "qvel qpos act").items()}


class MujocoWarp(Engine):
    name = "MuJoCo Warp"
    version = version("mujoco-warp")
    notes: tuple[str, ...] = (
        "the solve starts from the warm start whatever its cost",
        "the integrator takes the force M qacc, and not the sum of the smooth and the constraint forces",
        "sleeping, islands and no-slip are switched off",
    )

    def __init__(self, case: Any, device: str | None = None) -> None:
        super().__init__(case)
        what = f"{self.name} {self.version}"
        require_attributes(solver, ("create_solver_context", "init_context", "_cholesky_factorize_solve"), what)
        wp.config.log_level = wp.LOG_WARNING
        try:
            self.device = str(wp.get_device(device))
        except (ValueError, RuntimeError) as error:
            present = ", ".join(map(str, wp.get_devices()))
            raise DeviceError(f"device not present: {device}; Warp has {present}") from error
        try:
            self._compiled = self.compile()
            option = self._compiled.opt
            option.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
            option.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_ISLAND)
            option.noslip_iterations = 0
            with wp.ScopedDevice(self.device):
                #: The engine's own Model.
                self.m = mjw.put_model(self._compiled)
        except (ValueError, NotImplementedError) as error:
            raise Unsupported(f"{what} cannot take {self.path}: {error}") from error
        self.m.opt.warn_overflow = False
        # The engine's MuJoCo may compile other numbers than the golden's did, and has its own dialect.
        own = step_model(self._compiled)[0]
        self.model = {
            name: values.astype(np.float32) if values.dtype.kind == "f" else values for name, values in own.items()
        }
        if "opt_nativeccd" in self.model:
            # The engine has no portal refinement, so it gets no slack for that.
            self.model["opt_nativeccd"] = np.ones(1, np.int32)
        self.start["start_rule"] = np.array(_ALWAYS_WARM, np.int32)
        self._spare: dict[int, Any] = {}
        require_attributes(
            self.scratch(1), ("geom_xquat", "efc.Ma", "efc.jtdaj_adr", "nacon", "dof_frictionadr", "qLDiagInv"), what
        )
        if len(mass_slots(self.model)[0]) != self.m.nC:
            raise Unsupported(f"{what} stores M of {self.path} otherwise than MuJoCo")

    def _new_data(self, worlds: int) -> Any:
        contacts, rows = (int(self.golden.start[name]) for name in ("nconmax", "njmax"))
        with wp.ScopedDevice(self.device):
            return mjw.make_data(self._compiled, worlds, nconmax=contacts, njmax=rows, njmax_nnz=rows * self.m.nv)

    def scratch(self, worlds: int) -> Any:
        if worlds not in self._spare:
            self._spare[worlds] = self._new_data(worlds)
        return self._spare[worlds]

    def call(self, stage: str, inputs: Arrays) -> Call:
        with wp.ScopedDevice(self.device):
            return super().call(stage, inputs)

    def reset(self, state: Arrays) -> None:
        #: The engine's own Data, of the rollout.
        self.d = self._new_data(len(state["qpos"]))
        write(self.d, state, _STATE)
        self._unshown: list[dict[str, Call]] = []

    def step(self, ctrl: Array) -> dict[str, Call]:
        if not self._unshown:
            put(self.d.ctrl, ctrl)
            with wp.ScopedDevice(self.device):
                mjw.forward(self.m, self.d)
                if self.m.opt.integrator == mjw.IntegratorType.RK4:
                    self._unshown = self._runge_kutta(self.d)
                else:
                    self._unshown = [self._forward_in(self.d) | {"integrate": self._advance(self.d)}]
        return self._unshown.pop(0)

    def _runge_kutta(self, d: Any) -> list[dict[str, Call]]:
        """The engine's own function takes the step, and is watched at each evaluation that it asks for."""
        require_attributes(forward, ("_forward",), f"{self.name} {self.version}")
        honest = forward._forward
        evaluations: list[dict[str, Call]] = []

        def read_evaluation() -> None:
            inputs = self._for_integrate(d)
            inputs |= state_of_rk4([calls["integrate"][0] for calls in evaluations], inputs)
            evaluations.append(self._forward_in(d) | {"integrate": (inputs, {})})

        def watched(*arguments: Any, **options: Any) -> None:
            evaluations[-1]["integrate"][1].update(_next_state(d))
            honest(*arguments, **options)
            # The engine reads its sensors only in the first evaluation, but each has to show the same stages.
            for function in (mjw.sensor_pos, mjw.sensor_vel, mjw.sensor_acc) if self.has_sensors else ():
                function(self.m, d)
            read_evaluation()

        read_evaluation()
        with mock.patch.object(forward, "_forward", watched):
            mjw.rungekutta4(self.m, d)
        evaluations[-1]["integrate"][1].update(_next_state(d))
        return evaluations

    # What a stage has left in the Data.

    def _forward_in(self, d: Any) -> dict[str, Call]:
        calls = {"dynamics": self._dynamics_in(d), "collision": self._collision_in(d), "rows": self._rows_in(d)}
        problem = calls["rows"][1] | pick(calls["collision"][1], "contact_dim contact_friction")
        problem["contact_mu"] = problem["contact_friction"][..., 0] / np.sqrt(self.model["opt_impratio"])
        problem |= read(d, "qfrc_smooth qacc_warmstart") | {"M": dense_mass(self.model, get(d.M))}
        own = {name: getattr(self.m.opt, name) for name in _OPTIONS.split()}
        problem |= {name: np.resize(get(v) if hasattr(v, "numpy") else int(v), d.nworld) for name, v in own.items()}
        calls["solve"] = self._solve_in(d, problem)
        return calls | (
            {"sensors": self._sensors_in(d, calls["collision"][1], calls["rows"][1])} if self.has_sensors else {}
        )

    def _dynamics_in(self, d: Any) -> Call:
        inputs = read(d, _STATE) | (pick(read_contacts(d), _FOR_ADHESION) if has_adhesion(self.model) else {})
        return self.with_model(inputs, d.nworld), read(d, _DYNAMICS) | _frames(d) | read_forces(self.model, d)

    def _collision_in(self, d: Any) -> Call:
        poses = {"geom_xpos": get(d.geom_xpos), "geom_xmat": geometry.matrices_of(get(d.geom_xquat))}
        poses["ccd_tolerance"] = np.full(d.nworld, self._compiled.opt.ccd_tolerance, np.float32)
        return self.with_model(poses, d.nworld), read_contacts(d)

    def _rows_in(self, d: Any) -> Call:
        return self.for_rows(read(d, _FOR_ROWS) | read_contacts(d)), read_rows(self.m, d)

    def _solve_in(self, d: Any, inputs: Arrays) -> Call:
        taken = {name: values for name, values in inputs.items() if name not in ("meaninertia", "qacc_smooth")}
        if self.m.opt.disableflags & _NO_WARM_START:
            del taken["qacc_warmstart"]
        taken["start_rule"] = np.full(d.nworld, _ALWAYS_WARM, np.int32)
        rows = inputs["efc_D"].shape[1]
        of_rows = {"efc_force": get(d.efc.force)[:, :rows], "efc_state": get(d.efc.state)[:, :rows]}
        return taken, read(d, "qacc qfrc_constraint solver_niter") | of_rows

    def _sensors_in(self, d: Any, contacts: Arrays, rows: Arrays) -> Call:
        inputs = read(d, f"{_FOR_SENSORS} {_MOTION}") | _frames(d) | read_forces(self.model, d)
        inputs |= contacts | pick(rows, "nefc efc_type efc_id")
        inputs["efc_force"] = get(d.efc.force)[:, : rows["efc_id"].shape[1]]
        taken = pick(inputs, " ".join(_core.fields("sensors")[0]))
        return self.with_model(taken, d.nworld), read(d, "sensordata")

    def _for_integrate(self, d: Any) -> Arrays:
        inputs = read(d, _FOR_INTEGRATE) | read_forces(self.model, d) | {"qfrc_smooth": get(d.efc.Ma)}
        if "opt_density" in self.model or self.m.opt.integrator == mjw.IntegratorType.IMPLICIT:
            inputs |= read(d, _MOTION) | _frames(d)
        return self.for_integrate(inputs)

    def _advance(self, d: Any) -> Call:
        inputs = self._for_integrate(d)
        (mjw.euler if self.m.opt.integrator == mjw.IntegratorType.EULER else mjw.implicit)(self.m, d)
        return inputs, _next_state(d)

    # One stage on given inputs.

    def run_dynamics(self, d: Any, inputs: Arrays) -> Call:
        write(d, inputs, _STATE)
        for function in (mjw.kinematics, mjw.com_pos, mjw.tendon, mjw.crb, smooth.tendon_armature):
            function(self.m, d)
        if has_adhesion(self.model):
            self._put_contacts_for_adhesion(d, inputs)
        for function in (mjw.transmission, mjw.fwd_velocity, mjw.fwd_actuation):
            function(self.m, d)
        mjw.fwd_acceleration(self.m, d, factorize=True)
        return self._dynamics_in(d)

    def _put_contacts_for_adhesion(self, d: Any, inputs: Arrays) -> None:
        """The engine takes their normals from their rows, so each gets one row, as a contact without friction."""
        if "ncon" not in inputs:
            raise Unsupported("the engine's adhesion needs the contacts, which the stage does not take")
        each = np.ones(inputs["contact_geom"].shape[:2])
        write_contacts(d, inputs | {"contact_dim": each, "contact_dist": -each}, inputs["ncon"])
        mjw.make_constraint(self.m, d)

    def _factor_in(self, d: Any) -> Arrays:
        """Each tree is diagonal, a dense upper block, or sparse."""
        kinds, stored = get(self.m.qLD_block_adr)[self.model["tree_dofadr"]], get(d.qLD)
        sizes = self.model["tree_dofnum"]
        blocks = [stored[:, at : at + size * size] for at, size in zip(kinds, sizes, strict=True) if at >= 0]
        factor = {"qLDiagInv": get(d.qLDiagInv), "tree_dense": np.tile(kinds != _SPARSE_TREE, (d.nworld, 1))}
        if blocks:
            factor["qU"] = np.concatenate(blocks, axis=1)
        if _SPARSE_TREE in kinds:
            factor["qLD"] = stored[:, self.m.qLD_block_total :]
        return factor

    def run_mass_factor(self, d: Any, inputs: Arrays) -> Call:
        put(d.M, inputs["M"])
        mjw.factor_m(self.m, d)
        factor = self._factor_in(d)
        if "qLD" in factor and factor["tree_dense"].any():
            raise Unsupported("the adapter cannot show the factor of dense and sparse trees together")
        return pick(inputs, "M dof_parentid dof_simplenum"), factor

    def run_mass_solve(self, d: Any, inputs: Arrays) -> Call:
        sparse = get(self.m.qLD_block_adr)[self.model["tree_dofadr"]] == _SPARSE_TREE
        blocks = inputs["qU"][:, : self.m.qLD_block_total]
        put(d.qLD, np.concatenate([blocks, inputs["qLD"]], axis=1) if sparse.any() else blocks)
        put(d.qLDiagInv, inputs["qLDiagInv"])
        x = wp.zeros(inputs["y"].shape, dtype=float)
        mjw.solve_m(self.m, d, x, wp.array(inputs["y"], dtype=float))
        return inputs | {"tree_dense": np.tile(~sparse, (d.nworld, 1))}, {"x": get(x)}

    def run_collision(self, d: Any, inputs: Arrays) -> Call:
        put(d.geom_xpos, inputs["geom_xpos"])
        put(d.geom_xquat, geometry.quaternions_of(inputs["geom_xmat"]))
        mjw.collision(self.m, d)
        return self._collision_in(d)

    def run_rows(self, d: Any, inputs: Arrays) -> Call:
        # An equality on sites needs their poses too.
        write(d, inputs, _STATE)
        mjw.kinematics(self.m, d)
        write(d, inputs, _FOR_ROWS)
        write_contacts(d, inputs, inputs["ncon"])
        mjw.make_constraint(self.m, d)
        return self._rows_in(d)

    def _newton_context(self, d: Any) -> Any:
        if self.m.opt.solver != mjw.SolverType.NEWTON or solver._use_h_perm(self.m):
            raise Unsupported("for this model the engine has no Hessian in the order of the dofs")
        return solver.create_solver_context(self.m, d)

    def _put_mass(self, d: Any, dense: Array) -> None:
        put(d.M, dense[(slice(None), *mass_slots(self.model))])

    def run_hessian(self, d: Any, inputs: Arrays) -> Call:
        if (inputs["efc_state"] == _CONE).any():
            raise Unsupported("the engine takes no cone's block from outside")
        # The engine finds the active rows itself. A contact is active at qacc = 0 if its aref is positive.
        rows = pick(inputs, "nefc efc_J efc_D") | {"efc_type": np.full_like(inputs["efc_state"], FIRST_CONTACT_TYPE)}
        write_rows(self.m, d, rows | {"efc_aref": np.where(inputs["efc_state"] == _QUADRATIC, 1.0, -1.0)})
        self._put_mass(d, inputs["M"])
        d.qacc.zero_()
        context = self._newton_context(d)
        context.h.zero_()
        solver.init_context(self.m, d, context, grad=True)
        return pick(inputs, "M nefc efc_J efc_D efc_state"), {"H": np.triu(get(context.h)[:, : self.m.nv, : self.m.nv])}

    def run_cholesky(self, d: Any, inputs: Arrays) -> Call:
        context = self._newton_context(d)
        matrix = np.tile(np.eye(self.m.nv_pad), (d.nworld, 1, 1))
        matrix[:, : self.m.nv, : self.m.nv] = inputs["H"]
        put(context.h, matrix)
        put(context.grad, inputs["b"])
        context.done.zero_()
        solver._cholesky_factorize_solve(self.m, d, context)
        return pick(inputs, "H b"), {"x": -get(context.search)}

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
            return self._solve_in(d, inputs | {"tolerance": tolerance})
        finally:
            m.opt.iterations, m.opt.tolerance, m.opt.disableflags = kept

    def run_sensors(self, d: Any, inputs: Arrays) -> Call:
        """The engine's sensors read more of its Data than the stage takes, so it makes all that from the state."""
        if not self.has_sensors:
            raise Unsupported("the engine's model has no sensor that is covered")
        write(d, inputs, _STATE)
        mjw.forward(self.m, d)
        return self._sensors_in(d, read_contacts(d), read_rows(self.m, d))

    def run_integrate(self, d: Any, inputs: Arrays) -> Call:
        if self.m.opt.integrator == mjw.IntegratorType.RK4:
            raise Unsupported("the engine takes the four evaluations of RK4 in one function")
        # The implicit step needs more of the kinematics than the stage has among its inputs.
        self.run_dynamics(d, inputs)
        write(d, inputs, f"{_FOR_INTEGRATE} {_FORCES}")
        put(d.efc.Ma, inputs["qfrc_smooth"] + inputs["qfrc_constraint"])
        return self._advance(d)
