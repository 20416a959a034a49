"""MuJoCo's data as the stages' arrays, and the reference on them in float64."""

import mujoco
import numpy as np
import truestep
from truestep import _core, compiled
from truestep.adapters.engine import pick

# docs/dialects.md gives this figure.
AGREEMENT = 5e-13
MODEL_STAGES = ["dynamics", "collision", "contact-sort", "rows", "integrate"]


def difference(ours, theirs):
    theirs = np.ravel(theirs)
    return abs(np.ravel(ours)[: theirs.size] - theirs).max(initial=0) / max(abs(theirs).max(initial=0), 1)


def reference(stage, given, **options):
    inputs = {name: given[name][None] for name in _core.fields(stage)[0] if name in given and given[name].size > 0}
    return {name: values[0] for name, values in truestep.reference(stage, inputs, precision=64, **options).items()}


def moment_arms(model, data, given):
    dense = np.zeros((model.nu, model.nv))
    mujoco.mju_sparse2dense(dense, data.actuator_moment, data.moment_rownnz, data.moment_rowadr, data.moment_colind)
    places = np.repeat(np.arange(model.nu), given["actuator_J_rownnz"]), given["actuator_J_colind"]
    arms, dense[places] = dense[places], 0
    assert not dense.any(), "MuJoCo has a moment arm outside our layout"
    return arms


def arrays_of(model, data):
    names = {name for stage in (*MODEL_STAGES, "sensors") for side in _core.fields(stage) for name in side}
    readable = [name for name in names if hasattr(data, name) or hasattr(data.contact, name.removeprefix("contact_"))]
    arrays = {name: compiled.read_data(data, name) for name in readable}
    if mujoco.mj_isSparse(model):
        arrays["efc_J"] = np.zeros((data.nefc, model.nv))
        mujoco.mju_sparse2dense(arrays["efc_J"], data.efc_J, data.efc_J_rownnz, data.efc_J_rowadr, data.efc_J_colind)
    # There is room for the rows that MuJoCo has dropped.
    arrays["efc_J"] = arrays["efc_J"].reshape(-1, model.nv)[: data.nefc]
    room = {"nconmax": np.array(64), "njmax": np.array(256), "contact_order": np.arange(data.ncon)}
    arrays |= room | compiled.step_model(model)[0]
    return arrays | ({"actuator_J": moment_arms(model, data, arrays)} if "actuator_J_colind" in arrays else {})


def with_a_contact(arrays):
    """A stage has room for at least one."""
    empty = [name for name, values in arrays.items() if name.startswith("contact_") and len(values) == 0]
    return arrays | {name: np.zeros((1, *arrays[name].shape[1:]), arrays[name].dtype) for name in empty}


def state_of_rk4(earlier, now):
    """The inputs `rk_*` of `integrate`, from its other inputs in this evaluation and in the step's earlier ones."""
    state = {"rk_done": np.full((len(now["qpos"]), 1), len(earlier), np.int32)}
    for name, values in pick(now, "qpos act").items():
        state[f"rk_{name}"] = earlier[0][name] if earlier else np.zeros_like(values)
    for name, values in pick(now, "qvel qacc act_dot").items():
        to_come = [np.zeros_like(values)] * (3 - len(earlier))
        state[f"rk_{name}"] = np.stack([inputs[name] for inputs in earlier] + to_come, axis=-1)
    return state
