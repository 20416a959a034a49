"""How many world-steps a second `shadow` judges in full, and what the time goes into.

python tools/watch_speed.py mujoco-warp humanoid --worlds 1024 --device cuda
"""

import argparse
import time
from collections import Counter
from typing import Any

from truestep import Arrays
from truestep.adapters.examination import Examination, Run
from truestep.adapters.registry import start_engine
from truestep.adapters.service import Reply, Service

# The first steps compile the engine's kernels and record its graph.
WARM_STEPS = 2


class TimedService(Service):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.starts: list[float] = []
        self.seconds: list[Counter[str]] = []

    def answer(self, request: dict[str, Any], arrays: Arrays) -> Reply:
        started = time.perf_counter()
        if request["do"] == "step":
            self.starts.append(started)
            self.seconds.append(Counter())
        reply = super().answer(request, arrays)
        if self.seconds:
            self.seconds[-1][request["do"]] += time.perf_counter() - started  # type: ignore[assignment]
        return reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine")
    parser.add_argument("case")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--worlds", type=int, default=1024)
    parser.add_argument("--steps", type=int, default=20)
    options = parser.parse_args()
    engine = start_engine(options.engine, options.case, options.device)
    service, found = TimedService(engine), Examination(engine, None)
    found.add(found.roll_out(service, Run(WARM_STEPS + options.steps + 1, options.worlds)))
    whole = service.starts[-1] - service.starts[WARM_STEPS]
    parts = sum(service.seconds[WARM_STEPS:-1], Counter[str]())
    print(f"{options.steps * options.worlds / whole:.0f} world-steps a second on {engine.description}")
    print(f"{parts['step'] / whole:.0%} in its step and reading it, {parts['rerun'] / whole:.0%} in its further solves")
    print(f"The rest is the judge. The outcome is {found.report.outcome}.")


if __name__ == "__main__":
    main()
