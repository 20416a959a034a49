"""An engine in a process of its own: as a pipeline, and under the adapters' command. The engine is MuJoCo."""

import json
import os
import select
import signal
import subprocess
import sys
import time

import mujoco
import pytest
import truestep
from ball_and_arm import arm
from support import ROOT, cli, succeed

CHECKOUT = """import os
__path__.append({package!r})
own, __file__ = __file__, {init!r}
exec(open(__file__).read())
__file__ = own
_step = mj_step
def mj_step(model, data, *count):
    _step(model, data, *count)
    {line}
"""


def checkout(folder, line="pass"):
    (folder / "mujoco").mkdir(parents=True, exist_ok=True)
    text = CHECKOUT.format(package=mujoco.__path__[0], init=mujoco.__file__, line=line)
    (folder / "mujoco/__init__.py").write_text(text)
    return f"engine:mujoco:path={folder}"


@pytest.fixture
def model(tmp_path):
    (tmp_path / "arm.xml").write_text(arm())
    return tmp_path / "arm.xml"


def bisect(model, good, bad):
    return cli(
        "bisect", model, "--good", good, "--bad", bad, "--steps=12", "--worlds=2", "-o", model.with_suffix(".h5")
    )


def test_an_engine_is_a_pipeline_whose_version_and_device_are_reported(model):
    done = cli("rollout", model, "--pipeline=engine:mujoco", "--steps=5", "--worlds=2")
    assert done.status == 0 and done.json["device"]["description"].startswith(f"MuJoCo {mujoco.__version__} (cpu")
    timed = cli("bench", "step", model, "--pipeline=engine:mujoco", "--pipeline=fast", "--worlds=2", "--repeats=3")
    assert timed.status == 0 and all(entry["mean_us"] > 0 for entry in timed.json["timings"]), timed.text
    ours = cli("bisect", model, "--good=engine:mujoco", "--bad=fast", "--steps=3", "--fail-on=fault", cwd=model.parent)
    assert (ours.status, ours.json["cause"]) == (0, "rounding"), ours.text


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("pass", ["none", None, None]),
        ("data.qfrc_bias[6] *= 1 + 1e-12 * (data.time > .009)", ["rounding", "dynamics", 4]),
        ("data.qvel[6] *= 1 + 1e-12 + (data.time > .013)", ["fault", "integrate", 6]),
        ("data.qacc_warmstart = 0", ["fault", "step", 1]),
    ],
)
def test_bisect_tells_the_same_bits_rounding_and_a_fault_apart(model, tmp_path, line, found):
    done = bisect(model, checkout(tmp_path / "main"), checkout(tmp_path / "branch", line))
    assert [done.json[key] for key in ("cause", "stage", "step")] == found, done.text
    assert done.status == (found[0] != "none") and f"from {tmp_path / 'branch'}" in done.text


def test_a_fault_of_both_sides_does_not_hide_the_one_that_parts_them(model, tmp_path):
    shared = "data.qfrc_passive[6] *= 2"
    bad = checkout(tmp_path / "branch", f"{shared}; data.qvel[6] *= 1 + 1e-12 + (data.time > .013)")
    done = bisect(model, checkout(tmp_path / "main", shared), bad)
    assert (done.json["stage"], done.json["step"]) == ("integrate", 6) and "both sides fail bound-force" in done.text


@pytest.mark.parametrize(
    ("pipeline", "status", "cause"),
    [
        ("engine:havok", 2, "none of mujoco-warp"),
        ("engine:mujoco:pth=.", 2, "pth is none of"),
        ("engine:mujoco:path=.", 2, "has no package mujoco"),
        ("engine:mujoco:python=/no/python", 3, "cannot run /no/python"),
        ("engine:mujoco@cuda:1", 3, "CPU only"),
    ],
)
def test_an_engine_that_cannot_be_had_says_why(model, pipeline, status, cause):
    done = cli("rollout", model, "--pipeline", pipeline, cwd=model.parent)
    assert (done.status, cause in done.text) == (status, True), done.text


@pytest.mark.parametrize(("line", "status"), [("os.abort()", 3), ("1 / 0", 3), ("data.time > .005 and os.abort()", 1)])
def test_an_engine_that_dies_in_its_first_step_has_not_started_and_later_it_fails(model, tmp_path, line, status):
    # The model's own run, which sizes the buffers, has no controls of ours.
    pipeline = checkout(tmp_path / "broken", f"data.qvel[0] != 0 and ({line})")
    assert cli("rollout", model, "--pipeline", pipeline, "--steps=5", "--worlds=1").status == status


