"""A scene of Genesis, read and written in MuJoCo's order, with the worlds first."""

from pathlib import Path
from typing import Any

import genesis as gs
import numpy as np
import quadrants as qd
from genesis.engine.solvers.rigid.abd.forward_dynamics import func_compute_qacc, func_factor_mass
from genesis.engine.solvers.rigid.constraint.island import func_build_single_island
from genesis.utils import array_class

from ..arrays import Array, Arrays
from .engine import Unsupported, padded, require_attributes

_CG, _IMPLICITFAST = 1, 3


# Genesis has these stages only as device functions.
@qd.kernel  # type: ignore[untyped-decorator]
def _factor(  # type: ignore[no-untyped-def]
    state: array_class.DynState,
    info: array_class.DynInfo,
    rigid: array_class.RigidInfo,
    config: qd.template(),  # type: ignore[valid-type]
):
    func_factor_mass(state, info, rigid, config, implicit_damping=False)


@qd.kernel  # type: ignore[untyped-decorator]
def _solve(  # type: ignore[no-untyped-def]
    state: array_class.DynState,
    info: array_class.DynInfo,
    rigid: array_class.RigidInfo,
    config: qd.template(),  # type: ignore[valid-type]
):
    func_compute_qacc(state, info, rigid, config)


@qd.kernel  # type: ignore[untyped-decorator]
def _join_islands(  # type: ignore[no-untyped-def]
    rows: array_class.ConstraintState,
    rigid: array_class.RigidInfo,
    config: qd.template(),  # type: ignore[valid-type]
):
    for world in range(rows.jac.shape[2]):
        func_build_single_island(world, rows, rigid, config)


def get(field: Any, axes: int = 1) -> Array:
    """The world axis comes after `axes` others, and before those of a vector."""
    return np.moveaxis(np.array(field.to_numpy()), axes, 0)


def put(field: Any, values: Array, axes: int = 1) -> None:
    old = field.to_numpy()
    field.from_numpy(padded(np.moveaxis(values, 0, axes), old.shape, old.dtype))


class Scene:
    """`dofs`, `positions`, `links` and `geoms` give Genesis's number for each of MuJoCo's."""

    def __init__(self, path: Path, model: Arrays, start: Arrays, body_names: list[str], worlds: int) -> None:
        options = gs.options.RigidOptions(
            integrator=gs.integrator.implicitfast if model["opt_integrator"] == _IMPLICITFAST else gs.integrator.Euler,
            constraint_solver=gs.constraint_solver.CG if start["solver"] == _CG else gs.constraint_solver.Newton,
            enable_mujoco_compatibility=True,
            enable_neutral_collision=True,
            box_box_detection=True,
            sparse_solve=False,
            constraint_timeconst=None,
            impratio=float(model["opt_impratio"]),
            iterations=max(int(start["iterations"]), 1),
            tolerance=max(float(start["tolerance"]), 1e-6),
        )
        time = gs.options.SimOptions(dt=float(model["opt_timestep"]), gravity=model["opt_gravity"].tolist())
        self.scene = gs.Scene(sim_options=time, rigid_options=options, show_viewer=False)
        self.entity = self.scene.add_entity(gs.morphs.MJCF(file=str(path.absolute()), default_armature=None))
        self.scene.build(n_envs=worlds)
        self.worlds = worlds
        self.solver = solver = self.scene.rigid_solver
        needed = ("dyn_state.dofs.qf_bias", "rigid_info.mass_mat_L", "constraint_solver.constraint_state.jac_dofs_idx")
        require_attributes(solver, (*needed, "collider.collider_state.contact_sort_idx"), f"Genesis {gs.__version__}")
        self.state, self.info = solver.dyn_state, solver.rigid_info
        self.rows, self.contacts = solver.constraint_solver.constraint_state, solver.collider.collider_state
        self._match(model, body_names, path)
        limit = np.full(len(self.dofs), np.inf)
        solver.set_dofs_force_range(-limit, limit)

    def _match(self, model: Arrays, body_names: list[str], path: Path) -> None:
        links = list(self.entity.links)
        by_name = {link.name: link for link in links}
        moving = np.flatnonzero(model["body_dofnum"])
        if all(body_names[body] in by_name for body in range(1, len(body_names))):
            links = [by_name.get(name) for name in body_names]
        links = [None] * (len(body_names) - len(links)) + links
        if len(links) != len(body_names) or any(links[body].n_dofs != model["body_dofnum"][body] for body in moving):
            raise Unsupported(f"the bodies of {path} cannot be matched with the links of Genesis; give each a name")
        self.links = np.array([-1 if link is None else link.idx for link in links])
        self.dofs = np.concatenate([np.arange(links[body].dof_start, links[body].dof_end) for body in moving])
        self.positions = np.concatenate([np.arange(links[body].q_start, links[body].q_end) for body in moving])
        self._first_dofs = model["jnt_dofadr"]
        self.geoms = np.full(len(model["geom_bodyid"]), -1)
        collides = (model["geom_contype"] | model["geom_conaffinity"]) != 0
        for body, link in enumerate(links):
            own = np.flatnonzero((model["geom_bodyid"] == body) & collides)
            if link is not None and len(link.geoms) == len(own):
                self.geoms[own] = [geom.idx for geom in link.geoms]

    def time_constants(self) -> Arrays:
        """By the name of the model's array that has them."""
        of_dof = {
            dof: joint.get_sol_params()[0]
            for joint in self.entity.joints
            for dof in range(joint.dof_start, joint.dof_end)
        }
        dofs = np.array([float(of_dof[dof]) for dof in self.dofs])
        equalities = np.array([float(equality.get_sol_params()[0]) for equality in self.entity.equalities])
        geoms = np.where(self.geoms >= 0, self.solver.dyn_info.geoms.sol_params.to_numpy()[self.geoms, 0], np.nan)
        return {"dof_solref": dofs, "jnt_solref": dofs[self._first_dofs], "eq_solref": equalities, "geom_solref": geoms}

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
        return {"qpos": get(self.info.qpos)[:, self.positions], "qvel": self.get_dofs(self.state.dofs.vel)}

    def set_state(self, state: Arrays) -> None:
        self.solver.set_qpos(np.array(state["qpos"])[:, np.argsort(self.positions)])
        self.solver.set_dofs_velocity(np.array(state["qvel"])[:, np.argsort(self.dofs)])

    def update_kinematics(self) -> None:
        """Setting the state clears the warm start, which a rollout has to keep."""
        warm = get(self.rows.qacc_ws)
        self.set_state(self.get_state())
        put(self.rows.qacc_ws, warm)

    def apply(self, force: Array) -> None:
        self.solver.control_dofs_force(force[:, np.argsort(self.dofs)])

    def factor_mass(self) -> None:
        _factor(self.state, self.solver.dyn_info, self.info, self.solver.rigid_config)

    def solve_mass(self) -> None:
        _solve(self.state, self.solver.dyn_info, self.info, self.solver.rigid_config)

    def join_islands(self) -> None:
        _join_islands(self.rows, self.info, self.solver.rigid_config)
