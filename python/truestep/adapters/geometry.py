"""Rotations, lists of contacts and sparse matrices, between an engine's forms and the stages'."""

import numpy as np

from ..arrays import Array, Arrays
from .engine import padded

CONTACT_ARRAYS = (
    "geom",
    "dim",
    "dist",
    "pos",
    "frame",
    "includemargin",
    "friction",
    "solref",
    "solreffriction",
    "solimp",
)


def matrices_of(quaternions: Array) -> Array:
    """Nine float32 entries for each, from the quaternion as it is."""
    w, x, y, z = np.moveaxis(quaternions.astype(np.float64), -1, 0)
    entries = [
        *(w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)),
        *(2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)),
        *(2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z),
    ]
    return np.stack(entries, -1).astype(np.float32)


def quaternions_of(matrices: Array) -> Array:
    a, b, c, d, e, f, g, h, i = np.moveaxis(matrices.astype(np.float64), -1, 0)
    # This is four times the quaternion's outer product with itself.
    rows = [
        [1 + a + e + i, h - f, c - g, d - b],
        [h - f, 1 + a - e - i, b + d, c + g],
        [c - g, b + d, 1 - a + e - i, f + h],
        [d - b, c + g, f + h, 1 - a - e + i],
    ]
    return np.linalg.eigh(np.moveaxis(np.array(rows), (0, 1), (-2, -1)))[1][..., -1].astype(np.float32)


def stack_contacts(worlds: list[Arrays]) -> Arrays:
    """From each world's own list to arrays of one length."""
    counts = np.array([len(world["contact_dim"]) for world in worlds], np.int32)
    room = max(int(counts.max()), 1)
    stacked = {
        name: np.stack([padded(world[name], (room, *first.shape[1:]), first.dtype) for world in worlds])
        for name, first in worlds[0].items()
    }
    return stacked | {"ncon": counts}


def dense_rows(starts: Array, lengths: Array, columns: Array, values: Array, width: int) -> Array:
    """MuJoCo's compressed rows, of each world. A row whose indices lead out of the matrix becomes NaN."""
    counts = np.clip(lengths, 0, width).ravel()
    rows = np.repeat(np.arange(counts.size), counts)
    slots = starts.ravel()[rows] + np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    places = rows // starts.shape[1], np.clip(slots, 0, values.shape[1] - 1)
    own = np.clip(columns[places], 0, width - 1)
    entries = np.where((places[1] == slots) & (own == columns[places]), values[places], np.nan)
    dense = np.bincount(rows * width + own, entries, counts.size * width)
    return dense.reshape(*starts.shape, width).astype(values.dtype)


def moment_arms(model: Arrays, dense: Array) -> Array:
    """`actuator_J`, from the dense moment arms of each world."""
    rows = np.repeat(np.arange(dense.shape[1]), model["actuator_J_rownnz"])
    return np.ascontiguousarray(dense[:, rows, model["actuator_J_colind"]])
