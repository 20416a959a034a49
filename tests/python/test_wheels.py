"""Each way to install the package, in a fresh environment outside the checkout. The git URL gives the last commit."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from support import ROOT, public_model, succeed

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
WHEELS = ROOT / "build/wheels"

# Each package has to work, and not merely load.
USES = {
    "truestep": "import truestep; assert truestep.load('hand')['solve'].inputs",
    "ssl": "import ssl; ssl.create_default_context()",
    "h5py": "import h5py; h5py.File('used.h5', 'w').create_dataset('a', data=range(99), compression='lzf')",
    "torch": "import torch; assert torch.linalg.cholesky(torch.eye(3)).sum() == 3",
    "warp": "import warp; assert warp.ones(3, device='cpu').numpy().sum() == 3",
}


@pytest.fixture(scope="module")
def wheels():
    shutil.rmtree(WHEELS, ignore_errors=True)
    succeed(ROOT / "run", "wheel", env=ENVIRONMENT)
    return {wheel.name.split("-")[2]: wheel for wheel in WHEELS.iterdir()}


@pytest.fixture(scope="module", params=["wheel in venv", "wheel in conda", "git in venv"])
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    source, _, kind = request.param.split()
    if kind == "conda":
        conda = next(filter(shutil.which, ["micromamba", "mamba", "conda"]))
        packages = ["python=3.14", "pip", "h5py", "pytorch-cpu"]
        succeed(conda, "create", "-qy", "--override-channels", "-c", "conda-forge", "-p", folder / "env", *packages)
    else:
        succeed(sys.executable, "-m", "venv", folder / "env")
    pip = [folder / "env/bin/pip", "install", "--no-compile"]
    if source == "wheel":
        request.getfixturevalue("wheels")
        succeed(*pip, "--no-deps", "--no-index", "--find-links", WHEELS, "truestep", env=ENVIRONMENT)
    wanted = [f"git+{ROOT.as_uri()}", "mujoco-warp"] if source == "git" else ["truestep[mujoco-warp]"]
    succeed(*pip, *wanted, "h5py", "torch", "pytest", "mypy", env=ENVIRONMENT)
    shutil.copy(ROOT / "examples/check_mujoco_warp.py", folder)
    (folder / "typed.py").write_text("import truestep\nname: int = truestep.load('hand').name\n")

    def call(program, *arguments):
        command = [folder / "env/bin" / program, *arguments]
        done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    yield call
    shutil.rmtree(folder)


def test_a_wheel_is_manylinux_and_carries_no_library_under_its_plain_name(wheels):
    tags = {wheel.stem.split("-", 2)[2].removesuffix(f"_{os.uname().machine}") for wheel in wheels.values()}
    assert tags == {"cp311-cp311-manylinux_2_28", "cp312-abi3-manylinux_2_28"}
    names = zipfile.ZipFile(wheels["cp312"]).namelist()
    libraries = {os.path.basename(name) for name in names if re.search(r"/lib[^/]*\.so\.", name)}
    # Only truestep-capture loads MuJoCo, in a process of its own.
    assert [name for name in libraries if not re.search(r"-[0-9a-f]{8}\.so", name)] == ["libmujoco.so.4.2.0"]
    assert not any(re.search("ssl|crypto|curl|hdf5", name) for name in libraries)
    assert any("licences/hdf5" in name for name in names)


def test_the_types_and_the_pytest_plugin_are_installed(run):
    assert 'expression has type "str"' in run("mypy", "typed.py")[1]
    assert "--truestep-case" in run("pytest", "--help")[1]


@pytest.mark.parametrize("order", [list, reversed])
def test_it_works_beside_other_packages_in_either_order(run, order):
    status, text = run("python", "-c", "\n".join(order(list(USES.values()))))
    assert status == 0, text


def test_it_reads_all_that_the_h5py_beside_it_writes(run):
    status, text = run("pytest", "-q", "-p", "no:cacheprovider", ROOT / "tests/python/test_dump_files.py")
    assert status == 0, text


def test_it_verifies_a_real_robot(run):
    status, text = run("truestep", "verify", public_model("g1.xml"))
    assert status == 0 and "Pass: 0 of" in text, text


def test_the_script_for_git_bisect_starts_engines_with_the_same_python(run):
    packages = run("python", "-c", "import sysconfig; print(sysconfig.get_path('purelib'), end='')")[1]
    sides = ["--good", "engine:mujoco", "--pipeline", f"engine:mujoco:path={packages}"]
    status, text = run("truestep-git-bisect", "humanoid", *sides, "--steps", "5", "--worlds", "1")
    assert status == 0, text


def test_mujoco_warp_passes_on_the_humanoid(run):
    status, text = run("python", "check_mujoco_warp.py", public_model("humanoid.xml"))
    assert status == 0, text


def test_its_first_nan_on_ice_is_placed_and_explained(run):
    status, text = run("python", "check_mujoco_warp.py", "ice_mu_1e-4")
    assert status == 1
    for part in ("First NaN: solve, step 29, world 0", "float32 could have done better"):
        assert part in text, text
