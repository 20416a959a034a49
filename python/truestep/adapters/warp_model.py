"""MuJoCo Warp's Model: its options, and the fields that have a row for each world."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import warp as wp

from ..arrays import Array, Arrays
from .engine import Unsupported, field_of
from .warp_data import get

_WHOLE_OPTIONS = (
    "integrator cone solver iterations ls_iterations noslip_iterations disableflags enableflags disableactuator"
)
_STAGES_OF_CALLBACKS = {"sensor": ["sensors"], "contactfilter": ["collision"]}


def batched_fields(m: Any) -> Iterator[str]:
    for prefix, owner in (("", m), ("opt_", m.opt), ("stat_", getattr(m, "stat", None))):
        for field in dataclasses.fields(owner) if owner is not None else ():
            if tuple(getattr(field.type, "shape", ()))[:1] == ("*",):
                yield prefix + field.name


def copy_options(m: Any, compiled: Any) -> None:
    """A live Model may have been given other options than its MjModel has."""
    for name in _WHOLE_OPTIONS.split():
        if hasattr(m.opt, name):
            setattr(compiled.opt, name, int(getattr(m.opt, name)))
    if m.nq != compiled.nq or m.nbody != compiled.nbody or m.ngeom != compiled.ngeom or m.nu != compiled.nu:
        raise Unsupported("the live Model is not of this MjModel: they differ in nq, nbody, ngeom or nu")


def read_parameters(m: Any, d: Any, compiled: Any) -> Arrays:
    fields = {name: get(getattr(*field_of(m, name))) for name in batched_fields(m)}
    return parameters_in(fields | {"eq_active0": get(d.eq_active)}, d.nworld, compiled)


def parameters_in(batched: Arrays, worlds: int, compiled: Any) -> Arrays:
    """Each world's values of the Model's fields in which any world differs from the MjModel."""
    fields = dict(batched)
    fields["opt_impratio"] = fields.pop("opt_impratio_invsqrt").astype(np.float64) ** -2
    # Each solve is shown with the tolerances that it had.
    del fields["opt_tolerance"], fields["opt_ls_tolerance"]
    parameters = {}
    for name, values in fields.items():
        own = np.asarray(getattr(*field_of(compiled, name), ()))
        # What the engine has in another size than MuJoCo is not used by any stage.
        if own.size == 0 or values[0].size != own.size:
            continue
        values = values.reshape(-1, *own.shape)
        if not np.allclose(values, own.astype(values.dtype), rtol=1e-6 if name == "opt_impratio" else 0, atol=0):
            parameters[name] = values[np.arange(worlds) % len(values)].astype(own.dtype)
    return parameters


def put_parameters(m: Any, compiled: Any, parameters: Mapping[str, Array | None]) -> None:
    """A field whose value is None goes back to that of the MjModel. Those that the engine lacks it derives itself."""
    batched = set(batched_fields(m))
    for name, given in parameters.items():
        values = np.asarray(getattr(*field_of(compiled, name)))[None] if given is None else given
        if name == "opt_impratio":
            name, values = "opt_impratio_invsqrt", values**-0.5
        if name in batched:
            old = getattr(*field_of(m, name))
            shaped = values.reshape(-1, *old.numpy().shape[1:]).astype(old.numpy().dtype)
            setattr(*field_of(m, name), wp.array(shaped, dtype=old.dtype))
        elif name not in ("eq_active0", "stat_meaninertia") and hasattr(*field_of(m, name)):
            raise Unsupported(f"the engine has one {name} for all worlds")


def stages_of_callbacks(m: Any) -> dict[str, list[str]]:
    """The stages in which the user's own code takes a part."""
    stages: dict[str, list[str]] = {}
    for name, callback in vars(m.callback).items():
        for stage in _STAGES_OF_CALLBACKS.get(name, ["dynamics", "integrate"]) if callback is not None else ():
            stages.setdefault(stage, []).append(f"the callback {name}")
    if not m.opt.run_collision_detection:
        stages.setdefault("collision", []).append("contacts that are found outside the engine's step")
    return stages
