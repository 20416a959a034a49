"""Judging a collider on pairs of shapes, with no model file. docs/colliders.md is the manual."""

from collections.abc import Callable, Collection, Iterable, Sequence, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from .arrays import Array, Arrays
from .checks import check
from .goldens import AnyPath
from .report import Report

#: In the order of MuJoCo's numbers.
KINDS = ("plane", "hfield", "sphere", "capsule", "ellipsoid", "cylinder", "box", "mesh")
_SIZES = dict(zip(KINDS, (0, 4, 1, 2, 3, 2, 3, 0), strict=True))
_MOST_CONTACTS = 4096
#: Every pair of shapes in every kind of pose.
PAIRS_OF_A_ROUND = _core.pairs_of_shapes * len(_core.pose_kinds)
#: How far from the origin the rounds are, in turn.
DISTANCES = (0, 0, 1, 1000)


@dataclass(frozen=True)
class Shape:
    """A geom in its pose. `size` is MuJoCo's, and the columns of `matrix` are the geom's axes."""

    kind: str
    size: Any = ()
    position: Any = (0, 0, 0)
    matrix: Any = ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    #: Of a mesh: the vertices of its convex hull, and the triangles among those.
    vertices: Any = None
    faces: Any = None
    #: Of a height field: a row along x for each y, in units of size[2].
    heights: Any = None


#: The distance, the point midway between the surfaces, and the normal from the first shape to the second.
Contact = tuple[float, Any, Any]
#: It takes two shapes, and the distance under which they have contacts.
Collider = Callable[[Shape, Shape, float], Iterable[Contact]]
Pair = tuple[Shape, Shape, float]


def _numbers(what: str, values: Any, *shape: int | None) -> Array:
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise _core.InputError(f"{what} is no array of numbers: {error}") from error
    if array.ndim != len(shape) or any(
        wanted not in (None, got) for wanted, got in zip(shape, array.shape, strict=True)
    ):
        lengths = ", ".join("any" if length is None else str(length) for length in shape)
        raise _core.InputError(f"{what} has the shape {list(array.shape)}, and should be [{lengths}]")
    return array


def _values_of(shape: Shape, what: str) -> tuple[int, list[float], list[float], list[int], int]:
    if shape.kind not in KINDS:
        raise _core.InputError(f"{what} is a {shape.kind!r}, which is none of {', '.join(KINDS)}")
    size = np.zeros(4)
    given = np.atleast_1d(shape.size)
    # A row of geom_size has three entries, whatever the shape needs.
    used = given[: _SIZES[shape.kind]] if given.shape == (3,) else given
    size[: _SIZES[shape.kind]] = _numbers(f"the size of {what}", used, _SIZES[shape.kind])
    if not (size[: _SIZES[shape.kind]] > 0).all():
        raise _core.InputError(f"the size of {what} is {shape.size}, and should be positive")
    values, faces, columns = np.zeros(0), np.zeros(0), 0
    if shape.kind == "mesh":
        values = _numbers(f"the vertices of {what}", shape.vertices, None, 3)
        faces = _numbers(f"the faces of {what}", shape.faces, None, 3)
    if shape.kind == "hfield":
        values = _numbers(f"the heights of {what}", shape.heights, None, None)
        columns = len(values.T)
    return KINDS.index(shape.kind), size.tolist(), values.ravel().tolist(), faces.ravel().astype(int).tolist(), columns


def inputs_of(pairs: Sequence[Pair]) -> Arrays:
    """One sample of the stage `collision`, in float32. Pair k is between the geoms 2k and 2k + 1."""
    shapes = {f"shape {side} of pair {k}": one for k, pair in enumerate(pairs) for side, one in enumerate(pair[:2])}
    values = [_values_of(shape, what) for what, shape in shapes.items()]
    for k, (first, second, _) in enumerate(pairs):
        if {first.kind, second.kind} <= {"plane", "hfield"}:
            raise _core.InputError(f"pair {k} is a {first.kind} and a {second.kind}, which never collide")
    inputs = _core.loose_model([(values[2 * k], values[2 * k + 1], pair[2]) for k, pair in enumerate(pairs)])
    positions = [_numbers(f"the position of {what}", shape.position, 3) for what, shape in shapes.items()]
    matrices = [_numbers(f"the matrix of {what}", shape.matrix, 3, 3) for what, shape in shapes.items()]
    for what, matrix in zip(shapes, matrices, strict=True):
        if not np.allclose(matrix.T @ matrix, np.eye(3), rtol=0, atol=1e-5) or np.linalg.det(matrix) < 0:
            raise _core.InputError(f"the matrix of {what} is no rotation")
    inputs |= {"geom_xpos": np.array(positions, np.float32), "geom_xmat": np.array(matrices, np.float32).reshape(-1, 9)}
    inputs["nconmax"] = np.array(_MOST_CONTACTS, np.int32)
    return {name: array[None] for name, array in inputs.items()}


