"""The real MuJoCo Warp on its CPU device, on one small model."""

import re

import mujoco_warp as mjw
import numpy as np
import pytest
import truestep
import warp as wp
from support import cholesky, cli, code_blocks
from truestep.adapters import audit, inject, shadow
from truestep.adapters.mujoco_warp import MujocoWarp
from truestep.adapters.randomization import randomize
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


def test_a_wrong_position_of_a_row_fails_though_no_force_depends_on_it(engine, monkeypatch):
    honest = mjw.step

    def step(m, d):
        honest(m, d)
        put(d.efc.pos, get(d.efc.pos) * 1.001)

    monkeypatch.setattr(mjw, "step", step)
    (error,) = shadow(engine, 82).errors
    assert error.stage == "rows" and "efc_pos" in error.reason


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


def test_its_own_step_is_what_runs(engine, monkeypatch):
    honest = mjw.step

    def step(m, d):
        honest(m, d)
        d.qacc_warmstart.zero_()

    monkeypatch.setattr(mjw, "step", step)
    assert [failure["check"] for failure in shadow(engine, 2).report.failures] == ["continuity"]


def live_engine(engine, worlds=3):
    """As a training run has it, with a mass and a gravity for each world, some steps in."""
    m, d = mjw.put_model(engine.compiled), mjw.make_data(engine.compiled, worlds, nconmax=64, njmax=256)
    m.body_mass = wp.array(get(m.body_mass) * np.linspace(1, 1.5, worlds)[:, None], dtype=float)
    m.opt.gravity = wp.array([[0, 0, -9 - world] for world in range(worlds)], dtype=wp.vec3)
    put(d.qpos, [engine.start["qpos"]] * worlds)
    put(d.xfrc_applied, np.ones(d.xfrc_applied.numpy().shape))
    mjw.step(m, d)
    return MujocoWarp(engine.compiled, model=m, data=d), d


def test_it_attaches_to_a_live_model_and_data_and_leaves_them_as_they_are(engine):
    live, d = live_engine(engine)
    before = get(d.qpos)
    assert set(live.parameters) == {"body_mass", "opt_gravity"}
    shadow(live, 3).require()
    assert np.array_equal(get(d.qpos), before) and get(live.d.xfrc_applied).all()
    with pytest.raises(truestep.InputError, match="has 3 of its own"):
        shadow(live, 1, worlds=2)
    live.m.body_mass = live.m.body_mass[:1]
    assert [(error.stage, error.world) for error in shadow(live, 1).errors] == [("dynamics", 1)]


def test_the_audit_passes_it_and_finds_padding_that_is_read(engine, monkeypatch):
    randomize(engine, 2)
    audit(engine, 2).require()
    honest = mjw.step

    def step(m, d):
        honest(m, d)
        put(d.qvel, get(d.qvel) + 0 * get(d.efc.aref)[:, -1:])

    monkeypatch.setattr(mjw, "step", step)
    failures = audit(engine, 2).report.failures
    assert failures and all(failure["reason"].startswith("with poisoned padding") for failure in failures)


def test_the_manuals_lines_for_an_engines_pytest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.sub(r"steps=\d+", "steps=2", code_blocks("docs/engines.md", "python")[0]), names)
    names["test_the_step"]("quadruped")
    with pytest.raises(truestep.InputError, match="robot.xml"):
        names["test_the_step"]("robot.xml")


def test_its_census_counts_the_last_step_and_names_the_worlds_that_have_blown_up(engine):
    shadow(engine, 82, worlds=3)
    census = engine.census()
    assert census["nefc"].min() > 0 and census["solver_niter"].min() > 0 and not census["troubled"].any()
    assert census["bytes"] > get(engine.d.efc.J).nbytes + get(engine.d.qpos).nbytes
    for world, array, value in ((1, engine.d.qpos, np.nan), (2, engine.d.qvel, 2e10)):
        values = get(array).copy()
        values[world, 0] = value
        put(array, values)
    assert engine.census()["troubled"].tolist() == [False, True, True]
