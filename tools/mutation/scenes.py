"""The rollouts on which mutants are counted and judged."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from truestep import Arrays
from truestep.adapters import Examination, shadow
from truestep.adapters.engine import STATE, Call
from truestep.adapters.mujoco_warp import MujocoWarp
from truestep.adapters.randomization import randomize
from truestep.adapters.warp_data import put, read

from . import switch

WORLDS = 2
_LIBRARY = Path(__file__).parents[2] / "cases/scenes"
_OWN = Path(__file__).parent / "models"


def _without_ellipsoid_fluid(spec: Any) -> None:
    """The engine's full implicit step is wrong with it, from the first step on."""
    for geom in spec.geoms:
        geom.fluid_ellipsoid = 0


def _without_adhesion(spec: Any) -> None:
    """One geom's adhesion costs the model four stages."""
    for geom in spec.geoms:
        geom.adhesion = 0


def _with_sparse_pyramids(spec: Any) -> None:
    spec.option.cone, spec.option.jacobian = mujoco.mjtCone.mjCONE_PYRAMIDAL, mujoco.mjtJacobian.mjJAC_SPARSE


#: A scene's name is that of its file, and then that of any edit after a plus.
_EDITS: dict[str, Callable[[Any], None]] = {
    "box-fluid": _without_ellipsoid_fluid,
    "no-adhesion": _without_adhesion,
    "pyramids": _with_sparse_pyramids,
}


def scene_names() -> list[str]:
    library = [file.stem for file in sorted(_LIBRARY.glob("*.toml"))]
    edited = ["climber+box-fluid", "condims+no-adhesion", "condims_elliptic+no-adhesion", "gripped_cones+pyramids"]
    return [*library, *edited, *(file.stem for file in sorted(_OWN.glob("*.xml")))]


class Recorded(MujocoWarp):
    """It keeps the state before each step of its last rollout, and the switches that each step asked."""

    def reset(self, state: Arrays) -> None:
        self.states: list[Arrays] = []
        self.marks: list[dict[int, int]] = []
        super().reset(state)

    def step(self, ctrl: np.ndarray) -> dict[str, Call]:
        put(self.d.ctrl, ctrl)
        self.states.append(read(self.d, STATE if self.may_sleep else STATE.replace("tree_asleep", "")))
        switch.reached[:] = 0
        try:
            return super().step(ctrl)
        finally:
            self.marks.append({int(n): int(switch.reached[n]) for n in np.flatnonzero(switch.reached)})


@dataclass
class Rollout:
    scene: str
    randomized: bool
    seed: int
    #: Those before each step that the unmutated engine passes.
    states: list[Arrays] = field(default_factory=list)

    def engine(self) -> Recorded:
        name, *edits = self.scene.split("+")
        spec = mujoco.MjSpec.from_file(str(next(f for d in (_OWN, _LIBRARY) if (f := d / f"{name}.xml").exists())))
        for edit in edits:
            _EDITS[edit](spec)
        engine = Recorded(spec.compile(), "cpu")
        if self.randomized:
            randomize(engine, WORLDS)
        return engine

    def watch(self, engine: Recorded, steps: int) -> Examination:
        return shadow(engine, steps, worlds=WORLDS, seed=self.seed)
