"""One mutant's way through the scenes: whether it counts, and what truestep says of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

import truestep
from truestep.adapters import Examination, shadow

from . import switch
from .isolation import Record, allow, isolated
from .outputs import Batch
from .scenes import WORLDS, Recorded, Rollout
from .stages import stages_in

#: The most batches on which a mutant is tried, and the most scenes in which it is watched.
MOST_BATCHES, MOST_SCENES = 40, 4
_SCENES_OF_A_REORDERING = 2
_SECONDS_FOR_A_BATCH, _SECONDS_FOR_A_ROLLOUT = 10, 60


@dataclass
class Scene:
    rollout: Rollout
    engine: Recorded
    batches: list[Batch]
    #: The first step that asks each switch.
    first_steps: dict[int, int]


def _batches_reaching(scenes: list[Scene], number: int) -> list[tuple[Scene, Batch]]:
    """One of each scene in turn. Those that reach the site early come first, since they are the quickest to watch.

    RK4 comes last, because three of its four evaluations show no stage.
    """
    ordered = sorted(scenes, key=lambda one: (one.engine.is_rk4, one.first_steps.get(number, 1 << 30), one.engine.m.nv))
    each = [[(scene, batch) for batch in scene.batches if number in batch.reached] for scene in ordered]
    return [pair for turn in zip_longest(*each) for pair in turn if pair is not None][:MOST_BATCHES]


def _first_error(scene: Scene, found: Examination) -> Record:
    """A mutant may lead the rollout into a fault of the engine's own, which is not to its credit or blame."""
    engine = scene.engine
    states = engine.states
    for error in found.errors:
        record = {"stage": error.stage, "step": error.step, "reason": error.reason.splitlines()[0][:300]}
        with switch.turned_on([]):
            own = shadow(engine, 1, worlds=WORLDS, state=states[error.step or 0], control_scale=0).errors
        if all(one.stage != error.stage for one in own):
            return record | {"outcome": "fail"}
    if found.errors:
        return record | {"outcome": "own-fault"}
    failure = found.report.failures[0]
    return {"outcome": "fail", "stage": failure["stage"], "reason": f"{failure['check']}: {failure['reason']}"[:300]}


def watch(scene: Scene, numbers: list[int], steps: int) -> Record:
    allow(_SECONDS_FOR_A_ROLLOUT)
    record: Record = {"scene": scene.rollout.scene, "steps": steps}
    try:
        found = scene.rollout.watch(scene.engine, steps)
    except (truestep.InputError, IndexError, ValueError) as error:
        return record | {"outcome": "refused", "reason": repr(error)[:300]}
    marks = {step.get(number, 0) for step in scene.engine.marks for number in numbers}
    record["ran_in"] = sorted({stage for mark in marks for stage in stages_in(mark)})
    if found.report.outcome == "fail":
        return record | _first_error(scene, found)
    return record | {"outcome": found.report.outcome, "reason": "; ".join(gap["what"] for gap in found.report.gaps)}


def _search(scenes: list[Scene], number: int) -> Iterator[Record]:
    """A rollout is first watched up to the step that changes, since a failure there is one of the whole rollout."""
    changed: list[Scene] = []
    watched: list[Record] = []
    for scene, batch in _batches_reaching(scenes, number):
        if len(changed) == MOST_SCENES or any(scene is one for one in changed):
            continue
        yield {"last_scene": scene.rollout.scene}
        allow(_SECONDS_FOR_A_BATCH)
        change = batch.change()
        if change.has_other_bits:
            yield {"has_other_bits": True}
        if change.arrays:
            changed.append(scene)
            yield {"counts": True}
            watched.append(watch(scene, [number], change.step + 1) | {"changes": change.arrays})
            yield {"watched": watched}
            if watched[-1]["outcome"] == "fail":
                return
    for scene in changed:
        yield {"last_scene": scene.rollout.scene}
        watched.append(watch(scene, [number], len(scene.rollout.states)))
        yield {"watched": watched}
        if watched[-1]["outcome"] == "fail":
            return


def try_fault(scenes: list[Scene], number: int) -> Iterator[Record]:
    """If it counts and then ends the process in one scene, the other scenes are tried in a new one."""
    whole: Record = {"watched": []}
    with switch.turned_on([number]):
        for _ in range(MOST_SCENES):
            ((_, record),) = isolated(partial(_search, scenes), [number])
            whole |= record | {"watched": whole["watched"] + record.get("watched", [])}
            if record["ending"] == "done" or not whole.get("counts"):
                break
            whole["watched"].append({"scene": record["last_scene"], "outcome": record["ending"]})
            scenes = [scene for scene in scenes if scene.rollout.scene != record["last_scene"]]
    yield whole


def try_reordering(scenes: list[Scene], number: int) -> Iterator[Record]:
    """It is watched in full in the first scenes whose bits it changes."""
    watched: list[Record] = []
    with switch.turned_on([number]):
        for scene, batch in _batches_reaching(scenes, number):
            if len(watched) < _SCENES_OF_A_REORDERING and all(one["scene"] != scene.rollout.scene for one in watched):
                allow(_SECONDS_FOR_A_BATCH)
                change = batch.change()
                if change.has_other_bits:
                    watched.append(watch(scene, [number], len(scene.rollout.states)) | {"changes": change.arrays})
                    yield {"has_other_bits": True, "watched": watched}
