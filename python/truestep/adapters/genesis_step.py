"""The part of the adapter for Genesis that watches the public `scene.step()`, under the engine's default options."""

import time
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import genesis as gs
import mujoco
import numpy as np
import torch

from .. import _core
from ..arrays import Array, Arrays
from . import genesis_parameters
from .compiled_engine import FULLY_AWAKE, CompiledEngine
from .engine import Call, Unsupported, mass_slots, pick
from .genesis_controls import actuated_dofs, command, require_free_dofs
from .genesis_model import LEAST_FRICTION, Translation, as_mjcf, has_compound_body, has_lone_free_body
from .genesis_rows import read_contacts, read_rows, take_tangents_from_rows
from .genesis_scene import Scene, get, start_genesis, synchronize, view

_BIASED = 1
MIDPOINT = "the midpoint rule, by which its default integrator takes a lone free body in flight"
PRUNING = "the pruning of the contacts between two bodies"
_OVERFLOWS = ("OVERFLOW_CANDIDATE_CONTACTS", "OVERFLOW_COLLISION_PAIRS", "OVERFLOW_CONTACTS")
#: The options of `RigidOptions` whose effect the adapter can state to the judge.
_OPTIONS = (
    "integrator iterations tolerance ls_iterations ls_tolerance sparse_solve constraint_timeconst box_box_detection "
    "use_gjk_collision enable_contact_patch contact_pruning_tolerance broadphase_traversal max_collision_pairs "
    "max_contacts multiplier_collision_broad_phase"
)
_SOLVE = "nefc efc_J efc_D efc_type efc_id efc_aref efc_frictionloss"


def private_parts() -> ModuleType:
    try:
        from . import genesis_injection  # Genesis lets its kernels be imported only once it has started.
    except ImportError as error:
        raise Unsupported(f"Genesis {gs.__version__} lacks a private part that this needs: {error}") from error
    return genesis_injection


