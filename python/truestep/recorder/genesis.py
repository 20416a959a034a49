"""The recorder for Genesis. It works on the solver's own memory, through PyTorch."""

from functools import reduce
from pathlib import Path
from typing import Any

import genesis as gs
import mujoco
import numpy as np
import torch

from .. import _core, compiled
from ..adapters.genesis_scene import get, start_genesis, synchronize, view
from ..arrays import Array, Arrays
from .genesis_model import SceneModel
from .recorder import BLOWN_UP, OVERFLOWED, Recorder, Settings
from .recording import Recording, speed_limits

#: The fields of the solver's dyn_info that make a world's model.
_INFO = {
    "links": "pos quat inertial_pos inertial_quat inertial_i inertial_mass",
    "joints": "pos sol_params",
    "dofs": "stiffness armature damping frictionloss motion_ang motion_vel limit act_gain act_bias force_range",
    "geoms": "friction sol_params",
}
#: These have a row for each world in every scene.
_OWN = {
    "qpos0": "rigid_info.qpos0",
    "friction_ratio": "dyn_state.geoms.friction_ratio",
    "link_pos": "dyn_state.links.pos",
    "link_quat": "dyn_state.links.quat",
}
_BEFORE = {
    "qpos": "rigid_info.qpos",
    "qvel": "dyn_state.dofs.vel",
    "qacc_warmstart": "constraint_solver.constraint_state.qacc_ws",
    **{name: f"dyn_state.dofs.{name}" for name in ("ctrl_mode", "ctrl_force", "ctrl_pos", "ctrl_vel")},
    **{name: f"dyn_state.links.cfrc_applied_{name}" for name in ("vel", "ang")},
}
_AFTER = {
    "qpos_next": "rigid_info.qpos",
    "qvel_next": "dyn_state.dofs.vel",
    "qacc": "constraint_solver.constraint_state.qacc",
    "qf_applied": "dyn_state.dofs.qf_applied",
}
#: The option that sizes each buffer, and where the collider keeps that size.
_BUFFERS = {
    "OVERFLOW_CANDIDATE_CONTACTS": ("multiplier_collision_broad_phase", None),
    "OVERFLOW_COLLISION_PAIRS": ("max_collision_pairs", "max_candidate_contacts"),
    "OVERFLOW_CONTACTS": ("max_contacts", "max_contacts"),
}
_ERRORS = gs.utils.array_class.ErrorCode


def _unpack(values: Array, tensors: dict[str, Any]) -> Arrays:
    ends = np.cumsum([tensor[0].numel() for tensor in tensors.values()])
    parts = zip(tensors.items(), np.split(values, ends[:-1], axis=-1), strict=True)
    return {name: own.reshape(*values.shape[:-1], *tensor.shape[1:]) for (name, tensor), own in parts}


