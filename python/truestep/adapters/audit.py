"""What an engine claims of determinism: the same worlds again, in other settings, each run judged in full."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import _core
from ..arrays import Array, Arrays, to_arrays
from ..goldens import AnyPath, stages
from .engine import Call, Engine, Unsupported
from .examination import Examination, Run, plan_run
from .service import Service, interruption

# An odd number, so that the worlds lie otherwise in the engine's tiles and blocks.
_MORE_WORLDS = 5


@dataclass(frozen=True)
class _Setting:
    name: str
    words: str
    #: For each world of the engine's batch, the run's world that it copies.
    batch: Array
    #: For each world of the run, the copy of it that is seen.
    places: Array
    after_nan: bool = False
    poisoned: bool = False


def _settings(worlds: int) -> Iterator[_Setting]:
    own = np.arange(worlds)
    yield _Setting("first", "", own, own)
    yield _Setting("repeat", "on a repeat", own, own)
    yield _Setting("batch", "in a larger batch", np.arange(worlds + _MORE_WORLDS) % worlds, own)
    moved = (np.roll(own, 1), np.roll(own, -1)) if worlds > 1 else (np.zeros(2, int), own + 1)
    yield _Setting("place", "at another place in the batch", *moved)
    yield _Setting("reset", "after a reset from NaN", own, own, after_nan=True)
    yield _Setting("poison", "with poisoned padding and scratch buffers", own, own, poisoned=True)


def _used(stage: str, call: Call) -> Iterator[tuple[str, list[bytes]]]:
    """Each output of each world, without what lies past its count."""
    inputs, outputs = (to_arrays(side, "engine's arrays") for side in call)
    for name, (_, _, _, count) in _core.fields(stage)[1].items():
        if name in outputs:
            counts = (inputs | outputs).get(count, [None] * len(outputs[name]))
            yield (
                name,
                [
                    (own if used is None else own[:used]).tobytes()
                    for own, used in zip(outputs[name], counts, strict=True)
                ],
            )


class _AuditedService(Service):
    """The run's worlds at their places in the engine's batch. It holds each step to that of the first run."""

    def __init__(self, engine: Engine, state: Arrays, setting: _Setting, first_run: list[dict[str, list[int]]]) -> None:
        super().__init__(engine, state)
        self._setting, self._places, self._first_run = setting, setting.places, first_run
        self.steps = 0
        #: The step, the world and the array.
        self.difference: tuple[int, int, str] | None = None

    def _seen(self, arrays: Arrays) -> Arrays:
        return {name: np.asarray(values)[self._places] for name, values in arrays.items()}

    def world_models(self) -> list[Arrays]:
        models = self.engine.world_models()
        return [models[place] for place in self._places] if models else []

    def reset(self, state: Arrays) -> None:
        batch = {name: values[self._setting.batch] for name, values in state.items()}
        self.engine.reset(batch)
        if self._setting.after_nan:
            # A step first fills the buffers, which a step from NaN alone would leave empty.
            for spoilt in ({}, {"qvel": batch["qvel"] * np.nan}, {"qpos": batch["qpos"] * np.nan}):
                self.engine.set_state(batch | spoilt)
                self.engine.time_steps(1)
            self.engine.reset_in_place(batch)

    def step(self, ctrl: Array) -> dict[str, Call]:
        shown = self.engine.step(ctrl[self._setting.batch])
        calls = {
            stage: (self._seen(shown[stage][0]), self._seen(shown[stage][1])) for stage in stages() if stage in shown
        }
        hashes = {
            f"{name} of {stage}": list(map(hash, own))
            for stage, call in calls.items()
            for name, own in _used(stage, call)
        }
        if self._setting.name == "first":
            self._first_run.append(hashes)
        for name, own in hashes.items() if self.difference is None and self.steps < len(self._first_run) else ():
            if (worlds := np.flatnonzero(np.not_equal(own, self._first_run[self.steps][name]))).size > 0:
                self.difference = self.steps, int(worlds[0]), name
                break
        self.steps += 1
        return calls

    def clock(self) -> Arrays:
        return self._seen(self.engine.clock)

    def solve_again(self, worlds: list[int], inputs: Arrays) -> Arrays:
        return self.engine.solve_again(self._places[worlds].tolist(), inputs)


def _result(engine: Engine, setting: _Setting, difference: tuple[int, int, str] | None) -> dict[str, object]:
    place = {"case": engine.case_name, "stage": "step", "variant": f"step/{engine.kernel}", "precision": 32}
    result = place | {"check": f"audit-{setting.name}", "verdict": "pass", "reason": "all arrays have the same bits"}
    if difference is None:
        return result
    step, world, array = difference
    promise = "though the engine promises the same bits" if engine.deterministic else "which this mode allows"
    reason = f"{array} is the first array that differs, in step {step} of world {world}, {promise}"
    return result | {
        "verdict": "fail" if engine.deterministic else "pass",
        "reason": reason,
        "step": step,
        "world": world,
    }


def audit(
    engine: Engine,
    steps: int = 50,
    *,
    worlds: int | None = None,
    seed: int = 0,
    state: Arrays | None = None,
    reproducers: AnyPath | None = None,
    known: AnyPath | None = None,
    sharp: bool = False,
) -> Examination:
    """Shadows the engine in each setting, and names the first array that differs from the first run's.

    That fails only a deterministic engine. Any engine is held to the bounds in each of the runs.
    """
    count, states = plan_run(engine, worlds, state)
    found = Examination(engine, None if reproducers is None else Path(reproducers), known, sharp=sharp)
    parameters = engine.parameters
    first_run: list[dict[str, list[int]]] = []
    for setting in _settings(count):
        is_rearranged = bool(parameters) and not np.array_equal(setting.batch, np.arange(count))
        service = _AuditedService(engine, states, setting, first_run)
        try:
            if is_rearranged:
                engine.set_parameters({name: values[setting.batch] for name, values in parameters.items()})
            if setting.poisoned:
                engine.poison(True)
            content = found.roll_out(service, Run(steps, count, seed), f"{setting.words}, " if setting.words else "")
        except Unsupported as why:
            if not setting.words:
                raise
            # A setting that the adapter cannot make is only listed. A run that breaks off is incomplete.
            found.omit("step", f"audit-{setting.name}", str(why), service.steps > 0)
            continue
        finally:
            if is_rearranged and engine.parameters is not parameters:
                engine.set_parameters(parameters)
        if setting.poisoned:
            engine.poison(False)
        if interruption.is_set():
            found.add(content)
            found.omit("step", "audit", "it was interrupted")
            break
        if setting.words:
            content["results"].append(result := _result(engine, setting, service.difference))
            found.remarks.append(f"Audit: {setting.words}, {result['reason']}.")
        found.add(content)
    return found
