"""The colliders of the table. Each takes a compiled model and poses, and returns its own inputs and its contacts."""

from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from .. import DeviceError
from ..adapters import geometry
from ..arrays import Array, Arrays
from ..checks import run
from ..compiled import step_model

Engine = Callable[[Any, Arrays, str], tuple[Arrays, Arrays]]
_CONTACTS_OF_A_PAIR = 8


def inputs_in(model: Any, positions: Array, matrices: Array) -> Arrays:
    """The stage's inputs in float32, for poses with the samples first."""
    constants = step_model(model)[0] | {"nconmax": np.array(_CONTACTS_OF_A_PAIR * model.npair, np.int32)}
    inputs = {name: np.repeat(values[None], len(positions), axis=0) for name, values in constants.items()}
    inputs |= {"geom_xpos": positions, "geom_xmat": matrices.reshape(len(positions), -1, 9)}
    return {
        name: np.ascontiguousarray(v, np.float32 if v.dtype.kind == "f" else np.int32) for name, v in inputs.items()
    }


def initial_inputs(model: Any) -> Arrays:
    """One sample, in the model's own pose."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    return inputs_in(model, np.array([data.geom_xpos]), np.array([data.geom_xmat]))


def of_truestep(_model: Any, inputs: Arrays, device: str) -> tuple[Arrays, Arrays]:
    return inputs, run("collision/parallel", inputs, "emu32" if device == "cpu" else device)


def of_mujoco(model: Any, inputs: Arrays, _device: str) -> tuple[Arrays, Arrays]:
    """In float64, on the nearest true rotations, and rounded."""
    data, found = mujoco.MjData(model), []
    mujoco.mj_kinematics(model, data)
    left, _, right = np.linalg.svd(np.float64(inputs["geom_xmat"]).reshape(len(inputs["geom_xpos"]), -1, 3, 3))
    for data.geom_xpos, matrices in zip(inputs["geom_xpos"], left @ right, strict=True):
        data.geom_xmat = matrices.reshape(-1, 9)
        mujoco.mj_collision(model, data)
        found.append({f"contact_{name}": np.array(getattr(data.contact, name)) for name in geometry.CONTACT_ARRAYS})
    outputs = geometry.stack_contacts(found)
    return inputs, {name: v.astype(np.float32 if v.dtype.kind == "f" else np.int32) for name, v in outputs.items()}


def of_mujoco_warp(model: Any, inputs: Arrays, device: str) -> tuple[Arrays, Arrays]:
    import mujoco_warp as mjw
    import warp as wp

    from ..adapters.warp_data import get, put, read_contacts

    wp.config.log_level = wp.LOG_WARNING
    if device != "cpu" and device not in map(str, wp.get_devices()):
        raise DeviceError(f"device not present: {device}")
    with wp.ScopedDevice(device):
        m = mjw.put_model(model)
        m.opt.warn_overflow = False
        d = mjw.make_data(model, len(inputs["geom_xpos"]), nconmax=_CONTACTS_OF_A_PAIR * model.npair, njmax=8)
        put(d.geom_xpos, inputs["geom_xpos"])
        put(d.geom_xquat, geometry.quaternions_of(inputs["geom_xmat"]))
        mjw.collision(m, d)
        return inputs | {"geom_xmat": geometry.matrices_of(get(d.geom_xquat))}, read_contacts(d)


ENGINES: dict[str, Engine] = {"truestep": of_truestep, "mujoco": of_mujoco, "mujoco-warp": of_mujoco_warp}


def posed(model: Any, positions: Array, matrices: Array) -> Arrays:
    """The inputs for these poses, of which the model has the first. MuJoCo gives meshes and fields other frames."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    axes = matrices.astype(np.float64).reshape(len(positions), -1, 3, 3)
    moved = np.isin(model.geom_type, (mujoco.mjtGeom.mjGEOM_MESH, mujoco.mjtGeom.mjGEOM_HFIELD))
    origins = np.einsum("gji,gj->gi", axes[0], data.geom_xpos - positions[0]) * moved[:, None]
    turns = geometry.matrices_of(model.geom_quat).reshape(-1, 3, 3)
    return inputs_in(model, positions + np.einsum("sgij,gj->sgi", axes, origins), axes @ turns)
