"""An engine's own step, watched in this process. The engine is MuJoCo, which starts at once."""

import mujoco
import numpy as np
import pytest
import truestep
from ball_and_arm import arm
from support import cli
from truestep.adapters import Unsupported, audit, replay, shadow
from truestep.adapters.engine import field_of
from truestep.adapters.mujoco import Mujoco
from truestep.adapters.randomization import randomize
from truestep.adapters.service import interruption

REAL_STEP = mujoco.mj_step


def engine_of(**parts):
    return Mujoco(mujoco.MjModel.from_xml_string(arm(**parts)))


def failures(found):
    return {(one["variant"].split("/")[0], one["check"]) for one in found.report.failures}


def judged(found):
    return {run["variant"].split("/")[0] for run in found.report.json["runs"]}


@pytest.fixture
def after_step(monkeypatch):
    """Plants a fault in the engine's `step`, and in none of the functions that it is made of."""

    def plant(spoil):
        def step(model, data, *count):
            REAL_STEP(model, data, *count)
            spoil(model, data)

        monkeypatch.setattr(mujoco, "mj_step", step)

    return plant


@pytest.mark.parametrize("case", ["humanoid", "linkage", "sinews", "glider", "instruments", "dialects"])
def test_it_passes(case):
    found = shadow(Mujoco(case), 12, worlds=2)
    found.require()
    assert judged(found) >= {"dynamics", "collision", "rows", "solve", "integrate"}


def stop(model, data):
    data.qvel = 0


def forget_warm_start(model, data):
    data.qacc_warmstart = 0


def hurry(model, data):
    data.time += model.opt.timestep


def push(model, data):
    data.qfrc_applied[0] = 1


@pytest.mark.parametrize(
    ("spoil", "failure", "words"),
    [
        (stop, ("integrate", "bound-qacc"), "is of joint 'elbow'"),
        (forget_warm_start, ("step", "continuity"), "solve takes qacc_warmstart"),
        (hurry, ("step", "continuity"), "the time goes from"),
        (push, ("step", "continuity"), "dynamics takes qfrc_applied"),
    ],
)
def test_what_only_the_real_step_does_is_judged(after_step, spoil, failure, words):
    engine = engine_of()
    after_step(spoil)
    found = shadow(engine, 3)
    assert failures(found) == {failure} and words in str(found)


def test_a_contact_is_named_by_its_geoms_shapes_and_bodies(after_step):
    engine = engine_of()
    after_step(lambda model, data: np.multiply(data.contact.dist, 2, out=data.contact.dist))
    assert "geom 'floor' (the plane of body 'world') and geom 'skin' (the sphere of body 'ball')" in str(
        shadow(engine, 1)
    )


def test_under_rk4_the_next_state_is_held_to_the_whole_step_of_the_reference(after_step):
    engine = engine_of(option='integrator="RK4"')
    found = shadow(engine, 20, worlds=2)
    found.require()
    assert "whole-step" in {one["check"] for one in found.report.results}
    after_step(lambda model, data: np.multiply(data.qvel, 1.01, out=data.qvel))
    assert failures(shadow(engine, 20)) == {("integrate", "whole-step")}


def test_an_euler_step_does_not_pass_for_rk4(monkeypatch):
    engine = engine_of(option='integrator="RK4"', flags='contact="disable"')
    euler = engine.compile()
    euler.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
    monkeypatch.setattr(mujoco, "mj_step", lambda model, data: REAL_STEP(euler, data))
    assert failures(shadow(engine, 1)) == {("integrate", "whole-step")}


def test_trees_may_fall_asleep_at_rest_and_not_in_flight(after_step):
    engine = Mujoco("sleep_wake")
    shadow(engine, 100).require()
    assert (engine._data[0].tree_asleep >= 0).any()

    def doze(model, data):
        data.tree_asleep[4], data.qvel[25:] = 4, 0

    after_step(doze)
    assert ("integrate", "sleep") in failures(shadow(engine, 1, state={"tree_asleep": np.full(5, -2)}))


def test_a_feature_that_is_not_covered_costs_only_its_stages(after_step):
    engine = engine_of(flags='diagexact="enable"')
    found = shadow(engine, 3)
    assert found and judged(found) == {"dynamics", "collision", "solve", "step"}
    assert "the stages integrate, rows do not cover the flag diagexact" in str(found)
    assert not shadow(engine, 3, require=["rows"])
    after_step(lambda model, data: np.negative(data.qfrc_bias, out=data.qfrc_bias))
    assert failures(shadow(engine, 1)) == {("dynamics", "bound-bias")}


def test_a_model_of_which_no_stage_is_covered_does_not_pass():
    engine = engine_of(geom='adhesion="1"', option='solver="PGS"')
    assert [gap["reason"] for gap in shadow(engine, 1).report.gaps] == [
        "no stage covers this model, so nothing was judged"
    ]


