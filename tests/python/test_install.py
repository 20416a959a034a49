"""The package as pip installs it, used from another folder."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, public_model


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def call(program, *arguments):
        command = [folder / "venv/bin" / program, *arguments]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    installed = call("pip", "install", f"{ROOT}[mujoco-warp]", "pytest", "mypy")
    assert installed.returncode == 0, installed.stderr
    shutil.copy(ROOT / "examples/check_mujoco_warp.py", folder)
    (folder / "typed.py").write_text("import truestep\nname: int = truestep.load('hand').name\n")
    return call


def test_the_command_the_types_and_the_pytest_plugin_are_installed(run):
    assert run("truestep", "verify", "hand", "--variant", "cholesky/serial").returncode == 0
    assert 'expression has type "str"' in run("mypy", "typed.py").stdout
    assert "--truestep-case" in run("pytest", "--help").stdout


def test_mujoco_warp_passes_on_the_humanoid(run):
    done = run("python", "check_mujoco_warp.py", public_model("humanoid.xml"))
    assert done.returncode == 0, done.stdout + done.stderr


def test_its_first_nan_on_ice_is_placed_and_explained(run):
    done = run("python", "check_mujoco_warp.py", "ice_mu_1e-4")
    assert done.returncode == 1
    for part in ("First NaN: solve, step 32, world 0", "float32 could have done better"):
        assert part in done.stdout, done.stdout + done.stderr
