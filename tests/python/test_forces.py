"""Tendons, transmissions, fluids and RK4: what is refused and named, and that each output and evaluation counts."""

import numpy as np
import pytest
import truestep
from mujoco_arrays import state_of_rk4
from support import cli


def inputs_of(scene, stage, **options):
    return dict(truestep.load(scene, **options)[stage].inputs)


def failed(stage, inputs, outputs):
    return {one["check"] for one in truestep.check(stage, inputs, outputs).failures}


@pytest.mark.parametrize(
    ("scene", "name", "place", "value"),
    [
        ("sinews", "tendon_adr", 1, 0),
        ("sinews", "tendon_num", 7, 99),
        ("sinews", "ten_J_rowadr", 1, 0),
        ("sinews", "ten_J_rownnz", 0, -1),
        ("sinews", "ten_J_colind", 0, 99),
        ("sinews", "wrap_type", 0, 4),
        ("sinews", "wrap_type", 0, 6),
        ("sinews", "wrap_objid", 0, 99),
        ("sinews", "wrap_objid", 1, -1),
        ("sinews", "wrap_objid", -1, 0),
        ("sinews", "wrap_prm", 1, 99),
        ("sinews", "tendon_armature", 0, 1),
        ("sinews", "eq_obj2id", 0, 8),
        ("sinews", "actuator_trnid", 0, 8),
        ("sinews", "actuator_trntype", 0, 6),
        ("sinews", "actuator_dyntype", 0, 5),
        ("sinews", "actuator_gaintype", 0, 3),
        ("sinews", "actuator_actadr", 1, 0),
        ("sinews", "act_actuatorid", 0, 1),
        ("sinews", "actuator_J_colind", 0, -1),
        ("sinews", "actuator_J_rownnz", -1, 99),
        ("climber", "actuator_trnid", (1, 1), -1),
        ("glider", "tree_may_sleep", 0, 1),
        ("glider", "rk_done", 0, 4),
    ],
)
def test_an_array_that_would_lead_a_kernel_astray_is_refused_by_name(scene, name, place, value):
    inputs = inputs_of(scene, "integrate")
    inputs[name] = inputs[name].copy()
    for sample in inputs[name]:
        sample[place] = value
    with pytest.raises(truestep.InputError, match=rf"{name}\["):
        truestep.run("integrate/serial", inputs)


@pytest.mark.parametrize(
    ("scene", "stage", "name", "cause"),
    [
        ("sinews", "dynamics", "act", "an activation"),
        ("sinews", "rows", "ten_J", "a tendon"),
        ("sinews", "integrate", "actuator_J", "an implicit step"),
        ("climber", "dynamics", "contact_frame", "adhesion"),
        ("climber", "integrate", "geom_xmat", "an implicit step in a fluid"),
        ("climber", "integrate", "cdof_dot", "the full implicit integrator"),
        ("glider", "integrate", "rk_qacc", "RK4"),
    ],
)
def test_an_input_that_the_model_needs_is_asked_for(scene, stage, name, cause):
    inputs = inputs_of(scene, stage)
    del inputs[name]
    with pytest.raises(truestep.InputError, match=f"{name} is missing, which {cause}"):
        truestep.reference(stage, inputs)


def test_a_family_of_arrays_must_fit_the_model_and_its_limit():
    inputs = inputs_of("climber", "dynamics")
    with pytest.raises(truestep.InputError, match="geom_fluid has 2 entries, and the model has 5 geoms"):
        truestep.reference("dynamics", inputs | {"geom_fluid": inputs["geom_fluid"][:, :2]})
    inputs = inputs_of("sinews", "dynamics")
    with pytest.raises(truestep.InputError, match="ntendon from 1 to the limit of 16384"):
        truestep.reference("dynamics", inputs | {"tendon_adr": np.zeros((len(inputs["qpos"]), 16385), np.int32)})


def test_a_model_without_the_features_has_none_of_their_arrays():
    inputs = inputs_of("workshop_implicit", "dynamics")
    outputs = truestep.run("dynamics/warp", inputs)
    assert not {"act", "actuator_trntype", "ten_J", "actuator_length", "act_dot"} & (inputs.keys() | outputs.keys())
    report = truestep.check("dynamics", inputs, outputs | {"actuator_length": outputs["actuator_force"]})
    assert report and "actuator_length is no array of this model's step" in str(report.json["assumed"])


