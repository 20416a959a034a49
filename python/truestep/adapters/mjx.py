"""The adapter for the JAX implementation of MJX. It watches the engine's own `step`, under `jit` and `vmap`."""

import os
import re
import time
from importlib import metadata
from typing import Any

import jax
import mujoco
import numpy as np
from mujoco import mjx

from .. import DeviceError, _core
from ..arrays import Array, Arrays
from . import geometry
from .compiled_engine import CompiledEngine
from .engine import STATE, Call, Unsupported, field_of, mass_slots
from .mjx_rows import Slots

_LEFT = (
    "xaxis xanchor xpos xquat xipos ximat geom_xpos geom_xmat subtree_com cinert cdof M cdof_dot cvel qfrc_bias "
    "qfrc_passive actuator_force qfrc_actuator qfrc_smooth ten_length ten_velocity act_dot sensordata qacc "
    "qfrc_constraint"
)
_STATE = STATE.replace(" tree_asleep", "")
#: All that a step may take from the one before.
_CARRIED = f"{_STATE} time history plugin_state plastic userdata"
_POLAK_RIBIERE = 1
_SLEEP = int(mujoco.mjtEnableBit.mjENBL_SLEEP)
#: In these MJX goes on as MuJoCo 3.12 does.
_LATER_RULES = ("clamped-control-slope", "clamped-joint-slope")


def _batched(function: Any) -> Any:
    """`own` has the fields of the model in which the worlds differ."""
    return jax.jit(jax.vmap(lambda m, own, d: function(m.tree_replace(own), d), in_axes=(None, 0, 0)))


_step, _forward, _solve = _batched(mjx.step), _batched(mjx.forward), _batched(mjx.solve)


def _installed_version() -> str:
    try:
        return metadata.version("mujoco-mjx")
    except metadata.PackageNotFoundError:
        return str(mujoco.mj_versionString())


def _find_device(name: str | None) -> tuple[str, Any]:
    name = name or ("cuda" if jax.default_backend() == "gpu" else "cpu")
    parts = re.fullmatch(r"cpu|cuda(?::(\d+))?", name)
    try:
        if parts is not None and name == "cpu":
            return name, jax.devices("cpu")[0]
        if parts is not None:
            return f"cuda:{int(parts[1] or 0)}", jax.devices("cuda")[int(parts[1] or 0)]
    except (RuntimeError, IndexError):
        pass
    raise DeviceError(f"device not present: {name}; JAX has {', '.join(map(str, jax.devices()))}")


def _matmul_note(device: str) -> str:
    chosen = jax.config.jax_default_matmul_precision
    note = f"JAX's matmul precision is {chosen or 'its default'}"
    if device == "cpu":
        return note if chosen else f"{note}, which is float32 on the CPU"
    if os.environ.get("NVIDIA_TF32_OVERRIDE") == "0":
        return f"{note}, and NVIDIA_TF32_OVERRIDE is 0"
    if chosen in (None, "default", "bfloat16", "high", "tensorfloat32"):
        return f"{note}, which allows TF32 on this card; JAX_DEFAULT_MATMUL_PRECISION=highest asks for float32"
    return note


def _read(data: Any, names: str) -> Arrays:
    """Those that are not empty. Each release makes more of them public."""
    arrays = {
        name: np.asarray(getattr(data._impl if name in vars(data._impl) else data, name)) for name in names.split()
    }
    return {name: values for name, values in arrays.items() if values.size > 0}


def _poisoned(data: Any) -> Any:
    """An entry that is 0 stays, since MJX leaves the zeros of `make_data` in arrays that a model does not use."""

    def spoil(values: Any) -> Any:
        return jax.numpy.where(values != 0, np.nan, values) if values.dtype.kind == "f" else values

    carried = {name: getattr(data, name) for name in _CARRIED.split() if name in vars(data)}
    return jax.tree.map(spoil, data).replace(**carried)


