"""A reproducer, run through the engine again. It passes once the engine is mended."""

from pathlib import Path

import numpy as np

from .. import _core
from ..arrays import Arrays
from ..goldens import AnyPath
from .engine import STATE, Engine, Unsupported
from .examination import Examination, shadow


def _parameters_in(engine: Engine, inputs: Arrays, path: AnyPath) -> Arrays:
    """The real fields of mjModel in which the reproducer's world had values of its own."""
    parameters = {}
    for name, usual in engine.model.items():
        own = inputs.get(name, usual)
        if own.shape != usual.shape or (usual.dtype.kind != "f" and name != "rules" and (own != usual).any()):
            raise _core.InputError(f"{path} is of another model than {engine.path}, since its {name} differs")
        if usual.dtype.kind == "f" and (own != usual).any():
            parameters[name] = own[None].astype(np.float64)
    if "geom_size" in parameters:
        # The bounding volumes are in no stage's arrays, and must hold the geoms.
        growth = np.maximum(parameters["geom_size"] / np.maximum(engine.model["geom_size"], 1e-30), 1).max(axis=-1)
        compiled = engine.compile()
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
        own = _parameters_in(engine, everything, path)
        usual = {name: engine.model.get(name, getattr(engine.compile(), name, None)) for name in own}
        both = {name: np.concatenate([np.array([usual[name]]), own[name]]) for name in own}
        engine.set_parameters(engine.as_parameters(both))
        state = {name: everything[name] for name in STATE.split() if name in everything}
        return shadow(engine, 1, control_scale=0, state=state, known=known, sharp=sharp)
    found = Examination(engine, None, known, sharp=sharp)
    for stage, own in inputs.items():
        try:
            taken = {name: values[None] for name, values in own.items() if name in _core.fields(stage)[0]}
            _parameters_in(engine, own, path)
            found.judge(stage, engine.call(stage, taken))
        except Unsupported as why:
            found.omit(stage, "stage", f"{Path(path).name} cannot be run through the engine: {why}")
    return found
