"""What the engines have in common that take an MjModel and keep mjData's arrays: MuJoCo Warp, MJX and MuJoCo."""

import copy
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from .. import _core, compiled
from ..arrays import Array, Arrays
from ..goldens import Golden
from .engine import Call, Engine, Unsupported, dense_mass, field_of, pick

FULLY_AWAKE = -11
_LAST_STEPS_AWAKE = -2
_BY_CONTACTS = 5
_FRICTION_LOSS, _PYRAMIDAL, _ELLIPTIC = (1, 2), 6, 7
_SOLVE = "qfrc_smooth nefc efc_J efc_D efc_type efc_id efc_aref efc_frictionloss contact_dim contact_friction"
# With these features an engine solves another problem than the stage's.
_OTHER_PROBLEMS = ("the discrete integrator", "the flag primalnoslip", "wrapping chains, spools or capstans", "bit ")
_NEWEST = (4, 2)
_DERIVED = (
    "body_subtreemass body_invweight0 dof_invweight0 dof_length tendon_invweight0 tendon_length0 actuator_acc0 "
    "actuator_length0 eq_data geom_fluid"
)


@cache
def _names(stage: str, side: int) -> str:
    return " ".join(name for name, (_, _, constant, _) in _core.fields(stage)[side].items() if not constant)


def release_of(version: str) -> tuple[int, int]:
    major, minor = version.split(".")[:2]
    return int(major), int(minor)


def set_fields(model: Any, fields: Mapping[str, Array]) -> None:
    for name, values in fields.items():
        setattr(*field_of(model, name), values)


def _compile(case: Any) -> Any:
    if compiled.is_model(case):
        return compiled.compiled(case)
    try:
        return compiled.compile_file(case)
    except ValueError as error:
        raise _core.InputError(f"{case}: MuJoCo {mujoco.mj_versionString()} cannot load it: {error}") from error


