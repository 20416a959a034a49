"""Faults in the engine's stages, on its CPU device. A world's own `opt.magnetic` says which it has, and where."""

from collections.abc import Callable
from typing import Any

import mujoco_warp as mjw
import numpy as np
from mujoco_warp._src import constraint, solver

STAGES = ("dynamics", "collision", "rows", "solve", "integrate")
#: A field that has a row for each world, and that no step reads.
MARKS = "opt_magnetic"
_OFFSET = 100


def mark(stage: str, place: int, size: float) -> list[float]:
    """`place` is a dof, or a geom for `collision` and `rows`. The fault adds about `size` to a velocity."""
    return [_OFFSET + STAGES.index(stage), place, size]


def _marked(m: Any, d: Any, stage: str) -> list[tuple[int, int, float]]:
    marks = np.resize(m.opt.magnetic.numpy(), (d.nworld, 3))
    return [
        (int(world), int(marks[world, 1]), marks[world, 2])
        for world in np.flatnonzero(marks[:, 0] == _OFFSET + STAGES.index(stage))
    ]


def _contacts_of(d: Any, world: int, geom: int) -> np.ndarray:
    count = min(d.nacon.numpy()[0], d.naconmax)
    return np.flatnonzero(
        (d.contact.worldid.numpy()[:count] == world) & (d.contact.geom.numpy()[:count] == geom).any(axis=1)
    )


def _deepen_contacts(m: Any, d: Any) -> None:
    for world, geom, size in _marked(m, d, "collision"):
        d.contact.dist.numpy()[_contacts_of(d, world, geom)] -= size


def _spoil_problem(m: Any, d: Any) -> None:
    timestep = m.opt.timestep.numpy()[0]
    for world, dof, size in _marked(m, d, "dynamics"):
        d.qfrc_smooth.numpy()[world, dof] += size / timestep / m.dof_invweight0.numpy()[0, dof]
    for world, geom, size in _marked(m, d, "rows"):
        rows = d.contact.efc_address.numpy()[_contacts_of(d, world, geom), 0]
        d.efc.aref.numpy()[world, rows[rows >= 0]] += size / timestep


def _spoil_answer(m: Any, d: Any) -> None:
    for world, dof, size in _marked(m, d, "solve"):
        change = size / m.opt.timestep.numpy()[0]
        d.qacc.numpy()[world, dof] += change
        d.efc.Ma.numpy()[world, dof] += change / m.dof_invweight0.numpy()[0, dof]


def _spoil_velocity(m: Any, d: Any) -> None:
    for world, dof, size in _marked(m, d, "integrate"):
        d.qvel.numpy()[world, dof] += size


def _surround(
    owner: Any, name: str, before: Callable[[Any, Any], None] | None, after: Callable[[Any, Any], None] | None
) -> None:
    honest = getattr(owner, name)

    def faulty(m: Any, d: Any, *rest: Any, **options: Any) -> None:
        if before is not None:
            before(m, d)
        honest(m, d, *rest, **options)
        if after is not None:
            after(m, d)

    setattr(owner, name, faulty)


def install() -> None:
    """It has to come before a recorder is attached, which then sees the faulty step."""
    _surround(constraint, "make_constraint", _deepen_contacts, None)
    _surround(solver, "solve", _spoil_problem, _spoil_answer)
    _surround(mjw, "step", None, _spoil_velocity)
