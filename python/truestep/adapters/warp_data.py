"""MuJoCo Warp's Data, read and written as the stages' arrays."""

import copy
import dataclasses
from typing import Any

import numpy as np
import warp as wp

from ..arrays import Array, Arrays
from .engine import Unsupported, padded
from .geometry import CONTACT_ARRAYS, dense_rows

FIRST_CONTACT_TYPE = 5
CONSTRAINT_CONTACT = 1
_ROWS = "type id pos D aref frictionloss"


def get(array: Any) -> Array:
    values: Array = array.numpy()
    # On the CPU that is a view.
    return values if array.device.is_cuda else values.copy()


def put(array: Any, values: Any) -> None:
    """The rest of the array becomes 0."""
    if array.size > 0:
        old = array.numpy()
        array.assign(padded(np.asarray(values), old.shape, old.dtype))


def read(data: Any, names: str) -> Arrays:
    """Those that this release has, and that are not empty."""
    arrays = {name: getattr(data, name, None) for name in names.split()}
    return {name: get(array) for name, array in arrays.items() if array is not None and array.size > 0}


def write(data: Any, inputs: Arrays, names: str) -> None:
    for name in names.split():
        if name in inputs and hasattr(data, name):
            put(getattr(data, name), inputs[name])


def clone(value: Any) -> Any:
    """A Data, or any part of one, with arrays of its own."""
    if isinstance(value, wp.array):
        return wp.clone(value) if value.size > 0 else value
    if type(value) in (list, tuple):
        return type(value)(map(clone, value))
    if not dataclasses.is_dataclass(value):
        return value
    own = copy.copy(value)
    vars(own).update({name: clone(part) for name, part in vars(value).items()})
    return own


class _Pool:
    """All worlds share one pool of contacts."""

    def __init__(self, data: Any) -> None:
        count = int(get(data.nacon)[0])
        if count > data.naconmax:
            raise Unsupported(f"the engine has {count} contacts, and room for {data.naconmax}; raise --contacts")
        self._contact, self._count = data.contact, max(count, 1)
        # The pool also has the nearest points that sensors of distance ask for, which are no contacts.
        slots = np.flatnonzero(self.part("type")[:count] & CONSTRAINT_CONTACT)
        owners = self.part("worldid")[slots]
        if ((owners < 0) | (owners >= data.nworld)).any():
            raise ValueError(f"contact.worldid goes from {owners.min()} to {owners.max()}, in {data.nworld} worlds")
        order = np.argsort(owners, kind="stable")
        self.slots, self.worlds = slots[order], owners[order]
        self.counts = np.bincount(owners, minlength=data.nworld).astype(np.int32)
        #: Of each contact within its world.
        self.places = np.arange(len(slots)) - (np.cumsum(self.counts) - self.counts)[self.worlds]

    def part(self, name: str) -> Array:
        return get(getattr(self._contact, name)[: self._count])

    def ids_in_worlds(self, slots: Array, worlds: Array) -> Array:
        """-1 for a slot that holds no contact of its row's world."""
        owners, places = np.full((2, self._count + 1), -1)
        owners[self.slots], places[self.slots] = self.worlds, self.places
        valid = np.where((slots >= 0) & (slots < self._count), slots, self._count)
        return np.where(owners[valid] == worlds, places[valid], -1)


def read_contacts(data: Any) -> Arrays:
    pool = _Pool(data)
    contacts = {"ncon": pool.counts}
    for name in CONTACT_ARRAYS:
        values = pool.part(name)[pool.slots]
        values = values.reshape(-1, 9) if name == "frame" else values
        own = np.zeros((data.nworld, max(pool.counts.max(), 1), *values.shape[1:]), values.dtype)
        own[pool.worlds, pool.places] = values
        contacts[f"contact_{name}"] = own
    return contacts


def first_rows(array: Any, count: int) -> Array:
    """Only these are copied from the device."""
    return get(array[:, :count].contiguous())


def _add_rows_of_groups(data: Any, jacobian: Array) -> None:
    """The solver by islands packs small ones into groups. A group may keep its rows as a dense block over its dofs."""
    groups = data.island_groups
    blocks, firsts, dofs = get(groups.group_dense), get(groups.group_idofadr), get(data.map_idof2dof)
    is_dense = (np.arange(blocks.shape[1]) < get(groups.ngroup)[:, None]) & (blocks[..., 0] > 0)
    values = get(data.efc.J)[:, 0]
    for world, group in np.argwhere(is_dense):
        width, start, count, row = blocks[world, group]
        # Each row is padded to a multiple of four.
        try:
            block = values[world, start:][: count * (width + -width % 4)].reshape(count, width + -width % 4)
            jacobian[world, row : row + count][:, dofs[world, firsts[world, group] :][:width]] = block[:, :width]
        except (ValueError, IndexError):
            # A block that leads out of the matrix is a fault of the engine's rows, which their judge should see.
            jacobian[world] = np.nan


def read_rows(model: Any, data: Any) -> Arrays:
    counts, efc = get(data.nefc), data.efc
    if counts.max() > data.njmax:
        raise Unsupported(f"the engine has {counts.max()} rows, and room for {data.njmax}; raise --rows")
    most = max(int(counts.max()), 1)
    used = np.arange(most) < counts[:, None]
    rows = {f"efc_{name}": first_rows(getattr(efc, name), most) for name in _ROWS.split()}
    worlds, of_contacts = np.nonzero(used & (rows["efc_type"] >= FIRST_CONTACT_TYPE))
    rows["efc_id"][worlds, of_contacts] = _Pool(data).ids_in_worlds(rows["efc_id"][worlds, of_contacts], worlds)
    if not model.is_sparse:
        return rows | {"nefc": counts, "efc_J": first_rows(efc.J, most)[..., : model.nv]}
    starts, lengths = first_rows(efc.J_rowadr, most), np.where(used, first_rows(efc.J_rownnz, most), 0)
    end = int(np.clip(np.where(used, starts + lengths, 1).max(), 1, efc.J.shape[2]))
    columns, values = (get(array[:, :, :end].contiguous())[:, 0] for array in (efc.J_colind, efc.J))
    jacobian = dense_rows(starts, lengths, columns, values, model.nv)
    if getattr(data, "island_order", False):
        _add_rows_of_groups(data, jacobian)
    return rows | {"nefc": counts, "efc_J": jacobian}
