"""The recorder on the real MuJoCo Warp, on its CPU device or on a GPU if there is one."""

import subprocess
import sys
import time

import h5py
import mujoco_warp as mjw
import numpy as np
import pytest
import warp as wp
from mujoco_warp._src import constraint
from support import cli
from truestep import InputError
from truestep.adapters.mujoco_warp import MujocoWarp
from truestep.adapters.warp_data import get, put
from truestep.adapters.warp_model import put_parameters
from truestep.recorder import attach

WORLDS = 4


class Training:
    """As in training, the step is a graph where it can be, and is captured once the recorder is attached."""

    def __init__(self, folder, contacts=None, **settings):
        engine = MujocoWarp("quadruped")
        engine.start |= {"nconmax": contacts} if contacts else {}
        engine.reset({name: np.stack([engine.start[name]] * WORLDS) for name in ("qpos", "qvel", "ctrl")})
        self.model, self.m, self.d, self.start = engine.compiled, engine.m, engine.d, engine.start
        self.recorder = attach(self.model, self.m, self.d, folder=folder, **settings)
        self.graph = None

    def run(self, steps):
        if self.graph is None and self.d.qpos.device.is_cuda:
            with wp.ScopedCapture() as capture:
                mjw.step(self.m, self.d)
            self.graph = capture.graph
        for _ in range(steps):
            wp.capture_launch(self.graph) if self.graph else mjw.step(self.m, self.d)

    def change(self, array, index, value):
        values = get(array)
        values[index] = value
        put(array, values)

    def reset(self, world):
        mjw.reset_data(self.m, self.d, reset=wp.array(np.arange(WORLDS) == world, dtype=bool))
        self.change(self.d.qpos, world, self.start["qpos"])

    def give_each_world(self, name):
        put_parameters(self.m, self.model, {name: np.stack([getattr(self.model, name)] * WORLDS)})
        self.graph = None

    def explained(self):
        self.recorder.close()
        return [cli("explain", path, "-o", path.with_suffix(".dump")).json for path in self.recorder.paths]


def test_sound_steps_write_nothing_and_keep_their_bits(tmp_path):
    recorded, plain = Training(tmp_path), Training(tmp_path)
    plain.recorder.close()
    for training in (recorded, plain):
        training.run(40)
    assert recorded.explained() == [] and not list(tmp_path.iterdir())
    assert get(recorded.d.qpos) == pytest.approx(get(plain.d.qpos), abs=1e-5 if plain.graph else 0, rel=0)


def test_a_bad_world_is_written_alone_and_at_once_with_its_whole_state(tmp_path):
    training = Training(tmp_path, steps=8)
    d = training.d
    training.run(90)
    training.change(d.xfrc_applied, (2, 1, 0), 3)
    training.change(d.qfrc_applied, (2, 7), np.nan)
    names = ("qpos", "qvel", "ctrl", "qacc_warmstart", "xfrc_applied", "qfrc_applied")
    before = {name: get(getattr(d, name))[2] for name in names}
    training.run(20)
    # No call of the training loop is needed for that.
    deadline = time.monotonic() + 60
    while not training.recorder.paths and time.monotonic() < deadline:
        time.sleep(0.05)
    (path,) = training.recorder.paths
    with h5py.File(path) as file:
        assert (file.attrs["world"], file.attrs["first_step"], len(file["steps/qpos"])) == (2, 83, 8)
        assert mjw.__version__ in str(file.attrs["description"]) and str(d.qpos.device) in str(
            file.attrs["description"]
        )
        for name, values in before.items():
            np.testing.assert_array_equal(file["steps"][name][-1], values)
    (found,) = training.explained()
    assert (found["cause"], found["step"], found["names"]) == ("bad-input", 90, [training.model.joint(2).name])
    assert path.stat().st_size < 1e6


def test_it_survives_resets_and_keeps_the_parameters_of_the_episode_that_blew_up(tmp_path):
    training = Training(tmp_path, steps=8)
    training.run(5)
    training.give_each_world("jnt_stiffness")
    for joint in (3, 5):
        training.reset(1)
        training.change(training.m.jnt_stiffness, (1, joint), 1e6)
        training.run(12)
        training.reset(1)
        training.change(training.m.jnt_stiffness, (1, joint), 0)
        training.run(10)
    found = training.explained()
    assert [(one["cause"], one["world"], one["names"][0]) for one in found] == [
        ("unstable-model", 1, training.model.joint(joint).name) for joint in (3, 5)
    ]
    small = cli("reduce", training.recorder.paths[0], "-o", tmp_path / "small.xml").json
    assert small["after"]["bodies"] == 1 and small["names"][0] == found[0]["names"][0]


def test_it_writes_no_more_files_than_it_may_and_overwrites_none(tmp_path):
    for _ in range(2):
        training = Training(tmp_path, files=3)
        training.change(training.d.qfrc_applied, slice(None), np.inf)
        training.run(3)
        assert len(training.explained()) == 3
    assert len(list(tmp_path.glob("*.h5"))) == 6


def test_a_full_buffer_is_recorded_once_with_the_size_that_it_needs(tmp_path):
    training = Training(tmp_path, contacts=2)
    training.run(110)
    found = training.explained()
    assert 1 <= len(found) <= 2 and found[0]["cause"] == "capacity"
    assert found[0]["explanation"]["buffer"] == "naconmax" and found[0]["explanation"]["needed"] > 2 * WORLDS


@wp.kernel
def spoil_last_row(marks: wp.array2d(dtype=float), nefc: wp.array(dtype=int), aref: wp.array2d(dtype=float)):
    aref[wp.tid(), nefc[wp.tid()] - 1] += 1e10 * marks[wp.tid(), 0]


def test_a_fault_is_placed_in_its_stage_by_the_engines_repeat(tmp_path, monkeypatch):
    honest = constraint.make_constraint

    def faulty(m, d, *rest, **options):
        honest(m, d, *rest, **options)
        wp.launch(spoil_last_row, d.nworld, [d.qfrc_applied, d.nefc, d.efc.aref])

    monkeypatch.setattr(constraint, "make_constraint", faulty)
    training = Training(tmp_path, steps=4)
    training.run(100)
    training.change(training.d.qfrc_applied, (2, 0), 1e-3)
    training.run(2)
    (found,) = training.explained()
    assert (found["cause"], found["stage"], found["step"], found["world"]) == ("fault", "rows", 100, 2)
    assert cli("check", found["explanation"]["reproducer"]).status == 1


def test_a_program_that_dies_of_its_nan_leaves_the_recording(tmp_path):
    program = f"""import sys; sys.path[:] = {sys.path!r}
from test_recorder import *
training = Training("{tmp_path}")
training.change(training.d.qvel, 3, np.nan)
training.run(1)
raise RuntimeError("std is NaN")"""
    assert "truestep explain" in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    (path,) = tmp_path.glob("*.h5")
    assert cli("explain", path).json["cause"] == "bad-input"


def test_misuse_is_said_at_once(tmp_path, caplog):
    training = Training(tmp_path)
    live = training.model, training.m, training.d
    with pytest.raises(InputError, match="has a recorder already"):
        attach(*live, folder=tmp_path)
    training.recorder.close()
    assert "has seen no step" in caplog.text
    (tmp_path / "file").touch()
    for arguments, options, message in [
        (live[1:], {}, "was given Model, Data"),
        (live, {"steps": 0}, "steps is 0"),
        (live, {"speed_limit": np.nan}, "speed_limit is nan"),
        (live, {"folder": tmp_path / "file"}, "cannot make"),
    ]:
        with pytest.raises(InputError, match=message):
            attach(*arguments, **options)
