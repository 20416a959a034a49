"""Tells the stage that runs a site, from the innermost of the engine's own stage functions that is under way."""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

import mujoco_warp as mjw

from . import switch
from .loader import ENGINE
from .sites import STAGES

# The stage `solve` starts from M and the smooth force, so it has the factor of M and the search for islands.
_FUNCTIONS = {
    "dynamics": "forward._forward",
    "collision": "collision_driver.collision",
    "rows": "constraint.make_constraint constraint.make_constraint_rows",
    "solve": "solver.solve island.island",
    "sensors": "sensor.sensor_pos sensor.sensor_vel sensor.sensor_acc sensor.energy_pos sensor.energy_vel",
    "integrate": "forward.euler forward.implicit forward.rungekutta4",
}
_MASS_SOLVES = "smooth.factor_solve_i smooth.factor_m smooth.solve_m"
_MARKS = {stage: 1 << place for place, stage in enumerate(STAGES)}


def stages_in(marks: int) -> list[str]:
    return [stage for stage, mark in _MARKS.items() if marks & mark]


def _marked(function: Callable[..., Any], stage: str, applies: Callable[[int], bool]) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        outer = int(switch.mark[0])
        switch.mark[0] = _MARKS[stage] if applies(outer) else outer
        try:
            return function(*arguments, **keywords)
        finally:
            switch.mark[0] = outer

    return call


def _mark(names: str, stage: str, applies: Callable[[int], bool]) -> None:
    for name in names.split():
        owner, function = name.split(".")
        module = import_module(f"{ENGINE}.{owner}")
        setattr(module, function, _marked(getattr(module, function), stage, applies))


def track() -> None:
    """From now on each site that the public `step` runs gets the mark of its stage."""
    mjw.step = _marked(mjw.step, "dynamics", lambda outer: True)
    for stage, names in _FUNCTIONS.items():
        _mark(names, stage, lambda outer: outer != 0)
    _mark(_MASS_SOLVES, "solve", lambda outer: outer == _MARKS["dynamics"])
