"""What an adapter provides."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from ..arrays import Array, Arrays
from ..goldens import Golden, load

#: A stage's inputs, as the engine has taken them, and its outputs.
Call = tuple[Arrays, Arrays]


class Unsupported(_core.InputError):
    """The engine, or its adapter, cannot take this model or these inputs."""


class Engine(ABC):
    """An engine with one model in it. All arrays are the stages' own, with the worlds first."""

    name: str = "Engine"
    version: str = ""
    device: str = "cpu"
    #: What the adapter always translates, in words.
    notes: Sequence[str] = ()

    def __init__(self, case: Any) -> None:
        """`case` is a Golden, or anything that `truestep.load` takes."""
        self.golden = case if isinstance(case, Golden) else load(case)
        if self.golden.model is None and self.golden.compiled is None:
            raise Unsupported(f"{self.golden.name} has no model's file, which an engine needs")
        self.path = self.golden.model or self.golden.name
        of_state = [features for stage, features in self.golden.uncovered.items() if stage != "sensors"]
        if lacking := sorted({feature for features in of_state for feature in features}):
            raise Unsupported(f"{self.path}: the step does not cover {'; '.join(lacking)}")
        constants = [name for name, (_, _, constant, _) in _core.fields("dynamics")[0].items() if constant]
        given = self.golden["dynamics"].inputs
        #: The compiled model, without a world axis.
        self.model: Arrays = {name: given[name][0] for name in constants if name in given}
        #: The first state and the solver's options, as the engine runs them: awake, and without no-slip.
        self.start: Arrays = self.golden.start | {"noslip_iterations": np.zeros((), np.int32)}
        self.start.pop("tree_asleep", None)

    @property
    def driven_model(self) -> Arrays:
        """The model whose reference trajectories the engine should follow, under the controls that `step` gets."""
        return self.model

    @property
    def has_sensors(self) -> bool:
        """Whether the model has a sensor that is covered."""
        return "sensor_type" in self.model

    def compile(self) -> Any:
        """A new MjModel, by the MuJoCo of this process."""
        import mujoco

        if self.golden.compiled is not None:
            return copy.copy(self.golden.compiled)
        binary = Path(self.path).suffix.lower() == ".mjb"
        return (mujoco.MjModel.from_binary_path if binary else mujoco.MjModel.from_xml_path)(
            str(Path(self.path).absolute())
        )

    def call(self, stage: str, inputs: Arrays) -> Call:
        """Runs one stage on these inputs, by the method run_STAGE(scratch, inputs). Raises Unsupported if it cannot."""
        method: Callable[[Any, Arrays], Call] | None = getattr(self, "run_" + stage.replace("-", "_"), None)
        if method is None:
            raise Unsupported("the adapter cannot run this stage alone")
        return method(self.scratch(len(next(iter(inputs.values())))), inputs)

    def scratch(self, worlds: int) -> Any:
        """The engine's data for so many worlds, apart from those of the rollout, if its methods need any."""
        return None

    @abstractmethod
    def reset(self, state: Arrays) -> None:
        """Starts a rollout from `qpos`, `qvel` and whatever else of the step's state the model has."""

    @abstractmethod
    def step(self, ctrl: Array) -> dict[str, Call]:
        """One of the engine's own steps, with each stage that it shows, in order.

        Under RK4 it is called four times for each step, with the same controls, and shows one evaluation each time.
        """

    def uncovered(self) -> dict[str, str]:
        """What the model asks of the engine and no stage judges, each with the reason."""
        try:
            import mujoco

            compiled = self.compile()
        except (ImportError, ValueError) as error:
            return dict.fromkeys(("sensors", "sleeping", "islands", "no-slip"), f"the model may have it: {error}")
        option = compiled.opt
        sensors = 0 if option.disableflags & mujoco.mjtDisableBit.mjDSBL_SENSOR else compiled.nsensor
        judged = np.count_nonzero(self.model.get("sensor_uncovered", 1) == 0) if hasattr(self, "run_sensors") else 0
        features = {
            "sensors": (sensors > judged, f"{sensors - judged} of the model's {sensors} sensors are not judged"),
            "sleeping": (
                option.enableflags & mujoco.mjtEnableBit.mjENBL_SLEEP,
                "the model lets trees sleep, and the engine is judged with all of them awake",
            ),
            "islands": (
                not option.disableflags & mujoco.mjtDisableBit.mjDSBL_ISLAND,
                "the model enables islands, and the engine's search for them is not judged",
            ),
            "no-slip": (
                option.noslip_iterations > 0,
                "the model asks for no-slip, and the engine is judged without it",
            ),
        }
        return {name: reason for name, (used, reason) in features.items() if used}

    def with_model(self, inputs: Arrays, worlds: int) -> Arrays:
        return inputs | {name: np.broadcast_to(values, (worlds, *values.shape)) for name, values in self.model.items()}

    def _all_awake(self, inputs: Arrays) -> Arrays:
        worlds = len(inputs["qpos"])
        return self.with_model(inputs | {"tree_asleep": np.full((worlds, len(self.model["tree_dofnum"])), -11)}, worlds)

    def for_rows(self, inputs: Arrays) -> Arrays:
        """The inputs of an engine that takes its contacts as they come."""
        return self._all_awake(inputs | {"contact_order": np.indices(inputs["contact_dim"].shape)[1]})

    def for_integrate(self, inputs: Arrays) -> Arrays:
        """The inputs of an engine that has the whole force in `qfrc_smooth`."""
        awake = self._all_awake(inputs | {"qfrc_constraint": np.zeros_like(inputs["qvel"])})
        return awake | {"tree_island": np.full_like(awake["tree_asleep"], -1)}


