"""One world's last steps with its model, in the layout of docs/formats.md."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import _core, compiled
from ..arrays import Array, Arrays, to_arrays

_SLIDES_PER_TURN = 10
_FREE, _SLIDE = 0, 2


def speed_limits(model: Any, limit: float) -> Array:
    """For each dof of an MjModel."""
    joints = model.dof_jntid
    kinds, places = model.jnt_type[joints], np.arange(model.nv) - model.jnt_dofadr[joints]
    return np.where((kinds == _SLIDE) | (kinds == _FREE) & (places < 3), limit / _SLIDES_PER_TURN, limit)


@dataclass
class Recording:
    #: The step's model, the start with the solver's options, and the attributes that name the model's parts.
    model: Arrays
    start: Arrays
    names: dict[str, str]
    uncovered: dict[str, list[str]]
    engine: str
    description: str
    world: int = 0
    first_step: int = 0
    speed_limit: float = _core.speed_limit
    has_inputs: bool = True
    #: The state before each step with its inputs, what the step left, and `was_set`.
    steps: Arrays = field(default_factory=dict)
    #: The buffer, its capacity, and what the last step wanted if that is known.
    overflow: tuple[str, int, int] | None = None
    #: Why, for each thing that it cannot tell.
    unknown: dict[str, str] = field(default_factory=dict)
    #: The inputs and the outputs of each stage, for the steps that the engine has taken again.
    repeats: dict[int, dict[str, tuple[Arrays, Arrays]]] = field(default_factory=dict)

    @classmethod
    def of_model(cls, model: Any, engine: str, description: str) -> "Recording":
        """With the physics of the MuJoCo that has compiled the MjModel."""
        arrays, uncovered, start, names = compiled.at_start(model)
        return cls(arrays, start, names, uncovered, engine, description)

    def take_steps(self, steps: Arrays, first_step: int) -> None:
        """Those before the world's last reset go, since they may have had other parameters."""
        with np.errstate(invalid="ignore"):
            moved, *pushed = (
                ~np.isclose(steps[name][1:], steps[f"{name}_next"][:-1], 1e-5, 1e-6, equal_nan=True).all(axis=1)
                for name in ("qpos", "qvel", "act")
                if f"{name}_next" in steps
            )
        first = int(np.flatnonzero(np.r_[True, moved])[-1])
        self.first_step = first_step + first
        whole = steps | {"was_set": np.r_[first_step == 0, np.any([moved, *pushed], axis=0)]}
        self.steps = {name: values[first:] for name, values in whole.items()}

    def parts(self) -> "_core.RecordingParts":
        groups = {"model": self.model, "start": self.start, "steps": self.steps}
        for step, calls in self.repeats.items():
            for stage, call in calls.items():
                groups |= dict(zip((f"step-{step}-{stage}/{side}" for side in ("in", "out")), call, strict=True))
        arrays = {f"/{group}/{name}": values for group, own in groups.items() for name, values in own.items()}
        arrays = to_arrays(arrays, "recording")
        with np.errstate(over="ignore"):
            arrays = {name: v.astype(np.float32) if v.dtype.kind == "f" else v for name, v in arrays.items()}
        texts = self.names | {"engine": self.engine, "description": self.description}
        texts["uncovered"] = "".join(f"{stage}: {one}\n" for stage, own in self.uncovered.items() for one in own)
        texts |= {f"unknown_{what}": why for what, why in self.unknown.items()}
        integers = {"world": self.world, "first_step": self.first_step, "has_inputs": int(self.has_inputs)}
        if self.overflow is not None:
            texts["buffer"], integers["capacity"], integers["wanted"] = self.overflow
        return arrays | {"/speed_limit": np.array(float(self.speed_limit))}, texts, integers
