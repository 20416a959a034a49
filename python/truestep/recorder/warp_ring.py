"""The ring of steps on MuJoCo Warp's device, and the slots in the host's memory into which it freezes a world."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import warp as wp

from ..arrays import Array, Arrays
from . import warp_kernels as kernels
from .recorder import Settings

_UNCHECKED = -1


def _row_shape(array: Any) -> tuple[int, ...]:
    """Of one world, as NumPy has it."""
    return (*array.shape[1:], *getattr(array.dtype, "_shape_", ()))


def _numpy_type(array: Any) -> Any:
    return np.dtype(wp.dtype_to_numpy(getattr(array.dtype, "_wp_scalar_type_", array.dtype)))


def _words_of(array: Any) -> int:
    return math.prod(_row_shape(array))


def _unpack(words: Array, arrays: Mapping[str, Any]) -> Arrays:
    """The last axis of `words` has one world's part of each array in turn. A byte has a word to itself."""
    ends = np.cumsum([_words_of(array) for array in arrays.values()])
    found = {}
    for (name, array), own in zip(arrays.items(), np.split(words, ends[:-1], axis=-1), strict=True):
        kind = _numpy_type(array)
        values = own.view(kind) if kind.itemsize == words.itemsize else own.astype(kind)
        found[name] = values.reshape(*words.shape[:-1], *_row_shape(array)).copy()
    return found


class Ring:
    """`before` and `after` are the arrays that are copied on either side of a step. `limits` bounds some of the latter.

    `fields` are those of the model that are frozen with a world's steps.
    """

    def __init__(
        self,
        settings: Settings,
        d: Any,
        before: Mapping[str, Any],
        after: Mapping[str, Any],
        limits: Arrays,
        fields: Mapping[str, Any],
    ) -> None:
        self._settings, self._d, self._device = settings, d, d.qpos.device
        self._arrays, self._fields = {**before, **after}, fields
        self._split, self._width = (sum(map(_words_of, own.values())) for own in (before, self._arrays))
        columns = [
            (array.ptr + 4 * k, array.strides[0]) for array in self._arrays.values() for k in range(_words_of(array))
        ]
        bounds = [
            np.broadcast_to(limits.get(name, _UNCHECKED), _words_of(array)) for name, array in self._arrays.items()
        ]
        with wp.ScopedDevice(self._device):
            self._columns = wp.array(np.array(columns, np.uint64), dtype=wp.uint64)
            self._limits = wp.array(np.concatenate(bounds).astype(np.float32), dtype=float)
            self._ring = wp.zeros((d.nworld, settings.steps, self._width), dtype=wp.uint32)
            self._worlds = wp.zeros((d.nworld, kernels.WORLD_WORDS), dtype=wp.int64)
            self._claims = wp.zeros(2, dtype=int)
            # A release before 4 has no such flags.
            self._flags = d.overflow if hasattr(d, "overflow") else wp.zeros(d.nworld, dtype=int)
        self._host: list[Any] = []
        words = kernels.HEADER_WORDS + settings.steps * self._width + sum(map(_words_of, fields.values()))
        self._slots, self._device_slots = self._shared((settings.files, words), wp.uint32)
        self._table, self._device_table = self._shared((len(fields), 5), wp.uint64)
        self.point_at(fields)
        self.bytes: int = self._ring.capacity + self._worlds.capacity
        wp.load_module(kernels, self._device)

    def _shared(self, shape: tuple[int, int], kind: Any) -> tuple[Array, Any]:
        """Pinned memory has one address for the host and the device, so reading it takes no call that could wait."""
        self._host.append(wp.zeros(shape, dtype=kind, device="cpu", pinned=self._device.is_cuda))
        return self._host[-1].numpy(), wp.array(ptr=self._host[-1].ptr, dtype=kind, shape=shape, device=self._device)

    def point_at(self, fields: Mapping[str, Any]) -> None:
        """Randomisation replaces an array of the model by one with a row for each world."""
        self._fields = fields
        self._table[:] = [
            (array.ptr, array.strides[0], array.shape[0], _words_of(array), _numpy_type(array).itemsize)
            for array in fields.values()
        ]

    def holds(self, arrays: Mapping[str, Any]) -> bool:
        return all(array.ptr == self._arrays[name].ptr for name, array in arrays.items())

    def _copy(self, first: int, end: int) -> None:
        arguments = [first, self._columns, self._limits, self._ring, self._worlds]
        wp.launch(kernels.copy_columns, (self._d.nworld, end - first), arguments, device=self._device)

    def before_step(self) -> None:
        self._copy(0, self._split)

    def after_step(self, watched_flags: int) -> None:
        d = self._d
        self._copy(self._split, self._width)
        counts = [d.nefc, d.njmax, d.nacon, d.ncollision, d.naconmax, self._flags, watched_flags]
        own = [self._ring, self._worlds, self._claims, self._settings.files_of_overflows]
        wp.launch(
            kernels.end_step, d.nworld, [*counts, *own, self._device_table, self._device_slots], device=self._device
        )

    def steps_seen(self) -> int:
        """It waits for the device."""
        return int(self._worlds[:1].numpy()[0, kernels.STEPS])

    def is_ready(self, slot: int) -> bool:
        return slot < len(self._slots) and bool(self._slots[slot, 0])

    def read(self, slot: int) -> tuple[dict[str, int], Arrays, Arrays]:
        """The header, the steps in their order, and the model's fields."""
        length = self._settings.steps
        head, ring, fields = np.split(
            self._slots[slot], [kernels.HEADER_WORDS, kernels.HEADER_WORDS + length * self._width]
        )
        header = dict(zip(kernels.HEADER.split(), head.tolist(), strict=True))
        taken = header.pop("steps_low") | header.pop("steps_high") << 32
        header["first_step"] = max(taken - length, 0)
        steps = ring.reshape(length, -1)[np.arange(header["first_step"], taken) % length]
        return header, _unpack(steps, self._arrays), _unpack(fields[None], self._fields)
