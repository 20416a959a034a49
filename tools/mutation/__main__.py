"""The mutation score of truestep on the installed MuJoCo Warp."""

import argparse
import multiprocessing
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import campaign, engine_tests, loader, score, store, survey
from .plan import make_plan
from .schemata import describe


def _apart(phase: Callable[..., None], *arguments: Any) -> None:
    """Each phase imports another form of the engine, and so needs a process of its own."""
    while True:
        process = multiprocessing.get_context("spawn").Process(target=phase, args=arguments)
        process.start()
        process.join()
        if process.exitcode == 0:
            return
        if process.exitcode != campaign.AGAIN:
            sys.exit(f"{phase.__module__} ended with the status {process.exitcode}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.mutation", description=__doc__)
    parser.add_argument("command", choices=["survey", "run", "engine-tests", "score", "show"])
    parser.add_argument("mutants", nargs="*", type=int, help="for run and show, only these; nothing is stored")
    parser.add_argument("--work", type=Path, default=Path("build/mutation"), help="the folder of all that it writes")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1, help="the mutants that run at once")
    parser.add_argument("--faults", type=int, default=60, help="the faults that are drawn for each stage")
    parser.add_argument("--reorderings", type=int, default=10, help="the reorderings that are drawn for each stage")
    parser.add_argument("--scene", action="append", default=[], help="for run, only this one; nothing is stored")
    parser.add_argument("--sample", type=int, default=24, help="the mutants that the engine's tests get")
    return parser


def main() -> None:
    options = _parser().parse_intermixed_args()
    work, seed = options.work.resolve(), options.seed
    file = store.of_seed(work, seed) / store.PLAN
    if options.command == "survey" or options.command == "run" and not file.exists():
        _apart(survey.run, work)
        if options.command == "survey":
            return
        store.save(file, make_plan(work, seed, options.faults, options.reorderings))
    if not file.exists():
        sys.exit(f"{work} has no mutants of the seed {seed}; make them with the command run")
    if options.command == "run":
        _apart(campaign.run, work, seed, options.jobs, options.mutants, options.scene)
    elif options.command == "engine-tests":
        _apart(engine_tests.run, work, seed, options.jobs, options.sample)
    if options.command == "show":
        sources, drawn = loader.sources(), store.load(file).drawn
        for number in options.mutants:
            site, stage = drawn[number]
            print(f"{number}, drawn for {stage}: {site}\n{describe(sources[site.module], site)}\n")
    elif not options.mutants and not options.scene:
        print(score.report(work, seed))


if __name__ == "__main__":
    main()
