"""Records the planted blow-ups that the folder lacks, explains them all, and prints the score."""

import argparse
import json
import logging
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

import truestep

from . import faults
from .batch import record_robot
from .plants import PLANTS


def explained(entry: dict[str, Any]) -> dict[str, Any]:
    path = Path(entry["file"])
    result, reproducer = path.with_suffix(".json"), path.with_suffix(".reproducer")
    command: list[str | Path] = [truestep.prefix / "bin/truestep", "explain", path, "--json", result, "-o", reproducer]
    subprocess.run(command, capture_output=True, check=False)
    found: dict[str, Any] = json.loads(result.read_text())["explanation"]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.blowups", description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--worlds", type=int, default=6, help="for each cause and model")
    parser.add_argument("--work", type=Path, default=Path("build/blowups"))
    options = parser.parse_args()
    logging.getLogger("truestep.recorder").setLevel(logging.ERROR)
    faults.install()
    counts: Counter[tuple[str, str]] = Counter()
    for number, model in enumerate(options.models):
        index = options.work / f"seed{options.seed}" / f"{number}-{model.stem}" / "plants.json"
        if not index.exists():
            index.write_text(json.dumps(record_robot(model, index.parent, options.seed, options.worlds)))
        for entry in json.loads(index.read_text()):
            planted = entry["planted"]
            counts[planted, "planted"] += 1
            if entry["file"] is None:
                continue
            found = explained(entry)
            has_cause = found["cause"] == planted
            has_part = has_cause and bool({*found["names"], found.get("buffer")} & {*entry["names"]} - {""})
            has_stage = has_cause and entry["stage"] in ("", found["stage"])
            marks = {"recorded": True, "cause": has_cause, "part": has_part, "stage": has_stage}
            counts.update((planted, column) for column, holds in marks.items() if holds)
            if not all(marks.values()):
                answer = f"{found['cause']} in {found['stage']} of {found['names']}"
                print(f"{entry['kind']} of {entry['names'][:2]}: {answer}, {entry['file']}", flush=True)
    columns = ("planted", "recorded", "cause", "part", "stage")
    print(f"{'':16}" + "".join(f"{column:>10}" for column in columns))
    for name, causes in ({cause: [cause] for cause in PLANTS} | {"all": list(PLANTS), "sound": ["none"]}).items():
        print(f"{name:16}" + "".join(f"{sum(counts[cause, column] for cause in causes):10}" for column in columns))


if __name__ == "__main__":
    main()
