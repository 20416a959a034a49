"""Running colliders on hard poses, and keeping the worst of what they do."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import mujoco
import numpy as np

from .. import _core
from ..arrays import Array, Arrays
from ..colliders import DISTANCES, PAIRS_OF_A_ROUND, Pair, pairs_in
from .engines import ENGINES, initial_inputs, posed
from .scenes import scene_of

_SAMPLES_AT_ONCE = 128
#: A failure may not survive being written as a scene, so a few are kept for each check.
_CANDIDATES = 4


@dataclass
class Family:
    """Pairs of shapes in their first pose, and the poses of their geoms in each sample."""

    pairs: list[Pair]
    positions: Array
    matrices: Array

    def of_shapes(self, number: int) -> "Family":
        """Only the pairs of one of the pairs of shapes."""
        chosen = np.arange(number, len(self.pairs), _core.pairs_of_shapes)
        geoms = np.ravel([2 * chosen, 2 * chosen + 1], order="F")
        return Family([self.pairs[k] for k in chosen], self.positions[:, geoms], self.matrices[:, geoms])

    def compiled(self) -> tuple[Any, Arrays]:
        model = mujoco.MjModel.from_xml_string(scene_of(self.pairs))
        return model, posed(model, self.positions, self.matrices)


@dataclass
class Worst:
    """Of one collider on one pair of shapes. The depth is in units of the bound, and the normal in radians."""

    depth: float = 0
    normal: float = 0
    failed: int = 0
    simplest: dict[str, list[Pair]] = field(default_factory=dict)
    #: For each check that fails, a scene of two geoms that shows it.
    scenes: dict[str, str] = field(default_factory=dict)


def families(poses: int, sizes: int, seed: int) -> Iterator[Family]:
    """At least so many poses, shared among so many sets of sizes."""
    samples = -(-poses // (sizes * PAIRS_OF_A_ROUND))
    for size in range(sizes):
        parts = []
        for first in range(0, samples, _SAMPLES_AT_ONCE):
            distances = [DISTANCES[k % len(DISTANCES)] for k in range(first, min(first + _SAMPLES_AT_ONCE, samples))]
            inputs = _core.hard_poses(PAIRS_OF_A_ROUND, (seed << 40) + (size << 24), distances, first)
            if first == 0:
                pairs = pairs_in(inputs)
            parts.append((inputs["geom_xpos"], inputs["geom_xmat"]))
        yield Family(pairs, *map(np.concatenate, zip(*parts, strict=True)))


def _complexity(pair: Pair) -> tuple[bool, bool, int]:
    """Near the origin, without a margin, and of few vertices."""
    vertices = sum(len(shape.vertices) for shape in pair[:2] if shape.kind == "mesh")
    return bool(abs(pair[1].position).max() > 2), pair[2] > 0, vertices


def _add(entry: Worst, engine: str, model: Any, inputs: Arrays, device: str) -> None:
    own, contacts = ENGINES[engine](model, inputs, device)
    for sample, a, _, bound, depth, normal, _, failures in _core.contact_errors(own, contacts, engine == "truestep"):
        if a < 0:
            raise _core.InputError(f"the contacts of {engine} cannot be told apart by pair: {failures['contacts']}")
        entry.depth, entry.normal = max(entry.depth, depth / bound if bound else 0), max(entry.normal, normal)
        entry.failed += bool(failures)
        for check in failures:
            kept = entry.simplest.setdefault(check, [])
            kept[:] = sorted([*kept, *pairs_in(own, sample, [a // 2])], key=_complexity)[:_CANDIDATES]


def failures_in(engine: str, scene: str, device: str) -> dict[int, dict[str, str]]:
    """For each pair of a scene from `scene_of`, the reason of each check that fails."""
    model = mujoco.MjModel.from_xml_string(scene)
    inputs = initial_inputs(model)
    judged = _core.contact_errors(*ENGINES[engine](model, inputs, device), engine == "truestep")
    return {a // 2: failures for _, a, *_, failures in judged if failures}


def measure(engine: str, parts: list[Family], device: str, with_scenes: bool) -> Worst:
    """The families have one pair of shapes, so an engine compiles only the kernels of that."""
    worst = Worst()
    for family in parts:
        _add(worst, engine, *family.compiled(), device)
    candidates = [(check, pair) for check, pairs in worst.simplest.items() for pair in pairs]
    if with_scenes and candidates:
        failures = failures_in(engine, scene_of([pair for _, pair in candidates]), device)
        for number, (check, pair) in enumerate(candidates):
            if check in failures.get(number, {}):
                worst.scenes.setdefault(check, scene_of([pair]))
    return worst
