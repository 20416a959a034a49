"""Finds the rollouts that the unmutated engine passes, and the blocks of its kernels that they run."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import loader, store
from .schemata import with_probes
from .sites import Block, block_sizes

STEPS = 100
# These have all their contacts from the start, and a step of them takes ten times as long as another scene's.
_SHORTER = {"box_pyramid": 20, "cluttered_table": 20}
# Whether each world has its own model, and the seed. The first that passes in full is taken, or else the longest.
_ATTEMPTS = ((True, 0), (False, 0), (True, 1))


@dataclass
class Survey:
    #: The statements in each block of the engine's device code.
    sizes: dict[Block, int]
    #: The stages that run each block.
    stages: dict[Block, list[str]] = field(default_factory=dict)
    #: Each `Rollout` by its scene.
    rollouts: dict[str, Any] = field(default_factory=dict)


def _longest_pass(scene: str) -> tuple[Any, list[dict[int, int]]]:
    from .scenes import Rollout

    attempts, most = [], _SHORTER.get(scene, STEPS)
    for randomized, seed in _ATTEMPTS:
        rollout = Rollout(scene, randomized, seed)
        engine = rollout.engine()
        found = rollout.watch(engine, most)
        departures = [one.step or 0 for one in (*found.errors, found.non_finite) if one is not None]
        steps = most if found else min(departures, default=0)
        if 0 < steps < most and not rollout.watch(engine, steps):
            steps = 0
        rollout.states = engine.states[:steps]
        attempts.append((rollout, engine.marks[:steps]))
        if steps == most:
            break
    return max(attempts, key=lambda attempt: len(attempt[1]))


def run(work: Path) -> None:
    """It adds the scenes that the folder's survey lacks."""
    sources = loader.sources()
    sizes = {block: size for module, text in sources.items() for block, size in block_sizes(module, text).items()}
    numbers = {block: number for number, block in enumerate(sizes)}
    modules = {module for module, _ in sizes}
    loader.install({name: with_probes(name, sources[name], numbers) for name in sorted(modules)}, work / "probed")
    store.configure_warp(work)
    from . import scenes, stages

    stages.track()
    survey: Survey = store.load(work / store.SURVEY) or Survey(sizes)
    blocks = list(sizes)
    for scene in scenes.scene_names():
        if scene not in survey.rollouts:
            survey.rollouts[scene], steps = _longest_pass(scene)
            for number, marks in {pair for step in steps for pair in step.items()}:
                ran = {*survey.stages.get(blocks[number], ()), *stages.stages_in(marks)}
                survey.stages[blocks[number]] = sorted(ran)
            store.save(work / store.SURVEY, survey)
            print(f"{scene}: the engine passes {len(steps)} steps; {len(survey.stages)} blocks so far", flush=True)