class GenesisRecorder(Recorder):
    def __init__(self, settings: Settings, scene: Any) -> None:
        if not scene.is_built:
            raise _core.InputError("the scene has to be built before a recorder is attached")
        self._solver = solver = scene.rigid_solver
        if "substep" in vars(solver):
            raise _core.InputError("this scene has a recorder already")
        if solver.n_dofs == 0:
            raise _core.InputError("the scene has no rigid body that can move")
        device = start_genesis(None)
        self._description = (
            f"Genesis {gs.__version__} ({torch.cuda.get_device_name() + ', ' if device != 'cpu' else ''}{device})"
        )
        self._scene = SceneModel(solver)
        super().__init__(settings, "genesis")
        self._usual = Recording.of_model(self._scene.model, "genesis", self._description)
        self._before, self._after, self._own = map(self._views, (_BEFORE, _AFTER, _OWN))
        batched = {
            kind: names for kind, names in _INFO.items() if getattr(solver._options, f"batch_{kind}_info", False)
        }
        self._own |= self._views(
            {f"{kind}.{name}": f"dyn_info.{kind}.{name}" for kind, names in batched.items() for name in names.split()}
        )
        self._own["gravity"] = view(solver.rigid_info.gravity)
        self._errors = view(solver._errno)
        limits = speed_limits(self._scene.model, settings.speed_limit)[np.argsort(self._scene.dofs)]
        self._limits = torch.tensor(limits, device=gs.device)

        def zeros(*shape: int, kind: Any = torch.int64) -> Any:
            return torch.zeros(shape, dtype=kind, device=gs.device)

        worlds = len(self._errors)
        self._split, rest, parameters = (
            sum(one[0].numel() for one in own.values()) for own in (self._before, self._after, self._own)
        )
        self._ring = zeros(worlds, settings.steps, self._split + rest, kind=torch.float32)
        # The slot after the last takes the copies of sound steps, since nothing may wait to see whether one is needed.
        self._slots = zeros(settings.files + 1, self._ring[0].numel() + parameters, kind=torch.float32)
        self._headers, self._claims = zeros(settings.files + 1, 3), zeros(2)
        self._recorded, self._sound, self._last_errors = zeros(worlds), zeros(worlds), torch.zeros_like(self._errors)
        self._claimed = torch.zeros(2, dtype=torch.int64, pin_memory=device != "cpu")
        self._steps = 0
        self.bytes = self._ring.nbytes + self._slots.nbytes
        self._substep, solver.substep = solver.substep, self._recorded_substep
        self._open()

    def _views(self, paths: dict[str, str]) -> dict[str, Any]:
        """With the worlds first."""
        return {
            name: view(reduce(getattr, path.split("."), self._solver)).movedim(1, 0) for name, path in paths.items()
        }

    def _recorded_substep(self, number: int) -> None:
        self._write_claimed_slots()
        record = self._ring[:, self._steps % self.settings.steps]
        record[:, : self._split] = torch.cat([one.flatten(1) for one in self._before.values()], dim=1)
        self._substep(number)
        record[:, self._split :] = torch.cat([one.flatten(1) for one in self._after.values()], dim=1)
        self._steps += 1
        self._freeze_first_in_trouble()

    def _freeze_first_in_trouble(self) -> None:
        errors = self._errors & ~self._last_errors
        self._last_errors.copy_(self._errors)
        overflows = sum(int(_ERRORS[name]) for name in _BUFFERS)
        is_sound = (self._after["qvel_next"].abs() < self._limits).all(dim=1) & self._after["qpos_next"].isfinite().all(
            dim=1
        )
        may_overflow = self._claims[1] < self.settings.files_of_overflows
        trouble = (~is_sound | (errors & ~overflows != 0)) * BLOWN_UP + (
            (errors & overflows != 0) & may_overflow
        ) * OVERFLOWED
        self._sound = (self._sound + 1) * (trouble == 0)
        self._recorded *= self._sound != self.settings.steps
        fresh = trouble * ((self._recorded & BLOWN_UP == 0) & (trouble != self._recorded))
        self._recorded |= trouble
        world = (fresh != 0).to(torch.int8).argmax(dim=0, keepdim=True)
        takes_slot = (fresh[world] != 0) & (self._claims[0] < self.settings.files)
        slot = torch.where(takes_slot, self._claims[0], self.settings.files)
        self._slots[slot] = torch.cat([one[world].flatten(1) for one in (self._ring, *self._own.values())], dim=1)
        self._headers[slot] = torch.stack([world, torch.full_like(world, self._steps), errors[world]], dim=1)
        self._claims += torch.cat([takes_slot, takes_slot & (fresh[world] == OVERFLOWED)])
        self._claimed.copy_(self._claims, non_blocking=True)

    def _inputs_in(self, model: Any, steps: Arrays) -> Arrays:
        """Its commands as MuJoCo's controls and applied forces."""
        scene = self._scene
        of = {name: values[:, scene.dofs[scene.driven]] for name, values in steps.items() if name.startswith("ctrl_")}
        gains, slopes = model.actuator_gainprm[:, 0], model.actuator_biasprm[:, 2]
        targets = of["ctrl_pos"] - of["ctrl_vel"] * np.divide(slopes, gains, out=np.zeros_like(gains), where=gains != 0)
        modes = [of["ctrl_mode"] == int(mode) for mode in (gs.CTRL_MODE.POSITION, gs.CTRL_MODE.VELOCITY)]
        forces = steps["qf_applied"][:, scene.dofs]
        forces[:, scene.driven] = 0
        # Genesis keeps a wrench with the other sign, and about the centre of mass of its whole tree.
        wrenches, data = np.zeros((len(forces), model.nbody, 6)), mujoco.MjData(model)
        wrenches[:, 1:] = -np.concatenate([steps["vel"], steps["ang"]], axis=-1)[:, scene.links]
        for wrench, qpos in zip(wrenches, steps["qpos"][:, scene.positions], strict=True):
            data.qpos = qpos
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            arms = np.nan_to_num(data.xipos - data.subtree_com[model.body_rootid])
            wrench[:, 3:] -= np.cross(arms, np.nan_to_num(wrench[:, :3]))
        inputs = {"qfrc_applied": forces, "xfrc_applied": wrenches}
        return inputs | ({"ctrl": np.select(modes, [targets, of["ctrl_vel"]], of["ctrl_force"])} if model.nu else {})

    def _recording_in(self, slot: int) -> Recording:
        scene, length, usual = self._scene, self.settings.steps, self._usual
        world, taken, errors = self._headers[slot].tolist()
        ring, own = np.split(self._slots[slot].cpu().numpy(), [self._ring[0].numel()])
        steps = _unpack(
            ring.reshape(length, -1)[np.arange(max(taken - length, 0), taken) % length], self._before | self._after
        )
        # The model has the actuators of the last step.
        first = np.flatnonzero(np.r_[True, (steps["ctrl_mode"] != steps["ctrl_mode"][-1]).any(axis=1)])[-1]
        steps = {name: values[first:] for name, values in steps.items()}
        info, parameters = self._solver.dyn_info, _unpack(own, self._own)
        for kind, names in _INFO.items():
            parameters = {
                f"{kind}.{name}": get(getattr(getattr(info, kind), name), 0) for name in names.split()
            } | parameters
        model = scene.of_world(parameters, steps["ctrl_mode"][-1])
        arrays, uncovered = compiled.step_model(model)
        recording = Recording(
            arrays,
            usual.start,
            usual.names,
            uncovered | scene.uncovered,
            "genesis",
            self._description,
            world,
            speed_limit=self.settings.speed_limit,
        )
        recording.unknown["stages"] = (
            "a recording of Genesis has no contacts and no rows, and its model has MuJoCo's physics"
        )
        for name, (option, size) in _BUFFERS.items():
            if errors & _ERRORS[name]:
                room = (
                    view(getattr(self._solver.collider.collider_info, size))
                    if size
                    else getattr(self._solver._options, option)
                )
                recording.overflow = option, int(room), 0
        state = {name: steps[name][:, scene.positions] for name in ("qpos", "qpos_next")}
        state |= {name: steps[name][:, scene.dofs] for name in ("qvel", "qvel_next", "qacc", "qacc_warmstart")}
        if errors and recording.overflow is None:
            # Genesis flags a step that is not finite, and keeps the state from before it.
            state["qvel_next"][-1] = np.nan
        recording.take_steps(state | self._inputs_in(model, steps), taken - len(state["qpos"]))
        return recording

    def _write_claimed_slots(self) -> None:
        while len(self.paths) < int(self._claimed[0]):
            self._write(self._recording_in(len(self.paths)))

    def flush(self) -> list[Path]:
        if gs._initialized:
            synchronize()
            self._write_claimed_slots()
        return list(self.paths)

    def _detach(self) -> None:
        del self._solver.substep
