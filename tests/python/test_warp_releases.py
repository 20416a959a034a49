"""Old releases of MuJoCo Warp fail where docs/mended-faults.md says, and the installed one passes there."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import ROOT, fetched, succeed

SCENES = ROOT / "tests/python/scenes"
OLDEST, OLD = "3.10.0.1", "3.15.0"
#: The others run with the Warp that is installed.
BESIDE = {
    "3.8.1": "mujoco==3.8.1 warp-lang==1.13.0",
    "3.10.0.1": "mujoco==3.12.0",
    "3.10.0.2": "mujoco==3.12.0",
    "3.15.0": "mujoco==3.15.0",
}
FAULTS = {
    "sparse_stop --worlds 4": (OLDEST, "solve", "bound-qfrc"),
    "leaving_the_stop": ("3.10.0.2", "solve", "gate-shipped"),
    "spinning_top": (OLDEST, "integrate", "bound-qacc"),
    "flexing_muscle": (OLDEST, "integrate", "bound-qacc"),
    "damped_ball --randomize": (OLDEST, "dynamics", "bound-force"),
    "damped_motor": (OLDEST, "dynamics", "bound-force"),
    "bead_on_pin": (OLD, "collision", "normal"),
    "paddle": (OLD, "dynamics", "bound-force"),
    "twice_limited_winch": (OLD, "dynamics", "bound-force"),
    "massless_tip": (OLD, "dynamics", "bound-inertia"),
    "geared_motor": (OLD, "dynamics", "bound-inertia"),
    "dry_bearing --worlds 4": (OLD, "solve", "gate-polished-cg"),
    "welded_pair": (OLD, "rows", "bound-aref"),
    "post_on_slope": (OLD, "collision", "frame"),
    "idle_group": (OLD, "dynamics", "bound-force"),
    "on_the_stop --audit": (OLD, "solve", "gate-shipped"),
}


def installed(release):
    wheels = f"mujoco-warp=={release}", *BESIDE[release].split()
    command = sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--only-binary=:all:", *wheels
    return fetched(f"mujoco-warp/{release}", lambda files: succeed(*command, "--target", files))


def examine(release, scene, *options, inject=False):
    """A process of its own, since one process can hold only one release. None is the installed one."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [sys.executable, "-m", "truestep.adapters", "mujoco-warp", scene, *options, "--report", report]
        command += ["--device", "cpu", "--steps", "10", *([] if inject else ["--no-inject"])]
        command += [] if release is None else ["--path", installed(release)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert report.exists(), done.stderr
        results = json.loads(report.read_text())["results"]
    failed = {(result["stage"], result["check"]) for result in results if result["verdict"] == "fail"}
    return SimpleNamespace(status=done.returncode, text=done.stdout, failed=failed)


@pytest.mark.parametrize("run", FAULTS)
def test_a_fault_fails_its_stage_until_it_is_mended(run):
    name, *options = run.split()
    release, stage, check = FAULTS[run]
    old, new = (examine(own, SCENES / f"mended/{name}.xml", *options) for own in (release, None))
    assert old.status == 1 and (stage, check) in old.failed, old.text
    assert f"First error: {stage}, step" in old.text
    assert new.status == 0, new.text


def test_injection_tells_the_two_faults_of_a_weld_apart():
    for release, has_wrong_sign in ((OLDEST, True), (OLD, False)):
        text = examine(release, SCENES / "mended/welded_pair.xml", inject=True).text
        assert ("First error: rows, sample" in text) == has_wrong_sign, text
        assert "First error: rows, step" in text


@pytest.mark.parametrize("release", [OLDEST, OLD, None])
@pytest.mark.parametrize(
    "rule", ["static-gravity", "gyroscopic-children", "site-orientation", "clamped-control-slope", "pulling-cable"]
)
def test_a_release_is_held_to_its_own_rules(rule, release):
    done = examine(release, SCENES / f"rules/{rule}.xml")
    assert done.status == 0, done.text


def test_two_fixed_geoms_of_an_explicit_pair_have_always_had_their_contact():
    done = examine(OLDEST, SCENES / "rules/no-rigid-contact.xml")
    assert all(stage != "collision" for stage, _ in done.failed), done.text


def test_an_undamped_euler_step_that_solves_with_the_mass_passes():
    done = examine(OLD, SCENES / "mended/sparse_stop.xml", "--worlds", "4")
    assert done.status == 0 and "even if no joint is damped" in done.text, done.text


def test_what_the_oldest_release_cannot_show_is_named(tmp_path):
    scene = tmp_path / "tumbling.xml"
    body = '<body><freejoint/><geom type="box" size="0.1 0.2 0.3"/></body>'
    scene.write_text(f'<mujoco><option integrator="implicitfast"/><worldbody>{body}</worldbody></mujoco>')
    done = examine(OLDEST, scene, "--require", "integrate", inject=True)
    assert done.status == 2 and not done.failed, done.text
    assert "a lone free body under implicitfast" in done.text and "how the factor of M is stored" in done.text


@pytest.mark.parametrize("jacobian", ["dense", "sparse"])
def test_the_release_of_amds_port_passes_with_its_own_mass_matrix(tmp_path, jacobian):
    scene = tmp_path / "fork.xml"
    link = '<body pos=".3 {} 0"><joint axis="0 1 1"/><geom size=".1" pos=".2 0 0"/>{}</body>'
    bodies = link.format(0, link.format(1, link.format(0, "")) + link.format(-1, ""))
    bodies += '<body pos="5 0 0"><freejoint/><geom size=".1"/></body>'
    scene.write_text(f'<mujoco><option jacobian="{jacobian}"/><worldbody>{bodies}</worldbody></mujoco>')
    done = examine("3.8.1", scene, "--require", "dynamics", "--require", "solve", inject=True)
    assert done.status == 0 and "MuJoCo Warp 3.8.1" in done.text, done.text


def test_its_faults_are_found_and_its_gap_is_named(tmp_path):
    assert ("dynamics", "bound-force") in examine("3.8.1", SCENES / "mended/paddle.xml").failed
    scene = tmp_path / "gap.xml"
    body = '<body pos="0 0 .11"><freejoint/><geom size=".1" margin=".02" gap=".015"/></body>'
    scene.write_text(f'<mujoco><worldbody><geom type="plane" size="1 1 1"/>{body}</worldbody></mujoco>')
    done = examine("3.8.1", scene)
    assert done.status == 0 and "taken off the margin" in done.text, done.text
