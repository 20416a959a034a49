"""Prints the worst error in depth and normal of each collider, for each pair of shapes, as a Markdown table."""

import argparse
import itertools
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from .. import DeviceError, InputError
from ..colliders import KINDS, PAIRS_OF_A_ROUND
from .engines import ENGINES
from .study import Worst, families, measure

_PAIRS = [(a, b) for k, a in enumerate(KINDS) for b in KINDS[max(k, 2) :]]


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} should be 1 or more")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m truestep.accuracy", description=__doc__)
    parser.add_argument("--engine", action="append", choices=ENGINES, help="may be repeated; all by default")
    parser.add_argument("--poses", type=_positive, default=1_000_000, help="at least so many (%(default)s)")
    parser.add_argument("--sizes", type=_positive, default=8, help="sets of sizes among those (%(default)s)")
    parser.add_argument("--seed", type=_positive, default=1)
    parser.add_argument("--device", default="cpu", help="of the float32 colliders: cpu (the default) or cuda:N")
    parser.add_argument(
        "--scenes", type=Path, metavar="DIR", help="a new folder for the smallest scene of each failure"
    )
    return parser


def _table(worst: dict[str, dict[tuple[str, str], Worst]]) -> str:
    def cells(entry: Worst) -> list[str]:
        return [f"{entry.depth:.2g}", f"{entry.normal:.1g}", str(entry.failed)]

    rows = [["Shapes", *(title for name in worst for title in (f"{name}: depth", "normal", "fail"))]]
    rows.append(["---", *["--:"] * (3 * len(worst))])
    rows += [[", ".join(pair), *(cell for own in worst.values() for cell in cells(own[pair]))] for pair in _PAIRS]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _run(options: argparse.Namespace) -> int:
    if options.scenes is not None and options.scenes.exists():
        raise InputError(f"{options.scenes} is there already, and --scenes should name a new folder")
    drawn = list(families(options.poses, options.sizes, options.seed))
    shares = {pair: [family.of_shapes(number) for family in drawn] for number, pair in enumerate(_PAIRS)}
    # A GPU's context does not survive a fork.
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), mp_context=get_context("spawn")) as pool:
        jobs = {
            name: {
                pair: pool.submit(measure, name, own, options.device, options.scenes is not None)
                for pair, own in shares.items()
            }
            for name in options.engine or ENGINES
        }
        worst = {name: {pair: job.result() for pair, job in own.items()} for name, own in jobs.items()}
    poses = sum(len(family.positions) for family in drawn) * PAIRS_OF_A_ROUND
    print(_table(worst))
    print(f"\n{poses:,} poses, {poses // len(_PAIRS):,} of each pair, on {options.device}.")
    for name, pair in itertools.product(worst, _PAIRS):
        for check, scene in worst[name][pair].scenes.items():
            (options.scenes / name).mkdir(parents=True, exist_ok=True)
            (options.scenes / name / f"{'-'.join(pair)}-{check}.xml").write_text(scene)
    return int(any(entry.failed for own in worst.values() for entry in own.values()))


def main() -> int:
    try:
        return _run(_parser().parse_args())
    except (InputError, OSError) as error:
        print(f"truestep: {error}", file=sys.stderr)
        return 2
    except (DeviceError, ImportError) as error:
        print(f"truestep: {error}", file=sys.stderr)
        return 3


if __name__ == "__main__":
    sys.exit(main())
