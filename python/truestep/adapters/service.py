"""An engine as the harness sees it: the answers to the requests of harness/steppers/engine.cpp."""

import json
import threading
import traceback
from typing import Any

import numpy as np

from .. import _core
from ..arrays import Array, Arrays, to_arrays
from .engine import Call, Engine, Unsupported

Reply = tuple[dict[str, Any], Arrays]

#: Once it is set, a rollout in this process ends after its step, with what it has found.
interruption = threading.Event()


def _under(group: str, arrays: Any, what: str) -> Arrays:
    return {f"{group}/{name}": values for name, values in to_arrays(arrays, what).items()}


def _changes(own: Arrays, usual: Arrays) -> Arrays:
    """An empty array stands for one that the world lacks."""
    changed = {name: values for name, values in own.items() if not np.array_equal(values, usual.get(name, ()))}
    return changed | {name: np.empty(0, np.int32) for name in usual.keys() - own.keys()}


def for_each_world(engine: Engine, state: Arrays, worlds: int) -> Arrays:
    """A state whose arrays may be those of all worlds. It may also repeat the model's options, but not change them."""
    axes = {name: field[0] for stage in _core.stages() for name, field in _core.fields(stage)[0].items()}
    states = {}
    for name, values in state.items():
        if values.ndim == 0 or name == "dof_locked":
            if not any(np.array_equal(values, own.get(name, ())) for own in (engine.start, engine.golden.start)):
                raise _core.InputError(f"state: {name} is no array of the state; set options in the model")
        elif values.ndim == len(axes.get(name, [""])):
            states[name] = np.ascontiguousarray([values] * worlds)
        elif len(values) != worlds:
            raise _core.InputError(f"state: {name} has rows for {len(values)} worlds, and the run has {worlds}")
        else:
            states[name] = values
    return states


class Service:
    def __init__(self, engine: Engine, state: Arrays | None = None) -> None:
        """`state` has a row for each world, and takes the place of the start."""
        self.engine = engine
        self._state = state or {}
        self._has_stepped = False
        #: What the engine has refused after its first step.
        self.refusal: _core.InputError | None = None

    def __call__(self, request: str, arrays: Arrays) -> tuple[str, Arrays]:
        """After the first step an error goes back as a reply, so that the harness keeps what it has found."""
        asked = json.loads(request)
        try:
            body, arrays = self.answer(asked, arrays)
        except Exception as error:
            if not self._has_stepped:
                raise
            if isinstance(error, _core.InputError):
                self.refusal = error
                return json.dumps({"refusal": str(error)}), {}
            traceback.print_exc()
            return json.dumps({"crash": f"{type(error).__name__}: {error}"}), {}
        self._has_stepped |= asked["do"] == "step"
        return json.dumps(body | {"interrupted": interruption.is_set()}), arrays

    def answer(self, request: dict[str, Any], arrays: Arrays) -> Reply:
        match request["do"]:
            case "describe":
                return self._describe()
            case "reset":
                self.engine.start |= {name: np.array(request[name], np.int32) for name in ("nconmax", "njmax")}
                self.engine.only_timed = request["only_timed"]
                self.reset(arrays)
                return {"keeps_warm_start": self.engine.keeps_warm_start}, {}
            case "set_state":
                self.engine.set_state(arrays)
                return {}, {}
            case "time":
                seconds = self.engine.time_steps(request["steps"])
                return {"seconds": seconds}, to_arrays(self.engine.census(), "engine's census")
            case "rerun":
                return self._rerun(request["stage"], request["worlds"], arrays)
        shown: Arrays = {}
        for stage, (inputs, outputs) in self.step(arrays["ctrl"]).items():
            _core.fields(stage)  # It refuses a name that is no stage.
            shown |= _under(f"{stage}/in", inputs, "engine's inputs") | _under(
                f"{stage}/out", outputs, "engine's outputs"
            )
        return {}, shown | _under("clock", self.clock(), "engine's clock")

    def reset(self, state: Arrays) -> None:
        self.engine.reset(state)

    def step(self, ctrl: Array) -> dict[str, Call]:
        return self.engine.step(ctrl)

    def clock(self) -> Arrays:
        return self.engine.clock

    def solve_again(self, worlds: list[int], inputs: Arrays) -> Arrays:
        return self.engine.solve_again(worlds, inputs)

    def world_models(self) -> list[Arrays]:
        return self.engine.world_models()

    def _rerun(self, stage: str, worlds: list[int], inputs: Arrays) -> Reply:
        try:
            outputs = self.solve_again(worlds, inputs) if stage == "solve" else self.engine.call(stage, inputs)[1]
        except Unsupported as why:
            return {"declined": str(why)}, {}
        return {}, to_arrays(outputs, "engine's outputs")

    def _describe(self) -> Reply:
        engine, models = self.engine, self.world_models()
        body = {
            "name": engine.kernel,
            "description": engine.description,
            "device": engine.device,
            "precision": engine.precision,
            "whole_steps": engine.whole_steps,
            "solves_in_place": engine.solves_in_place,
            "has_census": engine.has_census,
            "conventions": list(engine.notes),
            "omitted": engine.uncovered(),
            "uncovered": engine.uncovered_stages,
            "provenance": engine.provenance,
            "models": len(models),
        }
        arrays = _under("model", engine.driven_model, "model") | _under("start", engine.start, "start")
        for world, own in enumerate(models):
            arrays |= _under(f"world/{world}", _changes(own, engine.model), "model")
        return body, arrays | _under("state", self._state, "state")
