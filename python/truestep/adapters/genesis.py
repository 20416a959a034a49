"""The adapter for Genesis. Importing it starts Genesis on the CPU, unless `genesis.init` has been called."""

from importlib.metadata import version
from pathlib import Path

import genesis as gs
import numpy as np

# The modules of Genesis that the adapter needs can be imported only after this.
if not gs._initialized:
    gs.init(backend=gs.cpu, precision="32", logging_level="error")

from genesis.engine.solvers.rigid.rigid_solver import kernel_step_2

from .. import DeviceError, _core
from ..arrays import Array, Arrays
from ..goldens import AnyPath, Golden
from . import geometry
from .engine import Call, Engine, Unsupported, dense_mass, mass_slots, pick
from .genesis_rows import read_contacts, read_rows, write_contacts, write_rows
from .genesis_scene import Scene, get, put

_FIRST_SCALAR_JOINT = 2
_LEAST_FRICTION = 0.01
# By the array that a model has for each.
_NOT_TAKEN = {
    # Genesis makes hulls of its own for these, so the model's shapes are not the ones that it collides.
    "geom_dataid": "colliding meshes, cylinders, ellipsoids or height fields",
    "tendon_adr": "tendons",
    "actuator_trntype": "activations, muscles, disabled actuators or transmissions other than a joint",
    "jnt_stiffnesspoly": "polynomial stiffness",
    "dof_dampingpoly": "polynomial damping",
    "body_gravcomp": "gravity compensation",
    "opt_density": "fluid forces",
}
_OTHER_INTEGRATORS = {1: "the RK4 integrator", 2: "the full implicit integrator"}


