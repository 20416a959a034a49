"""The work folder. It holds the rewritten engine and all results, so that a campaign can go on after a stop."""

import json
import pickle
from pathlib import Path
from typing import Any

from .isolation import Record

SURVEY = "survey.pickle"
PLAN = "plan.pickle"
TRIALS = "trials.jsonl"
TESTS = "engine-tests.jsonl"


def of_seed(work: Path, seed: int) -> Path:
    return work / f"seed-{seed}"


def load(file: Path) -> Any:
    return pickle.loads(file.read_bytes()) if file.exists() else None


def save(file: Path, value: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_suffix(".partial")
    partial.write_bytes(pickle.dumps(value))
    partial.replace(file)


def records(file: Path) -> list[Record]:
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def append(file: Path, record: Record) -> None:
    with file.open("a") as lines:
        lines.write(json.dumps(record) + "\n")


def configure_warp(work: Path) -> None:
    import warp as wp

    wp.config.kernel_cache_dir = str(work / "kernels")
    # Compiling takes longer than running, and without optimisation a switch that is off changes no bit.
    wp.config.optimization_level = 0
    wp.config.log_level = wp.LOG_WARNING
    wp.set_device("cpu")
