"""A model that the user's own MuJoCo has compiled, as the harness reads it."""

import copy
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from .arrays import Array, Arrays

Fields = dict[str, Callable[[], Array]]


def is_model(case: object) -> bool:
    """Whoever has an MjModel or an MjSpec has imported MuJoCo, so we never need to."""
    mujoco = sys.modules.get("mujoco")
    return mujoco is not None and isinstance(case, mujoco.MjModel | mujoco.MjSpec)


def compiled(model: Any) -> Any:
    """An MjModel that is ours to change."""
    if isinstance(model, sys.modules["mujoco"].MjModel):
        return copy.copy(model)
    try:
        return model.copy().compile()
    except ValueError as error:
        raise _core.InputError(f"{model.modelname}: MuJoCo cannot compile it: {error}") from error


def compile_file(path: Any) -> Any:
    """By the MuJoCo of this process."""
    import mujoco

    read = mujoco.MjModel.from_binary_path if Path(path).suffix.lower() == ".mjb" else mujoco.MjModel.from_xml_path
    return read(str(Path(path).absolute()))


def name_of(model: Any) -> str:
    name: str = model.names.split(b"\0")[0].decode(errors="replace")
    return "".join(letter if letter.isalnum() or letter in "-_" else "_" for letter in name) or "model"


def _as_array(values: Any) -> Array:
    array = np.asarray(values)
    return np.array(array, np.float64 if array.dtype.kind == "f" else np.int32, order="C")


def _fields(model: Any) -> Fields:
    owners = {"": model, "opt_": model.opt}
    found = {prefix + name: getattr(owner, name) for prefix, owner in owners.items() for name in dir(owner)}
    # Before MuJoCo 3.11 each actuator has one control and one output.
    found = {"nactuator": model.nu, "nout": model.nu} | found
    found["stat_meaninertia"] = model.stat.meaninertia
    return {
        name: partial(_as_array, values)
        for name, values in found.items()
        if isinstance(values, np.ndarray | int | float) and not name.removeprefix("opt_").startswith("_")
    }


def describe(model: Any) -> tuple[str, Fields, Fields]:
    """The release, every field of the model, and those of a plain model, which give their defaults."""
    mujoco = sys.modules["mujoco"]
    return mujoco.mj_versionString(), _fields(model), _fields(mujoco.MjModel.from_xml_string(_core.plain_model))


def step_model(model: Any) -> tuple[Arrays, dict[str, list[str]]]:
    """The model as the stages take it, in float64, and the features that each stage does not cover."""
    return _core.step_model(describe(model))


def at_start(model: Any) -> tuple[Arrays, dict[str, list[str]], Arrays, dict[str, str]]:
    """The same in float32, with the start and the attributes that name its parts. It takes no step."""
    return _core.model_at_start(describe(model), Running(model))


def read_data(data: Any, name: str) -> Array:
    kinds = sys.modules["mujoco"].mjtWarning
    warnings = {
        "contacts_full": [kinds.mjWARN_CONTACTFULL],
        "rows_full": [kinds.mjWARN_CNSTRFULL],
        "unstable": [kinds.mjWARN_BADQPOS, kinds.mjWARN_BADQVEL, kinds.mjWARN_BADQACC],
    }
    if name in warnings:
        return _as_array(any(data.warning[kind].number > 0 for kind in warnings[name]))
    member = name.removeprefix("contact_")
    return _as_array(getattr(data if member == name else data.contact, member))


class Running:
    """A model and its data, with the methods of harness/capture/mujoco.hpp."""

    def __init__(self, model: Any) -> None:
        self._mujoco = mujoco = sys.modules["mujoco"]
        self._model = model
        self._data, self._copy = mujoco.MjData(model), mujoco.MjData(model)
        self._newton = copy.copy(model)
        self._newton.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON
        self._newton.opt.noslip_iterations = 0
        self._newton.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
        counts = {"body": model.nbody, "joint": model.njnt, "geom": model.ngeom, "equality": model.neq}
        counts |= {"tendon": model.ntendon, "actuator": len(model.actuator_trnid), "sensor": model.nsensor}
        self.names = {
            kind: [mujoco.mj_id2name(model, mujoco.mju_str2Type(kind), number) or "" for number in range(count)]
            for kind, count in counts.items()
        }

    def reset(self) -> None:
        self._mujoco.mj_resetDataKeyframe(self._model, self._data, 0)

    def set_controls(self, controls: Array) -> None:
        self._data.ctrl = controls

    def step(self) -> None:
        self._mujoco.mj_step(self._model, self._data)

    def read(self, name: str) -> Array:
        return read_data(self._data, name)

    def forward(self, iterations: int | None) -> Callable[[str], Array]:
        self._mujoco.mj_copyData(self._copy, self._model, self._data)
        self._newton.opt.iterations = iterations or 0
        self._mujoco.mj_forward(self._model if iterations is None else self._newton, self._copy)
        return partial(read_data, self._copy)
