"""The dump of mjlab's NaN guard."""

import mujoco
import numpy as np
import pytest
from blow_ups import STIFF, arm, at
from support import cli


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def dump_of(path, change=None):
    """As the guard writes it: the states before the last 100 steps, a pickle, and the model beside them."""
    model = mujoco.MjModel.from_xml_path(str(path))
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_AUTORESET)
    data, states = mujoco.MjData(model), {}
    data.qvel = 0.05
    for step in range(200):
        if change:
            change(step, data)
        states[f"states_step_{step + 5000:06d}"] = np.r_[data.qpos, data.qvel][None]
        mujoco.mj_step(model, data)
        if not abs(data.qvel).max() < 100:
            break
    dump = path.with_name("nan_dump_20270101_120000.npz")
    metadata = np.array({"trap": Trap(path.with_name("unpickled"))}, dtype=object)
    np.savez_compressed(dump, **dict(list(states.items())[-100:]), _metadata=metadata)
    mujoco.mj_saveModel(model, str(path.with_name("model_20270101_120000.mjb")))
    return dump


def test_a_cause_in_the_model_is_found_and_nothing_is_unpickled(tmp_path):
    latest = tmp_path / "nan_dump_latest.npz"
    latest.symlink_to(dump_of(arm(tmp_path, kv=30)).name)
    found = cli("explain", latest).json
    assert (found["cause"], found["step"], found["names"]) == ("unstable-model", 5000, ["lift", "shoulder"])
    assert {part["what"] for part in found["unjudged"]} >= {"controls", "warm-start", "parameters"}
    assert not (tmp_path / "unpickled").exists()


def test_a_reset_is_seen_in_the_positions(tmp_path):
    reply = cli("explain", dump_of(arm(tmp_path, crate=STIFF), at(150, "qpos", 4, -0.1)))
    assert (reply.json["cause"], reply.json["step"]) == ("deep-contact", 5150) and "A reset put" in reply.text


def test_a_cause_that_the_dump_lacks_is_not_made_up(tmp_path):
    reply = cli("explain", dump_of(arm(tmp_path), at(150, "qfrc_applied", 0, 1e6)))
    assert (reply.status, reply.json["cause"], reply.json["outcome"]) == (2, "none", "incomplete")
    assert "what the dump lacks" in reply.text


def test_the_model_may_be_given_in_place_of_one_that_does_not_load(tmp_path):
    dump = dump_of(arm(tmp_path, kv=30))
    (tmp_path / "model_20270101_120000.mjb").write_bytes(b"of another release")
    refused = cli("explain", dump, cwd=tmp_path)
    assert refused.status == 2 and "--model" in refused.text
    assert cli("explain", dump, "--model", tmp_path / "arm.xml").json["cause"] == "unstable-model"
    assert (
        cli("reduce", dump, "--model", tmp_path / "arm.xml", "-o", tmp_path / "small.xml").json["after"]["bodies"] == 1
    )


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"other": np.ones(3)}, "no array states_step_N"),
        ({"states_step_000001": np.ones((1, 5))}, "a state has 5 values"),
        ({"states_step_000001": np.array([{}], object)}, "cannot be read"),
    ],
)
def test_another_archive_is_refused(arrays, message, tmp_path):
    np.savez(dump := dump_of(arm(tmp_path)), **arrays)
    reply = cli("explain", dump)
    assert reply.status == 2 and dump.name in reply.text and message in reply.text