class CompiledEngine(Engine):
    """It takes any model that its own MuJoCo compiles. A feature that is not covered costs only its stages."""

    whole_steps = keeps_warm_start = True

    def _read_case(self) -> None:
        case = self._case
        is_file = not compiled.is_model(case) and not isinstance(case, Golden) and Path(case).suffix != ""
        self.expected = ""
        if is_file and Path(case).suffix.lower() not in (".h5", ".hdf5"):
            self.case_name, self.path = Path(case).stem, Path(case)
        elif not compiled.is_model(case):
            golden = self.golden
            if golden.model is None and golden.compiled is None:
                raise Unsupported(f"{golden.name} has no model's file, which an engine needs")
            self.case_name, self.path, self.expected = golden.name, golden.model or golden.name, golden.expected
            case = golden.model or golden.compiled
        #: The MjModel that the engine is given.
        self.compiled = _compile(case)
        if compiled.is_model(self._case):
            self.path = self.case_name = compiled.name_of(self.compiled)
        self._parameters: Arrays = {}
        self._world_models: list[Arrays] = []
        try:
            self._read_model()
        except (_core.InputError, mujoco.FatalError) as error:
            raise _core.InputError(f"{self.path}: {error}") from error
        if release_of(self.version) > _NEWEST:
            self.notes = (*self.notes, "this release is newer than any that truestep knows, and is held to mujoco-4.2")

    def _read_model(self) -> None:
        self.model, self.uncovered_stages = self._step_model(self.compiled)
        features = {feature for features in self.uncovered_stages.values() for feature in features}
        if others := sorted(feature for feature in features if feature.startswith(_OTHER_PROBLEMS)):
            self.uncovered_stages["solve"] = others
        if self.is_rk4 and (self.compiled.opt.noslip_iterations > 0 or self.uncovered_stages.keys() - {"sensors"}):
            self.uncovered_stages.setdefault("integrate", ["RK4 where the reference cannot take the whole step"])
        running = compiled.Running(self.compiled)
        self.provenance = {
            f"{kind}_names": "\n".join(name.replace("\n", " ") for name in names)
            for kind, names in running.names.items()
        }
        self.start = self._start_of(running)
        if "ctrl" in self.start and "actuator_ctrlrange" not in self.model:
            self.start["actuator_ctrlrange"] = self.compiled.actuator_ctrlrange.astype(np.float32)
            self.start["actuator_ctrllimited"] = self.compiled.actuator_ctrllimited.astype(np.int32)

    def _start_of(self, running: compiled.Running) -> Arrays:
        return _core.start_of(compiled.describe(self.compiled), running)

    def _step_model(self, model: Any) -> tuple[Arrays, dict[str, list[str]]]:
        arrays, uncovered = compiled.step_model(model)
        real = f"float{self.precision}"
        return {name: v.astype(real) if v.dtype.kind == "f" else v for name, v in arrays.items()}, uncovered

    def compile(self) -> Any:
        return copy.copy(self.compiled)

    @property
    def parameters(self) -> Arrays:
        return self._parameters

    def set_parameters(self, parameters: Arrays) -> None:
        for name, values in parameters.items():
            own = getattr(*field_of(self.compiled, name), None)
            if own is None or values.shape[1:] != np.shape(own):
                expected = "no field of mjModel" if own is None else f"not of the shape {np.shape(own)} in each world"
                raise _core.InputError(f"parameters: {name} is {expected}")
        self._parameters, self._world_models = parameters, []
        scratch, data = copy.copy(self.compiled), mujoco.MjData(self.compiled)
        for world in range(len(next(iter(parameters.values()), ()))):
            self.give_world(scratch, data, world)
            try:
                own, uncovered = self._step_model(scratch)
            except _core.InputError as error:
                raise _core.InputError(f"{self.path}, in world {world}: {error}") from error
            self._world_models.append(own)
            for stage, features in uncovered.items():
                self.uncovered_stages[stage] = sorted({*features, *self.uncovered_stages.get(stage, ())})

    def give_world(self, model: Any, data: Any, world: int) -> None:
        """Makes a copy of the MjModel that of one world."""
        own = {name: values[world] for name, values in self._parameters.items()}
        set_fields(model, own)
        for kind in ("body", "geom", "site"):
            getattr(model, f"{kind}_sameframe")[:] = 0
        # The engine goes by the derived fields that it has, current or not. Only dof_M0 is none of its own.
        mujoco.mj_setConst(model, data)
        set_fields(
            model, {name: getattr(self.compiled, name) for name in _DERIVED.split() if hasattr(model, name)} | own
        )

    def world_models(self) -> list[Arrays]:
        return self._world_models

    def uncovered(self) -> dict[str, str]:
        features = super().uncovered()
        if self.has_sensors and not self.shows_own_sensors:
            features.setdefault("sensors", "under RK4 those of `forward` are judged, and not those of the step")
        if "sleeping" in features:
            features["sleeping"] = "the engine runs it, and only the trees that are awake are judged in full"
        if "islands" in features:
            features["islands"] = "the engine's solve by islands is judged, and its lists of them are not"
        if "no-slip" in features:
            features["no-slip"] = "the engine runs it, and only the solve before it and the stages after it are judged"
        return features

    @property
    def shows_sensors(self) -> bool:
        return "sensors" not in self.uncovered_stages

    @property
    def repeats_itself(self) -> bool:
        """Whether an evaluation beside the step has the bits of the step's own."""
        return self.deterministic or self.device == "cpu"

    @property
    def shows_own_sensors(self) -> bool:
        """Whether the step's own readings can be held to an evaluation beside it."""
        return self.has_sensors and (self.repeats_itself or not self.is_rk4)

    @property
    def is_rk4(self) -> bool:
        return bool(self.compiled.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4)

    @property
    def may_sleep(self) -> bool:
        return bool(self.model["tree_may_sleep"].any())

    @property
    def has_adhesion(self) -> bool:
        return _BY_CONTACTS in self.model.get("actuator_trntype", ())

    def stages_in(self, state: Arrays, left: Arrays, options: Arrays, following: Arrays) -> dict[str, Call]:
        """The stages of a step from `state` to `following`, out of the arrays that it left and its solver's options.

        `left` may have `qfrc_step`, the whole force that the integrator takes. Under sleeping it has `tree_asleep` as
        the first evaluation has left it, and `following` has what the step itself gave the integrator.
        """
        worlds = len(state["qpos"])
        if "tree_asleep" in following:
            # No force acts on a sleeping tree, whatever is left in its entries.
            left = left | {"qfrc_smooth": left["qfrc_smooth"] * (left["tree_asleep"] < 0)[:, self.model["dof_treeid"]]}
        known = {"tree_asleep": np.full((worlds, len(self.model["tree_dofnum"])), FULLY_AWAKE, np.int32)} | left | state
        known["contact_order"] = np.indices(left["contact_dim"].shape, np.int32)[1]
        known.setdefault("tree_island", np.full_like(known["tree_asleep"], -1))
        calls = {
            stage: (pick(known, _names(stage, 0)), pick(left, _names(stage, 1)))
            for stage in ("dynamics", "collision", "rows", "sensors", "integrate")
        }
        if not self.has_adhesion:
            calls["dynamics"] = pick(state, _names("dynamics", 0)), calls["dynamics"][1]
        if self.compiled.ngeom == 0:
            # No axis of a stage is empty, and there must still be no contact.
            unused = {"geom_xpos": 3, "geom_xmat": 9}
            calls["collision"][0].update({name: np.zeros((worlds, 1, n), np.float32) for name, n in unused.items()})
        calls["collision"][0]["ccd_tolerance"] = np.full(worlds, self.compiled.opt.ccd_tolerance, np.float32)
        calls["solve"] = self._solve_in(known, options)
        if "sensordata" in following:
            calls["sensors"][1]["sensordata"] = following["sensordata"]
        if not self.has_sensors:
            del calls["sensors"]
        taken = calls["integrate"][0]
        if "qfrc_step" in left:
            taken |= {"qfrc_smooth": left["qfrc_step"], "qfrc_constraint": np.zeros_like(left["qfrc_step"])}
        if "tree_asleep" in following:
            self._show_sleep(calls, state["tree_asleep"], left["tree_asleep"], following)
        calls["integrate"] = (
            taken,
            {f"{name}_next": values for name, values in pick(following, "qpos qvel act").items()},
        )
        return calls

    def _show_sleep(self, calls: dict[str, Call], before: Array, evaluated: Array, following: Arrays) -> None:
        """`before` and `evaluated` are `tree_asleep` at the start of the step and after its first evaluation."""
        for stage in ("dynamics", "collision"):
            calls[stage][0]["tree_awake"] = (before < 0) & (evaluated < 0)
        # An engine also wakes a tree whose state it finds changed.
        calls["rows"][0]["tree_asleep"] = np.where((before >= 0) & (evaluated < 0), FULLY_AWAKE, before)
        # A tree that falls asleep before its count of rest has run out is judged as if it had not.
        awake = (following["tree_asleep"] < 0) | (before < _LAST_STEPS_AWAKE)
        taken = calls["integrate"][0]
        taken |= {"qacc": following["qacc"], "tree_awake": awake, "tree_asleep": np.full_like(before, FULLY_AWAKE)}
        taken |= {"qfrc_smooth": following["qfrc_step"]} if "qfrc_step" in following else {}
        # The solve that counts is the step's own. The rows' forces of the evaluation beside it go only with its answer.
        inputs, beside = calls["solve"]
        moving = awake[:, self.model["dof_treeid"]]
        own = pick(following, "qacc qfrc_constraint grad")
        own = {name: np.where(moving, values, beside[name]) for name, values in own.items()}
        if not all(np.array_equal(values, beside[name]) for name, values in own.items()):
            calls["solve"] = inputs, own | pick(beside, "solver_niter")

    def before_noslip(self, solve: Call, primal: Arrays) -> Call:
        """The solve with the answer of a copy that had no no-slip.

        No-slip changes no normal force, nor that of an equality or a limit. So where the copy has the bits of the
        step's own solve, those forces are the step's.
        """
        inputs, final = solve
        if not self.repeats_itself or "efc_force" not in final:
            return inputs, primal
        types, change = inputs["efc_type"], final["efc_force"] - primal["efc_force"]
        rows = np.arange(types.shape[1])
        continues = (np.diff(types, prepend=-1) == 0) & (np.diff(inputs["efc_id"], prepend=-1) == 0)
        place = rows - np.maximum.accumulate(np.where(continues, 0, rows), axis=1)
        # Two opposite edges of a pyramid keep their sum. Its rounding goes to the larger, whose bound has room for it.
        partners = np.clip(rows + 1 - 2 * (place % 2), 0, rows[-1])
        opposite, other = (np.take_along_axis(values, partners, axis=1) for values in (change, primal["efc_force"]))
        is_larger = np.where(primal["efc_force"] == other, place % 2 == 0, primal["efc_force"] > other)
        is_friction = np.isin(types, _FRICTION_LOSS) | (types == _ELLIPTIC) & (place > 0)
        kept = np.where(types == _PYRAMIDAL, (change + opposite) * is_larger, np.where(is_friction, 0, change))
        return inputs, primal | {"efc_force": primal["efc_force"] + kept}

    def _solve_in(self, known: Arrays, options: Arrays) -> Call:
        inputs = pick(known, _SOLVE) | options | {"M": dense_mass(self.model, known["M"])}
        if not self.compiled.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_WARMSTART:
            inputs["qacc_warmstart"] = known["qacc_warmstart"]
        ratios = self._parameters.get("opt_impratio", np.array([self.compiled.opt.impratio]))
        friction = known["contact_friction"][..., 0]
        inputs["contact_mu"] = (friction / np.sqrt(ratios)[:, None]).astype(friction.dtype)
        return inputs, pick(known, "qacc qfrc_constraint efc_force efc_state solver_niter grad")
