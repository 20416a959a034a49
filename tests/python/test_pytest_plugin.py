import subprocess
import sys

import truestep
from support import cholesky

USERS_TESTS = """
import numpy as np
import pytest

def kernel(inputs):
    return {"x": np.linalg.solve(inputs["H"], inputs["b"][..., None])[..., 0]}

@pytest.mark.truestep("cholesky", "hand", "humanoid")
def test_right(golden):
    golden.check(kernel)

@pytest.mark.truestep("cholesky", "humanoid")
def test_wrong(golden):
    golden.check({"x": kernel(golden.inputs)["x"] * 2})

@pytest.mark.truestep("cholesky", "snake_32dof")
def test_nan(golden):
    golden.check({"x": golden.inputs["b"] * np.nan})
"""


def run_pytest(folder, *arguments):
    (folder / "test_mine.py").write_text(USERS_TESTS)
    command = [sys.executable, "-m", "pytest", "-v", "-p", "truestep.pytest_plugin", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_a_marked_test_runs_on_each_golden_and_fails_with_the_usual_message(tmp_path):
    printed = run_pytest(tmp_path)
    for line in ("test_right[hand] PASSED", "test_right[humanoid] PASSED", "test_wrong[humanoid] FAILED"):
        assert line in printed
    inputs = truestep.load("humanoid")["cholesky"].inputs
    report = truestep.check("cholesky", inputs, {"x": cholesky(inputs)["x"] * 2}, case="humanoid", name="test_wrong")
    assert report.text().strip() in printed


def test_the_cases_can_be_chosen_and_a_misspelt_one_is_an_error(tmp_path):
    assert "test_right[quadruped] PASSED" in run_pytest(tmp_path, "--truestep-case", "quadruped")
    assert "quadruped" in run_pytest(tmp_path, "--truestep-case", "quadrupet").partition("ERRORS")[2]
    assert "there is no file nope.xml" in run_pytest(tmp_path, "--truestep-case", "nope.xml").partition("ERRORS")[2]


def test_an_incomplete_check_fails_and_a_known_failure_is_an_xfail(tmp_path):
    (tmp_path / "known.toml").write_text('[[failure]]\nvariant = "*/test_wrong"\nreason = "doubled"')
    printed = run_pytest(tmp_path, "--truestep-known", "known.toml")
    assert "test_wrong[humanoid] XFAIL" in printed and "test_nan[snake_32dof] FAILED" in printed
