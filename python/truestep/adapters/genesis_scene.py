"""A scene of Genesis, read and written in MuJoCo's order, with the worlds first."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import genesis as gs
import mujoco
import numpy as np
import quadrants as qd
import torch
from genesis.utils.misc import qd_to_torch

from .. import DeviceError
from ..arrays import Array, Arrays
from . import geometry
from .engine import Unsupported, padded, require_attributes

_NEEDED = (
    "dyn_state.dofs.qf_bias",
    "rigid_info.mass_mat_L",
    "constraint_solver.constraint_state.is_warmstart",
    "collider.collider_state.contact_sort_idx",
)
#: With these Genesis keeps the model's frames, armatures and hulls.
_MORPH = {
    "default_armature": None,
    "align": False,
    "convexify": True,
    "decimate": False,
    "decompose_object_error_threshold": np.inf,
}


def start_genesis(device: str | None) -> str:
    """Returns the device that Genesis runs on, which is one for the whole process."""
    if device is not None and not re.fullmatch(r"cpu|cuda(:0)?", device):
        raise DeviceError(f"device not present: {device}; Genesis takes cpu, or the first of CUDA_VISIBLE_DEVICES")
    asked = None if device is None else gs.cpu if device == "cpu" else gs.cuda
    if not gs._initialized:
        if asked == gs.cuda and not torch.cuda.is_available():
            raise DeviceError(f"device not present: {device}; PyTorch finds no card")
        try:
            gs.init(backend=asked, precision="32", logging_level="error")
        except (gs.GenesisException, RuntimeError) as error:
            raise DeviceError(f"device not present: {device or 'auto'}; {error}") from error
    if gs.backend not in (gs.cpu, gs.cuda) or asked not in (None, gs.backend):
        raise DeviceError(f"device not present: {device or 'cpu or cuda'}; Genesis was started on {gs.backend.name}")
    if gs.np_float != np.float32 or not gs.use_zerocopy:
        raise Unsupported("the adapter needs Genesis in float32, and with its arrays shared with PyTorch")
    return "cpu" if gs.backend == gs.cpu else "cuda:0"


def synchronize() -> None:
    qd.sync()
    if gs.backend == gs.cuda:
        torch.cuda.synchronize()


def view(field: Any) -> Any:
    """The engine's own memory as a tensor, whose axes have their logical order in any layout."""
    return qd_to_torch(field, copy=False)


def get(field: Any, axes: int = 1, most: int | None = None) -> Array:
    """The world axis comes after `axes` others, and before those of a vector. `most` cuts the first axis."""
    return np.array(np.moveaxis(view(field)[:most].cpu().numpy(), axes, 0), order="C")


def put(field: Any, values: Array, axes: int = 1) -> None:
    own = view(field)
    own.copy_(torch.from_numpy(padded(np.moveaxis(values, 0, axes), own.shape, values.dtype)))
    synchronize()


def _matched(ours: Sequence[str], theirs: Sequence[str]) -> list[int] | None:
    """For each of our names, its place among theirs. Those that no name tells apart keep their order."""
    places = {name: theirs.index(name) for name in ours if name and theirs.count(name) == 1}
    rest = iter(sorted(set(range(len(theirs))) - set(places.values())))
    return [places[name] if name in places else next(rest) for name in ours] if len(ours) == len(theirs) else None


