"""The adapter for MuJoCo itself, in float64 on the CPU. Each world has its own MjData."""

import copy
import time
from typing import Any

import mujoco
import numpy as np

from .. import DeviceError, _core
from ..arrays import Array, Arrays
from . import geometry
from .compiled_engine import CompiledEngine
from .engine import STATE, Call, padded

_LEFT = (
    "xaxis xanchor xpos xquat xipos ximat geom_xpos geom_xmat subtree_com cinert cdof M cdof_dot cvel qfrc_bias "
    "qfrc_passive actuator_force qfrc_actuator qfrc_smooth ten_length ten_J ten_velocity act_dot sensordata tree_asleep"
)
_ROWS = "efc_type efc_id efc_pos efc_D efc_aref efc_frictionloss"
_OPTIONS = "solver iterations ls_iterations tolerance ls_tolerance"


def _read(data: Any, names: str) -> Arrays:
    """Arrays of rows may be empty, and the others are left out if they are."""
    arrays = {name: np.array(getattr(data, name)) for name in names.split()}
    return {name: values for name, values in arrays.items() if values.size > 0 or name.startswith("efc_")}


def _solve_in(data: Any) -> Arrays:
    arrays = _read(data, "qacc qfrc_constraint efc_force efc_state")
    # A solve by islands leaves the rows' states only in the islands' order.
    return arrays | ({"efc_state": data.iefc_state[data.map_efc2iefc]} if data.nisland > 0 else {})


def _stacked(worlds: list[Arrays]) -> Arrays:
    """Padded with zeros to the longest, and to at least one row or contact."""
    stacked = {}
    for name, first in worlds[0].items():
        shape = np.max([(1,) * first.ndim, *(world[name].shape for world in worlds)], axis=0).astype(int)
        stacked[name] = np.stack([padded(world[name], shape.tolist(), first.dtype) for world in worlds])
    return stacked


def _dense(starts: Array, lengths: Array, columns: Array, values: Array, width: int) -> Array:
    if values.size == 0:
        return np.zeros((len(starts), width))
    dense: Array = geometry.dense_rows(starts[None], lengths[None], columns[None], values[None], width)[0]
    return dense


def _snapped_frames(model: Any) -> Arrays:
    """The poses that MuJoCo really takes for geoms and sites, by the flags that its compiler has set."""
    same = mujoco.mjtSameFrame
    frames: Arrays = {}
    for kind in ("geom", "site"):
        flags, bodies = getattr(model, f"{kind}_sameframe"), getattr(model, f"{kind}_bodyid")
        places, turns = (getattr(model, f"{kind}_{part}").copy() for part in ("pos", "quat"))
        places[flags == int(same.mjSAMEFRAME_BODY)] = 0
        turns[np.isin(flags, [int(same.mjSAMEFRAME_BODY), int(same.mjSAMEFRAME_BODYROT)])] = 1, 0, 0, 0
        placed = flags == int(same.mjSAMEFRAME_INERTIA)
        turned = placed | (flags == int(same.mjSAMEFRAME_INERTIAROT))
        places[placed], turns[turned] = model.body_ipos[bodies[placed]], model.body_iquat[bodies[turned]]
        frames |= {f"{kind}_pos": places, f"{kind}_quat": turns}
    return frames