def fourth_evaluation():
    inputs = inputs_of("glider", "integrate")
    random = np.random.default_rng(0)
    earlier = [
        {
            name: inputs[name] * (1 if name == "qpos" else random.uniform(0.5, 1.5, inputs[name].shape).astype("f4"))
            for name in ("qpos", "act", "qvel", "qacc", "act_dot")
        }
        for _ in range(3)
    ]
    return inputs | state_of_rk4(earlier, inputs)


@pytest.mark.parametrize(
    ("stage", "scene"), [("dynamics", "sinews"), ("dynamics", "climber"), ("integrate", "sinews"), ("integrate", "")]
)
def test_each_output_that_is_off_by_a_thousandth_fails(stage, scene):
    inputs = inputs_of(scene, stage) if scene else fourth_evaluation()
    outputs = truestep.run(f"{stage}/warp", inputs)
    assert not failed(stage, inputs, outputs)
    for name, values in outputs.items():
        wrong = values * np.float32(1.001) if values.dtype.kind == "f" else values + 1
        assert failed(stage, inputs, outputs | {name: wrong}), name


@pytest.mark.parametrize(
    ("scene", "stage", "bit"),
    [
        ("climber", "dynamics", 1 << 13),
        ("sinews", "dynamics", 1 << 15),
        ("sinews", "dynamics", 1 << 17),
        ("sinews", "integrate", 1 << 18),
        ("sinews", "integrate", 32),
        ("", "integrate", 1 << 16),
    ],
)
def test_a_kernel_with_a_rule_wrong_fails(scene, stage, bit):
    inputs = inputs_of(scene, stage) if scene else fourth_evaluation()
    other = inputs | {"rules": inputs["rules"] ^ bit}
    outputs = truestep.run(f"{stage}/serial", other)
    assert not failed(stage, other, outputs)
    assert failed(stage, inputs, outputs)


def test_a_rollout_judges_all_four_evaluations_of_each_step():
    reply = cli("rollout", "glider", "--device=emu32", "--steps=5", "--worlds=2", "--shadow=10")
    assert (reply.status, reply.json["rollout"]["steps"]) == (0, 5), reply.text
    assert {run["judged"] for run in reply.json["runs"] if not run["variant"].startswith("step/")} == {40}
    faulty = cli("rollout", "glider", "--device=emu32", "--steps=5", "--worlds=2", "--fault=even-weights")
    assert faulty.status == 1
    assert "in evaluation 4 of 4" in faulty.text


@pytest.mark.parametrize("scene", ["glider", "climber"])
def test_the_reference_steps_as_the_kernels_do(scene):
    reply = cli("rollout", scene, "--pipeline=reference", "--steps=6", "--worlds=3")
    assert reply.status == 0, reply.text
    assert {"continuity", "envelope"} <= {one["check"] for one in reply.json["results"] if one["verdict"] == "pass"}


@pytest.mark.parametrize(
    ("fault", "scene", "stage", "named"),
    [
        ("lost-pulley", "sinews", "dynamics", "tendon 'digital'"),
        ("ignored-side", "sinews", "dynamics", "tendon 'long way'"),
        ("no-dead-band", "sinews", "dynamics", "joint '"),
        ("lost-tendon-bias", "sinews", "dynamics", "body 'bob'"),
        ("isometric-muscle", "sinews", "dynamics", "actuator '"),
        ("late-activation", "sinews", "dynamics", "actuator 'digital'"),
        ("still-air", "glider", "dynamics", "body 'fuselage'"),
        ("full-compensation", "glider", "dynamics", "body 'fuselage'"),
        ("summed-adhesion", "climber", "dynamics", "actuator 'sucker'"),
        ("lost-tendon-margin", "sinews", "rows", "the limit of tendon 'rope'"),
        ("linear-coupling", "sinews", "rows", "equality 'grasp'"),
        ("inexact-filter", "sinews", "integrate", "actuator 'digital'"),
        ("explicit-fluid", "climber", "integrate", "joint "),
        ("explicit-bias", "climber", "integrate", "joint "),
        ("even-weights", "glider", "integrate", "joint "),
        ("uncorrected-spin", "glider", "integrate", "joint "),
    ],
)
def test_bisect_names_the_stage_and_the_part_of_each_fault(fault, scene, stage, named, tmp_path):
    sides = "--good=plain", "--bad=fast", f"--fault={fault}"
    reply = cli("bisect", scene, *sides, "--device=emu32", "--steps=100", "--worlds=2", cwd=tmp_path)
    assert (reply.status, reply.json["cause"], reply.json["stage"]) == (1, "fault", stage), reply.text
    assert named in reply.json["first_violation"]["value"]["of"]
