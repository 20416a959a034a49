"""The rigid part of any scene of Genesis as an MjModel, from the solver's own arrays."""

import copy
from typing import Any

import genesis as gs
import mujoco
import numpy as np

from ..adapters import geometry
from ..adapters.genesis_model import LEAST_FRICTION
from ..adapters.genesis_scene import get
from ..arrays import Array, Arrays

_GEOM, _JOINT = mujoco.mjtGeom, mujoco.mjtJoint
_JOINTS = {
    "FREE": _JOINT.mjJNT_FREE,
    "SPHERICAL": _JOINT.mjJNT_BALL,
    "PRISMATIC": _JOINT.mjJNT_SLIDE,
    "REVOLUTE": _JOINT.mjJNT_HINGE,
}
#: Each shape with the factors from its data to MuJoCo's sizes.
_SHAPES = {
    "SPHERE": (_GEOM.mjGEOM_SPHERE, [1, 0, 0]),
    "ELLIPSOID": (_GEOM.mjGEOM_ELLIPSOID, [1, 1, 1]),
    "CAPSULE": (_GEOM.mjGEOM_CAPSULE, [1, 0.5, 0]),
    "CYLINDER": (_GEOM.mjGEOM_CYLINDER, [1, 0.5, 0]),
    "BOX": (_GEOM.mjGEOM_BOX, [0.5, 0.5, 0.5]),
}
_EQUALITIES = {"CONNECT": mujoco.mjtEq.mjEQ_CONNECT, "WELD": mujoco.mjtEq.mjEQ_WELD, "JOINT": mujoco.mjtEq.mjEQ_JOINT}


def _unique(names: list[str]) -> list[str]:
    """Two entities may have parts of one name."""
    return [f"{name}_{i}" if names.count(name) > 1 or name in ("", "world") else name for i, name in enumerate(names)]


def _product(first: Array, second: Array) -> Array:
    product = np.zeros(4)
    mujoco.mju_mulQuat(product, first.astype(float), second.astype(float))
    return product


