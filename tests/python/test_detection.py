"""The smallest faults that the chosen constants catch, as docs/constants.md gives them."""

import re

import numpy as np
import pytest
import truestep
from support import ROOT

CASES = ["humanoid", "quadruped", "hand", "cluttered_table", "workshop"]


def scaled(inputs, name, exponent):
    return inputs | {name: (inputs[name] * (1 + 10.0**exponent)).astype("f4")}


def solves(inputs, name, exponent, solver):
    """A kernel that reads one input wrongly, and shows only its `qacc`."""
    inputs = inputs | {"solver": np.full_like(inputs["solver"], solver)}

    def kernel(given):
        return {"qacc": truestep.run("solve/monolith", scaled(given, name, exponent))["qacc"]}

    return truestep.check("solve", *truestep.call_kernel("solve", kernel, inputs))


def sweeps(inputs, name, exponent):
    inputs = inputs | {"noslip_iterations": np.full_like(inputs["noslip_iterations"], 5)}
    outputs = truestep.run("noslip/serial", scaled(inputs, name, exponent))
    return truestep.check("noslip", inputs, outputs)


FAULTS = {
    "Newton with a wrong `efc_D`": ("solve", lambda inputs, exponent: solves(inputs, "efc_D", exponent, 2)),
    "Newton with a wrong `efc_aref`": ("solve", lambda inputs, exponent: solves(inputs, "efc_aref", exponent, 2)),
    "CG with a wrong `efc_D`": ("solve", lambda inputs, exponent: solves(inputs, "efc_D", exponent, 1)),
    "no-slip with a wrong `efc_b`": ("noslip", lambda inputs, exponent: sweeps(inputs, "efc_b", exponent)),
}


def test_the_manual_has_every_constant():
    names = re.findall(r"(\w+) = ", (ROOT / "include/truestep/thresholds.hpp").read_text())
    page = (ROOT / "docs/constants.md").read_text()
    assert len(names) > 20 and [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize("fault", FAULTS)
def test_the_least_relative_error_that_fails_is_the_manuals(fault):
    stage, judge = FAULTS[fault]
    least = []
    for case in CASES:
        inputs = truestep.load(case)[stage].inputs
        assert not judge(inputs, -20).failures
        least.append(next(exponent for exponent in range(-7, 1) if judge(inputs, exponent).failures))
    (row,) = re.findall(rf"^\| {fault} \|(.*)\|$", (ROOT / "docs/constants.md").read_text(), re.MULTILINE)
    assert least == [round(np.log10(float(cell))) for cell in row.split("|")]
