"""What `./run` and CMake make of a machine's cards and of its nvcc, all of which are played by files and scripts."""

import os
import subprocess

import pytest
import tomllib
import truestep
from support import ROOT

NVCC = """#!/bin/sh
case "$*" in
  --list-gpu-code) printf 'sm_%s\\n' {known} ;;
  *c++20*) for known in {known}; do case "$*" in *-arch=sm_$known*) exit {status} ;; esac; done; exit 1 ;;
esac
"""

# The part of cmake/cuda.cmake that decides, which ends where the language is enabled.
DECIDE = """
function(truestep_report_part option found)
  message(FATAL_ERROR "decided: ${found} ${CMAKE_CUDA_ARCHITECTURES}.")
endfunction()
include(cmake/cuda.cmake)
"""


def write_program(path, text):
    path.write_text(text)
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("nvidia", "amd", "built", "said"),
    [
        ("", "", "", ""),
        ("8.9", "100306", "cuda 89", ""),
        ("7.0", "", "", "sm_70"),
        ("7.0 12.0 8.0 8.0", "", "cuda 80;120", ""),
        ("", "100306", "", "gfx1036"),
        ("", "100306 90010 90402", "hip gfx90a;gfx942", ""),
    ],
)
def test_only_a_supported_card_gets_a_module(tmp_path, nvidia, amd, built, said):
    (tmp_path / "dev").mkdir()
    for name in ["nvidiactl"] * bool(nvidia) + ["kfd"] * bool(amd):
        (tmp_path / "dev" / name).touch()
    for node, version in enumerate(["0", *amd.split()]):
        (folder := tmp_path / f"sys/class/kfd/kfd/topology/nodes/{node}").mkdir(parents=True)
        (folder / "properties").write_text(f"simd_count 4\ngfx_target_version {version}\n")
    write_program(tmp_path / "nvidia-smi", f"#!/bin/sh\nprintf '%s\\n' {nvidia}\n")
    script = """set -euo pipefail; root=.; source cmake/install.sh; source cmake/cards.sh; say_what_is_unsupported
        if has_nvidia_card; then echo cuda $(supported_nvidia); fi
        if has_amd_card; then echo hip $(supported_amd); fi"""
    environment = {"machine": tmp_path, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], cwd=ROOT, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.strip() == built
    assert f"({said})" in done.stderr and "the emulator runs" in done.stderr if said else done.stderr == ""


@pytest.mark.parametrize(
    ("known", "status", "wanted", "decided"),
    [
        ("75 80 86 90 100 120", 0, "", "ON 75-real;80-real;90-real;100-real;120"),
        ("70 75 80 86 90", 0, "", "ON 75-real;80-real;90"),
        ("75 80 86 90", 0, "86", "ON 86"),
        ("75 80 86 90", 0, "70;90", "OFF 70;90"),
        ("75 80", 1, "", "OFF 75-real;80"),
    ],
)
def test_an_nvcc_is_used_only_if_it_takes_cpp20_and_the_architectures(tmp_path, known, status, wanted, decided):
    write_program(tmp_path / "nvcc", NVCC.format(known=known, status=status))
    (tmp_path / "decide.cmake").write_text(
        "cmake_minimum_required(VERSION 3.25)" + DECIDE.replace("cmake/", f"{ROOT}/cmake/")
    )
    command = [
        "cmake",
        "-DTRUESTEP_CUDA=AUTO",
        f"-DCMAKE_CUDA_COMPILER={tmp_path}/nvcc",
        "-P",
        tmp_path / "decide.cmake",
    ]
    done = subprocess.run(command, env=os.environ | {"CUDAARCHS": wanted}, capture_output=True, text=True)
    assert f"decided: {decided}." in done.stderr, done.stderr


def test_both_wheels_have_the_version_of_the_program():
    projects = [tomllib.loads((ROOT / at / "pyproject.toml").read_text())["project"] for at in (".", "python/cuda")]
    assert [project["version"] for project in projects] == [truestep.__version__] * 2
    assert projects[1]["dependencies"] == [f"truestep=={truestep.__version__}"]
