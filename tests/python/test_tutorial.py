"""The tutorial works as it is written, and the manual's picture and example outputs are true."""

import os
import re
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import truestep
from support import ROOT, cli, code_blocks

PAGE = "docs/tutorial.md"
LOOKED, PASSED, FAILED = code_blocks(PAGE, "text")
LOOK, CHECK, CHECK_AGAIN, PYTEST = re.findall("^python .*", "".join(code_blocks(PAGE, "sh")), re.MULTILINE)
(PYTEST_IN_CI,) = re.findall("run: (python .*)", code_blocks(PAGE, "yaml")[0])


@pytest.fixture(scope="module")
def kernel_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("warp")


@pytest.fixture
def run(tmp_path, kernel_cache):
    """Writes the page's files, each of which starts with its name, and runs commands among them."""
    for block in code_blocks(PAGE, "python"):
        (tmp_path / re.match(r"# (\w+\.py)\n", block)[1]).write_text(block)
    # A build tree has no entry point that would load the plug-in.
    settings = {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_PLUGINS": "truestep.pytest_plugin",
        "CUDA_VISIBLE_DEVICES": "",
        "WARP_CACHE_PATH": str(kernel_cache),
    }

    def run_command(command, status):
        words = [sys.executable, *shlex.split(command)[1:]]
        done = subprocess.run(words, cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run_command


@pytest.fixture
def planted_bug(run, tmp_path):
    right, wrong = (line[1:] for line in code_blocks(PAGE, "diff")[0].splitlines())
    kernel = tmp_path / "my_cholesky.py"
    assert right in kernel.read_text()
    kernel.write_text(kernel.read_text().replace(right, wrong))


def test_the_inputs_are_as_shown(run):
    assert run(LOOK, status=0) == LOOKED


def test_the_right_kernel_passes_as_shown(run):
    assert PASSED in run(CHECK, status=0)


def test_the_planted_bug_fails_as_shown(run, planted_bug):
    assert FAILED in run(CHECK_AGAIN, status=1)


def test_a_fixed_tolerance_misses_the_planted_bug(run, planted_bug, tmp_path):
    (tmp_path / "tolerance.py").write_text(
        "import numpy as np, truestep\n"
        "from my_cholesky import my_cholesky\n"
        "inputs = truestep.load('humanoid')['cholesky'].inputs\n"
        "assert abs(my_cholesky(inputs)['L'].numpy() - np.linalg.cholesky(inputs['H'].astype('f8'))).max() < 1e-5\n"
    )
    run("python tolerance.py", status=0)


def test_the_right_kernel_passes_pytest_on_every_case(run):
    counts = re.findall(r"(\d+) (?:passed|skipped)", run(PYTEST, status=0).splitlines()[-1])
    assert sum(map(int, counts)) == len(truestep.cases(stage="cholesky"))


def test_the_planted_bug_fails_the_workflow_with_the_same_message(run, planted_bug, tmp_path):
    run(PYTEST_IN_CI, status=1)
    (failure,) = ElementTree.parse(tmp_path / "truestep.xml").findall(".//*[@name='test_my_cholesky[hand]']/failure")
    (shown,) = re.findall("on hand, sample .*\n.*", FAILED)
    assert shown in failure.text


def test_the_picture_numbers_the_stages_in_their_order():
    labels = [text.text for text in ElementTree.parse(ROOT / "docs/step.svg").findall(".//*[@class='stage']")]
    assert labels == [f"{number}. {stage}" for number, stage in enumerate(truestep.stages(), 1)]


@pytest.mark.parametrize("name", ["verdicts", "solve", "rollout", "bisect", "failures"])
def test_a_page_opens_with_what_its_first_command_prints(name, tmp_path):
    command, shown = (code_blocks(f"docs/{name}.md", language)[0] for language in ("sh", "text"))
    arguments = shlex.split(command)[1:]
    printed = cli(*arguments, *([] if "--device" in arguments else ["--device", "emu32"]), cwd=tmp_path).text
    assert [line for line in shown.splitlines() if line not in printed] == []
