"""Each way to install truestep, used from another folder. Those that take a git URL get the last commit."""

import os
import shutil
import subprocess
import sys
import tarfile

import pytest
import truestep
from support import ROOT, code_blocks, public_model, succeed

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
VERIFY = ["verify", "hand", "--variant", "cholesky/serial"]

USERS_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(mine CXX)
enable_testing()
{}
add_test(NAME mine COMMAND truestep::truestep verify hand --variant cholesky/mine --device emu32)
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")

    def call(program, *arguments):
        command = [folder / "venv/bin" / program, *arguments]
        return subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)

    succeed(sys.executable, "-m", "venv", folder / "venv")
    pip = folder / "venv/bin/pip"
    succeed(pip, "wheel", "--no-deps", f"git+{ROOT.as_uri()}", cwd=folder, env=ENVIRONMENT)
    (wheel,) = folder.glob("truestep-*.whl")
    succeed(pip, "install", f"{wheel}[mujoco-warp]", "pytest", "mypy", env=ENVIRONMENT)
    shutil.copy(ROOT / "examples/check_mujoco_warp.py", folder)
    (folder / "typed.py").write_text("import truestep\nname: int = truestep.load('hand').name\n")
    return call


def test_the_command_the_types_and_the_pytest_plugin_are_installed(run):
    assert run("truestep", *VERIFY).returncode == 0
    assert 'expression has type "str"' in run("mypy", "typed.py").stdout
    assert "--truestep-case" in run("pytest", "--help").stdout


def test_mujoco_warp_passes_on_the_humanoid(run):
    done = run("python", "check_mujoco_warp.py", public_model("humanoid.xml"))
    assert done.returncode == 0, done.stdout + done.stderr


def test_its_first_nan_on_ice_is_placed_and_explained(run):
    done = run("python", "check_mujoco_warp.py", "ice_mu_1e-4")
    assert done.returncode == 1
    for part in ("First NaN: solve, step 29, world 0", "float32 could have done better"):
        assert part in done.stdout, done.stdout + done.stderr


def test_an_archive_runs_where_it_is_unpacked(tmp_path):
    build = (truestep.prefix / "bin").resolve().parent
    succeed("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path)
    with tarfile.open(next(tmp_path.glob("truestep-*.tar.gz"))) as archive:
        archive.extractall(tmp_path / "déballé ici")
    (program,) = tmp_path.glob("déballé ici/*/bin/truestep")
    succeed(program, *VERIFY, ROOT / "tests/formats/1/cases/drop.xml", cwd="/", env={})


def test_a_project_fetches_it_and_a_variant_is_one_new_file(tmp_path):
    (fetch,) = code_blocks("docs/installing.md", "cmake")
    commit = succeed("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    fetch = fetch.replace("GIT_TAG main", f"GIT_TAG {commit}").replace("URL_OF_TRUESTEP", ROOT.as_uri())
    (tmp_path / "CMakeLists.txt").write_text(USERS_PROJECT.format(fetch))
    build = tmp_path / "build"
    succeed("cmake", "-S", tmp_path, "-B", build, "-GNinja", "-DTRUESTEP_CUDA=OFF", "-DTRUESTEP_HIP=OFF")
    variant = code_blocks("docs/extending.md", "cpp")[0]
    (build / "_deps/truestep-src/gpu/cholesky/mine.cpp").write_text(variant)
    succeed("cmake", "--build", build, "-j", os.cpu_count())
    assert "0 tests failed out of 1" in succeed("ctest", "--test-dir", build, "--output-on-failure")
    program = build / "_deps/truestep-build/bin/truestep"
    succeed(program, "baseline", "--update", "--variant", "cholesky/mine", cwd="/")
    assert "baseline" in succeed(program, "verify", "--variant", "cholesky/mine", cwd="/")
