"""The model that Genesis makes of an MJCF file, said in MuJoCo's terms. Each departure is named as a convention."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from ..arrays import Array

_FREE, _BALL = int(mujoco.mjtJoint.mjJNT_FREE), int(mujoco.mjtJoint.mjJNT_BALL)
_DISABLE, _GEOM = mujoco.mjtDisableBit, mujoco.mjtGeom
LEAST_FRICTION = 0.01
_PORTAL_TOLERANCE = 1e-5
_ABSENT_SHAPES = [int(_GEOM.mjGEOM_HFIELD), int(_GEOM.mjGEOM_SDF)]
#: The fields of mjModel that Genesis has nothing for, by the feature's name.
_ABSENT_FIELDS = {
    "margins or gaps": "jnt_margin geom_margin geom_gap",
    "priorities of geoms": "geom_priority",
    "gravity compensation": "body_gravcomp jnt_actgravcomp",
    "polynomial springs or dampers": "jnt_stiffnesspoly dof_dampingpoly",
    "ellipsoid fluid model": "geom_fluid",
}
#: These flags change no physics.
_IDLE_FLAGS = int(_DISABLE.mjDSBL_ISLAND) | int(_DISABLE.mjDSBL_MIDPHASE) | int(_DISABLE.mjDSBL_AUTORESET)


def as_mjcf(source: Any) -> str:
    """The text that MuJoCo writes for an MjSpec or a URDF file, which finds its assets from any folder."""
    spec = source.copy() if isinstance(source, mujoco.MjSpec) else mujoco.MjSpec.from_file(str(source))
    folder = Path(spec.modelfiledir).absolute()
    spec.meshdir, spec.texturedir = str(folder / spec.meshdir), str(folder / spec.texturedir)
    spec.compile()
    return str(spec.to_xml())


def _taken_actuators(model: Any) -> Array:
    """Those that are affine, and alone on a hinge or a slide."""
    joints = model.actuator_trnid[:, 0]
    on_joint = model.actuator_trntype == int(mujoco.mjtTrn.mjTRN_JOINT)
    is_affine = (model.actuator_gaintype == int(mujoco.mjtGain.mjGAIN_FIXED)) & (
        model.actuator_biastype <= int(mujoco.mjtBias.mjBIAS_AFFINE)
    )
    is_plain = on_joint & is_affine & (model.actuator_dyntype == int(mujoco.mjtDyn.mjDYN_NONE))
    alone = [one for one in np.flatnonzero(is_plain) if np.count_nonzero(on_joint & (joints == joints[one])) == 1]
    return np.array([one for one in alone if model.jnt_type[joints[one]] > _BALL], int)


def _unmet_bodies(model: Any) -> set[tuple[int, int]]:
    """Genesis collides no two bodies that are welded, and none with those above it up to the first that has a joint."""
    pairs = set()
    for body in range(1, model.nbody):
        below = body
        while model.body_parentid[below] > 0:
            pairs.add((int(model.body_parentid[below]), body))
            if model.body_jntnum[below] > 0:
                break
            below = model.body_parentid[below]
    for weld in np.flatnonzero(model.eq_type == int(mujoco.mjtEq.mjEQ_WELD)):
        ends = [int(model.eq_obj1id[weld]), int(model.eq_obj2id[weld])]
        if model.eq_objtype[weld] == int(mujoco.mjtObj.mjOBJ_SITE):
            ends = model.site_bodyid[ends].tolist()
        pairs.add((min(ends), max(ends)))
    return pairs


class Translation:
    """`model` is the MjModel whose physics Genesis should have, and `notes` says how it differs from the file's."""

    def __init__(self, mjcf: Path | str, original: Any) -> None:
        """`mjcf` is a file or its text, and `original` is what MuJoCo compiles from it."""
        self.notes: list[str] = []
        self._absent: list[str] = []
        actuators = _taken_actuators(original)
        #: For each control of `model`, that of the original.
        self.controls: Array = getattr(original, "actuator_ctrladr", np.arange(original.nu))[actuators]
        spec = mujoco.MjSpec.from_file(str(mjcf)) if isinstance(mjcf, Path) else mujoco.MjSpec.from_string(mjcf)
        self._remove_elements(spec, original, actuators)
        self.model = spec.compile()
        self._clear_fields(self.model)
        self._set_options(self.model.opt)
        mujoco.mj_setConst(self.model, mujoco.MjData(self.model))
        if self._absent:
            self.notes.append(f"it has no {'; no '.join(self._absent)}")

    def _lack(self, feature: str, is_used: Any) -> None:
        if np.any(is_used):
            self._absent.append(feature)

    def _remove_elements(self, spec: Any, original: Any, actuators: Array) -> None:
        spec.compile()
        others = [one for number, one in enumerate(spec.actuators) if number not in actuators]
        if others:
            self.notes.append(
                f"{len(others)} of the {len(spec.actuators)} actuators get no control and no force, since "
                "it has one affine actuator for each hinge or slide"
            )
        self._lack("tendons", original.ntendon)
        self._lack("explicit pairs of geoms", original.npair)
        self._lack("flexes", original.nflex)
        self._lack("mocap bodies, so those stay in their place", original.nmocap)
        # Genesis refuses such an equality, and says so better than MuJoCo does of its missing tendon.
        others += [one for one in spec.equalities if int(one.type) > int(mujoco.mjtEq.mjEQ_JOINT)]
        groups: Iterable[Any] = (spec.sensors, others, spec.tendons, spec.pairs, spec.flexes, spec.tuples, spec.keys)
        for element in [element for group in groups for element in group]:
            spec.delete(element)
        if original.nkey > 0:
            spec.add_key(qpos=original.key_qpos[0], qvel=original.key_qvel[0], ctrl=original.key_ctrl[0, self.controls])
        for body in spec.bodies:
            body.mocap = False
        names = [body.name or f"body {number}" for number, body in enumerate(spec.bodies)]
        for body, name in list(zip(spec.bodies, names, strict=True))[1:]:
            body.name = name
        known = {(signature >> 16, signature & 0xFFFF) for signature in original.exclude_signature.tolist()}
        for first, second in sorted(_unmet_bodies(original) - known):
            spec.add_exclude(bodyname1=names[first], bodyname2=names[second])

    def _clear_fields(self, model: Any) -> None:
        extras = {"damping or armature of actuators": "actuator_damping actuator_dampingpoly actuator_armature"}
        for feature, names in (_ABSENT_FIELDS | extras).items():
            fields = [getattr(model, name) for name in names.split() if hasattr(model, name)]
            self._lack(feature, [values.any() for values in fields])
            for values in fields:
                values[:] = 0
        collides = (model.geom_contype | model.geom_conaffinity) != 0
        is_absent = np.isin(model.geom_type, _ABSENT_SHAPES)
        self._lack("height fields or SDFs from MJCF", is_absent & collides)
        model.geom_contype[is_absent] = model.geom_conaffinity[is_absent] = 0
        self._lack("limits on ball joints", model.jnt_limited[model.jnt_type == _BALL])
        model.jnt_limited[model.jnt_type == _BALL] = 0
        sprung = model.jnt_qposadr[(model.jnt_stiffness != 0) & (model.jnt_type > _BALL)]
        self._lack("springref", model.qpos_spring[sprung] != model.qpos0[sprung])
        model.qpos_spring[sprung] = model.qpos0[sprung]
        self._lack("inactive equalities", model.eq_active0 == 0)
        model.eq_active0[:] = 1
        if (model.geom_condim[collides] != 3).any() or (model.geom_friction[collides, 0] < LEAST_FRICTION).any():
            self.notes.append(f"a contact has three dimensions and a friction of at least {LEAST_FRICTION}")
        # MuJoCo holds an impedance to the same range, but only after it has mixed those of two geoms.
        impedances = model.geom_solimp[:, [0, 1, 3]]
        model.geom_solimp[:, [0, 1, 3]] = np.clip(impedances, mujoco.mjMINIMP, mujoco.mjMAXIMP)
        if (model.geom_solimp[:, [0, 1, 3]] != impedances)[collides].any():
            self.notes.append("each geom's solimp is held to 0.0001 to 0.9999 before two are mixed")
        model.geom_condim[:] = 3
        model.geom_friction[:, 0] = np.maximum(model.geom_friction[:, 0], LEAST_FRICTION)

    def _set_options(self, option: Any) -> None:
        self._lack("fluid forces", [option.density, option.viscosity])
        self._lack("PGS solver, and takes Newton's", option.solver == mujoco.mjtSolver.mjSOL_PGS)
        self._lack("disabled groups of actuators", option.disableactuator)
        is_unheeded = option.disableflags & ~_IDLE_FLAGS or option.enableflags or option.noslip_iterations
        if is_unheeded:
            self.notes.append("it reads none of the model's flags, and by default has neither sleeping nor no-slip")
        if option.solver == mujoco.mjtSolver.mjSOL_PGS:
            option.solver = mujoco.mjtSolver.mjSOL_NEWTON
        option.density = option.viscosity = 0
        option.disableactuator = option.enableflags = option.noslip_iterations = 0
        option.integrator = mujoco.mjtIntegrator.mjINT_EULER
        # The exclusions take the place of MuJoCo's filter of parents, and its collider is MPR.
        option.disableflags = int(_DISABLE.mjDSBL_FILTERPARENT) | int(_DISABLE.mjDSBL_NATIVECCD)
        option.ccd_tolerance = _PORTAL_TOLERANCE


def has_compound_body(model: Any) -> bool:
    """Whether a body has several geoms that collide."""
    return bool((np.bincount(model.geom_bodyid[(model.geom_contype | model.geom_conaffinity) != 0]) > 1).any())


def has_lone_free_body(model: Any) -> bool:
    """Whether a tree is one rigid body on a free joint."""
    return bool(((model.tree_dofnum == 6) & (model.jnt_type[model.dof_jntid[model.tree_dofadr]] == _FREE)).any())
