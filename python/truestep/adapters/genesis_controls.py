"""MuJoCo's controls and applied forces, as the commands of Genesis."""

import genesis as gs
import numpy as np

from ..arrays import Array, Arrays
from .engine import Unsupported
from .genesis_scene import Scene

_BIASED = 1


def actuated_dofs(model: Arrays) -> Array:
    if "actuator_trnid" not in model:
        return np.zeros(0, int)
    dofs: Array = model["jnt_dofadr"][model["actuator_trnid"][:, 0]]
    return dofs


def require_free_dofs(model: Arrays, state: Arrays) -> None:
    if "qfrc_applied" in state and state["qfrc_applied"][:, actuated_dofs(model)].any():
        raise Unsupported("Genesis has one command for each dof, so qfrc_applied must be 0 where there is an actuator")


def command(scene: Scene, model: Arrays, parameters: Arrays, inputs: Arrays) -> None:
    """A motor gets a force and a servo a target. `parameters` are those in which the worlds differ."""
    solver, dofs = scene.solver, actuated_dofs(model)
    force = np.array(inputs.get("qfrc_applied", np.zeros((scene.worlds, len(scene.dofs)))), np.float32)
    targets = []
    if len(dofs) > 0:
        limits = np.where(model["actuator_ctrllimited"], model["actuator_ctrlrange"].T, [[-np.inf], [np.inf]])
        ctrl = np.clip(inputs["ctrl"], *limits).astype(np.float32)
        gain = parameters.get("actuator_gainprm", model["actuator_gainprm"][None])[..., 0]
        bias = parameters.get("actuator_biasprm", model["actuator_biasprm"][None])
        force[:, dofs] = ctrl * gain * model["actuator_gear"][:, 0]
        is_servo = model["actuator_biastype"] == _BIASED
        by_velocity = is_servo & ~bias[..., :2].any(axis=(0, 2)) & (bias[..., 2] == -gain).all(axis=0)
        targets = [(solver.control_dofs_position, is_servo & ~by_velocity), (solver.control_dofs_velocity, by_velocity)]
    solver.control_dofs_force(force, scene.dofs)
    for control, chosen in targets:
        if chosen.any():
            control(np.ascontiguousarray(ctrl[:, chosen]), scene.dofs[dofs[chosen]])
    if "xfrc_applied" in inputs and inputs["xfrc_applied"].any():
        wrenches = inputs["xfrc_applied"][:, 1:].astype(np.float32)
        halves = (np.ascontiguousarray(half) for half in (wrenches[..., :3], wrenches[..., 3:]))
        solver.apply_links_external_wrench(*halves, scene.links[1:], ref=gs.link_ref_frame.link_COM)
