"""What a timed step of MuJoCo Warp has left: its counts, its trouble and its memory."""

import ctypes
import dataclasses
from typing import Any

import mujoco_warp as mjw
import numpy as np
import warp as wp

from ..arrays import Arrays
from .warp_data import get

_FULL_BUFFERS = ("NEFC", "NJMAX_NNZ", "BROADPHASE", "NARROWPHASE", "CCD")
_CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT = 0
# Past this MuJoCo gives a state up.
_LARGEST_VALUE = 1e10


def _allocations(value: Any) -> dict[int, int]:
    """The size of each by its address, since one array may be a view of another."""
    if isinstance(value, wp.array):
        return {value.ptr: value.capacity} if value.size > 0 else {}
    parts = vars(value).values() if dataclasses.is_dataclass(value) else value if type(value) in (list, tuple) else ()
    return {address: size for part in parts for address, size in _allocations(part).items()}


def _bytes_of_graphs(device: Any) -> int:
    """The scratch arrays of a captured step belong to its graph."""
    used = ctypes.c_uint64()
    if device.is_cuda:
        driver = ctypes.CDLL("libcuda.so.1")
        driver.cuDeviceGetGraphMemAttribute(device.ordinal, _CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT, ctypes.byref(used))
    return used.value


def take_census(data: Any) -> Arrays:
    rows = get(data.nefc)
    troubled = (rows > data.njmax) | (get(data.nacon)[0] > data.naconmax)
    for values in (data.qpos, data.qvel, data.qacc):
        troubled |= ~(np.abs(get(values)) <= _LARGEST_VALUE).all(axis=1)
    # Older releases keep no flags.
    if hasattr(data, "overflow"):
        troubled |= get(data.overflow) & sum(int(mjw.OverflowType[name]) for name in _FULL_BUFFERS) != 0
    memory = sum(_allocations(data).values()) + _bytes_of_graphs(data.qpos.device)
    return {
        "nefc": rows,
        "solver_niter": get(data.solver_niter),
        "troubled": troubled,
        "bytes": np.array(float(memory)),
    }
