"""The recorder for MuJoCo Warp."""

import copy
import functools
import threading
from pathlib import Path
from typing import Any

import mujoco
import mujoco_warp as mjw
import numpy as np
import warp as wp

from .. import _core
from ..adapters.compiled_engine import CompiledEngine
from ..adapters.engine import STATE, field_of, pick
from ..adapters.mujoco_warp import MujocoWarp
from ..adapters.warp_data import get
from ..adapters.warp_model import batched_fields, parameters_in
from ..adapters.warp_releases import with_options
from ..arrays import Arrays
from .recorder import Recorder, Settings, log
from .recording import Recording, speed_limits
from .warp_ring import Ring

_LEFT = {"qpos_next": "qpos", "qvel_next": "qvel", "act_next": "act", "qacc": "qacc", "qfrc_smooth": "qfrc_smooth"}
#: The engine's flags for the buffers whose counts it does not keep.
_FLAGGED_BUFFERS = {"NJMAX_NNZ": "njmax_nnz", "CCD": "naccdmax"}
_SECONDS_BETWEEN_LOOKS = 0.05
#: Zeros take no room in the file.
_MOST_REPEATED_VALUES = 150_000

_attached: dict[int, "WarpRecorder"] = {}


def _watch_steps() -> None:
    """From now on `mujoco_warp.step` tells the recorder of its Data, if that has one."""
    step = mjw.step
    if getattr(step, "is_recorded", False):
        return

    @functools.wraps(step)
    def recorded_step(m: Any, d: Any) -> None:
        recorder = _attached.get(id(d))
        if recorder is None:
            step(m, d)
            return
        recorder.before_step(m)
        step(m, d)
        recorder.after_step()

    recorded_step.is_recorded = True  # type: ignore[attr-defined]
    mjw.step = recorded_step


