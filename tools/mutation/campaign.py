"""Compiles the mutants of one seed, and tries each that has no result yet."""

import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from . import store
from .isolation import Record, isolated
from .operators import HARMLESS
from .plan import Plan
from .schemata import SWITCH

if TYPE_CHECKING:
    from .scenes import Rollout
    from .trial import Scene

#: The exit status with which a process asks to be started again, without the mutants that did not compile.
AGAIN = 75


def _prepare(rollout: "Rollout") -> "Scene":
    from .outputs import batches_of
    from .trial import Scene

    engine = rollout.engine()
    rollout.watch(engine, 1)
    engine.reset(rollout.states[0])
    for state in rollout.states:
        engine.step(state.get("ctrl", np.empty(0)))
    for name in ("qpos", "qvel"):
        if not np.array_equal(engine.states[-1][name], rollout.states[-1][name]):
            raise RuntimeError(f"{rollout.scene}: with no mutant on, the engine's {name} is not that of the survey")
    first_steps = {number: step for step, marks in reversed(list(enumerate(engine.marks))) for number in marks}
    return Scene(rollout, engine, batches_of(engine, rollout.states), first_steps)


def _compile(work: Path, seed: int, plan: Plan, names: list[str]) -> list["Scene"]:
    """Warp names the line that it refuses, and that line has the numbers of its switches."""
    rollouts = store.load(work / store.SURVEY).rollouts
    scenes, refused = [], set[int]()
    for name in names:
        try:
            scenes.append(_prepare(rollouts[name]))
            print(f"{name} is ready", file=sys.stderr, flush=True)
        except Exception as error:
            numbers = {int(number) for number in re.findall(rf"{SWITCH}\((\d+)\)", str(error))}
            if not numbers and not refused:
                raise
            refused |= numbers
            print(f"{name}: {str(error)[:600]}", file=sys.stderr, flush=True)
    if refused:
        plan.stillborn |= refused
        store.save(store.of_seed(work, seed) / store.PLAN, plan)
        sys.exit(AGAIN)
    return scenes


def run(work: Path, seed: int, jobs: int, only: list[int], names: list[str]) -> None:
    """With `only` or `names`, it prints what those mutants do in those scenes, and stores nothing."""
    plan: Plan = store.load(store.of_seed(work, seed) / store.PLAN)
    plan.install(work, seed)
    from . import stages, trial

    stages.track()
    scenes = _compile(work, seed, plan, names or plan.scenes)
    file, sites = store.of_seed(work, seed) / store.TRIALS, plan.sites

    def attempt(number: int) -> Iterator[Record]:
        started = time.monotonic()
        yield from (trial.try_reordering if sites[number].kind == HARMLESS else trial.try_fault)(scenes, number)
        yield {"seconds": round(time.monotonic() - started, 1)}

    done = {record["number"] for record in store.records(file)}
    for number, record in isolated(attempt, only or [number for number in sites if number not in done], jobs):
        if only or names:
            print(number, sites[number], json.dumps(record), flush=True)
        else:
            store.append(file, {"number": number} | record)
