"""The seeded ways in which a world is made to blow up. Each knows its cause, and the part that is at fault."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import mujoco
import numpy as np

from . import faults

_HINGE, _SLIDE, _FREE = (int(getattr(mujoco.mjtJoint, f"mjJNT_{name}")) for name in ("HINGE", "SLIDE", "FREE"))


@dataclass
class Plant:
    kind: str
    #: The part is named rightly if any of these names is given.
    names: list[str]
    stage: str = ""


@dataclass
class World:
    """A plant changes the model and the data of its world. `was_reset` says that its state is a new one."""

    model: Any
    data: Any
    random: np.random.Generator
    was_reset: bool = False
    #: Its data after `mj_forward`, which says what it touches.
    seen: Any = field(init=False)

    def __post_init__(self) -> None:
        self.seen = copy.copy(self.data)
        mujoco.mj_forward(self.model, self.seen)

    def pick(self, choices: Any) -> int:
        if len(choices) == 0:
            raise LookupError("the model has no such part")
        return int(self.random.choice(choices))

    def decades(self, low: float, high: float) -> float:
        return float(10 ** self.random.uniform(low, high))

    def hinge(self) -> int:
        return self.pick(np.flatnonzero(self.model.jnt_type == _HINGE))

    def inertia(self, joint: int) -> float:
        """With the damping that the step takes implicitly."""
        dof = self.model.jnt_dofadr[joint]
        return float(1 / self.model.dof_invweight0[dof] + self.model.opt.timestep * self.model.dof_damping[dof])

    def of_joint(self, joint: int) -> list[str]:
        return [self.model.joint(joint).name or self.model.body(self.model.jnt_bodyid[joint]).name]

    def of_body(self, body: int) -> list[str]:
        return [self.model.body(body).name or self.model.joint(self.model.body_jntadr[body]).name]

    def of_geom(self, geom: int) -> list[str]:
        return [self.model.geom(geom).name or self.model.body(self.model.geom_bodyid[geom]).name]

    def touching_geom(self) -> int:
        geoms = self.seen.contact.geom[self.seen.contact.dist < 0].ravel()
        return self.pick(geoms[self.model.body_weldid[self.model.geom_bodyid[geoms]] > 0])

    def reset(self) -> None:
        mujoco.mj_resetDataKeyframe(self.model, self.data, 0)
        self.data.qvel = self.random.normal(0, 0.05, self.model.nv)
        self.was_reset = True

    def random_pose(self, overshoot: float) -> None:
        """Joints go anywhere in their ranges and so much past them, and a base sinks by up to its height."""
        model, data = self.model, self.data
        self.reset()
        for joint, (kind, place) in enumerate(zip(model.jnt_type, model.jnt_qposadr, strict=True)):
            if model.jnt_limited[joint] and kind >= _SLIDE:
                low, high = model.jnt_range[joint]
                data.qpos[place] = np.clip(
                    self.random.uniform(2 * low - high, 2 * high - low), low - overshoot, high + overshoot
                )
            elif kind == _FREE:
                data.qpos[place + 2] *= self.random.uniform(0, 1)
            elif kind == _SLIDE and abs(model.jnt_axis[joint, 2]) == 1:
                data.qpos[place] -= self.random.uniform(0, 1) * model.body_pos[model.jnt_bodyid[joint], 2]
        mujoco.mj_forward(model, data)


def _not_finite(world: World) -> float:
    return float(world.random.choice([np.nan, np.inf, -np.inf]))


def nan_control(world: World) -> Plant:
    actuator = world.pick(np.arange(world.model.nu))
    world.data.ctrl[actuator] = np.nan
    on_joint = world.model.actuator_trntype[actuator] == int(mujoco.mjtTrn.mjTRN_JOINT)
    joint = world.of_joint(world.model.actuator_trnid[actuator, 0]) if on_joint else []
    return Plant("nan-control", [world.model.actuator(actuator).name, *joint])


def nan_force(world: World) -> Plant:
    joint = world.hinge()
    world.data.qfrc_applied[world.model.jnt_dofadr[joint]] = _not_finite(world)
    return Plant("nan-force", world.of_joint(joint))


def huge_torque(world: World) -> Plant:
    joint = world.hinge()
    kick = world.decades(2.5, 6) / world.model.opt.timestep
    world.data.qfrc_applied[world.model.jnt_dofadr[joint]] = kick * world.inertia(joint)
    return Plant("huge-torque", world.of_joint(joint))


def huge_push(world: World) -> Plant:
    body = int(world.model.jnt_bodyid[world.hinge()])
    size = world.decades(2, 5) * world.model.body_subtreemass[body] / world.model.opt.timestep
    world.data.xfrc_applied[body, :3] = size * world.random.normal(size=3)
    return Plant("huge-push", world.of_body(body))


def nan_mass(world: World) -> Plant:
    body = int(world.model.jnt_bodyid[world.hinge()])
    world.reset()
    world.model.body_mass[body] = np.nan
    return Plant("nan-mass", world.of_body(body))


def stiff_spring(world: World) -> Plant:
    joint = world.hinge()
    world.reset()
    world.model.jnt_stiffness[joint] = world.decades(0.8, 2.5) * world.inertia(joint) / world.model.opt.timestep**2
    return Plant("stiff-spring", world.of_joint(joint))


def negative_damper(world: World) -> Plant:
    joint = world.hinge()
    dof = world.model.jnt_dofadr[joint]
    world.reset()
    world.model.dof_damping[dof] = (
        -world.decades(-0.8, -0.3) / world.model.dof_invweight0[dof] / world.model.opt.timestep
    )
    return Plant("negative-damper", world.of_joint(joint))


def strong_servo(world: World) -> Plant:
    model = world.model
    is_servo = (model.actuator_biastype == int(mujoco.mjtBias.mjBIAS_AFFINE)) & (model.actuator_trntype == 0)
    actuator = world.pick(np.flatnonzero(is_servo))
    joint, order = int(model.actuator_trnid[actuator, 0]), world.pick([1, 2])
    world.reset()
    model.actuator_forcerange[actuator] = model.jnt_actfrcrange[joint] = -1e30, 1e30
    gain = (
        world.decades(0.8, 2)
        * world.inertia(joint)
        / model.opt.timestep ** (3 - order)
        / model.actuator_gear[actuator, 0] ** 2
    )
    model.actuator_biasprm[actuator, order] = -gain
    return Plant("strong-servo", [model.actuator(actuator).name, *world.of_joint(joint)])


def deep_reset(world: World) -> Plant:
    """The geom is stiff, but a step can carry it: at an ordinary depth its contact is stable."""
    model, data = world.model, world.data
    for _ in range(100):
        world.random_pose(0)
        if data.ncon > 0 and data.contact.dist.min() < -0.04:
            geoms = data.contact.geom[data.contact.dist.argmin()]
            geom = world.pick(geoms[model.body_weldid[model.geom_bodyid[geoms]] > 0])
            model.geom_solref[geom] = -world.random.uniform(1.5, 3) / model.opt.timestep**2, -0.2 / model.opt.timestep
            return Plant("deep-reset", world.of_geom(geom))
    raise LookupError("no pose is deep")


def crowded_pose(world: World) -> Plant:
    world.random_pose(0.01)
    return Plant("crowded-pose", ["njmax"])


def ice(world: World) -> Plant:
    world.touching_geom()
    world.model.geom_friction[:, 0] = world.model.pair_friction[:, :2] = world.decades(-5, -4)
    world.data.qvel += world.random.normal(0, 0.3, world.model.nv)
    world.was_reset = True
    return Plant("ice", [name for geom in range(world.model.ngeom) for name in world.of_geom(geom)])


def heavy_limb(world: World) -> Plant:
    """A body that is far heavier than those which carry it."""
    model = world.model
    body = world.pick([body for body in model.jnt_bodyid if model.body_dofnum[model.body_parentid[body]] > 0])
    world.reset()
    factor = world.decades(8, 10)
    model.body_mass[body] *= factor
    model.body_inertia[body] *= factor
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return Plant("heavy-limb", world.of_body(body))


def _fault_in(stage: str) -> Callable[[World], Plant]:
    def plant(world: World) -> Plant:
        if stage in ("collision", "rows"):
            place = world.touching_geom()
            names, size = world.of_geom(place), world.decades(2, 3.5)
        else:
            joint = world.hinge()
            place, names, size = world.model.jnt_dofadr[joint], world.of_joint(joint), world.decades(2.3, 4)
        world.model.opt.magnetic = faults.mark(stage, place, size)
        return Plant(f"wrong-{stage}", names, stage)

    return plant


PLANTS: dict[str, list[Callable[[World], Plant]]] = {
    "bad-input": [nan_control, nan_force, huge_torque, huge_push, nan_mass],
    "unstable-model": [stiff_spring, strong_servo, negative_damper],
    "deep-contact": [deep_reset],
    "capacity": [crowded_pose],
    "beyond-float32": [ice, heavy_limb],
    "fault": [_fault_in(stage) for stage in faults.STAGES],
}
