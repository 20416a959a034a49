"""What an adapter provides."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np

from .. import _core
from ..arrays import Array, Arrays
from ..compiled import compile_file
from ..goldens import Golden, load

#: A stage's inputs, as the engine has taken them, and its outputs.
Call = tuple[Arrays, Arrays]

#: The state that a user sets, by mjData's names.
STATE = "qpos qvel act ctrl qfrc_applied xfrc_applied mocap_pos mocap_quat qacc_warmstart tree_asleep"


class Unsupported(_core.InputError):
    """The engine, or its adapter, cannot take this model or these inputs."""


class Engine(ABC):
    """An engine with one model in it. All arrays are the stages' own, with the worlds first."""

    name: str = "Engine"
    version: str = ""
    device: str = "cpu"
    #: The card's own name, on a GPU.
    card: str = ""
    #: The bits of its arithmetic.
    precision: int = 32
    #: What the adapter always translates, in words.
    notes: Sequence[str] = ()
    #: Whether `step` takes a whole step of RK4, and shows its first evaluation and the next state.
    whole_steps: bool = False
    #: Whether each solve is given the acceleration of the step before as its warm start.
    keeps_warm_start: bool = False
    #: Whether `solve_again` still has the problem, so that its `inputs` need only the options and the start.
    solves_in_place: bool = False
    #: Whether `census` tells of the last step, and `set_state` takes the controls alone.
    has_census: bool = False
    #: Set before a `reset` whose steps will only be timed.
    only_timed: bool = False
    #: Whether the engine promises each world the same bits in every run and every batch.
    deterministic: bool = False
    #: The fields of mjModel that `randomize` leaves alone, since the engine has one for all worlds.
    shared_parameters: Sequence[str] = ()
    #: The options of the command that start it in the same way.
    arguments: Sequence[str] = ()
    #: The worlds of the data that it is attached to, and their state.
    live_state: Arrays | None = None

    def __init__(self, case: Any) -> None:
        """`case` is a Golden, or anything that `truestep.load` takes."""
        self._case = case
        #: The features that cost the model each stage.
        self.uncovered_stages: dict[str, list[str]] = {}
        #: Each world's time `before` and `after` the last step, if the engine has a clock.
        self.clock: Arrays = {}
        self._read_case()

    def _read_case(self) -> None:
        golden = self.golden
        if golden.model is None and golden.compiled is None:
            raise Unsupported(f"{golden.name} has no model's file, which an engine needs")
        self.case_name, self.provenance, self.expected = golden.name, golden.provenance, golden.expected
        self.path = golden.model or golden.name
        of_state = [features for stage, features in golden.uncovered.items() if stage != "sensors"]
        if lacking := sorted({feature for features in of_state for feature in features}):
            raise Unsupported(f"{self.path}: the step does not cover {'; '.join(lacking)}")
        constants = [name for name, (_, _, constant, _) in _core.fields("dynamics")[0].items() if constant]
        given = golden["dynamics"].inputs
        #: The compiled model, without a world axis.
        self.model: Arrays = {name: given[name][0] for name in constants if name in given}
        #: The first state and the solver's options, as the engine runs them: awake, and without no-slip.
        self.start: Arrays = golden.start | {"noslip_iterations": np.zeros((), np.int32)}
        self.start.pop("tree_asleep", None)

    @cached_property
    def golden(self) -> Golden:
        return self._case if isinstance(self._case, Golden) else load(self._case)

    @property
    def kernel(self) -> str:
        """As in `solve/mujoco-warp`."""
        return self.name.lower().replace(" ", "-")

    @property
    def description(self) -> str:
        mode = ", deterministic" if self.deterministic else ""
        return f"{self.name} {self.version} ({f'{self.card}, ' if self.card else ''}{self.device}{mode})"

    @property
    def driven_model(self) -> Arrays:
        """The model whose reference trajectories the engine should follow, under the controls that `step` gets."""
        return self.model

    @property
    def has_sensors(self) -> bool:
        """Whether the model has a sensor that is covered."""
        return "sensor_type" in self.model

    @property
    def shows_sensors(self) -> bool:
        return hasattr(self, "run_sensors")

    def compile(self) -> Any:
        """A new MjModel, by the MuJoCo of this process."""
        return compile_file(self.path) if self.golden.compiled is None else copy.copy(self.golden.compiled)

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

        A stage's inputs may leave out the model. Under RK4 it is called four times for each step, with the same
        controls, and shows one evaluation each time, unless the engine has `whole_steps`.
        """

    def set_state(self, state: Arrays) -> None:
        """Goes on from another state of the same worlds."""
        self.reset(state)

    def solve_again(self, worlds: list[int], inputs: Arrays) -> Arrays:
        """The last solve of these worlds again, with the `qacc_warmstart`, `tolerance` and `iterations` of `inputs`."""
        return self.call("solve", inputs)[1]

    def time_steps(self, steps: int) -> float:
        """The seconds for so many steps under the last controls, with nothing read back."""
        raise Unsupported(f"the adapter for {self.name} cannot time its steps")

    def census(self) -> Arrays:
        """Each world's `nefc` and `solver_niter`, whether it is `troubled` (past 1e10, or with a full buffer), and the
        `bytes` that the batch holds on the device."""
        return {}

    def set_parameters(self, parameters: Arrays) -> None:
        """Gives each world its own row of these fields of mjModel, such as `body_mass` or `opt_gravity`."""
        if parameters:
            raise Unsupported(f"the adapter for {self.name} cannot give each world its own parameters")

    def as_parameters(self, changed: Arrays) -> Arrays:
        """The fields of mjModel that give each world these arrays of `model`."""
        return changed

    @property
    def parameters(self) -> Arrays:
        return {}

    def world_models(self) -> list[Arrays]:
        """The model of each world, if they differ."""
        return []

    def make_deterministic(self) -> None:
        """Chooses the engine's deterministic mode."""
        if not self.deterministic:
            raise Unsupported(f"{self.name} {self.version} has no deterministic mode")

    def reset_in_place(self, state: Arrays) -> None:
        """As `reset`, but by the engine's own reset of the data that it has."""
        raise Unsupported(f"the adapter for {self.name} does not reset its data in place")

    def poison(self, on: bool) -> None:
        """While it is on, each step finds NaN in its padding and its scratch buffers."""
        raise Unsupported(f"the adapter for {self.name} cannot poison its buffers")

    def uncovered(self) -> dict[str, str]:
        """What the model asks of the engine and no stage judges, each with the reason."""
        try:
            import mujoco

            compiled = self.compile()
        except (ImportError, ValueError) as error:
            return dict.fromkeys(("sensors", "sleeping", "islands", "no-slip"), f"the model may have it: {error}")
        option = compiled.opt
        sensors = 0 if option.disableflags & mujoco.mjtDisableBit.mjDSBL_SENSOR else compiled.nsensor
        judged = np.count_nonzero(self.model.get("sensor_uncovered", 1) == 0) if self.shows_sensors else 0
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


def field_of(model: Any, name: str) -> tuple[Any, str]:
    """The owner and the attribute of a field such as `body_mass`, `opt_gravity` or `stat_meaninertia`."""
    prefix, _, rest = name.partition("_")
    return (getattr(model, prefix), rest) if prefix in ("opt", "stat") else (model, name)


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
    dense = np.zeros((len(sparse), rows[-1] + 1, rows[-1] + 1), sparse.dtype)
    dense[:, rows, columns] = dense[:, columns, rows] = sparse
    return dense
