"""One robot's batch under MuJoCo Warp, with a recorder, and a plant in each world but the sound ones."""

import copy
from pathlib import Path
from typing import Any

import mujoco
import mujoco_warp as mjw
import numpy as np
from truestep.adapters.engine import field_of
from truestep.adapters.mujoco_warp import MujocoWarp
from truestep.adapters.warp_model import put_parameters
from truestep.recorder import attach

from . import faults
from .plants import PLANTS, Plant, World

_PLANTED = (
    "body_mass body_inertia body_subtreemass body_invweight0 dof_invweight0 dof_damping jnt_stiffness jnt_actfrcrange "
    f"actuator_biasprm actuator_forcerange geom_solref geom_friction pair_friction {faults.MARKS}"
)
_INPUTS = ("ctrl", "qfrc_applied", "xfrc_applied")
_SECONDS_BEFORE, _STEPS_AFTER, _STEPS_OF_A_CONTROL = 0.4, 120, 25
_SOUND_WORLDS = 4


class Batch:
    def __init__(self, engine: MujocoWarp, causes: list[str], random: np.random.Generator) -> None:
        self._engine, self._model, self._random = engine, engine.compiled, random
        self._causes = [*causes, *["none"] * _SOUND_WORLDS]
        worlds = len(self._causes)
        own = {name: np.array(getattr(*field_of(self._model, name))) for name in _PLANTED.split()}
        self._parameters = {name: np.stack([values] * worlds) for name, values in own.items() if values.size > 0}
        put_parameters(engine.m, self._model, self._parameters)
        state = {name: np.stack([engine.start[name]] * worlds) for name in ("qpos", "qvel")}
        engine.reset(state | {"qvel": state["qvel"] + random.normal(0, 0.05, state["qvel"].shape)})
        self.d = engine.d
        self._held = np.zeros(worlds, bool)

    def run(self, steps: int) -> int:
        """Returns the most rows of any world."""
        model, most = self._model, 0
        for step in range(steps):
            if model.nu > 0 and step % _STEPS_OF_A_CONTROL == 0:
                halves = np.where(model.actuator_ctrllimited, np.ptp(model.actuator_ctrlrange, axis=1) / 2, 1)
                drawn = self._engine.start["ctrl"] + 0.3 * halves * self._random.uniform(-1, 1, self.d.ctrl.shape)
                self.d.ctrl.numpy()[~self._held] = drawn[~self._held]
            mjw.step(self._engine.m, self.d)
            most = max(most, self.d.nefc.numpy().max())
        return most

    def _plant_in(self, number: int, cause: str) -> Plant | None:
        for _ in range(8):
            model = copy.copy(self._model)
            data = mujoco.MjData(model)
            for name in ("qpos", "qvel", "ctrl"):
                setattr(data, name, getattr(self.d, name).numpy()[number])
            world = World(model, data, self._random)
            try:
                plant = PLANTS[cause][self._random.integers(len(PLANTS[cause]))](world)
            except LookupError:
                continue
            for name in (*_INPUTS, *(("qpos", "qvel", "qacc_warmstart") if world.was_reset else ())):
                getattr(self.d, name).numpy()[number] = getattr(data, name)
            for name, values in self._parameters.items():
                values[number] = getattr(*field_of(model, name))
            self._held[number] = plant.kind == "nan-control"
            return plant
        return None

    def record(self, folder: Path) -> list[dict[str, Any]]:
        """An entry for each world, with its file if it was recorded."""
        with attach(self._model, self._engine.m, self.d, folder=folder, files=4 * len(self._causes)) as recorder:
            self.run(self.steps_before)
            unplanted = len(recorder.flush())
            plants = [
                self._plant_in(i, cause) if cause != "none" else Plant("sound", [])
                for i, cause in enumerate(self._causes)
            ]
            put_parameters(self._engine.m, self._model, self._parameters)
            self.run(_STEPS_AFTER)
        entries = []
        for number, (cause, plant) in enumerate(zip(self._causes, plants, strict=True)):
            own = [path for path in recorder.paths if f"-world{number}-" in path.name]
            # A world that was in trouble before its plant has a cause that is not known.
            if plant is not None and (not own or own[0] not in recorder.paths[:unplanted]):
                entries.append({"planted": cause, "file": str(own[0]) if own else None} | vars(plant))
        return entries

    @property
    def steps_before(self) -> int:
        return round(_SECONDS_BEFORE / float(self._model.opt.timestep))


def record_robot(path: Path, folder: Path, seed: int, worlds_of_a_cause: int) -> list[dict[str, Any]]:
    random = np.random.default_rng([seed, *path.name.encode()])
    engine = MujocoWarp(path, "cpu")
    # A world that explodes must not fill a buffer first.
    engine.start |= {"nconmax": 2 * engine.start["nconmax"]}
    # Many plants of these causes do not blow up, and only those that do are counted.
    tries = {"bad-input": 2, "unstable-model": 2, "deep-contact": 3, "capacity": 0}
    causes = [cause for cause in PLANTS for _ in range(worlds_of_a_cause * tries.get(cause, 1))]
    entries = Batch(engine, causes, random).record(folder)
    # The buffer has a little more room than sound worlds need.
    probe = Batch(engine, ["none"] * 16, random)
    engine.start |= {"njmax": np.array(max(probe.run(probe.steps_before + _STEPS_AFTER) + 8, 16))}
    return entries + Batch(engine, ["capacity"] * 4 * worlds_of_a_cause, random).record(folder / "tight")
