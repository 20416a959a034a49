"""MJX's fixed buffers of contacts and rows, as the stages' lists.

MJX has a slot for every contact and every row that a model can have. It marks a contact as absent by its distance, and
a row by zeros. Only what is absent in that way is left out, so whatever can reach the solve is shown.
"""

from typing import Any

import mujoco
import numpy as np

from ..arrays import Array, Arrays
from .engine import Unsupported
from .geometry import CONTACT_ARRAYS

_EQUALITY, _DOF_FRICTION, _TENDON_FRICTION, _JOINT_LIMIT, _TENDON_LIMIT, _FRICTIONLESS = range(6)
_TYPES = (
    "EQUALITY FRICTION_DOF FRICTION_TENDON LIMIT_JOINT LIMIT_TENDON CONTACT_FRICTIONLESS CONTACT_PYRAMIDAL "
    "CONTACT_ELLIPTIC"
)
_ROWS_OF_EQUALITIES = {"CONNECT": 3, "WELD": 6, "JOINT": 1, "TENDON": 1}


def _ids_by_type(model: Any) -> dict[int, Array]:
    """MJX groups its equalities by kind, and has the limits of ball joints before the others."""
    equalities = [
        np.repeat(np.flatnonzero(model.eq_type == int(getattr(mujoco.mjtEq, f"mjEQ_{kind}"))), rows)
        for kind, rows in _ROWS_OF_EQUALITIES.items()
    ]
    limited = np.flatnonzero(model.jnt_limited)
    is_ball = model.jnt_type[limited] == int(mujoco.mjtJoint.mjJNT_BALL)
    return {
        _EQUALITY: np.concatenate(equalities),
        _DOF_FRICTION: np.flatnonzero(model.dof_frictionloss > 0),
        _TENDON_FRICTION: np.flatnonzero(model.tendon_frictionloss > 0),
        _JOINT_LIMIT: np.concatenate([limited[is_ball], limited[~is_ball]]),
        _TENDON_LIMIT: np.flatnonzero(model.tendon_limited),
    }


def _compacted(arrays: Arrays, kept: Array) -> Arrays:
    """The kept slots of each world come first, in their order. There is room for at least one."""
    worlds, slots = np.nonzero(kept)
    places = (np.cumsum(kept, axis=1) - 1)[worlds, slots]
    lists = {}
    for name, values in arrays.items():
        lists[name] = np.zeros((len(kept), places.max(initial=0) + 1, *values.shape[2:]), values.dtype)
        lists[name][worlds, places] = values[worlds, slots]
    return lists


class Slots:
    """The constraint that each slot belongs to, which is the same in every step and world."""

    def __init__(self, model: Any, buffers: Any) -> None:
        """`model` is the MjModel, and `buffers` is the `_impl` of a Data of one world."""
        self._model = model
        numbers = {int(getattr(mujoco.mjtConstraint, f"mjCNSTR_{name}")): i for i, name in enumerate(_TYPES.split())}
        own_types = np.asarray(buffers.efc_type).astype(int).tolist()
        if unknown := sorted(set(own_types) - set(numbers)):
            raise Unsupported(f"no stage covers rows of the type {mujoco.mjtConstraint(unknown[0]).name}")
        self._types = np.array([numbers[own] for own in own_types], np.int32)
        # A contact's rows reach from its address to the next contact's.
        self._ids = np.searchsorted(buffers.contact.efc_address, np.arange(len(self._types)), "right") - 1
        for kind, ids in _ids_by_type(model).items():
            count = np.count_nonzero(self._types == kind)
            if count not in (0, len(ids)):
                raise Unsupported(f"MJX has {count} rows of {_TYPES.split()[kind]}, and the adapter expects {len(ids)}")
            self._ids[self._types == kind] = ids[:count]
        is_first = (np.diff(self._types, prepend=-1) != 0) | (np.diff(self._ids, prepend=-1) != 0)
        self._constraints = np.cumsum(is_first) - 1

    def _rows_in_use(self, rows: Arrays, eq_active: Array) -> Array:
        # NaN differs from 0 too, and an infinite D spoils the solve even in a row of zeros.
        acts = (rows["efc_J"] != 0).any(axis=2) | ~np.isfinite(rows["efc_D"])
        acts |= (rows["efc_aref"] != 0) | (rows["efc_force"] != 0)
        acts |= np.isin(self._types, (_DOF_FRICTION, _TENDON_FRICTION))
        acts[:, self._types == _EQUALITY] |= eq_active[:, self._ids[self._types == _EQUALITY]]
        whole: Array = np.zeros_like(acts)
        worlds, slots = np.nonzero(acts)
        whole[worlds, self._constraints[slots]] = True
        return whole[:, self._constraints]

    def _gaps(self, geoms: Array, geom_gap: Array, pair_gap: Array) -> Array:
        gaps: Array = geom_gap[np.arange(len(geoms))[:, None, None], geoms].sum(axis=2)
        ordered = np.sort(geoms, axis=2)
        for pair, own in enumerate(zip(self._model.pair_geom1, self._model.pair_geom2, strict=True)):
            gaps = np.where((ordered == sorted(own)).all(axis=2), pair_gap[:, pair, None], gaps)
        return gaps

    def read(self, data: Any, geom_gap: Array, pair_gap: Array) -> Arrays:
        """The contacts, the rows and their forces in a batched Data. The gaps are those of each world."""
        buffers, worlds = data._impl, len(geom_gap)
        names = "efc_J efc_D efc_aref efc_pos efc_frictionloss efc_force"
        rows = {name: np.asarray(getattr(buffers, name)) for name in names.split()}
        used_rows = self._rows_in_use(rows, np.asarray(data.eq_active, bool))

        contacts = {f"contact_{name}": np.asarray(getattr(buffers.contact, name)) for name in CONTACT_ARRAYS}
        dist = contacts["contact_dist"]
        contacts["contact_dim"] = np.broadcast_to(contacts["contact_dim"].astype(np.int32), dist.shape)
        contacts["contact_frame"] = contacts["contact_frame"].reshape(*dist.shape, 9)
        # A contact in its gap has no rows, but MuJoCo lists it. One whose distance is NaN stays too.
        reach = contacts["contact_includemargin"] + self._gaps(contacts["contact_geom"], geom_gap, pair_gap)
        used_contacts = ~(dist >= reach)
        of_contacts = self._types >= _FRICTIONLESS
        owners, slots = np.nonzero(used_rows & of_contacts)
        used_contacts[owners, self._ids[slots]] = True

        rows["efc_type"] = np.tile(self._types, (worlds, 1))
        rows["efc_id"] = np.tile(self._ids.astype(np.int32), (worlds, 1))
        rows["efc_id"][:, of_contacts] = (np.cumsum(used_contacts, axis=1) - 1)[:, self._ids[of_contacts]]
        counts = {"ncon": used_contacts.sum(axis=1, dtype=np.int32), "nefc": used_rows.sum(axis=1, dtype=np.int32)}
        return _compacted(contacts, used_contacts) | _compacted(rows, used_rows) | counts
