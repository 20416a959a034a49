"""The score of the engine's own tests, on a seeded sample of the mutants that count."""

import random
import sys
import time
import unittest
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path

from . import loader, store
from .isolation import Record, allow, isolated
from .plan import Plan
from .sites import STAGES

#: The modules whose tests run, with their stages. A file runs while a mutant of its stages or its module is alive.
MODULES = {
    "math": (),
    "util_misc": (),
    "constraint": ("rows",),
    "sensor": ("sensors",),
    "smooth": ("dynamics",),
    "passive": ("dynamics",),
    "support": ("dynamics",),
    "collision_primitive_core": ("collision",),
    "collision_gjk": ("collision",),
    "broadphase": ("collision",),
    "collision_driver": ("collision",),
    "derivative": ("integrate",),
    "sleep": (),
    "island": (),
    "island_solver": ("solve",),
    "solver": ("solve",),
    "forward": STAGES,
}
_LEAST_SECONDS, _TIMES_UNMUTATED = 30, 3


def _cases(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from _cases(test) if isinstance(test, unittest.TestSuite) else [test]


def _passes(case: unittest.TestCase) -> bool:
    result = unittest.TestResult()
    unittest.TestSuite([type(case)(case._testMethodName)]).run(result)
    return result.wasSuccessful() and not result.skipped


def _under_mutant(case: unittest.TestCase, seconds: float, number: int) -> Iterator[Record]:
    from . import switch

    allow(_LEAST_SECONDS + _TIMES_UNMUTATED * seconds)
    with switch.turned_on([number]):
        yield {"passes": _passes(case)}


def _try(case: unittest.TestCase, alive: set[int], jobs: int) -> Record:
    """A test that passes runs again under each mutant that it reaches. A crash or a hang is to the test's credit."""
    from . import switch

    switch.mark[0], switch.reached[:] = 1, 0
    started = time.process_time()
    passes = _passes(case)
    seconds = time.process_time() - started
    reaches = [number for number in sorted(alive) if passes and switch.reached[number]]
    results = isolated(partial(_under_mutant, case, seconds), reaches, jobs)
    kills = [number for number, result in results if not result.get("passes")]
    return {"passes": passes, "seconds": round(seconds, 1), "reaches": reaches, "kills": kills}


def run(work: Path, seed: int, jobs: int, size: int) -> None:
    folder = store.of_seed(work, seed)
    plan: Plan = store.load(folder / store.PLAN)
    plan.install(work, seed)
    # The engine's tests are absl's, which read its flags.
    import_module("absl.testing.absltest")
    import_module("absl.flags").FLAGS(sys.argv[:1])
    file = folder / store.TESTS
    if not file.exists():
        counted = sorted(one["number"] for one in store.records(folder / store.TRIALS) if one.get("counts"))
        store.append(file, {"sample": random.Random(seed).sample(counted, min(size, len(counted)))})
    first, *done = store.records(file)
    alive = set(first["sample"]) - {number for record in done for number in record["kills"]}
    names = {record["test"] for record in done}
    for module, stages in MODULES.items():
        own = {n for n, (site, stage) in enumerate(plan.drawn) if stage in stages or site.module == module}
        suite = unittest.defaultTestLoader.loadTestsFromModule(import_module(f"{loader.ENGINE}.{module}_test"))
        for case in _cases(suite):
            name = f"{module}_test.{type(case).__name__}.{case._testMethodName}"
            if alive & own and name not in names:
                record = _try(case, alive, jobs)
                alive -= set(record["kills"])
                store.append(file, {"test": name} | record)