def test_a_start_is_taken_whole():
    engine = engine_of()
    state = {"ctrl": [[0.5], [-0.5]], "qfrc_applied": np.arange(7.0), "xfrc_applied": np.ones((3, 6))}
    shadow(engine, 1, worlds=2, control_scale=0, state=state).require()
    assert [data.ctrl[0] for data in engine._data] == [0.5, -0.5] and engine._data[1].qfrc_applied[6] == 6
    for name, cause in (("eq_active", "'eq_active' is none of"), ("act", "cannot start with act")):
        with pytest.raises(truestep.InputError, match=cause):
            shadow(engine, 1, state={name: np.ones(1)})


def test_each_world_is_held_to_its_own_parameters_and_a_mix_up_fails(tmp_path):
    engine = engine_of()
    randomize(engine, 3)
    assert len({model["body_mass"][1] for model in engine.world_models()}) == 3
    shadow(engine, 20).require()
    right = engine.reset

    def reset(state):
        right(state)
        engine._models = engine._models[:1] * len(engine._models)

    engine.reset = reset
    (first, *_) = shadow(engine, 1, reproducers=tmp_path).errors
    assert (first.stage, first.world) == ("dynamics", 1) and cli("check", first.reproducer).status == 1
    assert not replay(engine, first.reproducer)
    # The engine is mended, and gets that world's parameters from the file.
    assert replay(engine_of(), first.reproducer)


def test_a_reproducer_fails_through_the_engine_until_that_is_mended(after_step, monkeypatch, tmp_path):
    engine = engine_of()
    after_step(lambda model, data: data.qvel[6] > 0.3 and stop(model, data))
    (error,) = shadow(engine, 20, reproducers=tmp_path).errors
    assert error.step > 1 and failures(replay(engine, error.reproducer)) == {("integrate", "bound-qacc")}
    monkeypatch.undo()
    assert replay(engine, error.reproducer)
    with pytest.raises(truestep.InputError, match="is of another model"):
        replay(Mujoco("humanoid"), error.reproducer)


def audited(found):
    return {one["check"]: one for one in found.report.results if one["check"].startswith("audit-")}


def test_the_audit_holds_a_deterministic_engine_to_its_bits_and_any_other_to_the_bounds(after_step):
    engine = engine_of()
    randomize(engine, 2)
    found = audit(engine, 3)
    assert found and [one["verdict"] for one in audited(found).values()] == ["pass"] * 4
    assert "audit-poison" in {part["what"] for part in found.report.unjudged}

    def depend_on_the_batch(model, data):
        data.qfrc_bias[:] *= 1 + 1e-15 * (len(engine._data) > 2)

    after_step(depend_on_the_batch)
    found = audit(engine, 3)
    assert failures(found) == {("step", "audit-batch")}
    assert "qfrc_bias of dynamics is the first array that differs" in audited(found)["audit-batch"]["reason"]
    engine.deterministic = False
    assert not failures(audit(engine, 3))
    after_step(lambda model, data: len(engine._data) > 2 and stop(model, data))
    assert "in a larger batch, " in audit(engine, 3).report.failures[0]["reason"]


def test_the_audit_finds_what_a_reset_leaves_behind(after_step):
    engine, stale = engine_of(), set()

    def remember(model, data):
        if id(data) in stale:
            data.qfrc_passive[6] *= 2
        if not np.isfinite(data.qpos).all():
            stale.add(id(data))

    after_step(remember)
    assert ("step", "audit-reset") in failures(audit(engine, 2))


# Two checkouts of an engine. Each is MuJoCo, with a line of its own after the step.
def step_with(monkeypatch, engine, **options):
    """The step alone takes other options, so an evaluation beside it stays right."""
    other = engine.compile()
    for name, value in options.items():
        setattr(other.opt, name, value)
    monkeypatch.setattr(mujoco, "mj_step", lambda model, data: REAL_STEP(other, data))


@pytest.mark.parametrize(
    ("parts", "options"),
    [({"flags": 'sleep="enable"'}, {"gravity": [0, 0, 20]}), ({"option": 'noslip_iterations="3"'}, {"iterations": 0})],
)
def test_under_sleeping_and_no_slip_the_solve_of_the_step_itself_is_judged(monkeypatch, parts, options):
    engine = Mujoco(mujoco.MjModel.from_xml_string(arm(**parts).replace('damping=".1"', "")))
    shadow(engine, 10, worlds=2).require()
    step_with(monkeypatch, engine, **options)
    assert "solve" in {stage for stage, _ in failures(shadow(engine, 10, worlds=2))}


def test_a_tree_at_rest_in_the_air_may_not_fall_asleep_at_once(after_step):
    def doze(model, data):
        data.tree_asleep[0], data.qvel[:6] = 0, 0

    engine = engine_of(flags='sleep="enable" contact="disable"')
    after_step(doze)
    assert failures(shadow(engine, 1, state={"qvel": np.zeros(7)}))


