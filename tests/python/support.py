"""Kernels and files, as users have them."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import truestep

ROOT = Path(__file__).parents[2]


def cli(*arguments, **options):
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        command = [truestep.prefix / "bin/truestep", *map(str, arguments), "--json", result]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        content = json.loads(result.read_text()) if result.exists() else None
    return SimpleNamespace(status=done.returncode, text=done.stdout + done.stderr, json=content)


def case_for(stage, usual):
    """Most scenes have no sensors."""
    return "instruments" if stage == "sensors" else usual


def public_model(name):
    path = Path(os.environ.get("TRUESTEP_MODELS", ""), name)
    if not path.exists():
        pytest.skip(f"there is no {path}")
    return path


def fetched(name, fetch):
    """`fetch(files)` fills a folder that is then renamed, so an interrupted download is never taken for a whole one."""
    place = Path(os.environ["TRUESTEP_DEPS"], name)
    if not place.exists():
        place.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=place.parent) as folder:
            fetch(Path(folder, "files"))
            Path(folder, "files").rename(place)
    return place


def write_h5(path, stage, inputs, outputs, **storage):
    import h5py

    with h5py.File(path, "a") as file:
        for group, arrays in (("in", inputs), ("out", outputs)):
            for name, values in arrays.items():
                file.create_dataset(f"{stage}/{group}/{name}", data=values, **(storage if np.ndim(values) else {}))
    return path


def cholesky(inputs):
    factor = np.linalg.cholesky(inputs["H"])
    return {"L": factor, "x": np.linalg.solve(inputs["H"], inputs["b"][..., None])[..., 0]}


def spoilt(outputs, name, sample=2, by=1e-2):
    values = outputs[name].copy()
    values[sample] *= 1 + by
    return outputs | {name: values}


def newton(inputs):
    return truestep.run("solve/monolith", inputs)


def solved(case="quadruped"):
    """The arrays of the contract for a solve, and a right answer."""
    names = "M qfrc_smooth nefc efc_J efc_D efc_aref efc_type efc_frictionloss qacc_warmstart"
    given = truestep.load(case)["solve"].inputs
    inputs = {name: given[name] for name in names.split()}
    outputs = newton(inputs)
    return inputs, {name: outputs[name] for name in ("qacc", "efc_force")}


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def succeed(*command, **options):
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    text = done.stdout.decode(errors="replace")
    assert done.returncode == 0, text[-20000:]
    return text