def pairs_in(inputs: Arrays, sample: int = 0, numbers: Iterable[int] | None = None) -> list[Pair]:
    """The reverse of `inputs_of`, for all pairs or for those with these numbers."""
    own = {name: values[sample] for name, values in inputs.items()}

    def part(name: str, first: int, count: int) -> Array:
        return np.array(own[name][first : first + count])

    def shape_of(geom: int) -> Shape:
        kind, data = KINDS[own["geom_type"][geom]], own["geom_dataid"][geom] if "geom_dataid" in own else -1
        pose = own["geom_xpos"][geom].copy(), own["geom_xmat"][geom].reshape(3, 3).copy()
        if kind == "mesh":
            vertices = part("hull_vert", own["hull_vertadr"][data], own["hull_vertnum"][data])
            return Shape(
                kind, (), *pose, vertices, part("hull_face", own["hull_faceadr"][data], own["hull_facenum"][data])
            )
        if kind == "hfield":
            rows, columns = own["hfield_nrow"][data], own["hfield_ncol"][data]
            heights = part("hfield_data", own["hfield_adr"][data], rows * columns).reshape(rows, columns)
            return Shape(kind, own["hfield_size"][data].copy(), *pose, heights=heights)
        return Shape(kind, own["geom_size"][geom, : _SIZES[kind]].copy(), *pose)

    reaches = own["pair_margin"]
    chosen = range(len(reaches)) if numbers is None else numbers
    return [(shape_of(2 * k), shape_of(2 * k + 1), float(reaches[k])) for k in chosen]


def hard_poses(rounds: int = 4, seed: int = 0, kinds: Collection[str] = KINDS) -> list[Pair]:
    """In each round, every pair of these kinds of shape in every kind of pose, with new sizes."""
    if unknown := set(kinds) - set(KINDS):
        raise _core.InputError(f"{', '.join(sorted(unknown))} is none of {', '.join(KINDS)}")
    rounds_of = (_core.hard_poses(PAIRS_OF_A_ROUND, (seed << 32) + 2 * k, [DISTANCES[k % 4]], 0) for k in range(rounds))
    return [
        pair for inputs in rounds_of for pair in pairs_in(inputs) if pair[0].kind in kinds and pair[1].kind in kinds
    ]


def frames_of(normals: Array) -> Array:
    """Any two tangents. The normal keeps its length, which is judged."""
    with np.errstate(invalid="ignore", divide="ignore"):
        tangents = np.cross(normals, np.eye(3)[abs(normals).argmin(axis=1)])
        tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    return np.hstack([normals, tangents, np.cross(normals, tangents)])


def _checked_contacts(found: Any) -> list[Contact]:
    contacts = list(found) if isinstance(found, Iterable) else [found]
    for contact in contacts:
        if not isinstance(contact, Sized) or len(contact) != 3:
            raise _core.InputError(
                f"the collider gave {contact!r}, and should give a list of (distance, point, normal)"
            )
    return contacts


def contacts_of(collider: Collider, inputs: Arrays) -> Arrays:
    """What it finds in one sample, as the outputs of `collision`."""
    rows = [
        [2 * k, 2 * k + 1, dist, *_numbers("a contact's point", pos, 3), *_numbers("a contact's normal", normal, 3)]
        for k, pair in enumerate(pairs_in(inputs))
        for dist, pos, normal in _checked_contacts(collider(*pair))
    ]
    # No array may be empty, so one more row stands past the count.
    table = np.array([*rows, [0, 0, 0, 0, 0, 0, 0, 0, 1]], np.float64)
    outputs = {"ncon": np.array(len(rows), np.int32), "contact_geom": table[:, :2].astype(np.int32)}
    reals = {"contact_dist": table[:, 2], "contact_pos": table[:, 3:6], "contact_frame": frames_of(table[:, 6:])}
    outputs |= {name: values.astype(np.float32) for name, values in reals.items()}
    return {name: values[None] for name, values in outputs.items()}


def check_collider(
    collider: Collider,
    pairs: Sequence[Pair] | None = None,
    *,
    name: str | None = None,
    tolerance: float = 1e-6,
    several: bool = True,
    known: AnyPath | None = None,
) -> Report:
    """Judges its contacts, by default on `hard_poses()`. Each pair is a case, named by its shapes and its number.

    `tolerance` is where its search stops. Without `several`, a flush face may rest on one contact.
    """
    reports = []
    for number, pair in enumerate(hard_poses() if pairs is None else pairs):
        try:
            inputs = inputs_of([pair]) | {
                "opt_multiccd": np.array([[several]], np.int32),
                "ccd_tolerance": np.array([tolerance], np.float32),
            }
            del inputs["nconmax"]
            case = f"{pair[0].kind}-{pair[1].kind}-{number}"
            label = name or str(getattr(collider, "__name__", "collider"))
            reports.append(check("collision", inputs, contacts_of(collider, inputs), case=case, name=label))
        except _core.InputError as error:
            text = str(error).replace("pair 0", f"pair {number}")
            raise _core.InputError(text if "pair " in text else f"pair {number}: {text}") from error
    return Report.joined(reports).expecting(known)
