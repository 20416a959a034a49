"""Keeps the last steps of every world of a live engine, and writes those of a world that blows up.

docs/explain.md is the manual.
"""

from typing import Any

from .. import _core
from ..goldens import AnyPath
from .recorder import Recorder, Settings

__all__ = ["Recorder", "attach"]


def attach(
    *live: Any, folder: AnyPath = "recordings", steps: int = 32, files: int = 8, speed_limit: float = _core.speed_limit
) -> Recorder:
    """`live` is an MjModel with MuJoCo Warp's Model and Data of it, or a scene of Genesis that has been built.

    It keeps so many `steps` of each world, and writes at most so many `files` into `folder`. A joint has blown up at
    `speed_limit` rad/s, and a slide at a tenth as many m/s.
    """
    settings = Settings(folder, steps, files, speed_limit)
    if len(live) == 3 and hasattr(live[0], "names") and hasattr(live[2], "nworld"):
        from .mujoco_warp import WarpRecorder

        return WarpRecorder(settings, *live)
    if len(live) == 1 and hasattr(live[0], "rigid_solver"):
        from .genesis import GenesisRecorder

        return GenesisRecorder(settings, live[0])
    given = ", ".join(type(one).__name__ for one in live) or "nothing"
    raise _core.InputError(f"attach takes an MjModel, a Model and a Data, or a scene of Genesis, and was given {given}")
