"""The real MuJoCo Warp on its CPU device, on one small model."""

import pytest
import truestep
import warp as wp
from support import cholesky, cli
from truestep.adapters import inject, shadow
from truestep.adapters.mujoco_warp import MujocoWarp
from truestep.adapters.warp_data import get, put


@pytest.fixture
def engine():
    return MujocoWarp("quadruped")


def passed(examination):
    return {(one["stage"], one["check"]) for one in examination.report.results if one["verdict"] == "pass"}


def test_it_passes_on_the_goldens_inputs_and_along_its_own_rollout(engine):
    injected, shadowed = inject(engine), shadow(engine, 40, worlds=2)
    for examination in (injected, shadowed):
        examination.require()
        assert {("solve", f"gate-{gate}") for gate in ("shipped", "polished", "one-step")} <= passed(examination)
    assert set(injected.skipped) == {"contact-sort", "dual-build", "noslip", "dual-finish"}
    assert {stage for stage, _ in passed(shadowed)} == {"dynamics", "collision", "rows", "solve", "integrate", "step"}


@pytest.mark.parametrize(
    ("array", "stage"), [("body_inertia", "dynamics"), ("geom_size", "collision"), ("body_invweight0", "rows")]
)
def test_a_fault_is_placed_at_its_step_and_stage(engine, array, stage, tmp_path):
    honest, steps = engine.step, iter(range(100))

    def step(ctrl):
        if next(steps) == 80:
            put(getattr(engine.m, array), get(getattr(engine.m, array)) * 1.001)
        return honest(ctrl)

    engine.step = step
    # The robot has landed by then.
    found = shadow(engine, 82, reproducers=tmp_path)
    assert [(error.step, error.stage) for error in found.errors] == [(80, stage)]
    assert cli("check", found.errors[0].reproducer).status == 1


def test_other_tangents_are_no_error_and_hide_none(engine):
    call = engine.call

    def turned(factor):
        def run(stage, inputs):
            taken, outputs = call(stage, inputs)
            if stage == "collision":
                outputs["contact_frame"] = outputs["contact_frame"][..., [0, 1, 2, 6, 7, 8, 3, 4, 5]]
                outputs["contact_dist"] *= factor
            return taken, outputs

        engine.call = run
        return inject(engine)

    found = turned(1)
    assert found and not found.errors
    assert [error.stage for error in turned(1.01).errors] == ["collision"]


def test_its_arrays_cross_by_dlpack():
    def kernel(inputs):
        return {"x": wp.array(cholesky({name: inputs[name].numpy() for name in "Hb"})["x"], dtype=float)}

    assert truestep.check_kernel("cholesky", kernel, "hand", convert=wp.from_dlpack)