class WatchedGenesis(CompiledEngine):
    name = "Genesis"
    version = gs.__version__
    whole_steps = False
    solves_in_place = True
    shared_parameters = ("geom_size", "geom_rbound", "geom_aabb")

    def __init__(self, case: Any, device: str | None = None, options: Mapping[str, Any] | None = None) -> None:
        """`options` are those of `RigidOptions` that should not be at their defaults."""
        self._chosen = dict(options or {})
        if others := sorted(self._chosen.keys() - set(_OPTIONS.split())):
            raise Unsupported(f"options: {', '.join(others)} is none of {', '.join(_OPTIONS.split())}")
        if self._chosen.get("integrator") == gs.integrator.implicitfast:
            raise Unsupported("options: the adapter takes the integrators approximate_implicitfast and Euler")
        self.device = start_genesis(device)
        self.card = "" if self.device == "cpu" else torch.cuda.get_device_name()
        self._spare: dict[int, Scene] = {}
        self._is_poisoned = False
        super().__init__(case)

    # The model.

    def _read_model(self) -> None:
        source = self._case if isinstance(self._case, mujoco.MjSpec) else self.path
        if not isinstance(source, mujoco.MjSpec) and (not isinstance(source, Path) or source.suffix == ".mjb"):
            raise Unsupported("Genesis reads a model's text, so it takes a file or an MjSpec, and no MjModel")
        is_mjcf = isinstance(source, Path) and source.suffix.lower() == ".xml"
        self._mjcf: Path | str = source.absolute() if is_mjcf else as_mjcf(source)
        self._original = self.compiled if is_mjcf else mujoco.MjModel.from_xml_string(self._mjcf)
        if self._original.nv == 0:
            raise Unsupported("it has no dofs")
        translation = Translation(self._mjcf, self._original)
        self.compiled, self._controls = translation.model, translation.controls
        self._room = 0
        has_lone_body = has_lone_free_body(self.compiled)
        #: Whether the adapter leaves the default integrator, so that `integrate` can be judged.
        self._avoids_midpoint = has_lone_body and "integrator" not in self._chosen
        self._is_euler = self._avoids_midpoint or self._chosen.get("integrator") == gs.integrator.Euler
        # With one world, a GPU would compile other kernels than for a batch.
        self._probe = self.scratch(2)
        options = self._probe.solver._options
        genesis_parameters.take_time_constants(self._probe, self.compiled, options.constraint_timeconst)
        for name in ("iterations", "tolerance", "ls_iterations", "ls_tolerance"):
            setattr(self.compiled.opt, name, getattr(options, name))
        self.notes = (
            *([] if is_mjcf else ["it is given the MJCF that MuJoCo writes for the model"]),
            *([f"it runs with {', '.join(f'{k}={v}' for k, v in self._chosen.items())}"] if self._chosen else []),
            "the Euler step takes M·qacc as its force, and damping implicitly"
            if self._is_euler
            else "whatever the model's integrator, M has the timestep times the damping, and the step is explicit",
            "a joint, a geom or an equality whose model gives no time constant gets the engine's, and not 0.02 s",
            "friction loss has the solref and solimp of the joint's limit",
            "a body does not collide with its parent, up to the first joint, nor with one that it is welded to",
            "the solve goes by islands, and starts from the warm start whatever its cost",
            *translation.notes,
        )
        super()._read_model()
        self.model |= genesis_parameters.inverse_weights(self._probe, 0, self.compiled, self._original)
        if has_lone_body and not self._is_euler:
            self.uncovered_stages["integrate"] = [MIDPOINT]
        if options.contact_pruning_tolerance is not None and has_compound_body(self.compiled):
            self.uncovered_stages["collision"] = [PRUNING]

    def _implicit_mass(self, model: Arrays) -> Array:
        """What the default integrator adds to the diagonal of M."""
        damping = model["dof_damping"].astype(np.float64)
        if "actuator_trnid" in model:
            slopes = model["actuator_biasprm"][:, 2] * (model["actuator_biastype"] == _BIASED)
            damping[actuated_dofs(model)] -= slopes * model["actuator_gear"][:, 0] ** 2
        added: Array = damping * (0 if self._is_euler else model["opt_timestep"])
        return added

    def _step_model(self, model: Any) -> tuple[Arrays, dict[str, list[str]]]:
        arrays, uncovered = super()._step_model(model)
        added = self._implicit_mass(arrays)
        arrays |= {name: (arrays[name] + added).astype(np.float32) for name in ("dof_armature", "dof_M0")}
        # Genesis computes every entry of M, also those that MuJoCo knows to be 0.
        arrays["dof_simplenum"] = np.zeros_like(arrays["dof_simplenum"])
        arrays["opt_eulerdamp"] = np.full_like(arrays["opt_eulerdamp"], self._is_euler)
        arrays["geom_friction"] = np.maximum(arrays["geom_friction"][:, [0, 0, 0]], np.float32(LEAST_FRICTION))
        return arrays | {"rules": np.array(_core.rules("genesis-1.4"), np.int32)}, uncovered

    def uncovered(self) -> dict[str, str]:
        features = super().uncovered()
        if self._original.nsensor > 0:
            features["sensors"] = f"Genesis does not read the model's {self._original.nsensor} sensors"
        if self._avoids_midpoint:
            features["midpoint"] = f"Genesis runs its Euler step here, since no stage covers {MIDPOINT}"
        if "contact_pruning_tolerance" not in self._chosen and has_compound_body(self.compiled):
            features["pruning"] = f"Genesis runs without {PRUNING}, which no stage covers"
        if self.parameters:
            features["sizes"] = "Genesis cannot give each world its own sizes of geoms"
        return features

    def as_parameters(self, changed: Arrays) -> Arrays:
        if self._is_euler or not changed.keys() & {"dof_armature", "dof_damping", "actuator_biasprm"}:
            return changed
        worlds = range(len(next(iter(changed.values()))))
        models = [self.model | {name: values[world] for name, values in changed.items()} for world in worlds]
        armatures = [np.maximum(model["dof_armature"] - self._implicit_mass(model), 0) for model in models]
        return changed | {"dof_armature": np.array(armatures)}

    def set_parameters(self, parameters: Arrays) -> None:
        known = f"{genesis_parameters.BATCHED} {genesis_parameters.DERIVED}".split()
        if others := sorted(parameters.keys() - set(known)):
            raise Unsupported(f"the adapter cannot give each world of Genesis its own {', '.join(others)}")
        super().set_parameters(parameters)
        if not parameters:
            return
        # Genesis makes the inverse weights anew when a mass changes.
        scene, model, data = self._rollout_scene(len(self._world_models)), self.compile(), mujoco.MjData(self.compiled)
        is_new = bool(parameters.keys() & {"body_mass", "body_inertia", "dof_armature"})
        for world, own in enumerate(self._world_models):
            self.give_world(model, data, world)
            mujoco.mj_setConst(model, data)
            own |= genesis_parameters.inverse_weights(scene, world, model, model if is_new else self._original)

    def _new_scene(self, worlds: int, **batched: bool) -> Scene:
        option = self.compiled.opt
        is_cg, is_elliptic = option.solver == mujoco.mjtSolver.mjSOL_CG, option.cone == mujoco.mjtCone.mjCONE_ELLIPTIC
        options = {
            "constraint_solver": gs.constraint_solver.CG if is_cg else gs.constraint_solver.Newton,
            "friction_cone": gs.friction_cone.elliptic if is_elliptic else gs.friction_cone.pyramidal,
            "contact_resolution": gs.contact_resolution.convex,
            "impratio": option.impratio,
            "integrator": gs.integrator.Euler if self._is_euler else gs.integrator.approximate_implicitfast,
            "enable_neutral_collision": True,
            "max_collision_pairs": max(gs.options.RigidOptions().max_collision_pairs, self._room),
        }
        if has_compound_body(self.compiled):
            options["contact_pruning_tolerance"] = None
        try:
            return Scene(self._mjcf, self.compiled, options | batched | self._chosen, worlds)
        except (gs.GenesisException, ValueError, Unsupported) as error:
            raise Unsupported(f"Genesis {self.version} cannot take the model: {error}") from error

    def scratch(self, worlds: int) -> Scene:
        if worlds not in self._spare:
            self._spare[worlds] = self._new_scene(worlds)
        return self._spare[worlds]

    def _rollout_scene(self, worlds: int) -> Scene:
        if not self.parameters:
            return self._new_scene(worlds)
        scene = self._new_scene(worlds, batch_links_info=True, batch_dofs_info=True)
        genesis_parameters.give_parameters(scene, self.compiled, self.parameters)
        synchronize()
        return scene

    # The engine's own step.

    def reset(self, state: Arrays) -> None:
        self._room = int(self.start.get("nconmax", 0))
        #: The scene of the rollout.
        self.scene = self._rollout_scene(len(state["qpos"]))
        # A reset goes back to this state, which has each world's friction.
        self._first_state = self.scene.scene.get_state()
        self._applied: Arrays = {}
        self.set_state(state)

    def reset_in_place(self, state: Arrays) -> None:
        self.scene.scene.reset(self._first_state)
        self.set_state(state)

    def set_state(self, state: Arrays) -> None:
        require_free_dofs(self.model, state)
        self._applied |= pick(state, "ctrl qfrc_applied xfrc_applied")
        self.scene.set_state(state)
        # Genesis has no setter for a warm start, and by itself takes none after a change of the state.
        self._is_cold = not state.get("qacc_warmstart", np.zeros(0)).any()
        if not self._is_cold:
            self.scene.set_warm_start(state["qacc_warmstart"])

    def poison(self, on: bool) -> None:
        self._is_poisoned = on

    def _spoil(self, scene: Scene) -> None:
        """NaN goes into each array of real numbers that Genesis itself calls scratch."""
        for item in scene.solver.data:
            is_scratch = hasattr(item, "array") and item.kind.name == "SCRATCH" and 0 not in item.array.shape
            if is_scratch and (values := view(item.array)).is_floating_point():
                # The sparse solve clears only the entries of a row that it has written, and counts on the other zeros.
                keeps_zeros = item.array is scene.rows.jac and scene.solver.rigid_config.sparse_solve
                values.masked_fill_((values != 0) | (not keeps_zeros), np.nan)
        synchronize()

    def _step(self, scene: Scene) -> None:
        try:
            scene.step()
        except gs.GenesisException as error:
            raise Unsupported(f"Genesis ends the run: {error}") from error

    def step(self, ctrl: Array) -> dict[str, Call]:
        scene, rows = self.scene, self.scene.rows
        self._applied["ctrl"] = ctrl
        command(scene, self.model, self.parameters, self._applied)
        # A step ends with the kinematics of the next one, so those that it takes are read before it.
        state, kinematics = scene.get_state() | {k: v for k, v in self._applied.items() if v.size}, scene.kinematics()
        is_warm, warm_start = get(rows.is_warmstart, 0), scene.get_dofs(rows.qacc_ws)
        if self._is_poisoned:
            self._spoil(scene)
        self.clock = {"before": scene.scene.get_time().cpu().numpy()}
        self._step(scene)
        self.clock["after"] = scene.scene.get_time().cpu().numpy()
        self._require_room(scene)
        calls = {"dynamics": (state, self._dynamics_in(scene, state, kinematics))}
        if not self._is_euler:
            calls["mass-factor"] = self._factor_in(scene)
        contacts = read_contacts(scene, self.model)
        calls["collision"] = self._for_collision(scene, kinematics), contacts
        calls["rows"] = self._rows_in(scene, state | kinematics | contacts)
        problem = pick(calls["rows"][1], _SOLVE) | self._solver_options(scene.worlds) | self._cones(contacts)
        problem |= {"M": scene.get_square(scene.info.mass_mat), "qfrc_smooth": calls["dynamics"][1]["qfrc_smooth"]}
        if is_warm.any() or not self._is_cold:
            problem["qacc_warmstart"] = np.where(
                is_warm[:, None], warm_start, scene.get_dofs(scene.state.dofs.acc_smooth)
            )
        self._is_cold = False
        answer = {name: scene.get_dofs(getattr(rows, name)) for name in ("qacc", "qfrc_constraint")}
        calls["solve"] = problem, answer | {"efc_force": get(rows.efc_force, most=problem["efc_D"].shape[1])}
        calls["integrate"] = self._integrate_in(scene, state | kinematics, answer["qacc"])
        return calls

    def _require_room(self, scene: Scene) -> None:
        flags = int(np.bitwise_or.reduce(get(scene.solver._errno, 0)))
        if any(flags & gs.utils.array_class.ErrorCode[name] for name in _OVERFLOWS):
            raise Unsupported("Genesis has no room for its contacts; raise max_collision_pairs or max_contacts")

    def _sparse(self, scene: Scene, field: Any) -> Array:
        return scene.get_square(field)[(slice(None), *mass_slots(self.model))]

    def _dynamics_in(self, scene: Scene, state: Arrays, kinematics: Arrays) -> Arrays:
        dofs = scene.state.dofs
        fields = {"qfrc_bias": dofs.qf_bias, "qfrc_passive": dofs.qf_passive, "qfrc_smooth": dofs.qf_smooth}
        outputs = {name: scene.get_dofs(field) for name, field in fields.items()}
        if np.any(state.get("xfrc_applied", 0)):
            # Genesis counts a wrench on a link into the bias force.
            del outputs["qfrc_bias"]
        # Genesis has the centre of mass of each whole tree, and not of each subtree.
        shown = pick(kinematics, "xpos xquat geom_xpos geom_xmat cdof cdof_dot cvel")
        return outputs | shown | {"M": self._sparse(scene, scene.info.mass_mat)}

    def _factor_in(self, scene: Scene) -> Call:
        rows, columns = mass_slots(self.model)
        factor, inverse = self._sparse(scene, scene.info.mass_mat_L), scene.get_dofs(scene.info.mass_mat_D_inv)
        factor[:, rows == columns] = 1 / inverse
        inputs = self.with_model({"M": self._sparse(scene, scene.info.mass_mat)}, scene.worlds)
        return pick(inputs, "M dof_parentid dof_simplenum"), {"qLD": factor, "qLDiagInv": inverse}

    def _for_collision(self, scene: Scene, kinematics: Arrays) -> Arrays:
        settings = {
            "ccd_perturbation": scene.solver.collider._mc_perturbation,
            "ccd_tolerance": self.compiled.opt.ccd_tolerance,
        }
        poses = pick(kinematics, "geom_xpos geom_xmat")
        return poses | {name: np.full(scene.worlds, value, np.float32) for name, value in settings.items()}

    def _awake(self, worlds: int) -> Arrays:
        return {"tree_asleep": np.full((worlds, self.compiled.ntree), FULLY_AWAKE, np.int32)}

    def _rows_in(self, scene: Scene, known: Arrays) -> Call:
        inputs = {name: values for name, values in known.items() if name not in ("ctrl", "geom_xpos", "geom_xmat")}
        inputs["contact_order"] = np.indices(known["contact_dim"].shape, np.int32)[1]
        rows = read_rows(scene, self.model)
        take_tangents_from_rows(known, rows, known["cdof"], self.model)
        return inputs | self._awake(scene.worlds), rows

    def _solver_options(self, worlds: int) -> Arrays:
        option = self.compiled.opt
        counts = {name: getattr(option, name) for name in ("solver", "iterations", "ls_iterations")}
        counts |= {"islands": 1, "start_rule": 1, "stop_rule": 1}
        options = {name: np.full(worlds, value, np.int32) for name, value in counts.items()}
        return options | {
            name: np.full(worlds, getattr(option, name), np.float32) for name in ("tolerance", "ls_tolerance")
        }

    def _cones(self, contacts: Arrays) -> Arrays:
        mu = contacts["contact_friction"][..., 0] / np.sqrt(self.compiled.opt.impratio)
        return pick(contacts, "contact_dim contact_friction") | {"contact_mu": mu.astype(np.float32)}

    def _integrate_in(self, scene: Scene, known: Arrays, qacc: Array) -> Call:
        """`known` has the state and the kinematics from before the step."""
        inputs = pick(known, "qpos qvel ctrl cdof") | self._awake(scene.worlds) | {"qacc": qacc}
        force = (scene.get_square(scene.info.mass_mat).astype(np.float64) @ qacc[..., None])[..., 0]
        inputs |= {"qfrc_smooth": force.astype(np.float32), "qfrc_constraint": np.zeros_like(qacc)}
        inputs |= {
            "M": self._sparse(scene, scene.info.mass_mat),
            "tree_island": np.full_like(inputs["tree_asleep"], -1),
        }
        # The Euler step reads neither of these.
        inputs["cinert"] = np.zeros((scene.worlds, len(scene.links), 10), np.float32)
        if "ctrl" in inputs:
            inputs["actuator_force"] = np.zeros_like(inputs["ctrl"])
        return inputs, {f"{name}_next": values for name, values in scene.get_state().items()}

    def solve_again(self, worlds: list[int], inputs: Arrays) -> Arrays:
        starts = self.scene.get_dofs(self.scene.rows.qacc)
        starts[worlds] = inputs["qacc_warmstart"]
        solved = private_parts().solve(self.scene, starts, float(inputs["tolerance"][0]), int(inputs["iterations"][0]))
        return {"qacc": solved["qacc"][worlds]}

    def time_steps(self, steps: int) -> float:
        if "ctrl" not in self._applied:
            self._applied["ctrl"] = np.zeros((self.scene.worlds, self.compiled.nu), np.float32)
        command(self.scene, self.model, self.parameters, self._applied)
        synchronize()
        started = time.perf_counter()
        try:
            for _ in range(steps):
                self.scene.scene.step()
        except gs.GenesisException as error:
            raise Unsupported(f"Genesis ends the run: {error}") from error
        synchronize()
        return time.perf_counter() - started
