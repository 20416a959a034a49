"""A float32 engine's calls take a short way to the judge. It must end as the dump's reader does."""

import mujoco
import numpy as np
import pytest
import truestep
from truestep.adapters import shadow
from truestep.adapters.mujoco import Mujoco
from truestep.adapters.randomization import randomize

BALL = """<mujoco><worldbody><geom type="plane" size="1 1 1"/>
<body><freejoint/><geom size=".1"/></body></worldbody></mujoco>"""


def narrow(arrays):
    return {name: values.astype("f4" if values.dtype.kind == "f" else "i4") for name, values in arrays.items()}


class Narrow(Mujoco):
    """MuJoCo with its arrays rounded to float32. A call that brings its own model goes through the reader.

    It has not computed from the rounded inputs, so it may leave a bound now and then.
    """

    precision = 32
    brings_model = False

    def spoil(self, calls):
        pass

    def step(self, ctrl):
        calls = {stage: tuple(map(narrow, call)) for stage, call in super().step(ctrl).items()}
        self.spoil(calls)
        if self.brings_model:
            models = self.world_models() or [self.model] * len(ctrl)
            for stage, (inputs, _) in calls.items():
                names = self.model if stage != "solve" else ["dof_parentid"]
                inputs |= {name: np.array([model[name] for model in models]) for name in names}
        return calls


def both_ways(case, spoil=None, randomized=False):
    found = []
    for brings_model in (False, True):
        engine = Narrow(case)
        engine.brings_model, engine.spoil = brings_model, spoil or engine.spoil
        if randomized:
            randomize(engine, 5)
        found.append(shadow(engine, 4, worlds=5))
    short, long = ([one for one in examination.report.results if one["stage"] != "solve"] for examination in found)
    assert short == long
    assert [(one.stage, one.world) for one in found[0].errors] == [(one.stage, one.world) for one in found[1].errors]
    return found[0]


@pytest.mark.parametrize(("case", "randomized"), [("linkage", False), ("instruments", False), ("linkage", True)])
def test_both_ways_give_the_same_results(case, randomized):
    assert both_ways(case, randomized=randomized).report.judged > 80


@pytest.mark.parametrize(
    ("stage", "array"), [("dynamics", "cdof"), ("rows", "efc_D"), ("solve", "qacc"), ("integrate", "qvel_next")]
)
def test_a_fault_in_a_later_world_is_found_there(stage, array):
    def spoil(calls):
        calls[stage][1][array][3] *= 1.1

    first = both_ways("quadruped", spoil).errors[0]
    assert (first.stage, first.step, first.world) == (stage, 0, 3)


def test_a_later_world_may_have_its_mass_matrix_in_one_triangle():
    def spoil(calls):
        calls["solve"][0]["M"][3] = np.tril(calls["solve"][0]["M"][3])

    assert not {"solve", "step"} & {failure["stage"] for failure in both_ways("quadruped", spoil).report.failures}


@pytest.mark.parametrize(
    ("stage", "array", "value", "words"),
    [("rows", "contact_geom", 9999, "contact_geom"), ("solve", "nefc", 9999, "nefc"), ("solve", "efc_D", -1, "efc_D")],
)
def test_the_inputs_of_a_later_world_are_checked_too(stage, array, value, words):
    engine = Narrow(mujoco.MjModel.from_xml_string(BALL))
    engine.spoil = lambda calls: calls[stage][0][array].__setitem__(2, value)
    with pytest.raises(truestep.InputError, match=words):
        shadow(engine, 1, worlds=3)
