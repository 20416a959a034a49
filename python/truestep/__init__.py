"""Golden data and verdicts for the kernels of rigid-body solvers. docs/python.md is the manual."""

from pathlib import Path

from . import _core
from ._core import DeviceError, InputError
from .arrays import Arrays
from .checks import Kernel, call_kernel, check, check_dump, check_kernel, reference, run, write_dump
from .colliders import Shape, check_collider, hard_poses
from .goldens import Golden, StageData, capture, cases, load, stages
from .report import CheckFailed, Report

__version__ = _core.version
__all__ = [
    "Arrays",
    "CheckFailed",
    "DeviceError",
    "Golden",
    "InputError",
    "Kernel",
    "Report",
    "Shape",
    "StageData",
    "call_kernel",
    "capture",
    "cases",
    "check",
    "check_collider",
    "check_dump",
    "check_kernel",
    "hard_poses",
    "load",
    "prefix",
    "reference",
    "run",
    "stages",
    "write_dump",
]

#: The installation: it has bin/, lib/ and share/, and serves as a CMAKE_PREFIX_PATH.
prefix = Path(_core.__file__).absolute().parent
_core.set_root(prefix)
