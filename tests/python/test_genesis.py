"""The real Genesis on its CPU back end."""

from pathlib import Path

import genesis as gs
import mujoco
import numpy as np
import pytest
from known_failures import assert_only_the_engine_fails_as_known
from truestep import DeviceError, InputError, adapters
from truestep.adapters import Unsupported, audit, genesis_parameters, inject, replay, shadow
from truestep.adapters.genesis import Genesis
from truestep.adapters.genesis_scene import view
from truestep.adapters.randomization import randomize

SCENES = Path(__file__).parent / "scenes/genesis"
RIGHT = SCENES / "every_row.xml"
KNOWN = Path(adapters.__file__).parent / "known/genesis.toml"


@pytest.fixture
def engine():
    return Genesis(RIGHT, "cpu")


@pytest.fixture
def plant(engine, monkeypatch):
    """Puts `faulty(solver, honest)` in the place of the substep that `scene.step()` takes, from step 5 on."""

    def replace(faulty, first=5):
        kind = type(engine.scratch(2).solver)
        honest = kind.substep

        def substep(solver, number):
            # The clock has already counted the step.
            is_due = solver.scene.is_built and solver.scene.get_time()[0] > (first + 0.5) * 0.002
            return faulty(solver, lambda: honest(solver, number)) if is_due else honest(solver, number)

        monkeypatch.setattr(kind, "substep", substep)

    return replace


def checks_in(examination):
    return {result["check"] for result in examination.report.results if result["verdict"] == "pass"}


def failures_in(examination):
    return {(failure["check"], failure.get("step")) for failure in examination.report.failures}


def test_its_step_passes_every_stage_under_its_default_options(engine):
    found = shadow(engine, 30, worlds=3)
    found.require()
    assert {"bound-M", "presence", "bound-aref", "gate-shipped", "gate-polished", "gate-one-step"} <= checks_in(found)
    assert {"bound-inertia", "bound-bias", "bound-state", "continuity"} <= checks_in(found)
    own, usual = engine.scene.solver._options, gs.options.RigidOptions()
    assert not own.enable_mujoco_compatibility and own.integrator == usual.integrator


def test_its_trajectories_stay_in_the_envelope():
    found = shadow(Genesis("quadruped", "cpu"), 60, worlds=4)
    assert found and "envelope" in checks_in(found)


def test_its_single_stages_pass():
    found = inject(Genesis("quadruped", "cpu"))
    found.require()
    judged = {run["variant"].split("/")[0] for run in found.report.json["runs"]}
    assert {"dynamics", "mass-factor", "mass-solve", "collision", "rows", "solve", "integrate"} <= judged


@pytest.mark.parametrize("case", ["linkage", "sleep_wake", "redundant_25feet", "terrain"])
def test_so_do_elliptic_cones_islands_and_models_with_features_that_it_lacks(case):
    found = shadow(Genesis(case, "cpu"), 30, worlds=2)
    found.require()
    assert {"bound-inertia", "bound-state", "continuity"} <= checks_in(found)


def test_so_do_applied_forces_and_a_spec():
    wrenches = np.zeros((4, 6), np.float32)
    wrenches[2] = [1, 2, 3, 0.1, 0.2, 0.3]
    state = {"xfrc_applied": wrenches, "qfrc_applied": np.float32([0, 0, 0, 0.1])}
    shadow(Genesis(mujoco.MjSpec.from_file(str(RIGHT)), "cpu"), 10, state=state).require()


def test_a_step_that_zeroes_the_velocity_fails(engine, plant):
    def faulty(solver, honest):
        honest()
        view(solver.dyn_state.dofs.vel).zero_()

    plant(faulty)
    first = shadow(engine, 8).errors[0]
    assert (first.step, first.stage) == (5, "integrate")


@pytest.mark.parametrize("name", ["qacc_ws", "is_warmstart"])
def test_a_step_that_does_not_save_its_warm_start_fails(engine, plant, name):
    def faulty(solver, honest):
        values = view(getattr(solver.constraint_solver.constraint_state, name))
        before = values.clone()
        honest()
        values.copy_(before)

    plant(faulty, first=0)
    found = shadow(engine, 4)
    assert failures_in(found) == {("continuity", 1)} and "qacc_warmstart" in found.report.failures[0]["reason"]


def test_a_step_whose_solve_is_wrong_fails(engine, plant):
    def faulty(solver, honest):
        # The further calls of the solve choose their own cap, so only the step's own answer is wrong.
        view(solver.rigid_info.iterations).fill_(0)
        honest()

    plant(faulty)
    first = shadow(engine, 8).errors[0]
    assert (first.step, first.stage) == (5, "solve")


def test_a_step_that_leaves_old_kinematics_fails(engine, plant):
    def faulty(solver, honest):
        poses = view(solver.dyn_state.geoms.pos)
        before = poses.clone()
        honest()
        poses.copy_(before)

    plant(faulty)
    first = shadow(engine, 8).errors[0]
    assert (first.step, first.stage) == (6, "dynamics") and "geom_xpos" in first.reason


