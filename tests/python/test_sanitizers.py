"""A build by Clang under ASan and UBSan: the unit tests, a slice of the emulator, and the fuzzer."""

import os
import shutil
from pathlib import Path

import pytest
from support import ROOT, succeed

# It is kept, so that the next run builds only what has changed.
BUILD = Path("sanitized").absolute()
FORMATS = ROOT / "tests/formats/1"
JOBS = os.cpu_count()

pytestmark = pytest.mark.skipif(shutil.which("clang++-19") is None, reason="there is no clang++-19")


def build(mujoco, *targets):
    succeed("cmake", "-S", ROOT, "-B", BUILD, "--preset=sanitize", f"-DTRUESTEP_MUJOCO_DIR={mujoco}")
    succeed("cmake", "--build", BUILD, "-j", JOBS, "--target", *targets)


def ctest(*selection):
    # A test crashes a plug-in on purpose, and wants to hear of the signal.
    environment = os.environ | {"ASAN_OPTIONS": "handle_segv=0"}
    options = ["-j", JOBS, "--output-on-failure", "--no-tests=error"]
    return succeed("ctest", "--test-dir", BUILD, *options, *selection, env=environment)


@pytest.fixture(scope="module")
def built():
    build(Path(os.environ["TRUESTEP_DEPS"], "mujoco"), "truestep-tests", "truestep-fuzz")


@pytest.mark.usefixtures("built")
def test_the_unit_tests_and_a_slice_of_the_emulator_pass():
    ctest("-R", "^unit:|^emu64:slice", "-LE", "full")


@pytest.mark.usefixtures("built")
def test_the_readers_throw_nothing_but_their_own_error(tmp_path):
    texts = ["cases/rows.toml", "goldens/baselines/solve/monolith.json", "result.json"]
    seeds = [(FORMATS / name).read_bytes() for name in texts] + [b"plain,solve=graph:loop=host\\ stage=rows:by=1"]
    for reader, seed in enumerate(seeds + [b"rows=2"] * 4):
        (tmp_path / str(reader)).write_bytes(bytes([reader]) + seed)
    limits = ["-seed=1", "-max_total_time=120", "-timeout=10", "-malloc_limit_mb=2048", "-verbosity=0"]
    succeed(BUILD / "bin/truestep-fuzz", *limits, tmp_path, env=os.environ | {"TRUESTEP_FORMATS": FORMATS})


def test_a_build_on_mujoco_3_12_agrees_with_the_reference():
    (mujoco,) = Path(os.environ["TRUESTEP_DEPS"]).glob("mujoco3/lib/*/site-packages/mujoco")
    build(mujoco, "truestep-tests")
    ctest("-R", "^unit:mujoco|^emu32:contact")
