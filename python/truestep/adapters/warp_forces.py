"""MuJoCo Warp's tendons, transmissions and activations as the stages' arrays."""

from typing import Any

import numpy as np

from ..arrays import Array, Arrays
from .warp_data import get, read

_BY_CONTACTS = 5


def has_adhesion(model: Arrays) -> bool:
    return _BY_CONTACTS in model.get("actuator_trntype", ())


def _moment_arms(model: Arrays, data: Any) -> Array:
    """The engine has a layout of its own for each world."""
    starts, lengths, columns = (get(getattr(data, f"moment_{part}")) for part in ("rowadr", "rownnz", "colind"))
    values = get(data.actuator_moment)
    dense = np.zeros((*starts.shape, len(model["dof_parentid"])), np.float32)
    for (world, row), start in np.ndenumerate(starts):
        own = slice(start, start + lengths[world, row])
        np.add.at(dense[world, row], columns[world, own], values[world, own])
    rows = np.repeat(np.arange(starts.shape[1]), model["actuator_J_rownnz"])
    return np.ascontiguousarray(dense[:, rows, model["actuator_J_colind"]])


def read_forces(model: Arrays, data: Any) -> Arrays:
    """Those that the model has."""
    arrays = read(data, "ten_length ten_J ten_velocity act_dot")
    if "actuator_trntype" in model:
        arrays |= read(data, "actuator_length actuator_velocity")
    if "actuator_J_colind" in model:
        arrays["actuator_J"] = _moment_arms(model, data)
    return arrays
