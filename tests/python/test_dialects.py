"""A file names its dialect, the truth follows it, and a model stands in a golden once."""

import shutil

import h5py
import mujoco
import numpy as np
import pytest
import truestep
from support import ROOT, cli, public_model, write_h5
from truestep import _core

VARIANTS = {"collision": "collision/serial", "noslip": "noslip/component", "integrate": "integrate/serial"}


def results(stage, dialect=""):
    inputs = truestep.load("dialects", dialect=dialect)[stage].inputs
    return inputs, truestep.run(VARIANTS[stage], inputs)


# No-slip of 4.2 stops nearer to the optimum than 3.12 asks, so it passes under both.
@pytest.mark.parametrize(
    ("stage", "own", "other"),
    [
        ("integrate", "mujoco-4.2", "mujoco-3.12"),
        ("integrate", "mujoco-3.12", "mujoco-4.2"),
        ("noslip", "mujoco-3.12", "mujoco-4.2"),
    ],
)
def test_outputs_pass_under_their_own_dialect_alone(stage, own, other):
    inputs, outputs = results(stage, own)
    truestep.check(stage, inputs, outputs).require()
    assert truestep.check(stage, inputs, outputs, dialect=other).failures


def test_a_depth_that_3_12_leaves_open_is_demanded_under_4_2():
    inputs, outputs = results("collision", "mujoco-3.12")
    truestep.check("collision", inputs, outputs).require()
    assert "depth" in {
        one["check"] for one in truestep.check("collision", inputs, outputs, dialect="mujoco-4.2").failures
    }


def test_rows_of_zeros_may_be_kept_or_dropped():
    inputs = truestep.load("dialects")["rows"].inputs
    dropped = truestep.run("rows/warp", inputs)
    of_3_12 = truestep.load("dialects", dialect="mujoco-3.12")["rows"].inputs
    room = {"njmax": inputs["njmax"] + 8}
    kept = truestep.run("rows/warp", of_3_12 | room | {"eq_active0": np.ones_like(inputs["eq_active0"])})
    assert (kept["nefc"] == dropped["nefc"] + 6).all()
    for outputs in (dropped, kept):
        truestep.check("rows", inputs, outputs).require()
    assert truestep.check("rows", inputs | {"eq_active0": np.ones_like(inputs["eq_active0"])}, dropped).failures


def test_a_dump_names_its_dialect_or_is_read_as_3_12(tmp_path):
    inputs, outputs = results("integrate")
    truestep.write_dump(tmp_path / "ours.h5", {"integrate": (inputs, outputs)})
    assert h5py.File(tmp_path / "ours.h5").attrs["dialect"] == "mujoco-4.2"
    del inputs["rules"]
    path = write_h5(tmp_path / "mine.h5", "integrate", inputs, outputs)
    unnamed = cli("check", path)
    assert unnamed.status == 1
    assert "the dialect is mujoco-3.12" in unnamed.text
    assert cli("check", path, "--dialect", "mujoco-4.2").status == 0
    for name, status in (("mujoco-4.2", 0), ("mujoco-42", 2)):
        with h5py.File(path, "a") as file:
            file.attrs["dialect"] = name
        named = cli("check", path)
        assert named.status == status
    assert "mine.h5" in named.text
    assert "did you mean 'mujoco-4.2'" in named.text


def test_any_release_names_its_dialect():
    assert [_core.rules(f"mujoco-{release}") for release in ("3.16.1", "4.2.0", "4.3")] == [
        _core.rules(f"mujoco-{release}") for release in ("3.16", "4.2", "4.2")
    ]
    with pytest.raises(truestep.InputError, match="too old"):
        _core.rules("mujoco-3.3")


def test_a_loaded_golden_is_not_judged_by_another_dialect_than_that_of_its_inputs():
    def kernel(inputs):
        return truestep.run("integrate/serial", inputs)

    with pytest.raises(truestep.InputError, match="load it with dialect='mujoco-3.12'"):
        truestep.check_kernel("integrate", kernel, truestep.load("dialects"), dialect="mujoco-3.12")
    old = truestep.load("dialects", dialect="mujoco-3.12")
    truestep.check_kernel("integrate", kernel, old, dialect="mujoco-3.12").require()


def test_a_rule_of_a_later_release_is_refused():
    inputs, outputs = results("integrate")
    with pytest.raises(truestep.InputError, match="does not know"):
        truestep.check("integrate", inputs | {"rules": inputs["rules"] | 1 << 30}, outputs)


def test_every_rule_is_listed_with_its_source_and_is_in_the_manual():
    listed = cli("list", "dialects")
    dialects = {one["name"]: one for one in listed.json["dialects"]}
    assert dialects["mujoco-3.12"]["rules"] == []
    manual = (ROOT / "docs/dialects.md").read_text()
    for rule in dialects["mujoco-4.2"]["rules"]:
        assert f"| `{rule['name']}` | {rule['bit']} |" in manual
        assert rule["source"] in listed.text
    slacks = [{one["name"] for one in dialects[name]["slacks"]} for name in ("mujoco-3.12", "mujoco-4.2")]
    assert slacks[0] - slacks[1] == {"parallel-ends", "point-in-box"}


def test_a_golden_holds_its_model_once_and_can_be_made_into_a_dump(tmp_path):
    path = shutil.copy(ROOT / "goldens/scenes/dialects.h5", tmp_path)
    with h5py.File(path, "a") as file:
        assert file["model/body_pos"].shape == (len(file["dynamics/truth/xpos"][0]), 3)
        assert [stage for stage in truestep.stages() if f"{stage}/in/body_pos" in file] == []
        for name, values in results("integrate")[1].items():
            file[f"integrate/out/{name}"] = values
    checked = cli("check", path)
    assert (checked.status, checked.json["samples"]["judged"]) == (0, 8), checked.text


@pytest.mark.parametrize("model", ["quadruped", "g1.xml"])
def test_a_model_that_mujoco_4_2_saves_is_rolled_out(model, tmp_path):
    source = public_model(model) if "." in model else ROOT / f"cases/scenes/{model}.xml"
    spec = mujoco.MjSpec.from_file(str(source))
    mujoco.mj_saveModel(spec.compile(), str(tmp_path / "saved.mjb"))
    (tmp_path / "saved.xml").write_text(spec.to_xml())
    for name in ("saved.xml", "saved.mjb"):
        reply = cli("rollout", name, "--steps", 5, "--worlds", 2, "--device", "emu32", cwd=tmp_path)
        assert reply.status == 0, reply.text


def test_a_model_that_does_not_load_names_our_release_and_the_way_out(tmp_path):
    (tmp_path / "later.xml").write_text('<mujoco><option drag="1"/></mujoco>')
    (tmp_path / "other.mjb").write_bytes(bytes(99))
    for name in ("later.xml", "other.mjb"):
        reply = cli("verify", tmp_path / name)
        assert reply.status == 2
        assert "MuJoCo 4.2.0 cannot load it" in reply.text
        assert "truestep.capture(" in reply.text
