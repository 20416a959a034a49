"""How the releases of MuJoCo Warp differ, from 3.8.1 on.

A checkout between two releases has the number of the earlier one. So a difference is told by a field of the engine's
types where there is one, and by the number only where there is none.
"""

import copy
import dataclasses
from pathlib import Path
from typing import Any

import mujoco
import mujoco_warp as mjw
import numpy as np
import tomllib
import warp as wp

from .. import _core
from ..arrays import Array, Arrays
from . import geometry
from .compiled_engine import release_of
from .engine import Unsupported, mass_slots
from .warp_data import get, put, read

#: The rules that MuJoCo Warp took in another release than MuJoCo. It has always had those of 3.8.
_OWN_RELEASES = {
    "no-rigid-contact": (3, 8),  # MuJoCo 3.15
    "static-gravity": (3, 8),  # MuJoCo 4.0
    "gyroscopic-children": (3, 16),  # MuJoCo 3.14
    "site-orientation": (3, 16),  # MuJoCo 3.15
    "capsule-overlap": (4, 0),  # MuJoCo 3.17
    "clamped-control-slope": (4, 1),  # MuJoCo 3.13
    "pulling-cable": (4, 2),  # MuJoCo 4.1
}
#: The rules that came when a field of the Model went.
_FORMER_FIELDS = {"trace-scale": "stat", "equal-solmix": "geom_solmix"}
_TAKE_MASS = ("mass-factor", "mass-solve", "hessian", "solve", "integrate")
_OLDEST_DIALECT = (3, 12)
_SHORTER_WAY_ROUND = (3, 16)
_HAGER_ZHANG = (4, 1)
_ASKS_FOR_DAMPING = (4, 2)


def _installed_version() -> str:
    """A checkout on the module path would otherwise report the release that is installed beside it."""
    project = Path(mjw.__file__).parents[1] / "pyproject.toml"
    if project.exists():
        return str(tomllib.loads(project.read_text())["project"]["version"])
    return str(mjw.__version__)


VERSION = _installed_version()
_RELEASE = release_of(VERSION)
#: The conventions that only some releases have.
NOTES = ("the Euler step solves with M even if no joint is damped",) if _RELEASE < _ASKS_FOR_DAMPING else ()


def _has(kind: Any, name: str) -> bool:
    return any(field.name == name for field in dataclasses.fields(kind))


def require_known_release() -> None:
    if _RELEASE < (3, 8) or VERSION.startswith("3.8.0"):
        raise Unsupported(f"MuJoCo Warp {VERSION} is too old, since the adapter follows 3.8.1 and later")


def _rules_of_mujoco(version: str) -> int:
    return _core.rules("mujoco-{}.{}".format(*max(release_of(version), _OLDEST_DIALECT)))


def _own_rules(given: int) -> int:
    """`given` are those of the MuJoCo that has compiled the model, with the model's options."""
    own, theirs = _rules_of_mujoco(VERSION), _rules_of_mujoco(mujoco.mj_versionString())
    followed = {name: since <= _RELEASE for name, since in _OWN_RELEASES.items()}
    followed |= {name: not _has(mjw.Model, field) for name, field in _FORMER_FIELDS.items()}
    for name, follows in followed.items():
        own = own | _core.rules(name) if follows else own & ~_core.rules(name)
    gained, lost = own & ~theirs, theirs & ~own
    return (given | gained) & ~lost


def _has_lone_free_body(model: Any) -> bool:
    bodies = model.jnt_bodyid[model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE)]
    is_whole_tree = model.tree_dofnum[model.body_treeid[bodies]] == 6
    return bool((is_whole_tree & (model.body_subtreemass[bodies] == model.body_mass[bodies])).any())


def _has_servo_on_rotation(model: Any) -> bool:
    kinds, targets = model.actuator_trntype, model.actuator_trnid
    on_joint = kinds <= int(mujoco.mjtTrn.mjTRN_JOINTINPARENT)
    on_ball = on_joint & np.isin(targets[:, 0], np.flatnonzero(model.jnt_type == int(mujoco.mjtJoint.mjJNT_BALL)))
    between_sites = (kinds == int(mujoco.mjtTrn.mjTRN_SITE)) & (targets[:, 1] >= 0)
    turns = on_ball | between_sites & ~model.actuator_gear[:, :3].any(axis=1)
    is_servo = model.actuator_biastype == int(mujoco.mjtBias.mjBIAS_AFFINE)
    return bool((turns & is_servo & (model.actuator_gainprm[:, 0] == -model.actuator_biasprm[:, 1])).any())


def _older_physics(model: Any) -> dict[str, list[str]]:
    """By stage, where this MjModel meets physics of the engine that no dialect has."""
    found = {}
    is_fast = model.opt.integrator == mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    if is_fast and not _has(mjw.Model, "body_is_free") and _has_lone_free_body(model):
        found["integrate"] = ["a lone free body under implicitfast, whose bias force is explicit before release 3.13"]
    if _RELEASE < _SHORTER_WAY_ROUND and _has_servo_on_rotation(model):
        found["dynamics"] = ["a servo on a rotation, which may take the longer way round before release 3.16"]
    if _RELEASE < (3, 10) and (model.geom_gap.any() or model.pair_gap.any()):
        found["collision"] = found["rows"] = ["a gap, which is taken off the margin before release 3.10"]
    return found


def _solves_without_damping(model: Any, asks: bool) -> bool:
    """Whether the Euler step solves for its acceleration, and so rounds it again, though no joint is damped."""
    flags = int(mujoco.mjtDisableBit.mjDSBL_EULERDAMP) | int(mujoco.mjtDisableBit.mjDSBL_DAMPER)
    is_implicit = model.opt.integrator == mujoco.mjtIntegrator.mjINT_EULER and not model.opt.disableflags & flags
    return bool((_RELEASE < _ASKS_FOR_DAMPING or not asks) and is_implicit and not model.dof_damping.any())


