"""Running colliders on hard poses, and keeping the worst of what they do."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import mujoco
import numpy as np

from .. import _core
from ..arrays import Arrays
from ..colliders import DISTANCES, KINDS, PAIRS_OF_A_ROUND, Pair, pairs_in
from .engines import ENGINES, geom_frames, inputs_in, posed
from .scenes import scene_of

_SAMPLES_AT_ONCE = 128
#: A failure may not survive being written as a scene, so a few are kept for each check.
_CANDIDATES = 4


@dataclass
class Worst:
    """Of one collider on one pair of shapes. The depth is in units of the bound, and the normal in radians."""

    depth: float = 0
    normal: float = 0
    failed: int = 0
    checks: Counter[str] = field(default_factory=Counter)
    simplest: dict[str, list[Pair]] = field(default_factory=lambda: defaultdict(list))


def batches(poses: int, sizes: int, seed: int) -> Iterator[tuple[Any, Arrays]]:
    """At least so many poses, shared among so many models, each with its own sizes."""
    samples = -(-poses // (sizes * PAIRS_OF_A_ROUND))
    for size in range(sizes):
        model = None
        for first in range(0, samples, _SAMPLES_AT_ONCE):
            distances = [DISTANCES[k % len(DISTANCES)] for k in range(first, min(first + _SAMPLES_AT_ONCE, samples))]
            family = _core.hard_poses(PAIRS_OF_A_ROUND, (seed << 40) + (size << 24), distances, first)
            if model is None:
                model = mujoco.MjModel.from_xml_string(scene_of(pairs_in(family)))
                frames = geom_frames(model, family)
            yield model, posed(model, family, frames)


def _complexity(pair: Pair) -> tuple[bool, bool, int]:
    """Near the origin, without a margin, and of few vertices."""
    vertices = sum(len(shape.vertices) for shape in pair[:2] if shape.kind == "mesh")
    return bool(abs(pair[1].position).max() > 2), pair[2] > 0, vertices


def measure(engine: str, model: Any, inputs: Arrays, device: str, worst: dict[tuple[str, str], Worst]) -> None:
    own, contacts = ENGINES[engine](model, inputs, device)
    for sample, a, b, bound, depth, normal, _, failures in _core.contact_errors(own, contacts, engine == "truestep"):
        if a < 0:
            raise _core.InputError(f"the contacts of {engine} cannot be told apart by pair: {failures['contacts']}")
        entry = worst[KINDS[model.geom_type[a]], KINDS[model.geom_type[b]]]
        entry.depth, entry.normal = max(entry.depth, depth / bound if bound else 0), max(entry.normal, normal)
        entry.failed += bool(failures)
        entry.checks.update(list(failures))
        for check in failures:
            kept = entry.simplest[check]
            kept[:] = sorted([*kept, *pairs_in(own, sample, [a // 2])], key=_complexity)[:_CANDIDATES]


def failures_in(engine: str, scene: str, device: str) -> dict[int, dict[str, str]]:
    """For each pair of a scene from `scene_of`, the reason of each check that fails."""
    model = mujoco.MjModel.from_xml_string(scene)
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    inputs = inputs_in(model, np.array([data.geom_xpos]), np.array([data.geom_xmat]))
    judged = _core.contact_errors(*ENGINES[engine](model, inputs, device), engine == "truestep")
    return {a // 2: failures for _, a, *_, failures in judged if failures}


def smallest_scenes(engine: str, worst: dict[tuple[str, str], Worst], device: str) -> dict[str, str]:
    """By its name, a scene of two geoms for each pair of shapes and each check that they fail."""
    candidates: Sequence[tuple[str, Pair]] = [
        (check, pair) for entry in worst.values() for check, pairs in entry.simplest.items() for pair in pairs
    ]
    scenes: dict[str, str] = {}
    for first in range(0, len(candidates), PAIRS_OF_A_ROUND):
        some = candidates[first : first + PAIRS_OF_A_ROUND]
        failures = failures_in(engine, scene_of([pair for _, pair in some]), device)
        for number, (check, pair) in enumerate(some):
            if check in failures.get(number, {}):
                scenes.setdefault(f"{pair[0].kind}-{pair[1].kind}-{check}", scene_of([pair]))
    return scenes