class WarpRecorder(Recorder):
    def __init__(self, settings: Settings, compiled: Any, m: Any, d: Any) -> None:
        if id(d) in _attached:
            raise _core.InputError("this Data has a recorder already")
        self._compiled, self._m, self._d = copy.copy(compiled), m, d
        self._engine = self._engine_for({name: get(array[:1]) for name, array in self._model_fields(m).items()}, 1)
        super().__init__(settings, self._engine.case_name)
        finite = np.array(np.finfo(np.float32).max)
        limits = {"qpos_next": finite, "qacc": finite, "qvel_next": speed_limits(compiled, settings.speed_limit)}
        limits["act_next"] = np.array(_core.largest_value)
        left = {name: getattr(d, own) for name, own in _LEFT.items() if getattr(d, own).size > 0}
        self._ring = Ring(settings, d, self._state(), left, limits, self._model_fields(m))
        self.bytes = self._ring.bytes
        kinds = getattr(mjw, "OverflowType", None)
        self._flags = {
            int(getattr(kinds, flag)): name for flag, name in _FLAGGED_BUFFERS.items() if hasattr(kinds, flag)
        }
        self._slots_read = 0
        self._unrepeated: list[tuple[Path, Recording, Arrays]] = []
        self._lock, self._has_ended = threading.Lock(), threading.Event()
        # No Python runs when a graph is replayed, so a thread looks at the slots.
        threading.Thread(target=self._look_now_and_then, name="truestep-recorder", daemon=True).start()
        _attached[id(d)] = self
        _watch_steps()
        self._open()

    def _state(self) -> dict[str, Any]:
        names = STATE.split() if self._engine.may_sleep else STATE.removesuffix("tree_asleep").split()
        return {name: getattr(self._d, name) for name in names if getattr(self._d, name).size > 0}

    def _model_fields(self, m: Any) -> dict[str, Any]:
        fields = {name: getattr(*field_of(m, name)) for name in batched_fields(m)} | {"eq_active0": self._d.eq_active}
        return {name: array for name, array in fields.items() if array.size > 0}

    def _engine_for(self, fields: Arrays, worlds: int) -> MujocoWarp:
        """A small batch beside the user's, in which every world has these fields of the model."""
        m, d = with_options(self._m), self._d
        if hasattr(m, "stat"):
            m.stat = copy.copy(m.stat)
        with wp.ScopedDevice(d.qpos.device):
            contacts = min(max(4 * d.naconmax // d.nworld, d.njmax), d.naconmax)
            own = mjw.make_data(self._compiled, worlds, nconmax=contacts, njmax=d.njmax, njmax_nnz=d.njmax * m.nv)
            for name, values in fields.items():
                if name == "eq_active0":
                    own.eq_active.assign(np.repeat(values, worlds, axis=0))
                else:
                    setattr(*field_of(m, name), wp.array(values, dtype=getattr(*field_of(m, name)).dtype))
        return MujocoWarp(self._compiled, model=m, data=own)

    def before_step(self, m: Any = None) -> None:
        """`mujoco_warp.step` calls these two. A loop that steps in another way calls them itself."""
        self._m = self._m if m is None else m
        if not self._ring.holds(self._state()):
            raise _core.InputError("an array of the Data's state has been replaced; close the recorder and attach anew")
        self._ring.point_at(self._model_fields(self._m))
        self._ring.before_step()

    def after_step(self) -> None:
        self._ring.after_step(sum(self._flags))

    def _overflow_in(self, header: dict[str, int]) -> tuple[str, int, int] | None:
        d, pooled = self._d, max(header["nacon"], header["ncollision"])
        if header["nefc"] > d.njmax:
            return "njmax", d.njmax, header["nefc"]
        if pooled > d.naconmax:
            return "naconmax", d.naconmax, pooled
        for flag, name in self._flags.items():
            if header["flags"] & flag:
                return name, getattr(d, name), header["ncollision"] if name == "naccdmax" else 0
        return None

    def _recording_of(self, header: dict[str, int], steps: Arrays, fields: Arrays) -> Recording:
        """It makes no call to Warp, which another thread may be capturing."""
        engine = self._engine
        start = engine.start | {name: fields[f"opt_{name}"][0] for name in ("tolerance", "ls_tolerance")}
        recording = Recording(
            engine.model,
            start,
            engine.provenance,
            engine.uncovered_stages,
            engine.kernel,
            engine.description,
            header["world"],
            speed_limit=self.settings.speed_limit,
            overflow=self._overflow_in(header),
        )
        parameters = parameters_in(fields, 1, engine.compiled)
        try:
            CompiledEngine.set_parameters(engine, parameters)
            recording.model = next(iter(engine.world_models()), engine.model)
        except (_core.InputError, mujoco.FatalError) as error:
            # Parameters that MuJoCo refuses may be the very cause, and must not cost the recording.
            known = {name: v[0] for name, v in parameters.items() if name in engine.model}
            shared = {name: v for name, v in known.items() if v.shape == engine.model[name].shape}
            recording.model = engine.model | shared
            recording.unknown["parameters"] = f"MuJoCo refuses this world's, so they are taken as they are: {error}"
        recording.take_steps(steps, header["first_step"])
        return recording

    def _write_ready_slots(self) -> None:
        with self._lock:
            while self._ring.is_ready(self._slots_read):
                header, steps, fields = self._ring.read(self._slots_read)
                recording = self._recording_of(header, steps, fields)
                self._unrepeated.append((self._write(recording), recording, fields))
                self._slots_read += 1

    def _look_now_and_then(self) -> None:
        # After an error the slot stays, and `flush` tries it again.
        while not self._has_ended.wait(_SECONDS_BETWEEN_LOOKS):
            self._write_ready_slots()

    def _repeat(self, recording: Recording, fields: Arrays) -> None:
        """The engine takes the telling steps again, side by side, so that each of their stages can be judged."""
        steps = _core.telling_steps(recording.parts()) if recording.overflow is None else []
        if not steps:
            return
        engine, state = self._engine_for(fields, len(steps)), pick(recording.steps, STATE)
        engine.reset({name: values[steps] for name, values in state.items()})
        calls = engine.step(state["ctrl"][steps] if "ctrl" in state else np.zeros((len(steps), 0), np.float32))
        room = _MOST_REPEATED_VALUES
        for world, step in enumerate(steps):
            own = {
                stage: ({name: v[world] for name, v in inputs.items()}, {name: v[world] for name, v in outputs.items()})
                for stage, (inputs, outputs) in calls.items()
            }
            room -= sum(int(np.count_nonzero(v)) for call in own.values() for side in call for v in side.values())
            if room >= 0:
                recording.repeats[recording.first_step + step] = own

    def flush(self) -> list[Path]:
        if self._ring.steps_seen() == 0:
            log.warning(
                "The recorder has seen no step. Attach it before the step's graph is captured, and call the "
                "step as mujoco_warp.step."
            )
        self._write_ready_slots()
        with self._lock:
            while self._unrepeated:
                path, recording, fields = self._unrepeated.pop(0)
                try:
                    self._repeat(recording, fields)
                except (_core.InputError, mujoco.FatalError) as error:
                    recording.unknown["stages"] = f"the engine could not take its steps again: {error}"
                _core.write_recording(path, recording.parts())
        return list(self.paths)

    def _detach(self) -> None:
        self._has_ended.set()
        del _attached[id(self._d)]
        # A graph that was captured still writes into the ring, so that has to last as long as the Data.
        vars(self._d).setdefault("truestep_rings", []).append(self._ring)
