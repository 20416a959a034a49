"""The contacts and rows of Genesis, as the stages' arrays."""

import numpy as np

from ..arrays import Array, Arrays
from .engine import Unsupported
from .genesis_scene import Scene, get, put
from .geometry import stack_contacts

EQUALITY, DOF_FRICTION, JOINT_LIMIT, PYRAMIDAL, ELLIPTIC = 0, 1, 3, 6, 7
_ROWS_OF_EQUALITY = np.array([3, 6, 1])


def _frames(normals: Array) -> Array:
    """With these tangents MuJoCo's four edges are those of Genesis, in its order."""
    normals = normals.astype(np.float64)
    toward = np.where(abs(normals[:, 1:2]) < 0.5, [0, 1, 0], [0, 0, 1])
    second = toward - normals * (normals * toward).sum(axis=1, keepdims=True)
    second /= np.linalg.norm(second, axis=1, keepdims=True)
    return -np.concatenate([normals, np.cross(second, normals), second], axis=1).astype(np.float32)


def read_contacts(scene: Scene, model: Arrays) -> Arrays:
    names = ("geom_a", "geom_b", "pos", "normal", "penetration", "friction", "sol_params")
    pool = {name: get(getattr(scene.contacts.contact_data, name)) for name in names}
    orders = get(scene.contacts.contact_sort_idx)
    geom_of = {int(theirs): ours for ours, theirs in enumerate(scene.geoms)}
    worlds = []
    for world, count in enumerate(scene.contacts.n_contacts.to_numpy()):
        own = {name: values[world, orders[world, :count]] for name, values in pool.items()}
        try:
            geoms = np.array([[geom_of[a], geom_of[b]] for a, b in zip(own["geom_a"], own["geom_b"], strict=True)])
        except KeyError:
            raise Unsupported("a geom of Genesis that is in contact has no counterpart in the model") from None
        geoms = geoms.reshape(-1, 2).astype(np.int32)
        ranks = model["geom_type"][geoms] * len(scene.geoms) + geoms
        swapped = ranks[:, :1] > ranks[:, 1:]
        contacts = {
            "geom": np.where(swapped, geoms[:, ::-1], geoms),
            "dim": np.full(count, 3, np.int32),
            "dist": -own["penetration"],
            "pos": own["pos"],
            "frame": np.where(swapped, -_frames(own["normal"]), _frames(own["normal"])),
            "includemargin": np.zeros(count, np.float32),
            "friction": np.repeat(own["friction"][:, None], 5, axis=1),
            "solref": own["sol_params"][:, :2],
            "solreffriction": np.zeros((count, 2), np.float32),
            "solimp": own["sol_params"][:, 2:],
        }
        worlds.append({f"contact_{name}": values for name, values in contacts.items()})
    return stack_contacts(worlds)


def write_contacts(scene: Scene, model: Arrays, inputs: Arrays) -> None:
    geoms = inputs["contact_geom"]
    arrays = {
        "pos": inputs["contact_pos"],
        "normal": -inputs["contact_frame"][..., :3],
        "penetration": -inputs["contact_dist"],
        "friction": inputs["contact_friction"][..., 0],
        "sol_params": np.concatenate([inputs["contact_solref"], inputs["contact_solimp"]], axis=-1),
    }
    for side, own in (("a", geoms[..., 0]), ("b", geoms[..., 1])):
        arrays |= {f"geom_{side}": scene.geoms[own], f"link_{side}": scene.links[model["geom_bodyid"][own]]}
    most = max(int(inputs["ncon"].max()), 1)
    if most > get(scene.contacts.contact_sort_idx).shape[1]:
        raise Unsupported(f"Genesis has no room for {most} contacts")
    for name, values in arrays.items():
        put(getattr(scene.contacts.contact_data, name), values[:, :most])
    put(scene.contacts.contact_sort_idx, np.tile(np.arange(most), (scene.worlds, 1)))
    put(scene.contacts.n_contacts, inputs["ncon"], 0)


def read_rows(scene: Scene, model: Arrays) -> Arrays:
    """Genesis keeps no type and no id, but its order gives them: equalities, friction loss, contacts, limits."""
    rows = scene.rows
    counts = rows.n_constraints.to_numpy()
    most = max(int(counts.max()), 1)
    arrays = {"efc_D": rows.efc_D, "efc_aref": rows.aref, "efc_frictionloss": rows.efc_frictionloss}
    found = {name: get(field)[:, :most] for name, field in arrays.items()}
    found["efc_J"] = get(rows.jac, 2)[:, :most, scene.dofs]
    types, ids = np.zeros((2, scene.worlds, most), np.int32)
    active = np.flatnonzero(model.get("eq_active0", []))
    equalities = np.repeat(active, _ROWS_OF_EQUALITY[model["eq_type"][active]] if len(active) else 0)
    sizes = [field.to_numpy() for field in (rows.n_constraints_equality, rows.n_constraints_frictionloss)]
    for world, contacts in enumerate(scene.contacts.n_contacts.to_numpy()):
        runs = [sizes[0][world], sizes[1][world], 4 * contacts]
        kinds = np.repeat([EQUALITY, DOF_FRICTION, PYRAMIDAL, JOINT_LIMIT], [*runs, counts[world] - sum(runs)])
        dofs = abs(found["efc_J"][world, : len(kinds)]).argmax(axis=1)
        own = np.where(kinds == JOINT_LIMIT, model["dof_jntid"][dofs], dofs)
        own[kinds == EQUALITY] = np.resize(equalities, runs[0])
        own[kinds == PYRAMIDAL] = np.arange(4 * contacts) // 4
        types[world, : len(kinds)], ids[world, : len(kinds)] = kinds, own
    found["efc_frictionloss"][types != DOF_FRICTION] = 0
    return found | {"nefc": counts, "efc_type": types, "efc_id": ids}


def write_rows(scene: Scene, inputs: Arrays) -> None:
    rows, counts, types = scene.rows, inputs["nefc"], inputs["efc_type"]
    used = np.arange(types.shape[1]) < counts[:, None]
    if types.shape[1] > rows.aref.shape[0] or (types[used] == ELLIPTIC).any():
        raise Unsupported("the adapter gives Genesis no elliptic cones, and no more rows than it has room for")
    jacobian = np.where(used[..., None], inputs["efc_J"], 0)[..., np.argsort(scene.dofs)]
    put(rows.jac, jacobian, 2)
    # The columns that are not 0, from the last down. A row has room for the dofs of two chains to the root.
    support, room = (jacobian != 0).sum(axis=2), rows.jac_dofs_idx.shape[1]
    if support.max(initial=0) > room:
        raise Unsupported(f"a row of Genesis has room for {room} dofs, and not for {support.max()}")
    put(rows.jac_dofs_idx, -np.sort(np.where(jacobian != 0, -np.arange(len(scene.dofs)), 0))[..., :room], 2)
    put(rows.jac_n_dofs, support)
    stiffness = np.where(used, inputs["efc_D"], 1)
    put(rows.efc_D, stiffness)
    put(rows.diag, 1 / stiffness)
    put(rows.aref, np.where(used, inputs["efc_aref"], 0))
    put(rows.efc_frictionloss, np.where(used, inputs.get("efc_frictionloss", 0), 0))
    put(rows.n_constraints, counts, 0)
    put(rows.n_constraints_equality, (used & (types == EQUALITY)).sum(axis=1), 0)
    put(rows.n_constraints_frictionloss, (used & (types == DOF_FRICTION)).sum(axis=1), 0)
