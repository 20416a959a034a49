"""Contacts and rows, written into MuJoCo Warp's Data. That needs its private layouts, and serves only `inject`."""

from typing import Any

import numpy as np

from ..arrays import Array, Arrays
from .geometry import CONTACT_ARRAYS
from .warp_data import CONSTRAINT_CONTACT, FIRST_CONTACT_TYPE, get, put, write

EQUALITY, DOF_FRICTION, TENDON_FRICTION, JOINT_LIMIT, TENDON_LIMIT = range(FIRST_CONTACT_TYPE)


def write_contacts(data: Any, inputs: Arrays, counts: Array) -> Array:
    """Returns the first slot of each world."""
    for name in CONTACT_ARRAYS:
        if f"contact_{name}" in inputs:
            values = np.concatenate([own[:count] for own, count in zip(inputs[f"contact_{name}"], counts, strict=True)])
            put(getattr(data.contact, name), values.reshape(-1, 3, 3) if name == "frame" else values)
    put(data.contact.worldid, np.repeat(np.arange(data.nworld), counts))
    put(data.contact.type, np.full(counts.sum(), CONSTRAINT_CONTACT))
    data.contact.flex.fill_(-1)
    data.contact.efc_address.fill_(-1)
    put(data.nacon, [counts.sum()])
    return np.cumsum(counts) - counts  # type: ignore[no-any-return]


def _runs(types: Array, ids: Array) -> list[range]:
    """The rows of each constraint."""
    starts = [row for row in range(len(types)) if row == 0 or (types[row], ids[row]) != (types[row - 1], ids[row - 1])]
    return [range(start, end) for start, end in zip(starts, [*starts[1:], len(types)], strict=False)]


def _write_sparse_jacobian(data: Any, inputs: Arrays, runs: list[list[range]]) -> None:
    """The rows of a constraint share their columns."""
    efc = data.efc
    names = ("J_rowadr", "J_rownnz", "jtdaj_adr", "jtdaj_nrow", "jtdaj_nblock")
    arrays = {name: np.zeros(getattr(efc, name).shape, np.int32) for name in names}
    values, indices = np.zeros(efc.J.shape, np.float32), np.zeros(efc.J.shape, np.int32)
    for world, jacobian in enumerate(inputs["efc_J"]):
        used = 0
        for run in runs[world]:
            columns = np.flatnonzero(jacobian[run].any(axis=0))[::-1]
            # A release that has dof_frictionadr adds friction loss straight to the diagonal of H.
            if inputs["efc_type"][world, run.start] != DOF_FRICTION or not hasattr(data, "dof_frictionadr"):
                number = arrays["jtdaj_nblock"][world]
                arrays["jtdaj_adr"][world, number], arrays["jtdaj_nrow"][world, number] = run.start, len(run)
                arrays["jtdaj_nblock"][world] += 1
            for row in run:
                arrays["J_rowadr"][world, row], arrays["J_rownnz"][world, row] = used, len(columns)
                indices[world, 0, used : used + len(columns)] = columns
                values[world, 0, used : used + len(columns)] = jacobian[row, columns]
                used += len(columns)
    arrays |= {"J": values, "J_colind": indices}
    write(efc, arrays, " ".join(arrays))


def write_rows(model: Any, data: Any, inputs: Arrays) -> None:
    counts, types = inputs["nefc"], inputs["efc_type"]
    used = np.arange(types.shape[1]) < counts[:, None]
    ids = inputs.get("efc_id", np.broadcast_to(np.arange(types.shape[1]), types.shape))
    runs = [_runs(types[world, :count], ids[world, :count]) for world, count in enumerate(counts)]
    if "contact_dim" in inputs:
        of_contacts = used & (types >= FIRST_CONTACT_TYPE)
        firsts = write_contacts(data, inputs, np.where(of_contacts, ids + 1, 0).max(axis=1))
        ids = np.where(of_contacts, ids + firsts[:, None], ids)
        addresses = get(data.contact.efc_address)
        for world, run in ((world, run) for world, own in enumerate(runs) for run in own):
            if of_contacts[world, run.start]:
                addresses[ids[world, run.start], : len(run)] = run
        put(data.contact.efc_address, addresses)
    kinds = {"ne": [EQUALITY], "nf": [DOF_FRICTION, TENDON_FRICTION], "nl": [JOINT_LIMIT, TENDON_LIMIT]}
    for name, counted in kinds.items():
        put(getattr(data, name), (used & np.isin(types, counted)).sum(axis=1))
    put(data.nefc, counts)
    if hasattr(data, "dof_frictionadr"):
        row_of_dof = np.full((data.nworld, model.nv), -1)
        worlds, rows = np.nonzero(used & (types == DOF_FRICTION))
        row_of_dof[worlds, abs(inputs["efc_J"][worlds, rows]).argmax(axis=1)] = rows
        put(data.dof_frictionadr, row_of_dof[:, : data.dof_frictionadr.shape[1]])
    put(data.efc.id, ids)
    for name in ("type", "D", "aref", "frictionloss"):
        put(getattr(data.efc, name), np.where(used, inputs.get(f"efc_{name}", 0), 0))
    if model.is_sparse:
        _write_sparse_jacobian(data, inputs, runs)
    else:
        put(data.efc.J, np.where(used[..., None], inputs["efc_J"], 0))
