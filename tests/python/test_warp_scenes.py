"""The real MuJoCo Warp on the scenes that docs/engines.md reports."""

import numpy as np
import pytest
from support import cli, public_model
from truestep.adapters import Unsupported, inject, shadow
from truestep.adapters.mujoco_warp import MujocoWarp


@pytest.mark.parametrize("case", ["humanoid.xml", "g1.xml", "linkage", "cluttered_table", "workshop"])
def test_it_passes(case):
    engine = MujocoWarp(public_model(case) if "." in case else case)
    inject(engine).require()
    shadow(engine, 100, worlds=2).require()


def test_its_implicit_step_differs_by_two_conventions_that_hide_no_error():
    engine = MujocoWarp("workshop_implicit")
    honest = engine.step
    engine.step = lambda ctrl: honest(4 * ctrl)
    found = shadow(engine, 100, worlds=2)
    found.require()
    assert sum("implicit step" in convention for convention in found.conventions) == 2

    def step(ctrl):
        calls = honest(ctrl)
        calls["integrate"][1]["qvel_next"] *= np.float32(1.0001)
        return calls

    engine.step = step
    assert [error.stage for error in shadow(engine, 2, worlds=2).errors] == ["integrate"]


def test_its_nan_on_ice_has_a_reproducer_that_our_solver_survives(tmp_path):
    found = shadow(MujocoWarp("ice_mu_1e-4"), 100, reproducers=tmp_path).non_finite
    assert (found.stage, found.step) == ("solve", 32)
    assert "float32 could have done better" in found.reason and "within its bound" in found.reason
    assert "not finite" in cli("check", found.reproducer).text


def test_a_model_outside_the_reference_is_refused_by_its_feature():
    with pytest.raises(Unsupported, match="tendons"):
        MujocoWarp("condims")
