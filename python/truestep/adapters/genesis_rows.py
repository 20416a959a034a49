"""The contacts and rows of Genesis, as the stages' arrays."""

import numpy as np

from ..arrays import Array, Arrays
from .engine import Unsupported
from .genesis_scene import Scene, get
from .geometry import stack_contacts

EQUALITY, DOF_FRICTION, JOINT_LIMIT, PYRAMIDAL, ELLIPTIC = 0, 1, 3, 6, 7
# Genesis gives rows to a contact of depth 0, which MuJoCo does only under 0.
_GRAZING = np.float32(-1e-30)
_ROUNDING = 2.0**-23
_ROWS_OF_EQUALITY = np.array([3, 6, 1])


def _toward(normals: Array) -> Array:
    """The axis from which Genesis makes the second tangent."""
    return np.where(abs(normals[..., 1]) < 0.5, 1, 2)


def _frames(normals: Array, is_elliptic: bool) -> Array:
    """Genesis keeps no tangents. With these, MuJoCo's rows of a contact are those of Genesis, in its order."""
    normals = normals.astype(np.float64)
    toward = np.eye(3)[_toward(normals)]
    second = toward - normals * (normals * toward).sum(axis=1, keepdims=True)
    second /= np.linalg.norm(second, axis=1, keepdims=True)
    tangents = np.concatenate([np.cross(second, normals), second], axis=1)
    return np.concatenate([-normals, tangents if is_elliptic else -tangents], axis=1).astype(np.float32)


def take_tangents_from_rows(contacts: Arrays, rows: Arrays, cdof: Array, model: Arrays) -> None:
    """One entry of the first tangent is 0 but for the engine's rounding, which only an elliptic cone's row shows."""
    for world, types in enumerate(rows["efc_type"]):
        for contact, row in enumerate(np.flatnonzero(types == ELLIPTIC)[1::3]):
            frame = contacts["contact_frame"][world, contact]
            axis = int(_toward(frame))
            trees = model["body_treeid"][model["geom_bodyid"][contacts["contact_geom"][world, contact]]]
            signs = (model["dof_treeid"] == trees[1]).astype(int) - (model["dof_treeid"] == trees[0])
            slides = (cdof[world] == np.eye(6)[3 + axis]).all(axis=1) & (signs != 0)
            entries = (signs * rows["efc_J"][world, row])[slides]
            if len(entries) > 0 and abs(entries[0]) <= _ROUNDING:
                frame[3 + axis] = entries[0]


def read_contacts(scene: Scene, model: Arrays) -> Arrays:
    names = ("geom_a", "geom_b", "pos", "normal", "penetration", "friction", "sol_params")
    counts = get(scene.contacts.n_contacts, 0)
    orders = get(scene.contacts.contact_sort_idx, most=counts.max())
    slots = orders[np.arange(orders.shape[1]) < counts[:, None]].max(initial=0) + 1
    pool = {name: get(getattr(scene.contacts.contact_data, name), most=slots) for name in names}
    geom_of = {int(theirs): ours for ours, theirs in enumerate(scene.geoms)}
    worlds = []
    for world, count in enumerate(counts):
        own = {name: values[world, orders[world, :count]] for name, values in pool.items()}
        try:
            geoms = np.array([[geom_of[a], geom_of[b]] for a, b in zip(own["geom_a"], own["geom_b"], strict=True)])
        except KeyError:
            raise Unsupported("a geom of Genesis that is in contact has no counterpart in the model") from None
        geoms = geoms.reshape(-1, 2).astype(np.int32)
        ranks = model["geom_type"][geoms] * len(scene.geoms) + geoms
        swapped = ranks[:, :1] > ranks[:, 1:]
        frames = _frames(own["normal"], scene.is_elliptic)
        contacts = {
            "geom": np.where(swapped, geoms[:, ::-1], geoms),
            "dim": np.full(count, 3, np.int32),
            "dist": np.where(own["penetration"] == 0, _GRAZING, -own["penetration"]),
            "pos": own["pos"],
            "frame": np.where(swapped, -frames, frames),
            "includemargin": np.zeros(count, np.float32),
            "friction": np.repeat(own["friction"][:, None], 5, axis=1),
            "solref": own["sol_params"][:, :2],
            "solreffriction": np.zeros((count, 2), np.float32),
            "solimp": own["sol_params"][:, 2:],
        }
        worlds.append({f"contact_{name}": values for name, values in contacts.items()})
    return stack_contacts(worlds)


def read_rows(scene: Scene, model: Arrays) -> Arrays:
    """Genesis keeps no type and no id, but its order gives them: equalities, friction loss, contacts, limits."""
    rows = scene.rows
    counts = get(rows.n_constraints, 0)
    most = max(int(counts.max()), 1)
    arrays = {"efc_D": rows.efc_D, "efc_aref": rows.aref, "efc_frictionloss": rows.efc_frictionloss}
    found = {name: get(field, most=most) for name, field in arrays.items()}
    found["efc_J"] = get(rows.jac, 2, most)[..., scene.dofs]
    types, ids = np.zeros((2, scene.worlds, most), np.int32)
    active = scene.equalities
    equalities = np.repeat(active, _ROWS_OF_EQUALITY[model["eq_type"][active]] if len(active) else 0)
    sizes = [get(field, 0) for field in (rows.n_constraints_equality, rows.n_constraints_frictionloss)]
    cone, edges = (ELLIPTIC, 3) if scene.is_elliptic else (PYRAMIDAL, 4)
    for world, contacts in enumerate(get(scene.contacts.n_contacts, 0)):
        runs = [sizes[0][world], sizes[1][world], edges * contacts]
        kinds = np.repeat([EQUALITY, DOF_FRICTION, cone, JOINT_LIMIT], [*runs, counts[world] - sum(runs)])
        dofs = abs(found["efc_J"][world, : len(kinds)]).argmax(axis=1)
        own = np.where(kinds == JOINT_LIMIT, model["dof_jntid"][dofs], dofs)
        own[kinds == EQUALITY] = np.resize(equalities, runs[0])
        own[kinds == cone] = np.arange(edges * contacts) // edges
        types[world, : len(kinds)], ids[world, : len(kinds)] = kinds, own
    found["efc_frictionloss"][types != DOF_FRICTION] = 0
    return found | {"nefc": counts, "efc_type": types, "efc_id": ids}
