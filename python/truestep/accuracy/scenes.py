"""Pairs of shapes as MJCF."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..adapters.geometry import quaternions_of
from ..colliders import Pair, Shape


def _words(values: Any) -> str:
    return " ".join(f"{value:.9g}" for value in np.ravel(values))


def _asset(shape: Shape, name: str) -> str:
    if shape.kind == "mesh":
        return f'    <mesh name="{name}" vertex="{_words(shape.vertices)}"/>\n'
    if shape.kind != "hfield":
        return ""
    # MuJoCo scales the heights to the range from 0 to 1, and reads the rows from the last.
    rows, columns = shape.heights.shape
    size = np.array(shape.size) * [1, 1, np.ptp(shape.heights) or 1, 1] + [0, 0, 0, _lowest(shape)]
    heights = _words(shape.heights[::-1])
    return f'    <hfield name="{name}" nrow="{rows}" ncol="{columns}" size="{_words(size)}" elevation="{heights}"/>\n'


def _lowest(shape: Shape) -> float:
    return float(shape.heights.min() * shape.size[2]) if shape.kind == "hfield" else 0


def _body(shape: Shape, name: str, moves: bool) -> str:
    own = (
        f'{shape.kind}="{name}"' if shape.kind in ("mesh", "hfield") else f'size="{_words([*shape.size, 1, 1, 1][:3])}"'
    )
    position = shape.position + shape.matrix[:, 2] * _lowest(shape)
    turn = quaternions_of(np.float64(shape.matrix).reshape(1, 9))
    joint = '<inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/>' if moves else ""
    return (
        f'    <body pos="{_words(position)}" quat="{_words(turn)}">\n'
        f'      {joint}<geom name="{name}" type="{shape.kind}" {own} contype="0" conaffinity="0"/>\n    </body>\n'
    )


def scene_of(pairs: Sequence[Pair]) -> str:
    """Pair k is an explicit pair of the geoms 2k and 2k + 1."""
    shapes = [named for k, (a, b, _) in enumerate(pairs) for named in ((a, f"a{k}"), (b, f"b{k}"))]
    assets = "".join(_asset(*named) for named in shapes)
    bodies = "".join(_body(*named, moves=number % 2 == 1) for number, named in enumerate(shapes))
    listed = "".join(f'    <pair geom1="a{k}" geom2="b{k}" margin="{pair[2]:.9g}"/>\n' for k, pair in enumerate(pairs))
    return (
        f"<mujoco>\n  <asset>\n{assets}  </asset>\n  <worldbody>\n{bodies}  </worldbody>\n"
        f"  <contact>\n{listed}  </contact>\n</mujoco>\n"
    )
