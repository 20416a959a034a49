"""The adapter for MuJoCo Warp. It watches the engine's own `step`, and uses only its public functions for that."""

import time
from functools import cached_property
from typing import Any

import mujoco
import mujoco_warp as mjw
import numpy as np
import warp as wp

from .. import DeviceError, _core, compiled
from ..arrays import Array, Arrays
from .compiled_engine import CompiledEngine, release_of
from .engine import STATE, Call, Unsupported, mass_slots, pick
from .warp_census import take_census
from .warp_data import clone, get, put, read, write
from .warp_model import copy_options, put_parameters, read_parameters, stages_of_callbacks
from .warp_noslip import noslip_calls
from .warp_poison import poison_padding, poisoned_scratch
from .warp_releases import (
    NOTES,
    VERSION,
    give_tolerance,
    require_known_release,
    silence_warp,
    with_options,
    with_own_physics,
)
from .warp_sleep import STEPS_OF_REST, count_rest, overdue
from .warp_stages import read_left, read_options, read_solve

_NO_WARM_START = int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
# The checks of no-slip and of falling asleep were run with no earlier release.
_IS_RECENT = release_of(VERSION) >= (4, 2)
_RULES_OF_SLEEP = {"dof_length", "opt_sleep_tolerance", "tree_sleep_policy"}


