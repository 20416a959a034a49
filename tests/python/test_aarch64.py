"""A cross build for aarch64 under qemu gives this machine's truth, bits and verdicts.

qemu is about ten times slower, so these are a slice: every stage, every variant, and one case of each family.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support import ROOT, cli, succeed

FAMILIES = (
    "active_sets_n5 borders_n17 bushes_n13 chains_n7 conditioned_n16 forests_n25 indefinite_n13 row_types_n18 "
    "scaled_n12"
)
SCENES = "crockery feeler hand mass_ratio_1e6 sinews"


@pytest.fixture(scope="module")
def on_arm(tmp_path_factory):
    succeed("cmake", "--preset", "aarch64", cwd=ROOT)
    succeed("cmake", "--build", ROOT / "build-aarch64", "--target", "truestep", "emulator-faults", "-j", os.cpu_count())
    program = ["qemu-aarch64", "-L", Path(os.environ["TRUESTEP_DEPS"], "aarch64"), ROOT / "build-aarch64/bin/truestep"]

    def run(line, status=0):
        result = tmp_path_factory.mktemp("arm") / "result.json"
        done = subprocess.run([*program, *line.split(), "--json", result], capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(result.read_text())

    return run


def here(line):
    return cli(*line.split()).json


def assert_same_results(theirs, ours):
    def keyed(report):
        return {(r["case"], r["variant"], r["precision"], r["check"]): r for r in report["results"]}

    theirs, ours = keyed(theirs), keyed(ours)
    assert theirs.keys() == ours.keys()
    for key, result in theirs.items():
        own = ours[key]
        assert (result["verdict"], result["hash"]) == (own["verdict"], own["hash"]), key
        assert result.get("ratio", 0) == pytest.approx(own.get("ratio", 0), rel=0.01, abs=0.001), key


def test_the_truth_is_the_same(on_arm):
    cases = on_arm(f"regen --check {FAMILIES} crockery feeler")["cases"]
    assert [case["status"] for case in cases] == ["unchanged"] * 11


def test_so_are_the_bits_and_the_verdicts(on_arm):
    line = f"verify {FAMILIES} {SCENES} --device emu32"
    report = on_arm(line)
    assert_same_results(report, here(line))
    assert {result["variant"] for result in report["results"]} >= {v["name"] for v in here("list variants")["variants"]}


def test_and_a_rollout(on_arm):
    line = "rollout humanoid --steps 60 --worlds 2 --device emu32"
    assert on_arm(line)["rollout"]["digest"] == here(line)["rollout"]["digest"]


@pytest.mark.parametrize(
    "line",
    [
        "humanoid --variant hessian/patch-adaptive --fault P1",
        "borders_n5 --variant cholesky/tile16 --fault P8",
        "chains_n41 --variant mass-factor/fused-gather --fault lost-descendant",
        "hand --variant solve/monolith --fault stiff-1e-4",
        "humanoid --variant noslip/serial --fault slipping-normal",
    ],
)
def test_its_judges_catch_a_fault_as_ours_do(on_arm, line):
    line = f"verify {line} --device emu32"
    assert_same_results(on_arm(line, status=1), here(line))