def with_own_physics(
    model: Any, arrays: Arrays, uncovered: dict[str, list[str]], asks_for_damping: bool
) -> tuple[Arrays, dict[str, list[str]]]:
    """The stages' arrays of an MjModel and what they do not cover, for this release of the engine.

    The newest asks whether any world is damped, unless it runs without conditional graphs.
    """
    older = {stage: [*uncovered.get(stage, ()), *features] for stage, features in _older_physics(model).items()}
    own = {"rules": np.array(_own_rules(int(arrays.get("rules", 0))), np.int32)}
    if _solves_without_damping(model, asks_for_damping) and "dof_dampingpoly" not in arrays:
        # The reference takes the same route if the model has polynomial dampers, and these give no force.
        own["dof_dampingpoly"] = np.zeros((model.nv, 2), np.float32)
    return arrays | own, uncovered | older


def with_options(m: Any, **options: Any) -> Any:
    """A Model that shares its arrays with `m`. Some releases have attributes that are no fields, so it is copied."""
    own = copy.copy(m)
    own.opt = copy.copy(m.opt)
    for name, value in options.items():
        setattr(own.opt, name, value)
    return own


def give_tolerance(m: Any, d: Any) -> None:
    """Before 3.17, the solve of a model with sleeping has its own tolerance in the Data, scaled for its padding."""
    if hasattr(d, "ctol") and d.ctol.size > 0:
        put(d.ctol, get(m.opt.tolerance)[:1] * m.nv / d.nvmax_pad)


def newton_context(m: Any, d: Any) -> Any:
    """The solver's own arrays. The function that makes them is private before 4.1."""
    from mujoco_warp._src import solver

    if m.opt.solver != mjw.SolverType.NEWTON or hasattr(solver, "_use_h_perm") and solver._use_h_perm(m):
        raise Unsupported("for this model the engine has no Hessian in the order of the dofs")
    return (getattr(solver, "create_solver_context", None) or solver._create_solver_context)(m, d)


def require_cones_in_hessian(m: Any) -> None:
    from mujoco_warp._src import solver

    if hasattr(solver, "_incremental_elliptic") and solver._incremental_elliptic(m):
        raise Unsupported("for this model the engine adds the cones to H only inside its factorisation")


def read_solution(m: Any, context: Any) -> Array:
    """H⁻¹ times the gradient. From 3.10.0.3 on, Newton's solver keeps only the search, which has the other sign."""
    return get(context.Mgrad)[:, : m.nv] if context.Mgrad.size > 0 else -get(context.search)


def read_frames(d: Any) -> Arrays:
    """The Data has matrices before 4.1, and quaternions since."""
    if hasattr(d, "ximat"):
        return {name: frames.reshape(d.nworld, -1, 9) for name, frames in read(d, "ximat geom_xmat").items()}
    return {name.replace("quat", "mat"): geometry.matrices_of(q) for name, q in read(d, "xiquat geom_xquat").items()}


def read_mass(model: Arrays, d: Any) -> Array:
    """Before 3.10 it may be dense. Before 3.9 it is `qM`, whose sparse rows go from the diagonal to the root."""
    stored = get(d.M if hasattr(d, "M") else d.qM)
    if stored.ndim == 2:
        return stored
    rows, columns = mass_slots(model)
    if stored.shape[1] > 1:
        return stored[:, rows, columns]
    if hasattr(d, "M"):
        return stored[:, 0]
    depths = np.bincount(mass_slots(model | {"dof_simplenum": 0 * model["dof_simplenum"]})[0])
    entries: Array = stored[:, 0, (np.cumsum(depths) - depths)[rows] + depths[rows] - depths[columns]]
    return entries


def require_sparse_mass(stage: str, d: Any) -> None:
    """Only that can be written."""
    if stage in _TAKE_MASS and (not hasattr(d, "M") or d.M.ndim > 2):
        raise Unsupported("the adapter cannot write M as it is stored before release 3.10")


def silence_warp() -> None:
    if hasattr(wp, "LOG_WARNING"):
        wp.config.log_level = wp.LOG_WARNING
    else:
        wp.config.quiet = True


def factor_places(m: Any) -> Array:
    """For each dof, the address of its tree's block in qLD, or -1 if the tree is sparse, or -2 if it is diagonal."""
    if hasattr(m, "qLD_dof_dense"):
        raise Unsupported("the adapter does not know how the factor of M is stored before release 3.10.0.3")
    return get(m.qLD_block_adr)


def write_geom_frames(d: Any, matrices: Array) -> None:
    if hasattr(d, "geom_xmat"):
        put(d.geom_xmat, matrices.reshape(d.nworld, -1, 3, 3))
    else:
        put(d.geom_xquat, geometry.quaternions_of(matrices))


def solver_rules(m: Any, d: Any) -> dict[str, Any]:
    """The options of `solve` that the engine has no option for."""
    # The value 1 of cg_rule is Polak and Ribière's.
    rules = {"start_rule": 1, "cg_rule": _RELEASE < _HAGER_ZHANG, "islands": getattr(d, "island_order", False)}
    if hasattr(d, "iqacc"):
        # Up to 3.10.0.1 each island has a solve of its own.
        rules["islands"] = m.ntree > 1 and not m.opt.disableflags & int(mujoco.mjtDisableBit.mjDSBL_ISLAND)
    return rules | ({"meaninertia": m.stat.meaninertia} if hasattr(m, "stat") else {})
