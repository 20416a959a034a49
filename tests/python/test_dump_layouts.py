"""In every stage, padding may hold anything and any array may be shared by all samples."""

import numpy as np
import pytest
import truestep
from truestep import _core

# The first has cones, the second has the stages of the whole step, and the third has sensors.
GOLDENS = [truestep.load(case) for case in ("condims_elliptic", "quadruped", "instruments")]
VARIANTS = {stage: f"{stage}/serial" for stage in truestep.stages()} | {
    "contact-sort": "contact-sort/global-insertion",
    "solve": "solve/monolith",
}


def arrays_of(stage, samples):
    golden = next(golden for golden in GOLDENS if stage in golden.stages)
    inputs = {name: values[samples] for name, values in golden[stage].inputs.items()}
    return inputs, truestep.run(VARIANTS[stage], inputs)


def verdicts(stage, inputs, outputs):
    report = truestep.check(stage, inputs, outputs)
    assert not report.failures, report
    return report.judged, [(one["check"], one["verdict"], one.get("ratio")) for one in report.results]


def axes_of(stage):
    inputs, outputs = _core.fields(stage)
    return {name: field[0] for name, field in (inputs | outputs).items()}


def with_padding(values, axes, counts, fill, chance):
    """Each array has its own length in the axes that are counted."""
    more = [(0, 0)] + [(0, chance.integers(1, 9) if axis in counts else 0) for axis in axes]
    values = np.pad(values, more).astype("f8" if values.dtype.kind == "f" else "i8")
    for sample, own in enumerate(values):
        for place, axis in enumerate(axes):
            if axis in counts:
                np.moveaxis(own, place, 0)[counts[axis][sample] :] = fill[values.dtype.kind == "f"]
    return values


@pytest.mark.parametrize(
    "stage", [s for s in truestep.stages() if {"rows", "contacts"} & {*sum(axes_of(s).values(), [])}]
)
def test_padding_may_hold_anything(stage):
    inputs, outputs = arrays_of(stage, [0, -1])
    both, axes, chance = inputs | outputs, axes_of(stage), np.random.default_rng(1)
    counts = {axis: both[count] for axis, count in (("rows", "nefc"), ("contacts", "ncon")) if count in both}
    if "contact_dim" in both:
        counts.setdefault("contacts", [both["contact_dim"].shape[1]] * 2)
    expected = verdicts(stage, inputs, outputs)
    for fill in [(0, 0), (-1, np.nan), (1 << 40, np.inf), (3, 0.1)]:
        sides = [
            {name: with_padding(values, axes[name], counts, fill, chance) for name, values in side.items()}
            for side in (inputs, outputs)
        ]
        assert verdicts(stage, *sides) == expected


def test_the_last_contact_before_the_padding_is_judged():
    inputs, outputs = arrays_of("contact-sort", [-1])
    outputs["contact_order"][0, inputs["ncon"][0] - 1] += 1
    assert truestep.check("contact-sort", inputs, outputs).failures


@pytest.mark.parametrize("stage", truestep.stages())
def test_any_array_may_be_shared(stage):
    inputs, outputs = arrays_of(stage, [-1, -1])
    expected = verdicts(stage, inputs, outputs)
    one = {name: values[0] for name, values in inputs.items()}
    assert verdicts(stage, one, outputs) == expected
    assert verdicts(stage, {name: values[None] for name, values in one.items()}, outputs) == expected
    for name in [name for name, field in _core.fields(stage)[0].items() if name in inputs and not field[2]][:4]:
        assert verdicts(stage, inputs | {name: one[name]}, outputs) == expected


@pytest.mark.parametrize("shared", "Hb")
@pytest.mark.parametrize("world_last", [False, True])
def test_every_sample_is_judged_beside_a_shared_array(shared, world_last):
    given = truestep.load("active_sets_n5")["cholesky"].inputs
    inputs = {name: given[name] for name in "Hb"} | {shared: given[shared][1]}
    x = truestep.run("cholesky/serial", inputs)["x"]

    def check():
        place = (lambda values: np.moveaxis(values, 0, -1)) if world_last else np.asarray
        arrays = {name: values if name == shared else place(values) for name, values in inputs.items()}
        return truestep.check("cholesky", arrays, {"x": place(x)}, world_last=world_last)

    assert check().judged == len(given["H"]) and check()
    x[-1] *= 1.01
    assert check().failures[0]["sample"] == len(x) - 1


def test_frames_may_be_matrices_with_or_without_a_sample_axis():
    inputs, outputs = arrays_of("collision", [-1, -1])
    frames = inputs["geom_xmat"].reshape(2, -1, 3, 3)
    for given in (frames, frames[:1], frames[0]):
        assert verdicts("collision", inputs | {"geom_xmat": given}, outputs) == verdicts("collision", inputs, outputs)
