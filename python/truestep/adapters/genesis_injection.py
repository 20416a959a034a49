"""Single stages of Genesis, by the private kernels that its step launches. Import it once Genesis has started."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import quadrants as qd
from genesis.engine.solvers.rigid import rigid_solver
from genesis.engine.solvers.rigid.abd.forward_dynamics import func_compute_qacc, func_factor_mass
from genesis.utils import array_class

from ..arrays import Array, Arrays
from . import geometry
from .engine import Unsupported
from .genesis_rows import DOF_FRICTION, ELLIPTIC, EQUALITY
from .genesis_scene import Scene, get, put, synchronize, view

_TENDON_FRICTION = 2


# Genesis has these two stages only as device functions.
@qd.kernel  # type: ignore[untyped-decorator]
def _factor(  # type: ignore[no-untyped-def]
    state: array_class.DynState,
    info: array_class.DynInfo,
    rigid: array_class.RigidInfo,
    config: qd.template(),  # type: ignore[valid-type]
):
    func_factor_mass(state, info, rigid, config, implicit_damping=False)


@qd.kernel  # type: ignore[untyped-decorator]
def _substitute(  # type: ignore[no-untyped-def]
    state: array_class.DynState,
    info: array_class.DynInfo,
    rigid: array_class.RigidInfo,
    config: qd.template(),  # type: ignore[valid-type]
):
    func_compute_qacc(state, info, rigid, config)


def _launch(kernel: Any, scene: Scene, data: tuple[Any, ...], *rest: Any) -> None:
    kernel(scene.state, *data, scene.solver.dyn_info, scene.info, scene.solver.rigid_config, *rest)
    synchronize()


def factor_mass(scene: Scene) -> None:
    _launch(_factor, scene, ())


def solve_mass(scene: Scene) -> None:
    """From `force` to `acc_smooth`. Where the factorisation does this itself, it does nothing."""
    _launch(_substitute, scene, ())


def forward(scene: Scene) -> None:
    """The dynamics and the rows of the equalities, from kinematics that are current."""
    _launch(rigid_solver.kernel_substep_dynamics, scene, (scene.contacts, scene.rows), True, True, False, True)


def place_geoms(scene: Scene, model: Any, positions: Array, frames: Array) -> None:
    """The broad phase goes by the links, so each of those is put where one of its geoms says."""
    known = np.flatnonzero(scene.geoms >= 0)
    in_body = geometry.matrices_of(model.geom_quat).reshape(-1, 3, 3)
    link_frames = frames.reshape(scene.worlds, -1, 3, 3) @ in_body.swapaxes(1, 2)
    link_positions = positions - (link_frames @ model.geom_pos[..., None])[..., 0]
    for owner, places, poses in (
        (scene.state.geoms, scene.geoms, (positions, frames)),
        (scene.state.links, scene.links[model.geom_bodyid], (link_positions, link_frames.reshape(frames.shape))),
    ):
        for field, values in ((owner.pos, poses[0]), (owner.quat, geometry.quaternions_of(poses[1]))):
            whole = get(field)
            whole[:, places[known]] = values[:, known]
            put(field, whole)


def collide(scene: Scene) -> None:
    scene.solver.collider.clear()
    scene.solver.collider.detection()
    synchronize()


def add_rows(scene: Scene) -> None:
    """It also finds the islands, and lists them for the GPU's factorisation."""
    config = scene.solver.collider.collider_config
    _launch(rigid_solver.kernel_substep_inequality, scene, (scene.contacts, scene.rows), config)


def integrate(scene: Scene) -> None:
    """It takes the acceleration from the solve's `qacc`."""
    data = scene.contacts, scene.rows
    _launch(rigid_solver.kernel_substep_post, scene, data, False, True, False, scene.solver._errno)


@contextmanager
def _kept(fields: list[Any]) -> Iterator[None]:
    copies = [(own, own.clone()) for own in map(view, fields)]
    synchronize()
    try:
        yield
    finally:
        for own, values in copies:
            own.copy_(values)
        synchronize()


def solve(scene: Scene, start: Array, tolerance: float, iterations: int) -> Arrays:
    """Solves the rows that the scene has, and leaves every array as it found it."""
    rows, dofs = scene.rows, scene.state.dofs
    own = [item.array for item in scene.solver.constraint_solver.data if 0 not in item.array.shape]
    with _kept([*own, dofs.force, scene.info.tolerance, scene.info.iterations]):
        # The end of a step adds the rows' forces to this.
        view(dofs.force).copy_(view(dofs.qf_smooth))
        view(scene.info.tolerance).fill_(tolerance)
        view(scene.info.iterations).fill_(iterations)
        scene.set_warm_start(start)
        _launch(rigid_solver.func_solve_body, scene, (rows,), iterations)
        forces = get(rows.efc_force, most=max(get(rows.n_constraints, 0).max(), 1))
        return {"efc_force": forces} | {
            name: scene.get_dofs(getattr(rows, name)) for name in ("qacc", "qfrc_constraint")
        }


def write_contacts(scene: Scene, counts: Array, fields: Arrays) -> None:
    """`fields` are those of the engine's list of contacts."""
    most = int(counts.max())
    if most > int(view(scene.solver.collider.collider_info.max_contacts)):
        raise Unsupported(f"Genesis has no room for {most} contacts in this model")
    for name, values in fields.items():
        put(getattr(scene.contacts.contact_data, name), values[:, :most])
    put(scene.contacts.contact_sort_idx, np.tile(np.arange(most), (scene.worlds, 1)))
    put(scene.contacts.n_contacts, counts, 0)


def find_islands(scene: Scene, roots: Array) -> None:
    """The engine finds and lists them itself, with contacts that chain the trees of these bodies into one."""
    links = np.tile(scene.links[roots], (scene.worlds, 1))
    chain = {"link_a": links[:, :-1], "link_b": links[:, 1:], "normal": np.ones((*links.shape, 3), np.float32)}
    write_contacts(scene, np.full(scene.worlds, len(roots) - 1), chain)
    put(scene.rows.n_constraints, np.zeros(scene.worlds, np.int32), 0)
    add_rows(scene)


def write_rows(scene: Scene, inputs: Arrays) -> None:
    rows, counts, types = scene.rows, inputs["nefc"], inputs["efc_type"]
    used = np.arange(types.shape[1]) < counts[:, None]
    if types.shape[1] > rows.aref.shape[0] or (types[used] == ELLIPTIC).any():
        raise Unsupported("the adapter injects no elliptic cones into Genesis, and no more rows than it has room for")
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
    put(rows.n_constraints_frictionloss, (used & np.isin(types, (DOF_FRICTION, _TENDON_FRICTION))).sum(axis=1), 0)
    put(rows.n_constraints_cone, np.zeros_like(counts), 0)
