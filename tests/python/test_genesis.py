"""The real Genesis on its CPU back end."""

import numpy as np
import pytest
from truestep.adapters import inject, shadow
from truestep.adapters.genesis import Genesis


@pytest.fixture(scope="module")
def engine():
    return Genesis("humanoid")


def test_it_passes_apart_from_its_conventions(engine):
    for examination in (inject(engine), shadow(engine, 100)):
        examination.require()
        checks = {result["check"] for result in examination.report.results}
        assert {"gate-shipped", "gate-polished", "gate-one-step", "bound-aref", "bound-contact", "bound-M"} <= checks
        assert {"presence", "depth", "normal", "points", "parameters"} <= checks
        assert not examination.conventions


def test_a_fault_is_placed_at_its_step_and_stage(engine):
    honest, steps = engine.step, iter(range(100))

    def step(ctrl):
        if next(steps) == 20:
            engine.scene.solver.set_dofs_damping(np.full(len(engine.scene.dofs), 0.37))
        return honest(ctrl)

    engine.step = step
    first = shadow(engine, 22).errors[0]
    assert (first.step, first.stage) == (20, "dynamics")