@pytest.mark.parametrize("option", ["", 'integrator="RK4"'])
def test_a_tree_that_starts_asleep_passes(option):
    xml = arm(option, 'sleep="enable"').replace('name="ball"', 'name="ball" sleep="init"')
    shadow(Mujoco(mujoco.MjModel.from_xml_string(xml)), 15).require()


def test_under_rk4_the_steps_own_sensors_are_judged_and_an_unjudged_next_state_is_named(after_step):
    xml = arm('integrator="RK4"').replace("</mujoco>", '<sensor><jointvel joint="elbow"/></sensor></mujoco>')
    engine = Mujoco(mujoco.MjModel.from_xml_string(xml))
    shadow(engine, 3).require()
    assert not shadow(engine_of(option='integrator="RK4" noslip_iterations="2"'), 1, require=["integrate"])
    assert not shadow(
        Mujoco(mujoco.MjModel.from_xml_string(xml.replace('size=".1"', 'type="cylinder" size=".1 .1"'))), 2
    )
    after_step(lambda model, data: data.sensordata.fill(7))
    assert {stage for stage, _ in failures(shadow(engine, 1))} == {"sensors"}


def test_a_geom_that_mujoco_puts_at_its_bodys_inertial_frame_is_judged_there():
    xml = """<mujoco><worldbody><body><joint/><inertial pos=".01 0 0" euler="9 0 0" mass="1" diaginertia="1 1 1"/>
    <geom size=".1" pos=".0100005 0 0" euler="9 0 0"/></body></worldbody></mujoco>"""
    engine = Mujoco(mujoco.MjModel.from_xml_string(xml))
    shadow(engine, 2).require()
    engine.compiled.geom_sameframe = 0
    assert failures(shadow(engine, 2)) == {("dynamics", "bound-frames")}


def test_a_model_without_geoms_is_judged():
    xml = """<mujoco><worldbody><body><joint axis="0 1 0"/>
    <inertial pos="1 0 0" mass="1" diaginertia="1 1 1"/></body></worldbody></mujoco>"""
    found = shadow(Mujoco(mujoco.MjModel.from_xml_string(xml)), 2)
    assert found and "collision" in judged(found)


@pytest.mark.parametrize(("name", "value"), [("eq_data", 0.01), ("opt_timestep", 0.001)])
def test_a_reproducer_keeps_a_parameter_that_a_stage_has_in_another_shape(after_step, tmp_path, name, value):
    engine = Mujoco("linkage")
    engine.set_parameters({name: np.array([getattr(*field_of(engine.compiled, name))]) + value})
    after_step(stop)
    (error,) = shadow(engine, 1, reproducers=tmp_path).errors
    other = Mujoco("linkage")
    assert not replay(other, error.reproducer)
    assert np.allclose(other.parameters[name][1:].ravel()[:11], engine.parameters[name].ravel()[:11])


@pytest.mark.parametrize(("error", "words"), [(RuntimeError, "RuntimeError: broken"), (Unsupported, "steps: broken")])
def test_a_failure_is_kept_if_the_engine_raises_in_a_later_step(after_step, tmp_path, error, words):
    def spoil(model, data):
        if data.time > 0.005:
            raise error("broken")
        stop(model, data)

    engine = engine_of()
    after_step(spoil)
    found = shadow(engine, 5, reproducers=tmp_path)
    assert ("integrate", "bound-qacc") in failures(found) and found.errors[0].reproducer.exists()
    assert words in str(found)


def test_a_refusal_after_steps_that_have_passed_is_raised(after_step):
    def spoil(model, data):
        if data.time > 0.005:
            raise Unsupported("no room")

    engine = engine_of()
    after_step(spoil)
    with pytest.raises(Unsupported, match="no room"):
        shadow(engine, 5)


def test_a_sleeping_tree_that_moves_fails(after_step):
    def carry_off(model, data):
        data.qpos[0] += 1e-3 * (data.tree_asleep[0] >= 0)

    engine = engine_of(flags='sleep="enable"')
    after_step(carry_off)
    found = shadow(engine, 400, state={"qvel": np.zeros(7)})
    assert ("integrate", "sleep") in failures(found) and "though its tree is asleep" in str(found)


def test_an_audit_that_is_interrupted_between_its_runs_is_incomplete(after_step):
    engine = engine_of()
    after_step(lambda model, data: data.time > 0.003 and interruption.set())
    try:
        assert audit(engine, 2).report.outcome == "incomplete"
    finally:
        interruption.clear()


def test_a_reproducer_leaves_out_the_stages_that_cannot_take_what_a_failing_one_gave(after_step, tmp_path):
    engine = engine_of()
    after_step(lambda model, data: data.efc_type.fill(99))
    first = shadow(engine, 1, reproducers=tmp_path).errors[0]
    assert first.stage == "rows" and cli("check", first.reproducer).status == 1
