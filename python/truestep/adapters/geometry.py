"""Rotations, and the freedom that an engine has in its contacts."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array, Arrays
from ..checks import reference
from .engine import Call, Convention, padded

PLANE, SPHERE, CAPSULE, BOX = 0, 2, 3, 6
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
_SHAPE_NAMES = {PLANE: "plane", SPHERE: "sphere", CAPSULE: "capsule", BOX: "box"}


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


def _unstack(contacts: Arrays) -> list[Arrays]:
    names = [f"contact_{name}" for name in CONTACT_ARRAYS]
    return [{name: contacts[name][world, :count] for name in names} for world, count in enumerate(contacts["ncon"])]


def _true_contacts(inputs: Arrays, outputs: Arrays) -> list[Arrays]:
    room = np.full(len(outputs["ncon"]), min(8 * outputs["contact_dim"].shape[1] + 256, 4096))
    truth = reference("collision", inputs | {"nconmax": room})
    return _unstack({name: values.astype(outputs[name].dtype) for name, values in truth.items()})


def own_contact_points(first: int, second: int) -> Convention:
    """The contacts of these two shapes are not judged."""

    def translate(inputs: Arrays, outputs: Arrays) -> Call:
        def chosen(contacts: Arrays) -> Array:
            return np.all(inputs["geom_type"][0][contacts["contact_geom"]] == (first, second), axis=1)  # type: ignore

        worlds = [
            {name: np.concatenate([own[name][~chosen(own)], true[name][chosen(true)]]) for name in own}
            for own, true in zip(_unstack(outputs), _true_contacts(inputs, outputs), strict=True)
        ]
        return inputs, stack_contacts(worlds)

    names = f"a {_SHAPE_NAMES[first]} and a {_SHAPE_NAMES[second]}"
    return Convention("collision", f"it finds other contact points between {names}, which go unjudged", translate)


def _by_contact(description: str, change: Callable[[Arrays, Arrays], None]) -> Convention:
    """`change` gets each of the engine's contacts, as views, and the reference's nearest of the same geoms."""

    def translate(inputs: Arrays, outputs: Arrays) -> Call:
        worlds = _unstack({name: values.copy() for name, values in outputs.items()})
        for own, true in zip(worlds, _true_contacts(inputs, outputs), strict=True):
            for slot, (geoms, position) in enumerate(zip(own["contact_geom"], own["contact_pos"], strict=True)):
                alike = np.flatnonzero(np.all(true["contact_geom"] == geoms, axis=1))
                if len(alike) > 0:
                    nearest = alike[np.argmin(np.linalg.norm(true["contact_pos"][alike] - position, axis=1))]
                    change({n: v[slot, ...] for n, v in own.items()}, {n: v[nearest] for n, v in true.items()})
        return inputs, stack_contacts(worlds)

    return Convention("collision", description, translate)


def _take_tangents(own: Arrays, true: Arrays) -> None:
    axes = own["contact_frame"].reshape(3, 3).astype(np.float64)
    if abs(axes @ axes.T - np.eye(3)).max() <= 16 * np.finfo(np.float32).eps:
        own["contact_frame"][3:] = true["contact_frame"][3:]


def _take_parameters(own: Arrays, true: Arrays) -> None:
    for name in ("dim", "includemargin", "friction", "solref", "solreffriction", "solimp"):
        own[f"contact_{name}"][...] = true[f"contact_{name}"]


own_tangents = _by_contact("it takes other tangents about the same normal", _take_tangents)
own_parameters = _by_contact("it gives a contact other dimensions, friction or stiffness", _take_parameters)
