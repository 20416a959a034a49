"""The recorder on a scene of the real Genesis, which has a plane, a box and a robot of its own."""

import genesis as gs
import h5py
import numpy as np
import pytest
from blow_ups import ARM, USUAL
from support import cli
from truestep import InputError, reference
from truestep.adapters.genesis_scene import start_genesis, view
from truestep.recorder import attach

DOFS = [0, 1]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    start_genesis(None)
    text = ARM.format(**USUAL)
    text = text[: text.index('<body name="crate"')].replace('<geom name="floor" type="plane" size="1 1 1"/>', "")
    (path := tmp_path_factory.mktemp("robot") / "arm.xml").write_text(text + "</worldbody></mujoco>")
    options = gs.options.RigidOptions(batch_dofs_info=True, batch_links_info=True)
    scene = gs.Scene(sim_options=gs.options.SimOptions(dt=0.008, substeps=2), rigid_options=options, show_viewer=False)
    scene.add_entity(gs.morphs.Plane())
    robot = scene.add_entity(gs.morphs.MJCF(file=str(path), pos=(0, 0.5, 0.1), euler=(0, 0, 30)))
    box = scene.add_entity(gs.morphs.Box(size=(0.2, 0.3, 0.1), pos=(1, 0, 0.05)))
    scene.build(n_envs=3)
    return scene, robot, box


@pytest.fixture
def scene(built):
    scene, robot, _ = built
    scene.reset()
    robot.set_dofs_kp(np.full((3, 2), 5.0), DOFS)
    robot.set_dofs_kv(np.full((3, 2), 0.2), DOFS)
    robot.control_dofs_position(np.full((3, 2), 0.3), DOFS)
    return scene


def run(scene, steps):
    for _ in range(steps):
        scene.step()


def test_its_sound_steps_write_nothing_and_are_the_true_steps_of_the_recorded_model(built, scene, tmp_path):
    _, robot, box = built
    with attach(scene, folder=tmp_path, steps=16) as recorder:
        with pytest.raises(InputError, match="has a recorder already"):
            attach(scene, folder=tmp_path)
        for _ in range(20):
            scene.rigid_solver.apply_links_external_wrench(
                np.full((3, 1, 3), 4.0), np.zeros((3, 1, 3)), [robot.links[-1].idx]
            )
            scene.step()
        assert recorder.flush() == []
        box.control_dofs_force(np.float32([[1e9]]), [2], envs_idx=[1])
        run(scene, 1)
        box.control_dofs_force(np.zeros((3, 6)))
    (path,) = recorder.paths
    found = cli("explain", path).json
    assert (found["cause"], found["world"], found["step"]) == ("bad-input", 1, 40)

    # The reference takes the recorded steps of the arm as Genesis has, so the model and the inputs are Genesis's.
    with h5py.File(path) as file:
        model, steps = ({name: values[()] for name, values in file[group].items()} for group in ("model", "steps"))
    state = {name: steps[name][:-1] for name in ("qpos", "qvel", "ctrl", "qfrc_applied", "xfrc_applied")}
    inputs = state | {name: np.stack([values] * 15) for name, values in model.items()}
    truth = reference("dynamics", inputs)
    assert steps["xfrc_applied"][:-1].any() and abs(truth["qfrc_smooth"][:, :2]).max() > 0.1
    lower = truth["M"][:, :3]
    masses = np.stack([lower[:, [0, 1]], lower[:, [1, 2]]], axis=1) + 0.004 * np.diag([0.3, 0.25])
    changes = 0.004 * np.linalg.solve(masses, truth["qfrc_smooth"][:, :2, None])[..., 0]
    assert (steps["qvel_next"] - steps["qvel"])[:-1, :2] == pytest.approx(changes, rel=1e-3, abs=1e-5)


def test_a_world_keeps_the_gain_with_which_it_blew_up(built, scene, tmp_path):
    _, robot, _ = built
    with attach(scene, folder=tmp_path) as recorder:
        run(scene, 3)
        robot.set_dofs_kp(np.float32([[2e5]]), [1], envs_idx=[2])
        run(scene, 3)
        robot.set_dofs_kp(np.full((3, 2), 5.0), DOFS)
        scene.reset()
        run(scene, 3)
    found = cli("explain", *recorder.paths).json
    assert (found["cause"], found["world"], found["names"][0]) == ("unstable-model", 2, "elbow")
    assert cli("reduce", *recorder.paths, "-o", tmp_path / "small.xml").json["after"]["bodies"] == 1


def test_a_nan_for_which_genesis_ends_the_run_is_recorded(built, scene, tmp_path):
    _, robot, _ = built
    with pytest.raises(gs.GenesisException), attach(scene, folder=tmp_path, files=1) as recorder:
        run(scene, 2)
        robot.control_dofs_position(np.float32([[np.nan]]), [0], envs_idx=[0])
        view(scene.rigid_solver.dyn_state.links.cfrc_applied_vel)[robot.links[-1].idx, 0] = np.nan
        run(scene, 20)
    assert cli("explain", *recorder.paths).json["cause"] == "bad-input"
