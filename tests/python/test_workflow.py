import os
import shutil
import subprocess

from support import ROOT


def lint(path):
    program = shutil.which("actionlint") or f"{os.environ['TRUESTEP_DEPS']}/actionlint/bin/actionlint"
    return subprocess.run(
        [program, "-config-file", ROOT / ".github/actionlint.yaml", path], capture_output=True, text=True
    )


def test_the_workflow_passes_actionlint_and_a_mistake_in_it_would_not(tmp_path):
    workflow = ROOT / ".github/workflows/gpu.yml"
    assert (done := lint(workflow)).returncode == 0, done.stdout
    (tmp_path / "gpu.yml").write_text(workflow.read_text().replace("matrix.shard", "matrix.chard"))
    assert "chard" in lint(tmp_path / "gpu.yml").stdout
