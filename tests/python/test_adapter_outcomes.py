"""How the examination of an engine ends. The engine here is made of our own kernels, so that it starts at once."""

import json
import subprocess
import sys
import types

import numpy as np
import pytest
import truestep
from truestep.adapters import Engine, Unsupported, inject, registry, shadow
from truestep.adapters import __main__ as command

MODEL = """<mujoco><option {option}><flag {flags}/></option><worldbody><geom type="plane" size="1 1 1"/>
<body pos="0 0 .09"><freejoint/><geom size=".1"/><site name="imu"/></body></worldbody>{sensors}</mujoco>"""
ACCELEROMETER = '<sensor><accelerometer site="imu"/></sensor>'


class Replay(Engine):
    """Each step shows the same factorisation."""

    name, version = "Replay", "1"
    factor = 1

    def scratch(self, worlds):
        return None

    def reset(self, state):
        pass

    def step(self, ctrl):
        inputs = {name: values[: len(ctrl)] for name, values in self.golden["cholesky"].inputs.items()}
        return {"cholesky": self.call("cholesky", inputs)}

    def run_cholesky(self, scratch, inputs):
        inputs = {name: inputs[name] for name in "Hb"}
        return inputs, {"x": truestep.run("cholesky/serial", inputs)["x"] * np.float32(self.factor)}


@pytest.fixture
def model(tmp_path):
    def write(option="", flags='island="disable"', sensors=""):
        path = tmp_path / "ball.xml"
        path.write_text(MODEL.format(option=option, flags=flags, sensors=sensors))
        return truestep.load(path, steps=2, samples=2)

    return write


@pytest.fixture
def run(model, monkeypatch):
    """The adapters' command on a ball with a sensor. It returns the exit status."""
    golden = model(sensors=ACCELEROMETER)
    module = types.SimpleNamespace(Replay=lambda case: Replay(golden))
    monkeypatch.setitem(sys.modules, "truestep.adapters.again", module)
    monkeypatch.setitem(registry.ENGINES, "replay", ("again", "Replay", ""))
    monkeypatch.setitem(registry.ENGINES, "absent", ("absent", "Absent", ""))

    def main(*arguments, engine="replay"):
        monkeypatch.setattr(sys, "argv", ["adapters", engine, str(golden.model), "--steps=2", *map(str, arguments)])
        return command.main()

    return main


@pytest.mark.parametrize(
    ("parts", "features"),
    [
        ({}, set()),
        ({"sensors": ACCELEROMETER}, {"sensors"}),
        ({"flags": 'sleep="enable"'}, {"sleeping", "islands"}),
        ({"option": 'noslip_iterations="2"'}, {"no-slip"}),
    ],
)
def test_what_is_not_covered_is_listed_as_the_model_has_it(model, parts, features):
    found = shadow(Replay(model(**parts)), 1)
    # Replay shows one stage, so the others are listed too.
    assert found and {part["what"] for part in found.report.unjudged} == features | {"stages"}
    assert all(feature in str(found) for feature in features)


def test_a_feature_or_a_stage_changes_the_status_only_if_it_is_asked_for_by_name(run, tmp_path):
    assert run("--report", tmp_path / "a.json") == 0
    content = json.loads((tmp_path / "a.json").read_text())
    assert content["outcome"] == "pass" and [part["what"] for part in content["unjudged"]].count("sensors") == 1
    assert [run("--require", name) for name in ("sensors", "noslip", "cholesky", "sleeping")] == [2, 2, 0, 0]


def test_a_failure_exits_1_unless_it_is_known(run, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Replay, "factor", 1.01)
    assert run() == 1
    known = tmp_path / "known.toml"
    known.write_text('[[failure]]\nvariant = "cholesky/replay"\nreason = "it is 1% off"')
    assert run("--known", known) == 0
    assert "expected because: it is 1% off" in capsys.readouterr().out


def test_a_known_nan_does_not_pass_for_the_steps_after_it(model, tmp_path):
    engine = Replay(model())
    engine.factor = np.nan
    known = tmp_path / "known.toml"
    known.write_text('[[failure]]\nstage = "cholesky"\nreason = "NaN"')
    assert inject(engine).report.outcome == "fail"
    assert inject(engine, known=known)

    class BlowsUp(Replay):
        def step(self, ctrl):
            inputs = {name: values[: len(ctrl)] for name, values in self.golden["integrate"].inputs.items()}
            outputs = truestep.run("integrate/serial", inputs)
            return {"integrate": (inputs, outputs | {"qvel_next": outputs["qvel_next"] * np.float32("nan")})}

    known.write_text('[[failure]]\nstage = "integrate"\nreason = "NaN"\n[[failure]]\nstage = "step"\nreason = "NaN"')
    found = shadow(BlowsUp(model()), 5, known=known)
    assert [gap["what"] for gap in found.report.gaps] == ["steps"]
    with pytest.raises(truestep.InputError, match="stopped after 1 of 5 steps"):
        found.require()


def test_a_stage_of_the_rollout_that_cannot_be_judged_is_incomplete(model):
    class Shows(Replay):
        def step(self, ctrl):
            inputs = {name: values[: len(ctrl)] for name, values in self.golden["solve"].inputs.items()}
            return super().step(ctrl) | {"solve": (inputs, {"qacc": truestep.run("solve/fast", inputs)["qacc"]})}

        def run_solve(self, scratch, inputs):
            raise Unsupported("it takes no warm start")

    assert [(gap["stage"], gap["what"]) for gap in shadow(Shows(model()), 1).report.gaps] == [("solve", "stage")]


def test_bad_files_are_refused_before_the_engine_starts_and_a_missing_engine_exits_3(run, tmp_path):
    assert run(engine="absent") == 3
    (tmp_path / "notes.md").write_text("my notes")
    before = (tmp_path / "ball.xml").read_text()
    for option, name in [("--report", "ball.xml"), ("--report", "notes.md"), ("--report", "a.txt")]:
        assert run(option, tmp_path / name, engine="absent") == 2
    for option, name in [("--reproducers", "notes.md/found"), ("--known", "notes.md")]:
        assert run(option, tmp_path / name, engine="absent") == 2
    assert (tmp_path / "ball.xml").read_text() == before and (tmp_path / "notes.md").read_text() == "my notes"


def test_a_missing_device_exits_3():
    arguments = ["-m", "truestep.adapters", "mujoco-warp", "quadruped", "--device=cuda:57"]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 3 and "cuda:57" in done.stderr


def test_a_state_may_hold_the_models_options_and_no_others(model):
    engine = Replay(model())
    assert shadow(engine, 1, state=engine.golden.start)
    with pytest.raises(truestep.InputError, match="state: iterations is no array of the state"):
        shadow(engine, 1, state={"iterations": np.int32(3)})
