"""The dump of mjlab's NaN guard, as a recording of each of its worlds."""

import re
import zipfile
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from .. import _core, compiled
from ..arrays import Array, Arrays
from .recording import Recording

_UNKNOWN = {
    "controls": "mjlab's dump has no controls and no applied forces, so the true steps hold the keyframe's controls",
    "warm-start": "mjlab's dump has no warm start",
    "parameters": "mjlab's dump has the model from before any world was given parameters of its own",
    "engine": "mjlab's dump has none of the engine's arrays, so it cannot show a fault or a full buffer",
    "world": "the numbers of its worlds are in a pickle, which is not opened, so a world is known by its row",
}


def _states_in(dump: Path) -> dict[int, Array]:
    """By step. The entry `_metadata` is a pickle, and is never read."""
    if not zipfile.is_zipfile(dump):
        raise _core.InputError(f"{dump} cannot be read as mjlab's dump: it is not a whole .npz archive")
    try:
        with np.load(dump, allow_pickle=False) as file:
            named = filter(None, (re.fullmatch(r"states_step_(\d{1,18})", name) for name in file.files))
            states = {int(found[1]): np.asarray(file[found[0]], float) for found in named}
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise _core.InputError(f"{dump} cannot be read as mjlab's dump: {error}") from error
    if not states:
        raise _core.InputError(f"{dump} is no dump of mjlab: it has no array states_step_N")
    if len({values.shape for values in states.values()}) > 1 or next(iter(states.values())).ndim != 2:
        raise _core.InputError(f"{dump}: its arrays states_step_N should all have one shape, with a row for each world")
    if max(states) - min(states) >= len(states):
        raise _core.InputError(f"{dump}: its arrays states_step_N skip a step")
    return dict(sorted(states.items()))


def _model_of(dump: Path, given: str) -> Any:
    beside = (one.with_name(one.stem.replace("nan_dump", "model", 1) + ".mjb") for one in (dump.resolve(), dump))
    path = Path(given) if given else next((one for one in beside if one.is_file()), None)
    if path is None:
        raise _core.InputError(f"{dump} has no model_*.mjb of its name beside it; name the model with --model")
    try:
        return compiled.compile_file(path)
    except ValueError as error:
        raise _core.InputError(
            f"{path}: MuJoCo {mujoco.mj_versionString()} cannot load it: {error}\n  only the release that has saved an "
            ".mjb loads it, so run this where mjlab is installed, or name the model's XML with --model"
        ) from error


def _split(model: Any, states: Array, dump: Path) -> Arrays:
    """Newer releases of mjlab save the mocap poses too."""
    kinds = mujoco.mjtState
    plain = int(kinds.mjSTATE_PHYSICS)
    signatures = (plain, plain | int(kinds.mjSTATE_MOCAP_POS) | int(kinds.mjSTATE_MOCAP_QUAT))
    signature = next((one for one in signatures if mujoco.mj_stateSize(model, one) == states.shape[1]), None)
    if signature is None:
        size = mujoco.mj_stateSize(model, signatures[1])
        raise _core.InputError(f"{dump}: a state has {states.shape[1]} values, and one of its model has {size}")
    data, rows = mujoco.MjData(model), []
    for state in states:
        mujoco.mj_setState(model, data, np.ascontiguousarray(state), signature)
        rows.append({name: getattr(data, name).copy() for name in ("qpos", "qvel", "act", "mocap_pos", "mocap_quat")})
    return {name: np.array([row[name] for row in rows]) for name in rows[0] if rows[0][name].size > 0}


def _resets_in(model: Any, steps: Arrays) -> Array:
    """A step moves the positions by about its velocities, and a reset does not."""
    was_set, moved = [False], np.zeros(model.nv)
    for step in range(1, len(steps["qpos"])):
        mujoco.mj_differentiatePos(model, moved, model.opt.timestep, *steps["qpos"][step - 1 : step + 1])
        was_set.append(bool(abs(moved).max() > 1 + 4 * abs(steps["qvel"][step - 1 : step + 1]).max()))
    return np.array(was_set)


def convert(dump: str, model_file: str, folder: str) -> list[str]:
    path = Path(dump)
    states, model = _states_in(path), _model_of(path, model_file)
    try:
        recording = Recording.of_model(model, "mujoco-warp", "mjlab")
    except _core.InputError as error:
        raise _core.InputError(f"the model of {dump}: {error}") from error
    recording.has_inputs, recording.unknown, recording.first_step = False, _UNKNOWN, min(states)
    files = []
    for world, own in enumerate(np.stack(list(states.values()), axis=1)):
        steps = _split(model, own, path)
        recording.world, recording.steps = world, steps | {"was_set": _resets_in(model, steps)}
        recording.steps["was_set"][0] = recording.first_step == 0
        files.append(str(Path(folder, str(world), f"{path.stem}.h5")))
        Path(files[-1]).parent.mkdir()
        _core.write_recording(files[-1], recording.parts())
    if not files:
        raise _core.InputError(f"{dump} has no world")
    return files
