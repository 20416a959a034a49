"""Whether a mutant changes the engine's outputs beyond rounding. No verdict of truestep has a part in that."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import mujoco
import mujoco_warp as mjw
import numpy as np
from truestep import Arrays
from truestep.adapters.engine import STATE, Unsupported
from truestep.adapters.warp_data import clone, first_rows, get, read, read_contacts, read_rows, write

from . import switch
from .scenes import WORLDS, Recorded

#: The steps of a rollout are dealt into so many batches, whose worlds are their states.
BATCHES = 10
TWINS = 4
#: An array has changed in a world if an entry moves by more than this many times the most that any does in a twin,
#: plus this share of the largest.
TIMES_SPREAD, SHARE_OF_SIZE = 16, 1e-5

# These are work space, whose form is the engine's choice. The moment arms are sparse, and show in the forces.
_WORK_SPACE = {"qLD", "qLDiagInv", "qLU", "qH", "qHDiagInv", "actuator_moment"}
_PUBLIC = " ".join(
    field.name
    for field in dataclasses.fields(mjw.Data)
    if hasattr(mujoco.MjData, field.name) and field.name not in {*_WORK_SPACE, "contact"}
)
_NEXT_STATE = ("qpos", "qvel", "act")


def unordered(arrays: Arrays, counts: np.ndarray, capacity: int) -> Arrays:
    """Each column is sorted by itself, so neither the order of the entries nor a tie in it matters."""
    columns = {}
    for name, values in arrays.items():
        used = np.arange(values.shape[1]) < counts[:, None]
        whole = np.zeros((len(values), max(capacity, values.shape[1]), *values.shape[2:]), np.float32)
        whole[:, : values.shape[1]][used] = values[used]
        columns[name] = np.sort(whole, axis=1)
    return columns


def _read(m: Any, d: Any, capacities: tuple[int, int]) -> Arrays:
    """The real arrays of the Data that mjData has too, the contacts and the rows."""
    arrays = {name: values for name, values in read(d, _PUBLIC).items() if values.dtype.kind == "f"}
    contacts, rows = read_contacts(d), read_rows(m, d)
    counts = {"ncon": contacts.pop("ncon"), "nefc": rows.pop("nefc")}
    rows |= {
        f"efc_{n}": first_rows(getattr(d.efc, n), rows["efc_D"].shape[1]) for n in ("pos", "margin", "vel", "force")
    }
    del rows["efc_id"]
    arrays |= unordered(contacts, counts["ncon"], capacities[0]) | unordered(rows, counts["nefc"], capacities[1])
    return arrays | counts | {"asleep": get(d.tree_asleep) >= 0}


def distance(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The largest in each world. It is infinite where only one of them is a number."""
    if one.shape != other.shape:
        return np.full(len(one), np.inf)
    with np.errstate(invalid="ignore", over="ignore"):
        apart = np.abs(one.astype(np.float32) - other).reshape(len(one), -1)
    same = ((one == other) | (one != one) & (other != other)).reshape(len(one), -1)
    return np.asarray(np.where(same, 0, np.where(apart == apart, apart, np.inf)).max(axis=1, initial=0))


def _twin(state: Arrays, number: int) -> Arrays:
    """It is one rounding away. Every other one has no warm start, so that its solver takes another path."""
    random = np.random.default_rng(number)
    moved = {
        name: np.nextafter(values, values * random.choice(np.array([0, 2], np.float32), values.shape))
        for name, values in state.items()
        if name in _NEXT_STATE
    }
    return state | moved | ({"qacc_warmstart": 0 * state["qacc_warmstart"]} if number % 2 else {})


@dataclass(frozen=True)
class Change:
    has_other_bits: bool
    #: The arrays that change beyond rounding, each with its largest change.
    arrays: dict[str, float]
    #: The first step in which one does.
    step: int


class Batch:
    """Some steps of a rollout, and what the unmutated engine makes of their states."""

    def __init__(self, engine: Recorded, used_data: Any, states: list[Arrays], steps: list[int]) -> None:
        self._m, self._used_data, self._steps = engine.m, used_data, steps
        self._state = _stacked(states, steps)
        switch.reached[:] = 0
        d = self._step(self._state)
        #: The switches that its step asks.
        self.reached = set(np.flatnonzero(switch.reached).tolist())
        self._capacities = 2 * int(read_contacts(d)["ncon"].max()) + 8, 2 * int(get(d.nefc).max()) + 8
        self._usual = self._read(d)
        twins = [self._read(self._step(_twin(self._state, number))) for number in range(TWINS)]
        self._limits = {
            name: TIMES_SPREAD * np.max([distance(values, twin[name]) for twin in twins], axis=0)
            + SHARE_OF_SIZE * distance(values, np.zeros_like(values))
            for name, values in self._usual.items()
        }

    def _step(self, state: Arrays) -> Any:
        d = clone(self._used_data)
        write(d, state, STATE)
        mjw.step(self._m, d)
        return d

    def _read(self, d: Any) -> Arrays:
        return _read(self._m, d, self._capacities)

    def change(self) -> Change:
        """Under the mutants that are on."""
        d = self._step(self._state)
        try:
            outputs = self._read(d)
        except (IndexError, ValueError, Unsupported):
            return Change(True, {"layout": np.inf}, self._steps[0])
        other = {name: values for name, values in outputs.items() if not np.array_equal(values, self._usual[name])}
        distances = {name: distance(self._usual[name], values) for name, values in other.items()}
        beyond = {name: worlds for name, far in distances.items() if (worlds := far > self._limits[name]).any()}
        first = min((int(worlds.argmax()) for worlds in beyond.values()), default=0)
        sizes = {name: float(distances[name][worlds].max()) for name, worlds in beyond.items()}
        return Change(any(far.any() for far in distances.values()), sizes, self._steps[first // WORLDS])


def _stacked(states: list[Arrays], steps: list[int]) -> Arrays:
    return {name: np.concatenate([states[step][name] for step in steps]) for name in states[0]}


def batches_of(engine: Recorded, states: list[Arrays]) -> list[Batch]:
    size = -(-len(states) // BATCHES) if len(states) > BATCHES else len(states)
    count = -(-len(states) // size)
    dealt = [[min(first + count * place, len(states) - 1) for place in range(size)] for first in range(count)]
    # A step finds in its Data what another has left, as in a rollout.
    used = engine.new_data(engine.compiled, WORLDS * size)
    write(used, _stacked(states, dealt[-1][::-1]), STATE.replace("tree_asleep", ""))
    mjw.step(engine.m, used)
    return [Batch(engine, used, states, steps) for steps in dealt]
