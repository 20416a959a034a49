import os
import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT, cli

FOR_ENGINES = ROOT / "examples/engine-workflow.yml"


def lint(path):
    program = shutil.which("actionlint") or f"{os.environ['TRUESTEP_DEPS']}/actionlint/bin/actionlint"
    return subprocess.run(
        [program, "-config-file", ROOT / ".github/actionlint.yaml", path], capture_output=True, text=True
    )


def test_the_workflows_pass_actionlint_and_a_mistake_would_not(tmp_path):
    workflow = ROOT / ".github/workflows/gpu.yml"
    for path in (workflow, FOR_ENGINES):
        assert (done := lint(path)).returncode == 0, done.stdout
    (tmp_path / "gpu.yml").write_text(workflow.read_text().replace("matrix.shard", "matrix.chard"))
    assert "chard" in lint(tmp_path / "gpu.yml").stdout


@pytest.mark.parametrize(("model", "status"), [("humanoid", 0), ("ice_mu_1e-4", 1)])
def test_the_engines_workflow_posts_its_summary_and_keeps_the_reproducers(tmp_path, model, status):
    _, check, post = re.findall(r"run: (.*)", FOR_ENGINES.read_text())
    environment = os.environ | {"ENGINE": "mujoco-warp", "MODEL": model, "GITHUB_STEP_SUMMARY": "posted.md"}
    environment["PATH"] = f"{os.path.dirname(sys.executable)}:{environment['PATH']}"
    assert [subprocess.call(line, shell=True, cwd=tmp_path, env=environment) for line in (check, post)] == [status, 0]
    assert model in (tmp_path / "posted.md").read_text().replace("\\", "")
    (kept,) = re.findall(r"path: (.*)", FOR_ENGINES.read_text())
    # The first NaN is in a factor that is beyond float32, so its reproducer is incomplete, and the others fail.
    assert {cli("check", path).status for path in (tmp_path / kept).glob("*.h5")} == ({1, 2} if status else set())