class Scene:
    """`dofs`, `positions`, `links` and `geoms` give Genesis's number for each of MuJoCo's, or -1."""

    def __init__(self, mjcf: Path | str, model: Any, options: dict[str, Any], worlds: int) -> None:
        """`model` is the MjModel of `mjcf`, and `options` are those of `RigidOptions`."""
        time = gs.options.SimOptions(dt=model.opt.timestep, gravity=model.opt.gravity.tolist())
        self.scene = gs.Scene(sim_options=time, rigid_options=gs.options.RigidOptions(**options), show_viewer=False)
        self.entity = self.scene.add_entity(gs.morphs.MJCF(file=str(mjcf), **_MORPH))
        self.scene.build(n_envs=worlds)
        self.worlds, self._model = worlds, model
        self.solver = solver = self.scene.rigid_solver
        require_attributes(solver, _NEEDED, f"Genesis {gs.__version__}")
        self.state, self.info = solver.dyn_state, solver.rigid_info
        self.rows, self.contacts = solver.constraint_solver.constraint_state, solver.collider.collider_state
        self._match(model)
        synchronize()

    def _match(self, model: Any) -> None:
        links = list(self.entity.links)
        # Genesis may leave out a world body that has no geoms.
        first = max(model.nbody - len(links), 0)
        places = _matched([model.body(body).name for body in range(first, model.nbody)], [one.name for one in links])
        if first > 1 or places is None or [links[i].n_dofs for i in places] != model.body_dofnum[first:].tolist():
            raise Unsupported("its bodies cannot be matched with the links of Genesis; give each a name")
        links = [links[place] for place in places]
        self.links = np.array([-1] * first + [link.idx for link in links])
        self.dofs = np.array([dof for link in links if link.n_dofs for dof in range(link.dof_start, link.dof_end)])
        self.positions = np.array([q for link in links if link.n_dofs for q in range(link.q_start, link.q_end)])
        self.joints = np.array([joint.idx for link in links for joint in link.joints])
        self.geoms = np.full(model.ngeom, -1)
        collides = (model.geom_contype | model.geom_conaffinity) != 0
        for body, link in enumerate(links, first):
            own = np.flatnonzero((model.geom_bodyid == body) & collides)
            places = _matched([model.geom(i).name for i in own], [one.metadata.get("name") for one in link.geoms])
            if places is None:
                raise Unsupported(f"Genesis has {len(link.geoms)} geoms for the {len(own)} of body {body}")
            self.geoms[own] = [link.geoms[place].idx for place in places]
        theirs = [equality.name for equality in self.entity.equalities]
        #: MuJoCo's number for each equality of Genesis.
        self.equalities = np.array(_matched(theirs, [model.equality(i).name for i in range(model.neq)]), int)

    def get_dofs(self, field: Any) -> Array:
        return get(field)[:, self.dofs]

    def put_dofs(self, field: Any, values: Array) -> None:
        put(field, values[:, np.argsort(self.dofs)])

    def get_square(self, field: Any) -> Array:
        return get(field, 2)[:, self.dofs][:, :, self.dofs]

    def put_square(self, field: Any, values: Array) -> None:
        back = np.argsort(self.dofs)
        put(field, values[:, back][:, :, back], 2)

    def get_links(self, *fields: Any) -> Array:
        """Side by side. A world body that Genesis leaves out gets zeros."""
        values = np.concatenate([get(field) for field in fields], axis=-1)[:, self.links]
        values[:, self.links < 0] = 0
        return values

    def get_state(self) -> Arrays:
        positions, velocities = self.solver.get_qpos(), self.solver.get_dofs_velocity()
        return {"qpos": positions.cpu().numpy()[:, self.positions], "qvel": velocities.cpu().numpy()[:, self.dofs]}

    def set_state(self, state: Arrays) -> None:
        self.solver.set_qpos(np.array(state["qpos"][:, np.argsort(self.positions)], np.float32))
        self.solver.set_dofs_velocity(np.array(state["qvel"][:, np.argsort(self.dofs)], np.float32))
        synchronize()

    def set_warm_start(self, qacc: Array) -> None:
        self.put_dofs(self.rows.qacc_ws, qacc)
        put(self.rows.is_warmstart, np.ones(self.worlds, bool), 0)

    def step(self) -> None:
        self.scene.step()
        synchronize()

    def kinematics(self) -> Arrays:
        links, dofs = self.state.links, self.state.dofs
        found = {"xpos": self.get_links(links.pos), "xquat": self.get_links(links.quat)}
        found["xquat"][:, self.links < 0, 0] = 1
        found |= {"subtree_com": self.get_links(links.root_COM), "cvel": self.get_links(links.cd_ang, links.cd_vel)}
        for name, halves in (("cdof", (dofs.cdof_ang, dofs.cdof_vel)), ("cdof_dot", (dofs.cdofd_ang, dofs.cdofd_vel))):
            found[name] = np.concatenate([self.get_dofs(half) for half in halves], axis=-1)
        return found | self._poses(found["xpos"], found["xquat"])

    def _poses(self, xpos: Array, xquat: Array) -> Arrays:
        """The solver has no geom that does not collide, so such a one goes with the engine's pose of its link."""
        model, known = self._model, self.geoms >= 0
        frames = geometry.matrices_of(xquat).reshape(self.worlds, -1, 3, 3)[:, model.geom_bodyid].astype(np.float64)
        positions = xpos[:, model.geom_bodyid] + (frames @ model.geom_pos[..., None])[..., 0]
        turns = (frames @ geometry.matrices_of(model.geom_quat).reshape(-1, 3, 3)).reshape(self.worlds, -1, 9)
        positions[:, known] = get(self.state.geoms.pos)[:, self.geoms[known]]
        turns[:, known] = geometry.matrices_of(get(self.state.geoms.quat)[:, self.geoms[known]])
        return {"geom_xpos": positions.astype(np.float32), "geom_xmat": turns.astype(np.float32)}

    @property
    def is_elliptic(self) -> bool:
        return bool(self._model.opt.cone == mujoco.mjtCone.mjCONE_ELLIPTIC)
