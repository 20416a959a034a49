"""From the arrays of NumPy, PyTorch, JAX and Warp to those that the harness takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import InputError

Array = NDArray[Any]
Arrays = dict[str, Array]

_DLPACK_CPU = 1
_INT32 = np.iinfo(np.int32)


def _on_host(value: Any) -> Array:
    if isinstance(value, np.ndarray | np.generic) or not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    # PyTorch exports no tensor that records gradients.
    value = value.detach() if hasattr(value, "detach") else value
    try:
        if value.__dlpack_device__()[0] == _DLPACK_CPU:
            return np.from_dlpack(value)
    except (BufferError, RuntimeError, TypeError):
        pass  # DLPack lacks some types, which the library itself may still convert.
    value = value.cpu() if hasattr(value, "cpu") else value
    return np.asarray(value.numpy() if hasattr(value, "numpy") else value)


def to_array(name: str, value: Any) -> Array:
    """A contiguous copy or view on the host, of float32, float64 or int32."""
    try:
        array = _on_host(value)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be read as an array: {error}") from error
    if array.dtype.kind in "iub" and array.dtype != np.int32:
        # Padding may hold anything, so what does not fit becomes a value that no check accepts.
        wide = array.astype(np.float64)
        array = np.where(abs(wide) <= _INT32.max, wide, _INT32.min).astype(np.int32)
    elif array.dtype.kind == "f":
        array = array.astype(np.float64 if array.itemsize > 4 else np.float32, copy=False)
    elif array.dtype != np.int32:
        raise InputError(f"{name} has the type {array.dtype}, and should hold real numbers or integers")
    return np.require(array, requirements="C")


def to_arrays(values: Mapping[str, Any], what: str) -> Arrays:
    if not isinstance(values, Mapping):
        raise InputError(f"the {what} should be a dict of arrays by name, and are a {type(values).__name__}")
    return {name: to_array(name, value) for name, value in values.items()}