def require_attributes(owner: Any, names: Iterable[str], what: str) -> None:
    for name in names:
        try:
            reduce(getattr, name.split("."), owner)
        except AttributeError:
            raise Unsupported(f"{what} has no {name}, which the adapter needs") from None


def pick(arrays: Arrays, names: str) -> Arrays:
    return {name: arrays[name] for name in names.split() if name in arrays}


def padded(values: Array, shape: Sequence[int], dtype: Any) -> Array:
    """With zeros at the end of each axis."""
    whole = np.zeros(shape, dtype)
    whole[tuple(slice(length) for length in values.shape)] = values
    return whole


def mass_slots(model: Arrays) -> tuple[Array, Array]:
    """The row and the column of each entry of a sparse M."""
    rows: list[int] = []
    columns: list[int] = []
    for dof, simple in enumerate(model["dof_simplenum"]):
        chain = [dof]
        while not simple and model["dof_parentid"][chain[-1]] >= 0:
            chain.append(model["dof_parentid"][chain[-1]])
        rows += [dof] * len(chain)
        columns += reversed(chain)
    return np.array(rows), np.array(columns)


def dense_mass(model: Arrays, sparse: Array) -> Array:
    rows, columns = mass_slots(model)
    dense = np.zeros((len(sparse), rows[-1] + 1, rows[-1] + 1), np.float32)
    dense[:, rows, columns] = dense[:, columns, rows] = sparse
    return dense


def state_of_rk4(earlier: Sequence[Arrays], now: Arrays) -> Arrays:
    """The inputs `rk_*` of `integrate`, from its other inputs in this evaluation and in the step's earlier ones."""
    state = {"rk_done": np.full((len(now["qpos"]), 1), len(earlier), np.int32)}
    for name, values in pick(now, "qpos act").items():
        state[f"rk_{name}"] = earlier[0][name] if earlier else np.zeros_like(values)
    for name, values in pick(now, "qvel qacc act_dot").items():
        to_come = [np.zeros_like(values)] * (3 - len(earlier))
        state[f"rk_{name}"] = np.stack([inputs[name] for inputs in earlier] + to_come, axis=-1)
    return state
