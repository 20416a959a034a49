"""A reproducer, run through the engine again. It passes once the engine is mended."""

from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from ..arrays import Array, Arrays
from ..goldens import AnyPath
from .engine import STATE, Engine, Unsupported, field_of
from .examination import Examination, shadow
from .warp_sleep import STEPS_OF_REST

#: Each adapter sets these for its own engine, so they say nothing of the model.
_BY_CONVENTION = ("rules", "opt_nativeccd", "tree_may_sleep")


def _narrow(values: Array) -> Array:
    """The reproducer may be of an engine with another precision."""
    return values.astype(np.float32) if values.dtype.kind == "f" else values


def _as_in_mjmodel(compiled: Any, name: str, values: Array) -> Array:
    """A stage has a scalar with one axis, and may lack a field's last columns."""
    field = np.array(getattr(*field_of(compiled, name)), float)
    if values.size == field.size:
        return values.reshape(field.shape).astype(float)
    field[..., : values.shape[-1]] = values
    return field


def _parameters_in(engine: Engine, inputs: Arrays, path: AnyPath) -> Arrays:
    """The real fields of mjModel in which the reproducer's world had values of its own, after the model's own."""
    parameters, compiled = {}, engine.compile()
    for name, usual in engine.model.items():
        own = inputs.get(name, usual)
        if name in _BY_CONVENTION or np.array_equal(_narrow(own), _narrow(usual)):
            continue
        if own.shape != usual.shape or usual.dtype.kind != "f" or not hasattr(*field_of(compiled, name)):
            raise _core.InputError(f"{path} is of another model than {engine.path}, since its {name} differs")
        parameters[name] = np.stack([_as_in_mjmodel(compiled, name, values) for values in (usual, own)])
    if "geom_size" in parameters:
        # The bounding volumes are in no stage's arrays, and must hold the geoms.
        growth = np.maximum(parameters["geom_size"] / np.maximum(compiled.geom_size, 1e-30), 1).max(axis=-1)
        parameters |= {
            "geom_rbound": compiled.geom_rbound * growth,
            "geom_aabb": compiled.geom_aabb * growth[..., None],
        }
    return parameters


def replay(engine: Engine, path: AnyPath, *, known: AnyPath | None = None, sharp: bool = False) -> Examination:
    """One of a rollout gives the engine its world's state and parameters for one step. Any other is injected."""
    inputs = _core.first_inputs(path)
    if len(inputs) > 1:
        everything = {name: values for of_stage in reversed(inputs.values()) for name, values in of_stage.items()}
        if "qpos" not in everything:
            raise _core.InputError(f"{path} holds no state, so it cannot be run through an engine")
        # A world with the model's own parameters comes first, so that an engine which mixes up its worlds fails again.
        engine.set_parameters(engine.as_parameters(_parameters_in(engine, everything, path)))
        state = {name: everything[name] for name in STATE.split() if name in everything}
        # A tree that fails to fall asleep shows that only once it has rested again.
        steps = 1 + STEPS_OF_REST if np.any(engine.model["tree_may_sleep"]) else 1
        return shadow(engine, steps, control_scale=0, state=state, known=known, sharp=sharp)
    found = Examination(engine, None, known, sharp=sharp)
    for stage, own in inputs.items():
        try:
            taken = {name: values[None] for name, values in own.items() if name in _core.fields(stage)[0]}
            _parameters_in(engine, own, path)
            found.judge(stage, engine.call(stage, taken))
        except Unsupported as why:
            found.omit(stage, "stage", f"{Path(path).name} cannot be run through the engine: {why}")
    return found
