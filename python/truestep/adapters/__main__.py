"""python -m truestep.adapters ENGINE CASE: both examinations of an engine, with truestep's exit statuses."""

import argparse
import importlib
import sys

from .. import DeviceError, InputError, Report
from . import Engine, inject, shadow

_ENGINES = {"mujoco-warp": ("mujoco_warp", "MujocoWarp"), "genesis": ("genesis", "Genesis")}


def _start(engine: str, case: str, device: str) -> Engine:
    module, name = _ENGINES[engine]
    try:
        adapter = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    except (ImportError, OSError) as error:
        raise DeviceError(f"cannot load {engine}: {error}; install truestep[{engine}]") from error
    started: Engine = adapter(case) if device == "auto" else adapter(case, device=device)
    return started


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m truestep.adapters", description="Check an engine on a model.")
    parser.add_argument("engine", choices=_ENGINES)
    parser.add_argument("case", help="a scene of the library, or a model")
    parser.add_argument("--device", default="auto", help="cpu or cuda[:N]; by default the engine's own choice")
    parser.add_argument("--steps", type=int, default=200, help="of the engine's own rollout")
    parser.add_argument("--worlds", type=int, default=1, help="those after the first get random controls")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--reproducers", metavar="DIR", help="write a dump of each departure here")
    parser.add_argument("--report", metavar="FILE", action="append", default=[], help=".html, .json, .xml or .md")
    options = parser.parse_args()
    try:
        engine = _start(options.engine, options.case, options.device)
        found = [
            inject(engine, reproducers=options.reproducers),
            shadow(engine, options.steps, worlds=options.worlds, seed=options.seed, reproducers=options.reproducers),
        ]
        print(f"On the goldens' inputs: {found[0]}\n\nAlong its own rollout: {found[1]}")
        for path in options.report:
            Report.joined(one.report for one in found).save(path)
    except DeviceError as error:
        print(f"truestep: {error}", file=sys.stderr)
        return 3
    except InputError as error:
        print(f"truestep: {error}", file=sys.stderr)
        return 2
    return 0 if all(found) else 1


if __name__ == "__main__":
    sys.exit(main())
