"""python -m truestep.adapters ENGINE CASE: both examinations of an engine, with truestep's exit statuses."""

import argparse
import os
import signal
import sys
import traceback
from pathlib import Path

import numpy as np

from .. import DeviceError, InputError, Report, stages
from ..report import require_known_file, require_safe_reports
from . import Engine, Examination, audit, inject, replay, shadow
from .examination import FEATURES, Run
from .registry import ENGINES, start_engine
from .service import interruption

_STATUSES = {"pass": 0, "fail": 1, "incomplete": 2}
_INTERRUPTED = 130
_MOST_ROOM = {"nconmax": 4096, "njmax": 16384}


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m truestep.adapters", description="Check an engine on a model.")
    parser.add_argument("engine", choices=ENGINES)
    parser.add_argument("case", help="a scene of the library, or a model")
    parser.add_argument("--device", default="auto", help="cpu or cuda[:N]; by default the engine's own choice")
    parser.add_argument("--steps", type=int, default=200, help="of the engine's own rollout")
    parser.add_argument(
        "--worlds", type=int, help="each with its own velocities and controls; 1, or 4 if they are compared"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--contacts", type=int, help="the room for each world's contacts")
    parser.add_argument("--rows", type=int, help="the room for each world's rows")
    parser.add_argument("--path", metavar="DIR", help="take the engine's package from this folder, such as a checkout")
    parser.add_argument("--randomize", action="store_true", help="give each world its own masses, friction and more")
    parser.add_argument("--audit", action="store_true", help="also test what the engine claims of determinism")
    parser.add_argument("--deterministic", action="store_true", help="run the engine's deterministic mode")
    parser.add_argument("--no-inject", action="store_true", help="only watch the engine's own step")
    parser.add_argument("--replay", metavar="FILE", help="only run this reproducer through the engine")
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
    parser.add_argument("-v", "--verbose", action="store_true", help="spell out every failure and skip")
    return parser.parse_args()


def _require_usable_files(options: argparse.Namespace) -> None:
    """Starting an engine takes long, so this comes first."""
    require_known_file(options.known)
    require_safe_reports(options.report, [path for path in (options.case, options.known, options.replay) if path])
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


def _examinations(engine: Engine, options: argparse.Namespace) -> dict[str, Examination]:
    common = {"known": options.known, "sharp": options.sharp}
    if options.replay is not None:
        return {"From the reproducer": replay(engine, options.replay, **common)}
    common["reproducers"] = options.reproducers
    found, required = {}, options.require
    if not options.no_inject:
        found["On the goldens' inputs"] = injected = inject(engine, **common)
        # An engine's step shows fewer stages than can be injected, and a stage that is injected has been judged.
        judged = {run["variant"].split("/")[0] for run in injected.report.json["runs"]} - set(FEATURES)
        required = [name for name in required if name not in judged]
    worlds = (4 if options.randomize or options.audit else 1) if options.worlds is None else options.worlds
    if options.randomize:
        from .randomization import randomize  # It needs MuJoCo.

        randomize(engine, worlds, options.seed)
    common |= {"worlds": worlds, "seed": options.seed}
    found["Along its own rollout"] = shadow(engine, options.steps, require=required, **common)
    if options.audit:
        found["In the audit"] = audit(engine, options.steps, **common)
    return found


def _end_after_this_step(*_: object) -> None:
    """A second Ctrl-C ends the process at once, even inside an engine that hangs."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    interruption.set()


def _examine(options: argparse.Namespace) -> Report:
    _require_usable_files(options)
    # It refuses what is out of range.
    Run(options.steps, 1 if options.worlds is None else options.worlds, options.seed)
    if options.replay is not None and (options.require or options.audit or options.randomize):
        raise InputError(
            "--replay takes one step of one world, so it goes with none of --require, --audit and --randomize"
        )
    rooms = {"nconmax": options.contacts, "njmax": options.rows}
    if not all(room is None or 1 <= room <= _MOST_ROOM[name] for name, room in rooms.items()):
        raise InputError("--contacts should be from 1 to {nconmax}, and --rows from 1 to {njmax}".format(**_MOST_ROOM))
    engine = start_engine(options.engine, options.case, options.device, options.path, options.deterministic)
    engine.start |= {name: np.array(room, np.int32) for name, room in rooms.items() if room is not None}
    signal.signal(signal.SIGINT, _end_after_this_step)
    found = _examinations(engine, options)
    report = Report.joined([examination.report for examination in found.values()])
    for title, examination in found.items():
        _print(f"{title}: {examination.findings(options.verbose)}\n")
    _print(report.ending(options.verbose).rstrip())
    for path in options.report:
        report.save(path)
    return report


def main() -> int:
    options = _parse()
    try:
        outcome = _examine(options).outcome
        return _INTERRUPTED if interruption.is_set() and outcome == "incomplete" else _STATUSES[outcome]
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (DeviceError, InputError) as error:
        print(f"truestep: {error}", file=sys.stderr)
        return 3 if isinstance(error, DeviceError) else 2
    except (Exception, SystemExit) as error:
        # The status 0 would pass for a verdict, and 1 would say that a check has failed.
        traceback.print_exc()
        print(f"truestep: the engine or its adapter failed: {error!r}", file=sys.stderr)
        return 3


if __name__ == "__main__":
    sys.exit(main())