class Mjx(CompiledEngine):
    name = "MJX"
    solves_in_place = True
    version = _installed_version()

    def __init__(self, case: Any, device: str | None = None) -> None:
        self.device, self._device = _find_device(device)
        self.card = "" if self.device == "cpu" else self._device.device_kind
        if jax.config.jax_enable_x64:
            raise Unsupported("the adapter judges MJX in float32, and jax_enable_x64 is set")
        self.notes = (_matmul_note(self.device), "the solve gives no count of its iterations, so its cap is assumed")
        super().__init__(case)
        # Under RK4 the warm start is that of the last evaluation, which cannot be seen.
        self.keeps_warm_start = not self.is_rk4
        self.start["cg_rule"] = np.array(_POLAK_RIBIERE, np.int32)
        try:
            #: The engine's own Model.
            self.m = mjx.put_model(self.compiled, device=self._device, impl="jax")
            self._blank = mjx.make_data(self.compiled, device=self._device, impl="jax")
            self._slots = Slots(self.compiled, self._blank._impl)
        except (NotImplementedError, ValueError) as error:
            raise self._refusal(error) from error
        self._own: dict[str, Any] = {}
        self._is_poisoned = False

    def _refusal(self, error: Exception) -> Unsupported:
        lack = " is not implemented" if str(error).startswith("mjt") else ""
        return Unsupported(f"{self.name} {self.version} cannot take {self.path}: {error}{lack}")

    def _read_model(self) -> None:
        if self.compiled.opt.noslip_iterations > 0:
            self.compiled.opt.noslip_iterations = 0
            self.notes = (*self.notes, "there is no no-slip, though the model asks for it")
        if self.compiled.opt.enableflags & _SLEEP:
            self.compiled.opt.enableflags &= ~_SLEEP
            self.notes = (*self.notes, "no tree sleeps, though the model allows it")
        super()._read_model()
        integrator = self.compiled.opt.integrator
        self._euler_takes_forces = integrator == mujoco.mjtIntegrator.mjINT_EULER and self.model["opt_eulerdamp"].any()
        if self._euler_takes_forces:
            self.notes = (*self.notes, "the Euler step takes the sum of the forces, and not qacc, even without damping")
        if integrator == mujoco.mjtIntegrator.mjINT_IMPLICITFAST:
            self.notes = (*self.notes, f"implicitfast lacks the rules {' and '.join(_LATER_RULES)}")

    def _step_model(self, model: Any) -> tuple[Arrays, dict[str, list[str]]]:
        arrays, uncovered = super()._step_model(model)
        if "rules" in arrays and model.opt.integrator == mujoco.mjtIntegrator.mjINT_IMPLICITFAST:
            arrays["rules"] = arrays["rules"] & ~sum(map(_core.rules, _LATER_RULES))
        return arrays, uncovered

    def uncovered(self) -> dict[str, str]:
        # The engine has no islands, and their solves have the same answer as its single one.
        return {name: reason for name, reason in super().uncovered().items() if name != "islands"}

    def set_parameters(self, parameters: Arrays) -> None:
        own = {}
        # MJX keeps in its Data which equalities are active.
        for name in parameters.keys() - {"eq_active0"}:
            owner, attribute = field_of(self.m, name)
            usual = vars(owner).get(attribute)
            if not isinstance(usual, jax.Array):
                raise Unsupported(f"{self.name} {self.version} cannot give each world its own {name}")
            own[name if owner is self.m else name.replace("_", ".", 1)] = parameters[name], usual
        super().set_parameters(parameters)
        self._own = {path: self._put(values, usual, len(values)) for path, (values, usual) in own.items()}

    def _put(self, values: Array, like: Any, worlds: int) -> Any:
        return jax.device_put(np.array(values, like.dtype).reshape(worlds, *like.shape), self._device)

    def _of_each_world(self, name: str) -> Array:
        usual = np.asarray(getattr(*field_of(self.compiled, name)))
        values = self.parameters.get(name, np.broadcast_to(usual, (self._worlds, *usual.shape)))
        return values.astype(np.float32 if usual.dtype.kind == "f" else np.int32)

    def _new_data(self) -> Any:
        return jax.tree.map(lambda one: self._put(np.array([one] * self._worlds), one, self._worlds), self._blank)

    def reset(self, state: Arrays) -> None:
        self._worlds = len(state["qpos"])
        #: The engine's own Data, of all worlds.
        self.d = self._new_data()
        self.set_state(state)

    def reset_in_place(self, state: Arrays) -> None:
        self.d = jax.vmap(mjx.Data.where)(self.d, np.ones(self._worlds, bool), self._new_data())
        self.set_state(state)

    def set_state(self, state: Arrays) -> None:
        given = {name: state[name] for name in _STATE.split() if name in state}
        if "eq_active0" in self.parameters:
            given["eq_active"] = self.parameters["eq_active0"]
        self.d = self._with(self.d, given)

    def _with(self, data: Any, arrays: Arrays) -> Any:
        own = {name: self._put(values, getattr(self._blank, name), self._worlds) for name, values in arrays.items()}
        return data.replace(**own)

    def poison(self, on: bool) -> None:
        self._is_poisoned = on

    def _run(self, function: Any, model: Any, data: Any) -> Any:
        try:
            return function(model, self._own, data)
        except NotImplementedError as error:
            # MJX finds some of what it lacks only while JAX traces it.
            raise self._refusal(error) from error

    def _read_left(self) -> Arrays:
        d = self._seen
        left = _read(d, _LEFT) | self._slots.read(d, self._of_each_world("geom_gap"), self._of_each_world("pair_gap"))
        for name in left.keys() & {"ximat", "geom_xmat"}:
            left[name] = left[name].reshape(self._worlds, -1, 9)
        if left["M"].ndim == 3:
            rows, columns = mass_slots(self.model)
            left["M"] = left["M"][:, rows, columns]
        if "ten_J_colind" in self.model:
            rows = np.repeat(np.arange(self.compiled.ntendon), self.model["ten_J_rownnz"])
            left["ten_J"] = np.asarray(d._impl.ten_J)[:, rows, self.model["ten_J_colind"]]
        if "actuator_trntype" in self.model:
            left |= _read(d, "actuator_length actuator_velocity")
        if "actuator_J_colind" in self.model:
            left["actuator_J"] = geometry.moment_arms(self.model, np.asarray(d._impl.actuator_moment))
        return left

    def _read_options(self) -> Arrays:
        names = ("solver", "iterations", "ls_iterations", "tolerance", "ls_tolerance")
        options = {name: self._of_each_world(f"opt_{name}") for name in names}
        if not self.model.get("rules", 0) & _core.rules("trace-scale"):
            options["meaninertia"] = self._of_each_world("stat_meaninertia")
        return options | {"cg_rule": np.full(self._worlds, _POLAK_RIBIERE, np.int32)}

    def step(self, ctrl: Array) -> dict[str, Call]:
        before = self._with(_poisoned(self.d) if self._is_poisoned else self.d, {"ctrl": ctrl})
        self.d = self._run(_step, self.m, before)
        # The later evaluations of RK4 overwrite the first, so that one is made again beside the step.
        self._seen = self._run(_forward, self.m, before) if self.is_rk4 else self.d
        self.clock = {"before": np.asarray(before.time), "after": np.asarray(self.d.time)}
        state, following = _read(before, _STATE), _read(self.d, "qpos qvel act")
        calls = self.stages_in(state, self._read_left(), self._read_options(), following)
        if self._seen._impl.M.ndim == 3:
            # Continuity holds the entries that the sparse M lacks to 0. A tendon's armature rounds the two triangles
            # differently, so one stands for both, and only the gates of the solve see a fault in the other.
            lower = np.tril(np.asarray(self._seen._impl.M))
            calls["solve"][0]["M"] = lower + np.tril(lower, -1).swapaxes(1, 2)
        if self._euler_takes_forces:
            # A damping that is too small to change a bit makes the judge's Euler step take the forces too.
            damping = np.array([model["dof_damping"] for model in self.world_models() or [self.model] * self._worlds])
            calls["integrate"][0]["dof_damping"] = np.where(damping == 0, np.finfo(np.float32).tiny, damping)
        return calls

    def solve_again(self, worlds: list[int], inputs: Arrays) -> Arrays:
        if self._seen._impl.efc_J.size == 0:
            # The step itself calls no solve for a model that can have no rows.
            return {"qacc": np.asarray(self._seen.qacc)[worlds]}
        starts = np.array(self._seen.qacc)
        starts[worlds] = inputs["qacc_warmstart"]
        options = self.m.opt.replace(
            iterations=int(inputs["iterations"][0]),
            tolerance=np.float32(inputs["tolerance"][0]),
            # The gates choose where the solve starts, even if the model does not.
            disableflags=self.m.opt.disableflags & ~mjx.DisableBit.WARMSTART,
        )
        own = {path: values for path, values in self._own.items() if path != "opt.tolerance"}
        solved = _solve(self.m.replace(opt=options), own, self._with(self._seen, {"qacc_warmstart": starts}))
        return {"qacc": np.asarray(solved.qacc)[worlds]}

    def time_steps(self, steps: int) -> float:
        # This step is thrown away, and keeps the compilation out of the time.
        jax.block_until_ready(self._run(_step, self.m, self.d))
        started = time.perf_counter()
        for _ in range(steps):
            self.d = _step(self.m, self._own, self.d)
        jax.block_until_ready(self.d)
        return time.perf_counter() - started