class SceneModel:
    """`links`, `joints`, `geoms`, `dofs` and `positions` give Genesis's number for each of MuJoCo's."""

    def __init__(self, solver: Any) -> None:
        self._solver, self._spec = solver, mujoco.MjSpec()
        self._spec.modelname = "genesis"
        self._link_names = _unique([link.name for link in solver.links])
        self._joint_names = _unique([joint.name for joint in solver.joints])
        self._geom_names = _unique([geom.metadata.get("name") or geom.link.name for geom in solver.geoms])
        #: What the model lacks, by stage.
        self.uncovered: dict[str, list[str]] = {}
        self._set_options(self._spec.option, solver._options)
        pairs = (
            get(solver.collider.collider_info.collision_pair_idx, 0) >= 0 if solver.n_geoms else np.zeros((0, 0), bool)
        )
        self._meets = pairs | pairs.T
        for link in solver.links:
            if link.parent_idx < 0:
                self._add_link(self._spec.worldbody, link)
        self._add_exclusions()
        for equality in solver.equalities:
            self._add_equality(equality)
        self.model = model = self._spec.compile()
        self.links = np.array([self._link_names.index(model.body(i).name) for i in range(1, model.nbody)], int)
        self.geoms = np.array([self._geom_names.index(model.geom(i).name) for i in range(model.ngeom)], int)
        self.joints = np.array([self._joint_names.index(model.joint(i).name) for i in range(model.njnt)], int)
        joints = [solver.joints[number] for number in self.joints]
        self.dofs = np.array([dof for joint in joints for dof in range(joint.dof_start, joint.dof_end)], int)
        self.positions = np.array([q for joint in joints for q in range(joint.q_start, joint.q_end)], int)
        #: The dofs that have an actuator, in MuJoCo's numbers.
        self.driven = model.jnt_dofadr[model.actuator_trnid[:, 0]]

    def _set_options(self, option: Any, own: Any) -> None:
        option.timestep = self._solver._substep_dt
        # Its default takes the dampers of joints and servos implicitly too, though by adding them to M.
        is_euler = own.integrator == gs.integrator.Euler
        option.integrator = mujoco.mjtIntegrator.mjINT_EULER if is_euler else mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        is_cg, is_elliptic = (
            own.constraint_solver == gs.constraint_solver.CG,
            own.friction_cone == gs.friction_cone.elliptic,
        )
        option.solver = mujoco.mjtSolver.mjSOL_CG if is_cg else mujoco.mjtSolver.mjSOL_NEWTON
        option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC if is_elliptic else mujoco.mjtCone.mjCONE_PYRAMIDAL
        for name in ("iterations", "tolerance", "ls_iterations", "ls_tolerance", "impratio"):
            setattr(option, name, getattr(own, name) or getattr(option, name))
        # The exclusions take the place of MuJoCo's filter.
        option.disableflags = int(mujoco.mjtDisableBit.mjDSBL_FILTERPARENT)
        if len(self._solver.sim.active_solvers) > 1:
            self.uncovered["dynamics"] = ["the forces of Genesis's other solvers"]

    def _add_link(self, parent: Any, link: Any) -> None:
        """`of_world` fills in the numbers. An inertia of this form lets MuJoCo take no shortcut."""
        inertial = {"mass": 1, "inertia": [3, 4, 5], "ipos": [1, 2, 3], "explicitinertial": True}
        body = parent.add_body(name=self._link_names[link.idx], **inertial)
        for joint in link.joints:
            if joint.n_dofs > 0:
                name = self._joint_names[joint.idx]
                body.add_joint(name=name, type=_JOINTS[joint.type.name])
            if joint.n_dofs == 1:
                self._spec.add_actuator(
                    target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, biastype=mujoco.mjtBias.mjBIAS_AFFINE
                )
        for geom in link.geoms:
            if self._meets[geom.idx].any():
                self._add_geom(body, geom)
        for child in self._solver.links:
            if child.parent_idx == link.idx:
                self._add_link(body, child)

    def _add_geom(self, body: Any, geom: Any) -> None:
        name, kind = self._geom_names[geom.idx], geom.type.name
        own = body.add_geom(name=name, pos=geom.init_pos, quat=geom.init_quat, mass=0)
        if kind in _SHAPES:
            own.type, own.size = _SHAPES[kind][0], geom.data[:3] * _SHAPES[kind][1]
        elif kind == "PLANE":
            upright = np.zeros(4)
            mujoco.mju_quatZ2Vec(upright, geom.data[:3].astype(float))
            own.type, own.size, own.quat = _GEOM.mjGEOM_PLANE, [0, 0, 1], _product(own.quat, upright)
        elif kind == "TERRAIN":
            heights, (spacing, scale) = geom.entity.terrain_hf, geom.entity.terrain_scale
            halves, low = (np.array(heights.shape) - 1) * spacing / 2, heights.min() * scale
            size = [*halves, max(np.ptp(heights) * scale, 1e-6), 1]
            self._spec.add_hfield(
                name=name, nrow=heights.shape[1], ncol=heights.shape[0], size=size, userdata=heights.T.ravel()
            )
            own.type, own.hfieldname = _GEOM.mjGEOM_HFIELD, name
            own.pos = own.pos + geometry.matrices_of(own.quat).reshape(3, 3) @ [*halves, low]
        else:
            self._spec.add_mesh(name=name, uservert=np.ravel(geom.init_verts))
            own.type, own.meshname = _GEOM.mjGEOM_MESH, name
            if not geom.is_convex:
                self.uncovered["collision"] = ["meshes that collide without being convex"]

    def _add_exclusions(self) -> None:
        owners = np.array([geom.link.idx for geom in self._solver.geoms], int)
        colliding = np.unique(owners[self._meets.any(axis=1)])
        for first in colliding:
            for second in np.setdiff1d(colliding[colliding > first], owners[self._meets[owners == first].any(axis=0)]):
                self._spec.add_exclude(bodyname1=self._link_names[first], bodyname2=self._link_names[second])

    def _add_equality(self, equality: Any) -> None:
        kind = gs.EQUALITY_TYPE(equality.type).name
        if kind not in _EQUALITIES:
            self.uncovered["rows"] = ["equalities of screws"]
            return
        names = self._joint_names if kind == "JOINT" else self._link_names
        first, second = (names[one] if one >= 0 else "" for one in (equality.eq_obj1id, equality.eq_obj2id))
        operands = mujoco.mjtObj.mjOBJ_JOINT if kind == "JOINT" else mujoco.mjtObj.mjOBJ_BODY
        own = self._spec.add_equality(
            name=equality.name, type=_EQUALITIES[kind], objtype=operands, name1=first, name2=second
        )
        own.solref, own.solimp = np.split(np.array(equality.sol_params, float), [2])
        own.data[:11] = equality.eq_data[:11]

    def of_world(self, own: Arrays, modes: Array) -> Any:
        """The MjModel with one world's parameters, and with the actuators of these modes of control."""
        model = copy.copy(self.model)
        model.opt.gravity = own["gravity"]
        self._give_bodies(model, own)
        self._give_joints(model, own)
        self._give_actuators(model, own, modes)
        frictions = np.maximum(own["geoms.friction"] * own["friction_ratio"], LEAST_FRICTION)
        model.geom_friction[:, 0] = frictions[self.geoms]
        model.geom_solref, model.geom_solimp = np.split(own["geoms.sol_params"][self.geoms], [2], axis=1)
        for kind in ("body", "geom"):
            getattr(model, f"{kind}_sameframe")[:] = 0
        if all(np.isfinite(values).all() for values in (model.body_mass, model.body_inertia, model.dof_armature)):
            mujoco.mj_setConst(model, mujoco.MjData(model))
        return model

    def _give_bodies(self, model: Any, own: Arrays) -> None:
        # A fixed base may have been moved in each world.
        is_base = ((model.body_parentid == 0) & (model.body_dofnum == 0))[1:, None]
        for name in ("pos", "quat"):
            getattr(model, f"body_{name}")[1:] = np.where(
                is_base, own[f"link_{name}"][self.links], own[f"links.{name}"][self.links]
            )
        model.body_mass[1:], model.body_ipos[1:] = (
            own[f"links.inertial_{name}"][self.links] for name in ("mass", "pos")
        )
        for body, link in enumerate(self.links, 1):
            moments, turn = np.zeros(3), np.zeros(4)
            mujoco.mju_eig3(moments, np.zeros(9), turn, own["links.inertial_i"][link].astype(float).ravel())
            model.body_inertia[body], model.body_iquat[body] = moments, _product(own["links.inertial_quat"][link], turn)

    def _give_joints(self, model: Any, own: Arrays) -> None:
        firsts = self.dofs[model.jnt_dofadr]
        model.qpos0 = model.qpos_spring = own["qpos0"][self.positions]
        model.jnt_pos, model.jnt_stiffness = own["joints.pos"][self.joints], own["dofs.stiffness"][firsts]
        is_scalar = model.jnt_type >= int(_JOINT.mjJNT_SLIDE)
        model.jnt_axis[is_scalar] = (own["dofs.motion_ang"] + own["dofs.motion_vel"])[firsts[is_scalar]]
        limits = own["dofs.limit"][firsts]
        model.jnt_limited = is_scalar & np.isfinite(limits).any(axis=1) & self._solver._options.enable_joint_limit
        model.jnt_range = np.clip(limits, -mujoco.mjMAXVAL, mujoco.mjMAXVAL) * model.jnt_limited[:, None]
        model.jnt_solref, model.jnt_solimp = np.split(own["joints.sol_params"][self.joints], [2], axis=1)
        model.dof_solref, model.dof_solimp = model.jnt_solref[model.dof_jntid], model.jnt_solimp[model.dof_jntid]
        for name in ("armature", "damping", "frictionloss"):
            setattr(model, f"dof_{name}", own[f"dofs.{name}"][self.dofs])

    def _give_actuators(self, model: Any, own: Arrays, modes: Array) -> None:
        dofs = self.dofs[self.driven]
        by_position, by_velocity = (modes[dofs] == int(mode) for mode in (gs.CTRL_MODE.POSITION, gs.CTRL_MODE.VELOCITY))
        biases, gains = own["dofs.act_bias"][dofs].copy(), own["dofs.act_gain"][dofs]
        # Genesis measures a joint from qpos0.
        biases[:, 0] -= biases[:, 1] * model.qpos0[model.jnt_qposadr[model.actuator_trnid[:, 0]]]
        model.actuator_gainprm[:, 0] = np.where(by_position, gains, np.where(by_velocity, -biases[:, 2], 1))
        model.actuator_biasprm[:, :3] = np.where(np.c_[by_position, by_position, by_position | by_velocity], biases, 0)
        ranges = own["dofs.force_range"][dofs]
        model.actuator_forcelimited = np.isfinite(ranges).any(axis=1)
        model.actuator_forcerange = np.clip(ranges, -3e38, 3e38) * model.actuator_forcelimited[:, None]
