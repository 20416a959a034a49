"""python -m truestep.adapters ENGINE CASE: both examinations of an engine, with truestep's exit statuses."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from .. import DeviceError, InputError, Report, stages
from ..report import require_known_file, require_safe_reports
from . import Engine, inject, shadow
from .examination import FEATURES

_ENGINES = {"mujoco-warp": ("mujoco_warp", "MujocoWarp"), "genesis": ("genesis", "Genesis")}
_STATUSES = {"pass": 0, "fail": 1, "incomplete": 2}


def _start(engine: str, case: str, device: str) -> Engine:
    module, name = _ENGINES[engine]
    try:
        adapter = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    except (ImportError, OSError) as error:
        raise DeviceError(f"cannot load {engine}: {error}; install truestep[{engine}]") from error
    started: Engine = adapter(case) if device == "auto" else adapter(case, device=device)
    return started


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m truestep.adapters", description="Check an engine on a model.")
    parser.add_argument("engine", choices=_ENGINES)
    parser.add_argument("case", help="a scene of the library, or a model")
    parser.add_argument("--device", default="auto", help="cpu or cuda[:N]; by default the engine's own choice")
    parser.add_argument("--steps", type=int, default=200, help="of the engine's own rollout")
    parser.add_argument("--worlds", type=int, default=1, help="each with its own velocities and controls")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--reproducers", metavar="DIR", help="write a dump of each departure here")
    parser.add_argument("--report", metavar="FILE", action="append", default=[], help=".html, .json, .xml or .md")
    parser.add_argument("--known", metavar="FILE", help="failures and unjudged parts that are expected, as TOML")
    parser.add_argument(
        "--require",
        metavar="NAME",
        action="append",
        default=[],
        choices=[*stages(), *FEATURES],
        help=f"exit 2 if this stage goes unjudged, or one of {', '.join(FEATURES)} that the model has",
    )
    parser.add_argument("--sharp", action="store_true", help="demand the sharp bounds of the reference's own route")
    return parser.parse_args()


def _require_usable_files(options: argparse.Namespace) -> None:
    """Starting an engine takes long, so this comes first."""
    require_known_file(options.known)
    require_safe_reports(options.report, [path for path in (options.case, options.known) if path])
    if options.reproducers is not None:
        folder = Path(options.reproducers).absolute()
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"cannot write into {options.reproducers}: {nearest} is no folder that can be written")


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        # Python flushes once more as it exits, and would then change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _examine(options: argparse.Namespace) -> Report:
    _require_usable_files(options)
    engine = _start(options.engine, options.case, options.device)
    common = {"reproducers": options.reproducers, "known": options.known, "sharp": options.sharp}
    # An engine's step shows fewer stages than can be injected, and a stage that is injected has been judged.
    injected = inject(engine, require=options.require, **common)
    common["require"] = [name for name in options.require if name in FEATURES]
    shadowed = shadow(engine, options.steps, worlds=options.worlds, seed=options.seed, **common)
    report = Report.joined([injected.report, shadowed.report])
    _print(f"On the goldens' inputs: {injected.findings()}\n\nAlong its own rollout: {shadowed.findings()}\n")
    _print(report.ending().rstrip())
    for path in options.report:
        report.save(path)
    return report


def main() -> int:
    try:
        return _STATUSES[_examine(_parse()).outcome]
    except (DeviceError, InputError) as error:
        print(f"truestep: {error}", file=sys.stderr)
        return 3 if isinstance(error, DeviceError) else 2


if __name__ == "__main__":
    sys.exit(main())
