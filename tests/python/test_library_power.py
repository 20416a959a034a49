"""A kernel that ignores a setting of the model, or has a rule wrong, fails on the library."""

import numpy as np
import pytest
import truestep
from truestep import _core

STAGES = ["dynamics", "collision", "rows", "sensors", "integrate"]
MODEL = [name for name, (_, _, constant, _) in _core.fields("dynamics")[0].items() if constant and name != "rules"]
# MuJoCo 4.2 has no such field, so it is 1 in every scene.
MODEL.remove("geom_solmix")
# These say how an engine searches, which gives it slack. Our kernel searches to the end, and needs none.
for setting in ("opt_nativeccd", "opt_ccd_iterations", "opt_ccd_tolerance"):
    MODEL.remove(setting)
# The library has no sensor that is not covered, and no reading that may have a cutoff is changed by its datatype.
for setting in ("sensor_uncovered", "sensor_datatype"):
    MODEL.remove(setting)


@pytest.fixture(scope="module")
def scenes():
    loaded = [truestep.load(name) for name in truestep.cases(stage="dynamics")]
    return [*sorted(loaded, key=lambda golden: golden["dynamics"].inputs["qvel"].shape[1]), truestep.load("hard_poses")]


def fails(stage, inputs, misread):
    return bool(truestep.check(stage, inputs, truestep.run(f"{stage}/serial", inputs | misread)).failures)


def is_noticed(scenes, name, value):
    for inputs, stage in (
        (golden[stage].inputs, stage) for golden in scenes for stage in STAGES if stage in golden.stages
    ):
        if name not in inputs or (inputs[name] == value).all():
            continue
        try:
            if fails(stage, inputs, {name: np.full_like(inputs[name], value)}):
                return True
        except truestep.InputError:
            # No model has that value there, as with the addresses of the joints.
            return True
    return False


@pytest.mark.parametrize("name", MODEL)
def test_a_kernel_that_takes_a_field_for_0_fails(scenes, name):
    assert is_noticed(scenes, name, 0)


@pytest.mark.parametrize("name", ["opt_eulerdamp", "opt_filterparent", "opt_refsafe", "actuator_biastype"])
def test_a_kernel_that_takes_a_switch_for_on_fails(scenes, name):
    assert is_noticed(scenes, name, 1)


@pytest.mark.parametrize(
    ("stage", "bit"),
    [
        ("integrate", 1),
        ("integrate", 2),
        ("integrate", 32),
        ("collision", 128),
        ("noslip", 256),
        ("collision", 512),
        ("collision", 1024),
    ],
)
def test_a_kernel_with_a_rule_wrong_fails(stage, bit):
    inputs = truestep.load("dialects")[stage].inputs
    assert not fails(stage, inputs, {})
    assert fails(stage, inputs, {"rules": inputs["rules"] ^ bit})
