"""Every output that a stage is given is judged, or is named as unjudged."""

import itertools
import random

import numpy as np
import pytest
import truestep
from support import case_for

VARIANTS = {stage: [f"{stage}/serial"] for stage in truestep.stages()} | {
    "mass-factor": ["mass-factor/serial", "mass-factor/dense-blocks", "mass-factor/mixed"],
    "contact-sort": ["contact-sort/global-insertion"],
    "solve": ["solve/monolith"],
}
EVERY_VARIANT = [variant for variants in VARIANTS.values() for variant in variants]

# These say how a kernel went about its work. No value of them is wrong.
REPORTS_OF_WORK = {"rebuilt", "driver", "whole_world"}


def right_call(variant):
    stage = variant.partition("/")[0]
    inputs = truestep.load(case_for(stage, "workshop"))[stage].inputs
    inputs = {name: values[2:3] for name, values in inputs.items()}
    return truestep.call_kernel(stage, lambda given: truestep.run(variant, given), inputs)


def choices_of(others):
    """All subsets of a few; of many, each one left out, each one alone, and some at random."""
    if len(others) <= 4:
        return [set(some) for size in range(len(others) + 1) for some in itertools.combinations(others, size)]
    rng = random.Random(0)
    drawn = [set(rng.sample(others, rng.randrange(1, len(others)))) for _ in range(4)]
    return [set(others), set(), *(set(others) - {one} for one in others), *({one} for one in others), *drawn]


def corruptions_of(values):
    if values.dtype.kind != "f":
        return {"shifted": 1 - values if values.max() <= 1 else -1 - values}
    # What was never written is left as it is.
    return {"wrong": 100 - 7 * values, "NaN": values * np.nan}


def is_noticed(stage, inputs, outputs, name):
    try:
        report = truestep.check(stage, inputs, outputs)
    except truestep.InputError:
        return True
    return bool(report.failures) or any(gap["what"] == name for gap in report.gaps)


@pytest.mark.parametrize("variant", EVERY_VARIANT)
def test_an_output_that_is_corrupted_alone_fails_or_is_named_whichever_others_are_left_out(variant):
    stage = variant.partition("/")[0]
    inputs, outputs = right_call(variant)
    outputs = {name: values for name, values in outputs.items() if not np.isnan(values).all()}
    whole = truestep.check(stage, inputs, outputs)
    assert whole.judged == 1 and not whole.failures, whole
    needed = {name for name in outputs if is_refused_without(stage, inputs, outputs, name)}
    missed = {}
    for name in outputs.keys() - REPORTS_OF_WORK:
        for others in choices_of(sorted(outputs.keys() - needed - {name})):
            given = {other: outputs[other] for other in others | needed}
            for how, values in corruptions_of(outputs[name]).items():
                if not is_noticed(stage, inputs, given | {name: values}, name):
                    missed.setdefault((name, how), sorted(others))
    assert missed == {}


def is_refused_without(stage, inputs, outputs, name):
    try:
        truestep.check(stage, inputs, {other: values for other, values in outputs.items() if other != name})
    except truestep.InputError:
        return True
    return False