def test_git_bisect_finds_the_commit_in_an_engines_history_and_skips_one_that_does_not_start(model, tmp_path):
    repository = tmp_path / "engine"
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    succeed("git", "init", "-q", repository)
    for number, line in enumerate(["pass", "0", "(", "1", "data.qvel[6] *= 2", "data.qvel[6] *= 2; 0"]):
        checkout(repository, line)
        succeed(*git, "add", "mujoco/__init__.py")
        succeed(*git, "commit", "-qm", f"change {number}")
    succeed(*git, "bisect", "start", "HEAD", "HEAD~5")
    script = [ROOT / "tools/git-bisect", model, "--good", checkout(tmp_path / "good"), "--steps=2", "--worlds=1"]
    environment = os.environ | {"TRUESTEP": str(truestep.prefix / "bin/truestep"), "PYTHONDONTWRITEBYTECODE": "1"}
    text = succeed(*git, "bisect", "run", *script, env=environment)
    assert "does not run (exit status 3)" in text and "change 4" in text.split("is the first bad commit")[1]


def test_the_command_runs_a_reproducer_through_a_checkout(model, tmp_path):
    checkout(tmp_path / "branch", "data.qvel[6] *= 2")
    command = [sys.executable, "-m", "truestep.adapters", "mujoco", model]
    broken = ["--path", tmp_path / "branch"]
    found = subprocess.run([*command, *broken, "--steps=2", "--reproducers", tmp_path], capture_output=True, text=True)
    again = found.stdout.split("through the engine: ")[1].splitlines()[0].split()[-4:]
    assert [subprocess.run([*command, *own]).returncode for own in (again, again[2:])] == [1, 0]


def test_a_crash_after_the_first_step_is_a_fault_to_bisect(model, tmp_path):
    done = bisect(model, "engine:mujoco", checkout(tmp_path / "branch", "data.qvel[0] and data.time > .005 and 1 / 0"))
    assert (done.status, done.json["cause"], done.json["step"]) == (1, "fault", 2), done.text


def started(command, folder, hangs):
    """With a MuJoCo that says when it is three steps past the handler for Ctrl-C, and may hang there."""
    (folder / "sitecustomize.py").write_text(f"""
import itertools, os, signal, time, mujoco
real, count = mujoco.mj_step, itertools.count(1)
def step(*arguments):
    if signal.getsignal(signal.SIGINT) != signal.default_int_handler and next(count) == 3:
        os.write(2, b"in step of %d\\n" % os.getpid())
        time.sleep({600 if hangs else 0})
    real(*arguments)
mujoco.mj_step = step
""")
    (folder / "arm.xml").write_text(arm())
    path = os.pathsep.join([str(folder), os.environ["PYTHONPATH"]])
    process = subprocess.Popen(
        list(map(str, command)), cwd=folder, env=os.environ | {"PYTHONPATH": path}, stderr=subprocess.PIPE, text=True
    )
    return process, int(next(line for line in process.stderr if line.startswith("in step of")).split()[-1])


def test_ctrl_c_ends_the_command_with_a_report_of_what_it_has_judged(tmp_path):
    command = [sys.executable, "-m", "truestep.adapters", "mujoco", "arm.xml", "--steps", 10**7, "--no-inject"]
    process, _ = started([*command, "--audit", "--worlds", 1, "--report", "found.json"], tmp_path, hangs=False)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    report = json.loads((tmp_path / "found.json").read_text())
    assert report["outcome"] == "incomplete" and report["samples"]["judged"] > 0
    assert "interrupted" in {part["what"] for part in report["unjudged"]}


def test_an_engine_that_hangs_ends_with_the_program(tmp_path):
    command = [truestep.prefix / "bin/truestep", "rollout", "arm.xml", "--pipeline", "engine:mujoco", "--worlds", 1]
    process, engine = started(command, tmp_path, hangs=True)
    has_ended = os.pidfd_open(engine)
    for _ in range(2):
        process.send_signal(signal.SIGINT)
        time.sleep(0.2)
    process.wait(60)
    assert select.select([has_ended], [], [], 10)[0]
