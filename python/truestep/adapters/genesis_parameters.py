"""Each world's own parameters, through the setters of Genesis, and what the engine derives from a model."""

from typing import Any

import numpy as np

from ..arrays import Array, Arrays
from .genesis_scene import Scene, get, view

_BIASED = 1
#: The fields of mjModel that have a setter.
BATCHED = "body_mass body_inertia dof_damping dof_armature geom_friction actuator_gainprm actuator_biasprm opt_gravity"
#: Genesis makes these itself, or has no use for them.
DERIVED = "body_subtreemass body_invweight0 dof_invweight0 dof_M0 actuator_acc0 stat_meaninertia"
_MUJOCO_TIME_CONSTANT = 0.02
# Genesis solves with M in float32 for an inverse weight, so the error follows the conditioning of M.
_WEIGHT_TOLERANCE = 1e-3
_SIMPLE_SLIDER = 2


def give_parameters(scene: Scene, model: Any, parameters: Arrays) -> None:
    solver = scene.solver
    own = {name: values.astype(np.float32) for name, values in parameters.items()}
    bodies = np.flatnonzero(model.body_weldid)
    if "body_mass" in own:
        solver.set_links_mass(own["body_mass"][:, bodies], scene.links[bodies])
    if "body_inertia" in own:
        diagonals = own["body_inertia"][:, bodies, :, None] * np.eye(3, dtype=np.float32)
        solver.set_links_inertia(diagonals, scene.links[bodies])
    if "dof_damping" in own:
        solver.set_dofs_damping(own["dof_damping"], scene.dofs)
    if "dof_armature" in own:
        solver.set_dofs_armature(own["dof_armature"], scene.dofs)
    if "opt_gravity" in own:
        solver.set_gravity(own["opt_gravity"])
    if "geom_friction" in own and (known := scene.geoms >= 0).any():
        # A world has only a factor of its own on the friction that all share.
        solver.set_geoms_friction(np.ones(np.count_nonzero(known), np.float32), scene.geoms[known])
        solver.set_geoms_friction_ratio(own["geom_friction"][:, known, 0], scene.geoms[known])
    driven, gears = scene.dofs[model.jnt_dofadr[model.actuator_trnid[:, 0]]], model.actuator_gear[:, 0]
    if "actuator_gainprm" in own:
        solver.set_dofs_act_gain(np.float32(gears * own["actuator_gainprm"][..., 0]), driven)
        # Genesis has made a limit on the force out of a motor's range of controls, which holds only for a gain of 1.
        joints, unlimited = model.actuator_trnid[:, 0], [[-np.inf], [np.inf]]
        of_actuator = np.where(model.actuator_forcelimited, np.sort(gears * model.actuator_forcerange.T, 0), unlimited)
        of_joint = np.where(model.jnt_actfrclimited[joints], model.jnt_actfrcrange[joints].T, unlimited)
        solver.set_dofs_force_range(*np.clip(of_actuator, *of_joint).astype(np.float32), driven)
    if "actuator_biasprm" in own:
        biases = np.moveaxis(own["actuator_biasprm"][..., :3], -1, 0) * (model.actuator_biastype == _BIASED)
        solver.set_dofs_act_bias(
            *(biases * [gears[None], gears[None] ** 2, gears[None] ** 2]).astype(np.float32), driven
        )


def inverse_weights(scene: Scene, world: int, model: Any, original: Any) -> Arrays:
    """The engine's own where they are near MuJoCo's. Any other stays MuJoCo's, so that its rows fail.

    Genesis either computes those of `model`, or copies those of `original`, which has all that the file has.
    """
    info, found = scene.solver.dyn_info, {}
    # For a body that only slides, MuJoCo takes 1/mass and Genesis the mean over three directions.
    slides = model.body_simple == _SIMPLE_SLIDER
    for name, field, places, is_own in (
        ("body_invweight0", info.links.invweight, scene.links, slides[:, None]),
        ("dof_invweight0", info.dofs.invweight, scene.dofs, slides[model.dof_bodyid]),
    ):
        own = (get(field)[world] if scene.solver.is_links_info_batched else get(field, 0))[places]
        is_near = [np.isclose(own, getattr(one, name), _WEIGHT_TOLERANCE, 0) for one in (model, original)]
        found[name] = np.where(np.any(is_near, axis=0) | is_own, own, getattr(model, name)).astype(np.float32)
    return found


def _as_taken(solref: Array, own: Array, default: float, floor: float) -> Array:
    """MuJoCo's model does not say whether its 0.02 s stood in the file, so the engine's `own` value decides that."""
    is_direct = solref[:, 0] <= 0
    is_unset = np.isclose(solref[:, 0], _MUJOCO_TIME_CONSTANT) & np.isclose(own, default)
    constants = np.maximum(np.where(is_direct | is_unset, default, solref[:, 0]), floor)
    return np.stack([constants, np.where(is_direct, 1, solref[:, 1])], axis=1)


def take_time_constants(scene: Scene, model: Any, default: float | None) -> None:
    """Gives the MjModel the `solref` of Genesis, whose `default` takes the place of MuJoCo's."""
    info, floor = scene.solver.dyn_info, 2 * model.opt.timestep
    default = 0 if default is None else max(default, floor)
    joints = get(info.joints.sol_params, 0)[scene.joints, 0]
    model.jnt_solref = _as_taken(model.jnt_solref, joints, max(default, floor), floor)
    model.dof_solref, model.dof_solimp = model.jnt_solref[model.dof_jntid], model.jnt_solimp[model.dof_jntid]
    equalities = view(info.equalities.sol_params).cpu().numpy()[np.argsort(scene.equalities), 0, 0]
    model.eq_solref = _as_taken(model.eq_solref, equalities, max(default, floor), floor)
    # The floor applies to the mean of two geoms, and not to each.
    model.geom_solref = _as_taken(model.geom_solref, get(info.geoms.sol_params, 0)[scene.geoms, 0], default, 0)