def test_a_step_that_takes_no_time_fails(engine, plant):
    def faulty(solver, honest):
        honest()
        solver.sim._steps -= 1

    plant(faulty, first=0)
    assert failures_in(shadow(engine, 3)) == {("continuity", 0)}


def test_worlds_with_their_own_parameters_pass_each_setting_of_the_audit(engine):
    randomize(engine, 3)
    found = audit(engine, 5)
    found.require()
    assert {f"audit-{name}" for name in ("repeat", "batch", "place", "reset", "poison")} <= checks_in(found)
    assert all("same bits" in remark for remark in found.remarks)
    assert "geom_size" not in engine.parameters and "sizes" in engine.uncovered()


@pytest.mark.parametrize("name", genesis_parameters.BATCHED.split())
def test_an_engine_that_mixes_up_its_worlds_fails_and_its_reproducer_passes_once_it_is_mended(
    engine, monkeypatch, tmp_path, name
):
    honest = genesis_parameters.give_parameters

    def mixed(scene, model, parameters):
        honest(scene, model, parameters | {name: np.roll(parameters[name], 1, axis=0)})

    with monkeypatch.context() as patch:
        patch.setattr(genesis_parameters, "give_parameters", mixed)
        randomize(engine, 2)
        first = shadow(engine, 2, reproducers=tmp_path).errors[0]
    assert (first.step, first.stage) == (0, "collision" if name == "geom_friction" else "dynamics")
    replay(Genesis(RIGHT, "cpu"), first.reproducer).require()


def test_the_audit_finds_a_step_that_reads_its_scratch(engine, plant):
    def faulty(solver, honest):
        view(solver.dyn_state.dofs.ctrl_force).add_(0 * view(solver.constraint_solver.constraint_state.Ma_ws))
        honest()

    plant(faulty, first=0)
    shadow(engine, 2).require()
    failures = audit(engine, 2, worlds=2).report.failures
    assert failures and all("poisoned" in failure["reason"] for failure in failures)


def test_the_audit_finds_a_reset_that_keeps_the_warm_start(engine, monkeypatch):
    kind = type(engine.scratch(2).solver.constraint_solver)
    honest, in_place = kind.reset, engine.reset_in_place

    def reset_in_place(state):
        monkeypatch.setattr(kind, "reset", lambda *_: None)
        in_place(state)
        monkeypatch.setattr(kind, "reset", honest)

    engine.reset_in_place = reset_in_place
    failures = audit(engine, 2, worlds=2).report.failures
    assert failures and all("after a reset from NaN" in failure["reason"] for failure in failures)


def test_its_timed_steps_are_taken(engine):
    engine.reset({"qpos": engine.start["qpos"][None], "qvel": engine.start["qvel"][None]})
    assert engine.time_steps(10) > 0
    assert engine.scene.scene.get_time().item() == pytest.approx(0.02)


@pytest.mark.parametrize("scene", sorted(set(SCENES.glob("*.xml")) - {RIGHT}), ids=lambda path: path.stem)
def test_each_known_failure_is_there_and_mujoco_does_not_have_it(scene):
    starts = 200 if scene.stem == "spinning_rod" else 1
    assert_only_the_engine_fails_as_known(Genesis(scene, "cpu"), scene, KNOWN, starts)


def test_a_default_that_no_stage_covers_costs_only_its_stage():
    options = {"integrator": gs.integrator.approximate_implicitfast, "contact_pruning_tolerance": 0.02}
    assert {"midpoint", "pruning"} <= Genesis("redundant_25feet", "cpu").uncovered().keys()
    found = shadow(Genesis("redundant_25feet", "cpu", options), 50)
    found.require()
    assert {run["variant"].split("/")[0] for run in found.report.json["runs"]} == {
        *("dynamics", "mass-factor", "rows", "solve", "step")
    }


def test_what_cannot_be_run_is_refused_by_name(engine):
    with pytest.raises(InputError, match="stiffness not supported for free joints"):
        Genesis("workshop", "cpu")
    with pytest.raises(InputError, match="no MjModel"):
        Genesis(mujoco.MjModel.from_xml_path(str(RIGHT)), "cpu")
    with pytest.raises(DeviceError, match="device not present: cuda:99"):
        Genesis(RIGHT, "cuda:99")
    with pytest.raises(DeviceError, match="Genesis was started on cpu"):
        Genesis(RIGHT, "cuda")
    with pytest.raises(Unsupported, match="use_hibernation is none of"):
        Genesis(RIGHT, "cpu", {"use_hibernation": True})
    with pytest.raises(Unsupported, match="its own geom_size"):
        engine.set_parameters({"geom_size": np.ones((2, 5, 3))})
    with pytest.raises(InputError, match="one command for each dof"):
        shadow(engine, 1, state={"qfrc_applied": np.ones(4, np.float32)})
