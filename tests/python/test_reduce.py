"""`truestep reduce`."""

import shlex
import signal
import subprocess

import h5py
import mujoco
import numpy as np
import pytest
import truestep
from blow_ups import STIFF, arm, at, record
from support import cli, public_model


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reduced(what, *options):
    """What `reduce` says, what its own command then finds in the file, and the file's model."""
    reply = cli("reduce", what, "-o", "small.xml", "--device", "emu32", *options)
    assert reply.status == 0, reply.text
    again = cli(*shlex.split(reply.json["repeat"])[1:], "--device", "emu32").json
    assert (again["cause"], again["stage"]) == (reply.json["cause"], reply.json["stage"])
    return reply.json, again["explanation"], mujoco.MjModel.from_xml_path("small.xml")


def speed_after(model, steps):
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_AUTORESET)
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_step(model, data, steps)
    return abs(data.qvel).max()


def test_a_fault_on_three_humanoids_comes_down_to_two_bodies():
    found, again, model = reduced(public_model("three_humanoids.xml"), "--fault", "stiff-1e-2")
    assert found["before"]["bodies"] == 48 and model.nbody - 1 <= 2 and found["steps"] == 1
    assert again["stage"] == "solve" and cli("explain", "small.xml", "--steps", 1).status == 0


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        ("humanoid", "three-corners"),
        ("sinews", "lost-pulley"),
        ("linkage", "lost-drift"),
        ("instruments", "unflipped-contact"),
        ("instruments", "still-reference"),
        ("terrain", "other-diagonal"),
        ("glider", "still-air"),
    ],
)
def test_a_fault_keeps_its_check_and_the_feature_that_it_needs(case, fault):
    first = cli("explain", case, "--fault", fault, "--worlds", 1, "--device", "emu32").json["explanation"]
    found, again, model = reduced(case, "--fault", fault, "--worlds", 1)
    assert again["check"] == first["check"] and model.nbody - 1 <= 2
    assert cli("explain", "small.xml", "--steps", found["steps"]).status == 0


def test_a_mesh_loses_its_vertices(tmp_path):
    mesh = '<asset><mesh name="egg" builtin="sphere" params="2" scale=".3 .2 .2"/></asset>'
    model = arm(tmp_path, crate=f'{STIFF} mesh="egg"', height=-0.1, rest=mesh)
    model.write_text(model.read_text().replace('type="box"', 'type="mesh"'))
    found, _, small = reduced(model)
    assert found["cause"] == "deep-contact" and found["before"]["vertices"] > 100 and small.nmeshvert <= 5


@pytest.mark.parametrize(
    ("changes", "change", "cause", "name"),
    [
        ({"kv": 30}, None, "unstable-model", "lift"),
        ({"crate": STIFF}, at(40, "qpos", 4, -0.1), "deep-contact", "floor"),
        ({}, at(40, "qfrc_applied", 0, 3e4), "bad-input", "shoulder"),
        ({}, at(40, "xfrc_applied", (2, 2), 5e4), "bad-input", "lower"),
    ],
)
def test_a_recording_becomes_one_body_that_blows_up_in_mujoco_too(changes, change, cause, name, tmp_path):
    found, again, model = reduced(record(arm(tmp_path, **changes), change))
    assert found["cause"] == cause and name in again["names"] and model.nbody == 2
    assert found["after"]["bytes"] < 1000 and not speed_after(model, found["steps"]) < 10


def test_a_control_that_is_not_finite_and_a_full_buffer_are_reduced(tmp_path):
    found, _, model = reduced(record(arm(tmp_path), at(40, "qfrc_applied", 1, np.nan)))
    assert found["cause"] == "bad-input" and np.isnan(model.key_ctrl).all()
    found, _, model = reduced("quadruped", "--rows", 3, "--worlds", 1)
    assert found["cause"] == "capacity" and "--rows 3" in found["repeat"] and model.njnt <= 4


@pytest.mark.parametrize(
    ("name", "entry", "value", "message"),
    [("dof_armature", 4, 0.5, "dof_armature[4] is 0.5"), ("body_inertia", (3, 0), 99, "inertia must satisfy")],
)
def test_what_mjcf_cannot_express_is_refused_by_name(name, entry, value, message, tmp_path):
    path = record(arm(tmp_path, kv=30))
    with h5py.File(path, "a") as file:
        values = file["model"].pop(name)[()]
        values[entry] = value
        file["model"][name] = values
    reply = cli("reduce", path, "-o", "small.xml")
    assert reply.status == 2 and "MJCF cannot express" in reply.text and message in reply.text
    assert not (tmp_path / "small.xml").exists()


def test_it_overwrites_only_its_own_output_and_needs_something_that_fails(tmp_path):
    sound, unstable = arm(tmp_path, "sound"), arm(tmp_path, kv=30)
    before = sound.read_text()
    assert "would overwrite" in cli("reduce", unstable, "-o", sound).text and sound.read_text() == before
    assert "nothing to reduce" in cli("reduce", sound, "-o", "small.xml", "--steps", 20).text
    assert [cli("reduce", unstable, "-o", "small.xml").status for _ in range(2)] == [0, 0]


def test_ctrl_c_keeps_the_best_scene_so_far():
    command = [truestep.prefix / "bin/truestep", "reduce", "humanoid", "--fault", "lost-armature", "-o", "small.xml"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert "one world" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert cli("explain", "small.xml", "--fault", "lost-armature", "--steps", 1).json["cause"] == "fault"
