"""The adapter for Genesis. To its watched step this adds single stages on given inputs, for `inject`."""

import numpy as np

from ..arrays import Arrays
from .engine import Call, Unsupported, dense_mass, pick
from .genesis_controls import actuated_dofs, command
from .genesis_model import LEAST_FRICTION
from .genesis_rows import read_contacts
from .genesis_scene import Scene, put
from .genesis_step import MIDPOINT, PRUNING, WatchedGenesis, private_parts


def _first(arrays: Arrays) -> Arrays:
    return {name: values[0] for name, values in arrays.items()}


class Genesis(WatchedGenesis):
    def call(self, stage: str, inputs: Arrays) -> Call:
        if features := {MIDPOINT, PRUNING} & set(self.uncovered_stages.get(stage, ())):
            raise Unsupported(f"it does not cover {features.pop()}")
        return super().call(stage, inputs)

    def _take(self, scene: Scene, inputs: Arrays) -> Arrays:
        """Gives the scene a golden's state, and returns what it has taken of it."""
        state = {name: inputs[name].astype(np.float32) for name in pick(inputs, "qpos qvel qfrc_applied xfrc_applied")}
        if "qfrc_applied" in state:
            state["qfrc_applied"][:, actuated_dofs(self.model)] = 0
        if len(self._controls) > 0:
            ctrl = inputs.get("ctrl", np.zeros((scene.worlds, self._original.nu), np.float32))
            state["ctrl"] = ctrl[:, self._controls] if ctrl.shape[1] == self._original.nu else ctrl
        scene.set_state(state)
        command(scene, self.model, {}, state)
        return state | scene.get_state()

    def _whole(self, call: Call) -> Call:
        return self.with_model(call[0], len(next(iter(call[0].values())))), call[1]

    def run_dynamics(self, scene: Scene, inputs: Arrays) -> Call:
        state, kinematics = self._take(scene, inputs), scene.kinematics()
        self._step(scene)
        return self._whole((state, self._dynamics_in(scene, state, kinematics)))

    def run_mass_factor(self, scene: Scene, inputs: Arrays) -> Call:
        scene.put_square(scene.info.mass_mat, dense_mass(_first(inputs), inputs["M"]))
        private_parts().factor_mass(scene)
        return self._factor_in(scene)

    def run_mass_solve(self, scene: Scene, inputs: Arrays) -> Call:
        factor = np.tril(dense_mass(_first(inputs), inputs["qLD"]), -1) + np.eye(len(scene.dofs))
        taken = pick(inputs, "y qLD qLDiagInv dof_parentid dof_simplenum")
        scene.put_dofs(scene.state.dofs.force, inputs["y"])
        if scene.solver.rigid_config.enable_fused_smooth_acc_solve:
            # On a GPU one kernel factors and solves. It gets the matrix, and is held to the factor that it makes.
            scene.put_square(scene.info.mass_mat, factor.swapaxes(1, 2) @ (factor / inputs["qLDiagInv"][..., None]))
            private_parts().factor_mass(scene)
            trees, own = self._factor_in(scene)
            taken |= pick(trees, "dof_parentid dof_simplenum") | own
        else:
            scene.put_square(scene.info.mass_mat_L, factor)
            scene.put_dofs(scene.info.mass_mat_D_inv, inputs["qLDiagInv"])
        private_parts().solve_mass(scene)
        return taken, {"x": scene.get_dofs(scene.state.dofs.acc_smooth)}

    def run_collision(self, scene: Scene, inputs: Arrays) -> Call:
        private_parts().place_geoms(scene, self.compiled, inputs["geom_xpos"], inputs["geom_xmat"])
        private_parts().collide(scene)
        self._require_room(scene)
        return self._whole((self._for_collision(scene, scene.kinematics()), read_contacts(scene, self.model)))

    def _give_contacts(self, scene: Scene, inputs: Arrays) -> None:
        """Those of the golden that Genesis could have found itself, which overlap and are between its geoms."""
        geoms = inputs["contact_geom"]
        is_used = np.arange(geoms.shape[1]) < inputs["ncon"][:, None]
        is_taken = is_used & (inputs["contact_dist"] < 0) & (scene.geoms[geoms] >= 0).all(axis=-1)
        solref = np.where(inputs["contact_solref"][..., :1] > 0, inputs["contact_solref"], [0, 1])
        solref[..., 0] = np.maximum(solref[..., 0], 2 * self.compiled.opt.timestep)
        fields = {
            "pos": inputs["contact_pos"],
            "normal": -inputs["contact_frame"][..., :3],
            "penetration": -inputs["contact_dist"],
            "friction": np.maximum(inputs["contact_friction"][..., 0], LEAST_FRICTION),
            "sol_params": np.concatenate([solref, inputs["contact_solimp"]], axis=-1),
        }
        for side, own in (("a", geoms[..., 0]), ("b", geoms[..., 1])):
            fields |= {f"geom_{side}": scene.geoms[own], f"link_{side}": scene.links[self.model["geom_bodyid"][own]]}
        first = np.arange(scene.worlds)[:, None], np.argsort(~is_taken, axis=1, kind="stable")
        private_parts().write_contacts(scene, is_taken.sum(axis=1), {name: v[first] for name, v in fields.items()})

    def run_rows(self, scene: Scene, inputs: Arrays) -> Call:
        state = self._take(scene, pick(inputs, "qpos qvel"))
        private_parts().forward(scene)
        self._give_contacts(scene, inputs)
        private_parts().add_rows(scene)
        return self._whole(self._rows_in(scene, state | scene.kinematics() | read_contacts(scene, self.model)))

    def run_solve(self, scene: Scene, inputs: Arrays) -> Call:
        private, dofs = private_parts(), scene.state.dofs
        scene.put_square(scene.info.mass_mat, inputs["M"])
        for field in (dofs.force, dofs.qf_smooth):
            scene.put_dofs(field, inputs["qfrc_smooth"])
        private.factor_mass(scene)
        private.solve_mass(scene)
        is_used = np.arange(inputs["efc_J"].shape[1]) < inputs["nefc"][:, None]
        trees = np.add.reduceat(inputs["efc_J"][is_used] != 0, self.compiled.tree_dofadr, axis=1) > 0
        # A model without contacts has no room for those that join the trees.
        is_joined = (trees.sum(axis=1) > 1).any()
        private.find_islands(scene, self.compiled.tree_bodyadr[: None if is_joined else 1])
        private.write_rows(scene, inputs)
        options = self._solver_options(scene.worlds) | pick(inputs, "iterations")
        options["tolerance"] = np.where(inputs["tolerance"] > 0, options["tolerance"], np.float32(0))
        options["islands"][:] = not is_joined
        start = inputs.get("qacc_warmstart", scene.get_dofs(dofs.acc_smooth))
        taken = {name: values for name, values in inputs.items() if name not in ("meaninertia", "islands")}
        return taken | options, private.solve(
            scene, start, float(options["tolerance"][0]), int(options["iterations"][0])
        )

    def run_integrate(self, scene: Scene, inputs: Arrays) -> Call:
        known = self._take(scene, pick(inputs, "qpos qvel")) | scene.kinematics()
        private_parts().forward(scene)
        put(scene.contacts.n_contacts, np.zeros(scene.worlds, np.int32), 0)
        scene.put_dofs(scene.rows.qacc, inputs["qacc"])
        private_parts().integrate(scene)
        return self._whole(self._integrate_in(scene, known, inputs["qacc"].astype(np.float32)))
