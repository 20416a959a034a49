"""The real Genesis on its CPU back end."""

import mujoco
import numpy as np
import pytest
from truestep.adapters import inject, shadow
from truestep.adapters.genesis import Genesis


@pytest.fixture(scope="module")
def engine():
    return Genesis("humanoid")


def test_it_passes_but_for_its_points_of_a_capsule_and_a_box(engine):
    injected, shadowed = inject(engine), shadow(engine, 100)
    assert [one["check"] for one in shadowed.report.failures] == ["points"]
    assert "between geoms 11 and 15" in shadowed.report.failures[0]["reason"] and not shadowed.report.gaps
    assert [(one["check"], one["sample"]) for one in injected.report.failures] == [("points", 2)]
    assert "between geoms 10 and 15" in injected.report.failures[0]["reason"] and not injected.report.gaps
    for examination in (injected, shadowed):
        checks = {result["check"] for result in examination.report.results}
        assert {"gate-shipped", "gate-polished", "gate-one-step", "bound-aref", "bound-contact", "bound-M"} <= checks
        assert {"presence", "depth", "normal", "points", "parameters"} <= checks


def test_that_point_is_outside_the_box_and_those_of_mujoco_are_on_it(engine):
    sample, pair, box = 2, {10, 15}, 15
    engine.call("dynamics", dict(engine.golden["dynamics"].inputs))
    inputs, outputs = engine.call("collision", dict(engine.golden["collision"].inputs))
    model = mujoco.MjModel.from_xml_path(str(engine.path))
    data = mujoco.MjData(model)
    data.qpos = engine.golden["dynamics"].inputs["qpos"][sample]
    mujoco.mj_forward(model, data)

    def height(pos, dist, frame):
        local = (pos + dist * frame[:3] / 2 - data.geom_xpos[box]) @ data.geom_xmat[box].reshape(3, 3)
        return (np.abs(local) - inputs["geom_size"][sample, box]).max()

    own = [outputs[f"contact_{name}"][sample] for name in ("geom", "pos", "dist", "frame")]
    assert min(height(*contact) for geoms, *contact in zip(*own, strict=True) if set(geoms) == pair) > 1e-4
    assert max(abs(height(one.pos, one.dist, one.frame)) for one in data.contact if set(one.geom) == pair) < 1e-9


def test_a_fault_is_placed_at_its_step_and_stage(engine):
    honest, steps = engine.step, iter(range(100))

    def step(ctrl):
        if next(steps) == 20:
            engine.scene.solver.set_dofs_damping(np.full(len(engine.scene.dofs), 0.37))
        return honest(ctrl)

    engine.step = step
    first = shadow(engine, 22).errors[0]
    assert (first.step, first.stage) == (20, "dynamics")