class Mujoco(CompiledEngine):
    name = "MuJoCo"
    solves_in_place = True
    version = mujoco.mj_versionString()
    precision = 64
    deterministic = True
    notes = (
        "it works in float64, and is held to the bounds of float32",
        "a frame within 1e-6 of its body's, or of its body's inertial frame, is taken to be that frame",
    )

    def __init__(self, case: Any, device: str | None = None) -> None:
        if device not in (None, "cpu"):
            raise DeviceError(f"device not present: {device}; MuJoCo runs on the CPU only")
        super().__init__(case)
        self.keeps_warm_start = not self.is_rk4
        if self.compiled.opt.solver == mujoco.mjtSolver.mjSOL_PGS:
            self.uncovered_stages["solve"] = ["the iterations of the PGS solver"]
            if self.is_rk4:
                self.uncovered_stages.setdefault("integrate", ["RK4 with the PGS solver"])
        # It would otherwise hide a world that blows up, by starting it again.
        self.compiled.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_AUTORESET)

    def _step_model(self, model: Any) -> tuple[Arrays, dict[str, list[str]]]:
        arrays, uncovered = super()._step_model(model)
        return arrays | {name: v for name, v in _snapped_frames(model).items() if name in arrays}, uncovered

    def reset(self, state: Arrays) -> None:
        worlds = range(len(state["qpos"]))
        self._models = [self.compile() if self.parameters else self.compiled for _ in worlds]
        for world in worlds if self.parameters else ():
            self.give_world(self._models[world], mujoco.MjData(self.compiled), world)
        self._data = [mujoco.MjData(model) for model in self._models]
        self.set_state(state)

    def reset_in_place(self, state: Arrays) -> None:
        for model, data in zip(self._models, self._data, strict=True):
            mujoco.mj_resetData(model, data)
        self.set_state(state)

    def set_state(self, state: Arrays) -> None:
        for world, data in enumerate(self._data):
            for name in STATE.split():
                if name in state:
                    getattr(data, name)[:] = state[name][world]

    def _left_in(self, model: Any, data: Any) -> Arrays:
        arrays = _read(data, f"{_LEFT} {_ROWS}") | _solve_in(data)
        arrays |= {f"contact_{name}": np.array(getattr(data.contact, name)) for name in geometry.CONTACT_ARRAYS}
        arrays |= {"ncon": np.array(data.ncon), "nefc": np.array(data.nefc), "solver_niter": data.solver_niter.max()}
        if mujoco.mj_isSparse(model):
            arrays["efc_J"] = _dense(data.efc_J_rowadr, data.efc_J_rownnz, data.efc_J_colind, data.efc_J, model.nv)
        else:
            arrays["efc_J"] = data.efc_J.reshape(-1, model.nv)[: data.nefc].copy()
        if "actuator_trntype" in self.model:
            arrays |= _read(data, "actuator_length actuator_velocity")
        if "actuator_J_colind" in self.model:
            dense = _dense(data.moment_rowadr, data.moment_rownnz, data.moment_colind, data.actuator_moment, model.nv)
            arrays["actuator_J"] = geometry.moment_arms(self.model, dense[None])[0]
        return arrays

    def _options_of(self, model: Any, data: Any) -> Arrays:
        options = {name: np.array(getattr(model.opt, name)) for name in _OPTIONS.split()}
        if not self.model.get("rules", 0) & _core.rules("trace-scale"):
            options["meaninertia"] = np.array(model.stat.meaninertia)
        return options | {"islands": np.array(data.nisland > 0)}

    def step(self, ctrl: Array) -> dict[str, Call]:
        states, left, options, following, before = [], [], [], [], [data.time for data in self._data]
        self._seen = []
        for model, data, controls in zip(self._models, self._data, ctrl, strict=True):
            data.ctrl = controls
            states.append(_read(data, STATE))
            # RK4 and a tree that falls asleep overwrite the first evaluation, so that is made again beside the step.
            seen = copy.copy(data) if self.is_rk4 or self.may_sleep else data
            if seen is not data:
                mujoco.mj_forward(model, seen)
            mujoco.mj_step(model, data)
            self._seen.append(seen)
            left.append(self._left_in(model, seen))
            options.append(self._options_of(model, seen))
            following.append(_read(data, "qpos qvel act sensordata" if self.shows_own_sensors else "qpos qvel act"))
            if self.may_sleep:
                following[-1] |= _read(seen if self.is_rk4 else data, "tree_asleep qacc qfrc_constraint")
        self.clock = {"before": np.array(before), "after": np.array([data.time for data in self._data])}
        calls = self.stages_in(*map(_stacked, (states, left, options, following)))
        if self.compiled.opt.noslip_iterations > 0:
            again = [self._solve_copy(world, own["qacc_warmstart"], {}) for world, own in enumerate(states)]
            calls["solve"] = self.before_noslip(calls["solve"], _stacked([_solve_in(data) for data in again]))
        return calls

    def _solve_copy(self, world: int, start: Array, options: dict[str, Any]) -> Any:
        """The last solve once more, on a copy of the data and without no-slip."""
        model, data = self._models[world], copy.copy(self._seen[world])
        options = options | {"noslip_iterations": 0}
        kept = {name: getattr(model.opt, name) for name in options}
        data.qacc_warmstart = start
        try:
            for name, value in options.items():
                setattr(model.opt, name, value)
            mujoco.mj_fwdConstraint(model, data)
        finally:
            for name, value in kept.items():
                setattr(model.opt, name, value)
        return data

    def solve_again(self, worlds: list[int], inputs: Arrays) -> Arrays:
        options = {name: inputs[name][0].item() for name in ("iterations", "tolerance")}
        # The gates choose where the solve starts, even if the model does not.
        options["disableflags"] = self.compiled.opt.disableflags & ~int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
        starts = zip(worlds, inputs["qacc_warmstart"], strict=True)
        return {"qacc": np.array([self._solve_copy(world, start, options).qacc.copy() for world, start in starts])}

    def time_steps(self, steps: int) -> float:
        started = time.perf_counter()
        for model, data in zip(self._models, self._data, strict=True):
            mujoco.mj_step(model, data, steps)
        return time.perf_counter() - started