class Genesis(Engine):
    name = "Genesis"
    version = version("genesis-world")
    notes = (
        "it runs in its mode for compatibility with MuJoCo, without sleeping or no-slip",
        "controls go in as joint forces, times the gear, and the actuators are left out",
        "it has no limit on a ball joint and no margin, and its Euler step always takes damping implicitly",
        "a joint, a geom or an equality whose model gives no time constant gets two time steps, and not 0.02 s",
        "a contact has three dimensions and a friction of at least 0.01",
        "its contact normal has the opposite sign, and its limits come after its contacts",
        "the solve goes by islands",
    )

    def __init__(self, case: Golden | AnyPath, device: str | None = None) -> None:
        if device not in (None, "cpu"):
            raise DeviceError(f"device not present: {device}; the adapter runs Genesis on the CPU only")
        super().__init__(case)
        model = self.model
        if self.golden.model is None:
            raise Unsupported(f"{self.path}: Genesis reads a model from its file, and takes no MjModel")
        if model["opt_cone"] != 0 or (model["body_mocapid"] >= 0).any():
            raise Unsupported(f"{self.path}: the adapter for Genesis takes neither elliptic cones nor mocap bodies")
        lacking = [feature for name, feature in _NOT_TAKEN.items() if name in model]
        lacking += [name for value, name in _OTHER_INTEGRATORS.items() if model["opt_integrator"] == value]
        if lacking:
            raise Unsupported(f"{self.path}: the adapter for Genesis does not take {'; '.join(lacking)}")
        self._gears = np.zeros((len(model.get("actuator_gear", [])), len(model["dof_jntid"])), np.float32)
        for actuator, gears in enumerate(self._gears):
            dofs = np.flatnonzero(model["dof_jntid"] == model["actuator_trnid"][actuator, 0])
            gears[dofs] = model["actuator_gear"][actuator, : len(dofs)]
        # The controls act as plain motors.
        self._motors = {name: values.copy() for name, values in model.items() if name.startswith("actuator_")}
        for name in ("gaintype", "biastype", "forcelimited", "gainprm") if self._motors else ():
            self._motors[f"actuator_{name}"][:] = 0
        if self._motors:
            self._motors["actuator_gainprm"][:, 0] = 1
        self.model = model = {name: values for name, values in model.items() if not name.startswith("actuator_")}
        for name in ("jnt_margin", "geom_margin", "geom_gap", "geom_priority", "jnt_actfrclimited", "tree_may_sleep"):
            model[name] = np.zeros_like(model[name])
        model["jnt_limited"] = model["jnt_limited"] * (model["jnt_type"] >= _FIRST_SCALAR_JOINT)
        model["geom_condim"] = np.full_like(model["geom_condim"], 3)
        model["rules"] = np.array(_core.rules("genesis-1.4"), np.int32)
        model["geom_friction"] = np.maximum(model["geom_friction"][:, [0, 0, 0]], np.float32(_LEAST_FRICTION))
        model["opt_eulerdamp"] = np.ones_like(model["opt_eulerdamp"])
        self._spare: dict[int, Scene] = {}

    @property
    def driven_model(self) -> Arrays:
        return self.model | self._motors

    def _new_scene(self, worlds: int) -> Scene:
        try:
            scene = Scene(
                Path(self.path), self.model, self.golden.start, self.golden.provenance["body_names"].split("\n"), worlds
            )
        except (gs.GenesisException, ValueError) as error:
            raise Unsupported(f"Genesis cannot take {self.path}: {error}") from error
        for name, own in scene.time_constants().items():
            # A geom keeps a time constant of nearly 0, since the floor applies to the mean of two.
            is_floor = np.isclose(own, 0 if name == "geom_solref" else 2 * self.model["opt_timestep"])
            if name in self.model and len(own) == len(self.model[name]):
                self.model[name] = self.model[name].copy()
                self.model[name][is_floor, 0] = own[is_floor]
        return scene

    def scratch(self, worlds: int) -> Scene:
        if worlds not in self._spare:
            self._spare[worlds] = self._new_scene(worlds)
        return self._spare[worlds]

    def reset(self, state: Arrays) -> None:
        self.scene = self._new_scene(len(state["qpos"]))
        self.scene.set_state(state)

    def step(self, ctrl: Array) -> dict[str, Call]:
        """The pieces of a step are called one by one, as Genesis does when it needs gradients."""
        scene = self.scene
        if self._motors:
            limits = np.where(
                self._motors["actuator_ctrllimited"], self._motors["actuator_ctrlrange"].T, [[-np.inf], [np.inf]]
            )
            ctrl = np.clip(ctrl, *limits).astype(np.float32)
        calls = {"dynamics": self._forward(scene, ctrl @ self._gears)}
        calls["mass-factor"] = self._factor_in(scene)
        scene.solver.collider.detection()
        poses = self._poses(scene)
        calls["rows"] = self._make_rows(scene)
        calls["collision"] = poses, read_contacts(scene, self.model)
        problem = calls["rows"][1] | pick(calls["dynamics"][1], "qfrc_smooth")
        problem |= {"M": dense_mass(self.model, calls["dynamics"][1]["M"]), "islands": np.ones(scene.worlds, np.int32)}
        problem["qacc_warmstart"] = scene.get_dofs(scene.rows.qacc_ws)
        for name in ("solver", "iterations"):
            problem[name] = np.full(scene.worlds, self.golden.start[name])
        problem["tolerance"] = np.full(scene.worlds, scene.info.tolerance.to_numpy())
        calls["solve"] = problem, self._resolve(scene)
        calls["integrate"] = self._advance(scene)
        scene.update_kinematics()
        return {stage: calls[stage] for stage in ("dynamics", "mass-factor", "collision", "rows", "solve", "integrate")}

    def _forward(self, scene: Scene, force: Array) -> Call:
        scene.apply(force)
        scene.solver._func_forward_dynamics()
        dofs = scene.state.dofs
        fields = {"qfrc_bias": dofs.qf_bias, "qfrc_passive": dofs.qf_passive, "qfrc_smooth": dofs.qf_smooth}
        outputs = {name: scene.get_dofs(field) for name, field in fields.items()}
        outputs |= pick(self._kinematics(scene), "xpos xquat") | {"M": self._sparse(scene, scene.info.mass_mat)}
        return self.with_model(scene.get_state() | {"qfrc_applied": force}, scene.worlds), outputs

    def _sparse(self, scene: Scene, field: object) -> Array:
        return scene.get_square(field)[(slice(None), *mass_slots(self.model))]

    def _kinematics(self, scene: Scene) -> Arrays:
        links, dofs = scene.state.links, scene.state.dofs
        found = {"xpos": scene.get_links(links.pos), "xquat": scene.get_links(links.quat)}
        found["xquat"][:, scene.links < 0, 0] = 1
        found |= {"subtree_com": scene.get_links(links.root_COM), "cvel": scene.get_links(links.cd_ang, links.cd_vel)}
        for name, halves in (("cdof", (dofs.cdof_ang, dofs.cdof_vel)), ("cdof_dot", (dofs.cdofd_ang, dofs.cdofd_vel))):
            found[name] = np.concatenate([scene.get_dofs(half) for half in halves], axis=-1)
        return found

    def _factor_in(self, scene: Scene) -> Call:
        rows, columns = mass_slots(self.model)
        factor, inverse = self._sparse(scene, scene.info.mass_mat_L), scene.get_dofs(scene.info.mass_mat_D_inv)
        factor[:, rows == columns] = 1 / inverse
        inputs = self.with_model({"M": self._sparse(scene, scene.info.mass_mat)}, scene.worlds)
        return pick(inputs, "M dof_parentid dof_simplenum"), {"qLD": factor, "qLDiagInv": inverse}

    def _poses(self, scene: Scene) -> Arrays:
        positions, turns = (get(field)[:, scene.geoms] for field in (scene.state.geoms.pos, scene.state.geoms.quat))
        poses = {"geom_xpos": positions, "geom_xmat": geometry.matrices_of(turns)}
        poses["ccd_perturbation"] = np.full(scene.worlds, scene.solver.collider._mc_perturbation, np.float32)
        return self.with_model(poses, scene.worlds)

    def _make_rows(self, scene: Scene) -> Call:
        scene.solver.constraint_solver.add_equality_constraints()
        scene.solver.constraint_solver.add_inequality_constraints()
        inputs = scene.get_state() | self._kinematics(scene) | read_contacts(scene, self.model)
        return self.for_rows(inputs), read_rows(scene, self.model)

    def _resolve(self, scene: Scene) -> Arrays:
        scene.solver.constraint_solver.resolve()
        forces = get(scene.rows.efc_force)[:, : max(scene.rows.n_constraints.to_numpy().max(), 1)]
        return {"efc_force": forces} | {
            name: scene.get_dofs(getattr(scene.rows, name)) for name in ("qacc", "qfrc_constraint")
        }

    def _advance(self, scene: Scene) -> Call:
        dofs, solver = scene.state.dofs, scene.solver
        inputs = scene.get_state() | {"M": self._sparse(scene, scene.info.mass_mat), "qacc": scene.get_dofs(dofs.acc)}
        inputs |= {"qfrc_smooth": scene.get_dofs(dofs.force), "cdof": self._kinematics(scene)["cdof"]}
        inputs["cinert"] = np.zeros((scene.worlds, len(scene.links), 10), np.float32)
        kernel_step_2(scene.state, scene.rows, solver.dyn_info, scene.info, solver.rigid_config, False, solver._errno)
        return self.for_integrate(inputs), {f"{name}_next": values for name, values in scene.get_state().items()}

    # One stage on given inputs.

    def run_dynamics(self, scene: Scene, inputs: Arrays) -> Call:
        scene.set_state(inputs)
        return self._forward(scene, inputs.get("qfrc_applied", 0 * inputs["qvel"]))

    def run_mass_factor(self, scene: Scene, inputs: Arrays) -> Call:
        scene.put_square(scene.info.mass_mat, dense_mass(self.model, inputs["M"]))
        scene.factor_mass()
        return self._factor_in(scene)

    def run_mass_solve(self, scene: Scene, inputs: Arrays) -> Call:
        scene.put_square(
            scene.info.mass_mat_L, np.tril(dense_mass(self.model, inputs["qLD"]), -1) + np.eye(len(scene.dofs))
        )
        scene.put_dofs(scene.info.mass_mat_D_inv, inputs["qLDiagInv"])
        scene.put_dofs(scene.state.dofs.force, inputs["y"])
        scene.solve_mass()
        return pick(inputs, "y qLD qLDiagInv dof_parentid dof_simplenum"), {
            "x": scene.get_dofs(scene.state.dofs.acc_smooth)
        }

    def run_collision(self, scene: Scene, inputs: Arrays) -> Call:
        geoms, known = scene.state.geoms, scene.geoms >= 0
        for field, values in (
            (geoms.pos, inputs["geom_xpos"]),
            (geoms.quat, geometry.quaternions_of(inputs["geom_xmat"])),
        ):
            whole = get(field)
            whole[:, scene.geoms[known]] = values[:, known]
            put(field, whole)
        scene.solver.collider.clear()
        scene.solver.collider.detection()
        return self._poses(scene), read_contacts(scene, self.model)

    def run_rows(self, scene: Scene, inputs: Arrays) -> Call:
        self.run_dynamics(scene, inputs)
        write_contacts(scene, self.model, inputs)
        return self._make_rows(scene)

    def run_solve(self, scene: Scene, inputs: Arrays) -> Call:
        write_rows(scene, inputs)
        scene.put_square(scene.info.mass_mat, inputs["M"])
        for field in (scene.state.dofs.force, scene.state.dofs.qf_smooth):
            scene.put_dofs(field, inputs["qfrc_smooth"])
        scene.factor_mass()
        scene.solve_mass()
        scene.put_dofs(scene.rows.qacc_ws, inputs["qacc_warmstart"])
        scene.join_islands()
        tolerance = np.where(inputs["tolerance"] > 0, np.maximum(inputs["tolerance"], np.float32(1e-6)), 0)
        scene.info.tolerance.from_numpy(np.array(tolerance[0], np.float32))
        scene.info.iterations.from_numpy(np.array(inputs["iterations"][0], np.int32))
        scene.solver.constraint_solver._n_iterations = int(inputs["iterations"][0])
        taken = {name: values for name, values in inputs.items() if name not in ("meaninertia", "islands")}
        return taken | {"tolerance": tolerance}, self._resolve(scene)

    def run_integrate(self, scene: Scene, inputs: Arrays) -> Call:
        self.run_dynamics(scene, inputs)
        scene.put_dofs(scene.state.dofs.acc, inputs["qacc"])
        scene.put_dofs(scene.state.dofs.force, inputs["qfrc_smooth"] + inputs["qfrc_constraint"])
        return self._advance(scene)
