"""The real CUDA and HIP modules, on a stand-in for their runtime. No kernel runs, so no verdict here is a pass."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import truestep
from support import ROOT, succeed

BUILD = (truestep.prefix / "lib").resolve().parent
VERIFY = "verify borders_n4 --variant cholesky/serial"


def compile_stand_in(kind, output, *arguments):
    source = ROOT / "tests/stand_in/runtime.cpp"
    succeed("c++", "-std=c++20", "-shared", "-fPIC", f"-DTRUESTEP_{kind.upper()}", source, *arguments, "-o", output)


def link_cuda_anew(module):
    """CUDA's runtime is linked into the module, so the module's objects are linked again without it."""
    nvcc = re.search(r"CMAKE_CUDA_COMPILER:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    commands = (entry["command"] for entry in json.loads((BUILD / "compile_commands.json").read_text()))
    objects = [BUILD / found[1] for line in commands if (found := re.search(r" -o (\S*/cuda\.dir/\S+)", line))]
    compile_stand_in("cuda", module, "-I", Path(nvcc).resolve().parents[1] / "include", *objects, "-Wl,--no-undefined")


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    root = tmp_path_factory.mktemp("installation")
    (root / "bin").mkdir()
    (modules := root / "lib/truestep").mkdir(parents=True)
    shutil.copy(BUILD / "bin/truestep", root / "bin")
    (root / "share").symlink_to(BUILD / "share")
    (modules / "emulator.so").symlink_to(BUILD / "lib/truestep/emulator.so")
    if (BUILD / "lib/truestep/cuda.so").exists():
        link_cuda_anew(modules / "cuda.so")
    if (BUILD / "lib/truestep/hip.so").exists():
        (modules / "hip.so").symlink_to(BUILD / "lib/truestep/hip.so")
        compile_stand_in("hip", root / "hip_runtime.so", "-D__HIP_PLATFORM_AMD__", "-I/opt/rocm/include")
    return root


@pytest.fixture
def run(installation, tmp_path):
    def run(line, **cards):
        for kind in cards.keys() & {"cuda", "hip"}:
            if not (installation / f"lib/truestep/{kind}.so").exists():
                pytest.skip(f"the module {kind} is not built")
        (log := tmp_path / "log").write_text("")
        environment = {"PATH": os.environ["PATH"], "CARD_LOG": log, "DRIVER": cards.get("driver", "99000")}
        environment |= {f"{kind.upper()}_CARDS": cards.get(kind, "") for kind in ("cuda", "hip")}
        environment["LD_PRELOAD"] = next(installation.glob("hip_runtime.so"), "")
        command = [installation / "bin/truestep", *line.split()]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        return done, set(log.read_text().split())

    return run


both_kinds = pytest.mark.parametrize("kind", ["cuda", "hip"])


@both_kinds
def test_a_card_without_code_is_no_fault_of_a_kernel(run, kind):
    done, happened = run(VERIFY, **{kind: "no-code"})
    assert done.returncode == 3 and happened == {"context:0"}
    assert re.search(r"Stand-in 0 has the architecture (70|gfx1036), and the kernels were built for \w", done.stderr)


def test_nor_is_an_old_driver(run):
    done, _ = run(VERIFY, cuda="good", driver="11040")
    assert done.returncode == 3 and "the driver is too old: it is for CUDA 11.4" in done.stderr, done.stderr


@both_kinds
def test_a_card_without_pools_gets_its_launches(run, kind):
    done, happened = run("verify humanoid --variant mass-factor/warp", **{kind: "no-pools"})
    assert done.returncode == 1 and happened == {"context:0", "launch:0"}, done.stderr


@both_kinds
def test_listing_opens_no_card(run, kind):
    done, happened = run("list devices", **{kind: "busy good"})
    assert f"Stand-in 1 ({kind}:1)" in done.stdout and happened == set()


@both_kinds
def test_only_the_chosen_card_is_touched(run, kind):
    assert run(f"{VERIFY} --device {kind}:1", **{kind: "busy good"})[1] == {"context:1", "launch:1"}
    done, _ = run(f"{VERIFY} --device {kind}:0", **{kind: "busy good"})
    assert done.returncode == 3 and "the card is busy" in done.stderr


@both_kinds
def test_a_bisection_across_two_cards_launches_on_each_in_its_turn(run, kind):
    line = f"bisect humanoid --good fast@{kind}:0 --bad fast@{kind}:1 --steps 3 --worlds 1"
    done, happened = run(line, **{kind: "good good"})
    assert happened == {"context:0", "context:1", "launch:0", "launch:1"}, done.stdout + done.stderr


@both_kinds
def test_a_card_that_is_in_use_can_be_named_again(run, kind):
    done, happened = run(f"bench step humanoid hand --pipeline fast@{kind} --worlds 1 --repeats 1", **{kind: "good"})
    assert done.returncode == 1 and happened == {"context:0", "launch:0"}, done.stdout + done.stderr


def test_ctest_is_offered_only_numbers_that_each_kind_has(run, tmp_path):
    for hip, count in [("", 3), ("good good", 2)]:
        run("list devices --resources gpus.json", cuda="good good good", hip=hip)
        (machine,) = json.loads((tmp_path / "gpus.json").read_text())["local"]
        assert [card["id"] for card in machine["gpus"]] == [str(number) for number in range(count)]