class MujocoWarp(CompiledEngine):
    name = "MuJoCo Warp"
    version = VERSION
    solves_in_place = True
    has_census = True
    notes: tuple[str, ...] = (
        "the solve starts from the warm start whatever its cost",
        "the integrator takes the force M qacc, and not the sum of the smooth and the constraint forces",
        *NOTES,
    )

    def __init__(self, case: Any, device: str | None = None, *, model: Any = None, data: Any = None) -> None:
        """`model` and `data` are the engine's live Model and Data of the MjModel `case`. Neither is changed."""
        if (model is None) != (data is None):
            raise _core.InputError("a live engine needs both its model and its data")
        require_known_release()
        self._live = data
        self._live_model = model
        super().__init__(case)
        silence_warp()
        try:
            own = wp.get_device(device if data is None else data.qpos.device)
        except (ValueError, RuntimeError) as error:
            present = ", ".join(map(str, wp.get_devices()))
            raise DeviceError(f"device not present: {device}; Warp has {present}") from error
        self.device, self.card = str(own), own.name if own.is_cuda else ""
        #: The engine's own Model.
        self.m = self._put_model() if model is None else with_options(model)
        self.m.opt.warn_overflow = False
        self.deterministic = hasattr(mjw, "DeterminismType") and self.m.opt.deterministic == mjw.DeterminismType.ALL
        # Under RK4 the warm start is that of the last evaluation, which cannot be seen.
        self.keeps_warm_start = not self.is_rk4
        self.start["start_rule"] = np.ones((), np.int32)
        self._poisoned = False
        has_islands = not self.compiled.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_ISLAND)
        # Without islands a tree that has rows stays awake.
        self._demands_sleep = _IS_RECENT and self.may_sleep and has_islands and not self.is_rk4
        if self._demands_sleep:
            self.notes = (*self.notes, f"an island that has rested for {STEPS_OF_REST} steps is judged as asleep")
        if len(mass_slots(self.model)[0]) != self.m.nC:
            raise Unsupported(f"{self.name} {self.version} stores M of {self.path} otherwise than MuJoCo")
        if data is not None:
            self._attach()

    def _read_model(self) -> None:
        if self._live is not None:
            copy_options(self._live_model, self.compiled)
        super()._read_model()

    def _start_of(self, running: compiled.Running) -> Arrays:
        """A live engine has its buffers, so no run has to size them."""
        return super()._start_of(running) if self._live is None else compiled.at_start(self.compiled)[2]

    def _step_model(self, model: Any) -> tuple[Arrays, dict[str, list[str]]]:
        is_conditional = self._live_model is None or self._live_model.opt.graph_conditional
        asks = is_conditional and not np.any(self.parameters.get("dof_damping", 0))
        arrays, uncovered = with_own_physics(model, *super()._step_model(model), asks)
        # The engine has no portal refinement, so it gets no slack for that.
        return arrays | {name: np.ones(1, np.int32) for name in pick(arrays, "opt_nativeccd")}, uncovered

    def _put_model(self) -> Any:
        try:
            with wp.ScopedDevice(self.device):
                return mjw.put_model(self.compiled)
        except (ValueError, NotImplementedError) as error:
            raise Unsupported(f"{self.name} {self.version} cannot take {self.path}: {error}") from error

    def _attach(self) -> None:
        super().set_parameters(read_parameters(self.m, self._live, self.compiled))
        for stage, features in stages_of_callbacks(self.m).items():
            self.uncovered_stages[stage] = [*self.uncovered_stages.get(stage, ()), *features]
        self.live_state = read(self._live, STATE)
        if not self.may_sleep:
            self.live_state.pop("tree_asleep", None)

    def set_parameters(self, parameters: Arrays) -> None:
        if self._live is not None:
            raise Unsupported("a live engine keeps the parameters that it has")
        with wp.ScopedDevice(self.device):
            put_parameters(self.m, self.compiled, dict.fromkeys(self.parameters) | parameters)
        super().set_parameters(parameters)

    def make_deterministic(self) -> None:
        if not hasattr(mjw, "DeterminismType"):
            return super().make_deterministic()
        self.m.opt.deterministic, self.deterministic = int(mjw.DeterminismType.ALL), True

    @property
    def shows_end_of_noslip(self) -> bool:
        return _IS_RECENT and not self.may_sleep and "solve" not in self.uncovered_stages

    @property
    def shows_noslip(self) -> bool:
        """No-slip starts from the solve's forces, which only a copy with the step's own bits can tell."""
        return self.shows_end_of_noslip and self.repeats_itself

    def uncovered(self) -> dict[str, str]:
        features = super().uncovered()
        if "no-slip" in features and self.shows_noslip:
            features["no-slip"] = "its forces are not judged in a step with a cone on which MuJoCo's iteration gives up"
        return features

    def new_data(self, model: Any, worlds: int) -> Any:
        contacts, rows = (int(self.start[name]) for name in ("nconmax", "njmax"))
        # A stage that is run alone may be given rows with more entries than the engine expects of the model.
        entries = None if self.only_timed else rows * self.m.nv
        with wp.ScopedDevice(self.device):
            return mjw.make_data(model, worlds, nconmax=contacts, njmax=rows, njmax_nnz=entries)

    @cached_property
    def _injector(self) -> Any:
        try:
            from .warp_injection import Injector
        except ImportError as error:
            raise Unsupported(f"this release lacks a private part that the stage needs: {error}") from error
        return Injector(self)

    def call(self, stage: str, inputs: Arrays) -> Call:
        with wp.ScopedDevice(self.device):
            call: Call = self._injector.call(stage, inputs)
        return call

    def reset(self, state: Arrays) -> None:
        worlds = len(state["qpos"])
        if self._live is not None and worlds != self._live.nworld:
            raise Unsupported("a live engine keeps the number of worlds that it has")
        with wp.ScopedDevice(self.device):
            #: The engine's own Data, of the rollout.
            self.d = self.new_data(self.compiled, worlds) if self._live is None else clone(self._live)
        self._graph: Any = None
        self.set_state(state)

    def reset_in_place(self, state: Arrays) -> None:
        with wp.ScopedDevice(self.device):
            mjw.reset_data(self.m, self.d)
        self.set_state(state)

    def set_state(self, state: Arrays) -> None:
        write(self.d, state, STATE)
        self._rest: Array | int = 0
        if "eq_active0" in self.parameters:
            put(self.d.eq_active, self.parameters["eq_active0"])

    def poison(self, on: bool) -> None:
        self._poisoned, self._graph = on, None

    def _take_step(self) -> None:
        """On a GPU it is captured as a graph, as in training."""
        if not self.device.startswith("cuda"):
            return self._launch_step()
        if self._graph is None:
            with wp.ScopedCapture() as capture:
                self._launch_step()
            self._graph, self._layout = capture.graph, pick(vars(self.d), "island_order")
        wp.capture_launch(self._graph)
        # The graph lays the rows out as it did when it was captured, whatever a reset has noted on the host since.
        vars(self.d).update(self._layout)

    def _launch_step(self) -> None:
        with poisoned_scratch(self._poisoned):
            mjw.step(self.m, self.d)

    def step(self, ctrl: Array) -> dict[str, Call]:
        with wp.ScopedDevice(self.device):
            d = self.d
            put(d.ctrl, ctrl)
            if self._poisoned:
                poison_padding(d)
            state, before = read(d, STATE), get(d.time)
            # RK4 and a tree that falls asleep overwrite the first evaluation, so that is made again beside the step.
            self._seen = clone(d) if self.is_rk4 or self.may_sleep else d
            if self._seen is not d:
                mjw.forward(self.m, self._seen)
            self._take_step()
            self._copy: Any = None
            self.clock = {"before": before, "after": get(d.time)}
            following = read(d, "qpos qvel act sensordata" if self.shows_own_sensors else "qpos qvel act")
            if self.may_sleep and not self.is_rk4:
                following |= read(d, "tree_asleep") | read_solve(d, 1) | {"qfrc_step": get(d.efc.Ma)}
            elif self.may_sleep:
                following |= read(self._seen, "tree_asleep qacc")
            calls = self.stages_in(state, read_left(self, self.m, self._seen), read_options(self.m, d), following)
            if self._demands_sleep and not _RULES_OF_SLEEP & self.parameters.keys():
                self._rest = count_rest(self.model, self._rest, state, following)
                late = overdue(self.model, self._rest, calls["solve"][0], get(self._seen.tree_island))
                calls["integrate"][0]["tree_awake"] &= ~late
            if self.compiled.opt.noslip_iterations > 0:
                rows = calls["solve"][0]["efc_D"].shape[1]
                primal = read_solve(self._solve_copy(state, {}), rows)
                if self.shows_end_of_noslip:
                    before_sweeps = primal if self.shows_noslip else None
                    calls |= noslip_calls(self, self.m, self._seen, calls["solve"], before_sweeps)
                calls["solve"] = self.before_noslip(calls["solve"], primal)
            return calls

    def _solve_copy(self, inputs: Arrays, options: dict[str, Any]) -> Any:
        """The last solve once more, on a copy of the Data and without no-slip."""
        d = self._copy = self._copy or clone(self._seen)
        put(d.qacc_warmstart, inputs["qacc_warmstart"])
        m = with_options(self.m, noslip_iterations=0, **options)
        give_tolerance(m, d)
        mjw.solve(m, d)
        return d

    def solve_again(self, worlds: list[int], inputs: Arrays) -> Arrays:
        with wp.ScopedDevice(self.device):
            starts = np.zeros(self.d.qacc.shape, np.float32)
            starts[worlds] = inputs["qacc_warmstart"]
            options = {
                "iterations": int(inputs["iterations"][0]),
                "tolerance": wp.array(inputs["tolerance"][:1], dtype=float),
                # The gates choose where the solve starts, even if the model does not.
                "disableflags": self.m.opt.disableflags & ~_NO_WARM_START,
            }
            return {"qacc": get(self._solve_copy({"qacc_warmstart": starts}, options).qacc)[worlds]}

    def time_steps(self, steps: int) -> float:
        with wp.ScopedDevice(self.device):
            wp.synchronize_device()
            started = time.perf_counter()
            for _ in range(steps):
                self._take_step()
            wp.synchronize_device()
            return time.perf_counter() - started

    def census(self) -> Arrays:
        return take_census(self.d)
