"""The stage `sensors`: what its judge catches and allows, and what it names as not covered."""

import mujoco
import numpy as np
import pytest
import truestep
from instruments import instruments
from support import cli

MODEL = instruments()
BALL = """<mujoco><option><flag {flag}/></option><worldbody><geom name="floor" type="plane" size="1 1 1"/>
<camera name="eye"/><body name="box" pos="0 0 .099"><freejoint/><geom name="box" type="box" size=".1 .1 .1"/>
<site name="skin" type="box" size=".1 .1 .1"/></body></worldbody><sensor>{sensors}</sensor></mujoco>"""
GYRO, RANGE = '<gyro site="skin"/>', '<rangefinder site="skin"/>'


@pytest.fixture(scope="module")
def call():
    inputs = dict(truestep.load("instruments")["sensors"].inputs)
    return inputs, truestep.run("sensors/warp", inputs)["sensordata"]


def failed(inputs, sensordata, **options):
    return {one["check"] for one in truestep.check("sensors", inputs, {"sensordata": sensordata}, **options).failures}


def entries_of(name):
    return MODEL.sensor(name).adr[0] + np.arange(MODEL.sensor(name).dim[0])


def box_with(sensors, flag=""):
    return mujoco.MjModel.from_xml_string(BALL.format(sensors=sensors, flag=flag))


def test_each_sensor_that_is_off_by_a_thousandth_fails_and_is_named(call):
    inputs, right = call
    assert not failed(inputs, right, sharp=True)
    for number in range(MODEL.nsensor):
        wrong = right.copy()
        wrong[:, entries_of(MODEL.sensor(number).name)] *= np.float32(1.001)
        failures = truestep.check("sensors", inputs, {"sensordata": wrong}).failures
        assert len(failures) == 1 and f"of sensor {number}," in failures[0]["reason"], MODEL.sensor(number).name


def test_unsorted_contacts_may_come_in_any_order_but_not_twice_and_sorted_ones_may_not(call):
    inputs, right = call

    def with_slots(name, size, order):
        changed = right.copy()
        slots = right[:, entries_of(name)].reshape(len(right), -1, size)
        full = slots[:, len(order) - 1, 0] > 0
        assert full.any()
        slots[full, : len(order)] = slots[full][:, order]
        changed[:, entries_of(name)] = slots.reshape(len(right), -1)
        return changed

    assert not failed(inputs, with_slots("any", 2, [2, 0, 1]))
    assert failed(inputs, with_slots("any", 2, [2, 0, 1]), sharp=True) == {"bound-touch"}
    assert failed(inputs, with_slots("any", 2, [0, 0, 2])) == {"bound-touch"}
    assert failed(inputs, with_slots("foot on floor", 16, [1, 0])) == {"bound-touch"}


def test_a_contact_on_the_surface_of_a_site_may_count_or_not_and_excuses_nothing_else():
    inputs = dict(truestep.load(box_with('<touch site="skin"/>' + GYRO), steps=1, samples=1)["sensors"].inputs)
    assert inputs["ncon"] == 4
    # The corners are on the site's edges, and the four rows of each push along the normal.
    inputs["site_size"] = np.abs(inputs["contact_pos"][:, :1]) + np.float32([0, 0, 0.2])
    corners = inputs["efc_force"][0, :16].reshape(4, 4).sum(axis=1)
    right = truestep.run("sensors/serial", inputs)["sensordata"]
    for touch, passes in ((0, True), (corners.sum(), True), (corners[1], True), (corners[1] / 2, False)):
        right[0, 0] = touch
        assert bool(truestep.check("sensors", inputs, {"sensordata": right})) == passes
    right[0, :2] = 0, 1
    assert failed(inputs, right) == {"bound-imu"}


def test_many_contacts_on_the_surface_of_a_site_excuse_no_reading_that_they_cannot_give():
    soles = "".join(f'<geom type="box" size=".02 .1 .1" pos="{x} 0 0"/>' for x in (-0.06, 0, 0.06))
    sensors = '<touch site="skin"/><contact site="skin" num="3" data="found dist"/>'
    xml = BALL.format(sensors=sensors, flag="").replace("<site ", soles + "<site ")
    inputs = dict(truestep.load(mujoco.MjModel.from_xml_string(xml), steps=1, samples=1)["sensors"].inputs)
    inputs["site_size"] = np.float32([[[0.2, abs(inputs["contact_pos"][0, 0, 1]), 0.2]]])
    right = truestep.run("sensors/serial", inputs)["sensordata"]
    assert inputs["ncon"] == 16
    for sensordata in (right, 0 * right):
        assert truestep.check("sensors", inputs, {"sensordata": sensordata}).judged == 1
        assert not failed(inputs, sensordata)
    for entry, value in ((0, -1), (0, 1e4), (1, 17), (2, 1e-3)):
        wrong = right.copy()
        wrong[0, entry] = value
        assert failed(inputs, wrong) == {"bound-touch"}


def test_a_cutoff_that_float32_cannot_hold_cuts_nothing_off(tmp_path):
    (tmp_path / "box.xml").write_text(BALL.format(sensors='<gyro site="skin" cutoff="1e50"/>', flag=""))
    assert cli("rollout", tmp_path / "box.xml", "--steps=2", "--worlds=1", "--device=emu32").status == 0


@pytest.mark.parametrize("bit", [1 << 19, 1 << 20, 1 << 21, 1 << 22])
def test_a_kernel_with_a_rule_wrong_fails(call, bit):
    inputs = call[0]
    other = inputs | {"rules": inputs["rules"] ^ bit}
    sensordata = truestep.run("sensors/serial", other)["sensordata"]
    assert not failed(other, sensordata)
    assert failed(inputs, sensordata)


@pytest.mark.parametrize(
    ("name", "sensor", "value"),
    [
        ("sensor_type", "luff", 7),
        ("sensor_objid", "luff", 99),
        ("sensor_objid", "wrist", 0),
        ("sensor_objid", "hoist", -1),
        ("sensor_objid", "tip place", 99),
        ("sensor_objid", "foot on floor", 99),
        ("sensor_refid", "load from boom", 99),
        ("sensor_refid", "ball in bay", -1),
        ("sensor_refid", "foot on floor", -1),
        ("sensor_adr", "luff", 0),
        ("sensor_dim", "in bay", 99),
        ("sensor_intprm", "any", 0),
        ("sensor_uncovered", "any", 4),
        ("site_type", None, 7),
        ("efc_id", None, 999),
    ],
)
def test_an_array_that_would_lead_a_kernel_astray_is_refused_by_name(call, name, sensor, value):
    inputs = call[0] | {name: call[0][name].copy()}
    inputs[name][:, slice(None) if sensor is None else MODEL.sensor(sensor).id] = value
    with pytest.raises(truestep.InputError, match=rf"{name}\["):
        truestep.run("sensors/serial", inputs)


@pytest.mark.parametrize(
    ("sensors", "flag", "feature", "judged"),
    [
        (RANGE + GYRO, "", "rangefinder sensors", True),
        ('<framepos objtype="camera" objname="eye"/>' + GYRO, "", "sensors of cameras or of mesh sites", True),
        ('<gyro site="skin" nsample="3" delay=".004"/>' + GYRO, "", "sensors with a delay or an interval", True),
        (RANGE, "", "rangefinder sensors", False),
        (GYRO, 'sleep="enable"', "sensors with sleeping", False),
        ('<user dim="70000"/>' + GYRO, "", "more than 65,536 sensor values or sites", False),
    ],
)
def test_a_sensor_that_is_not_covered_is_named_and_costs_no_other(sensors, flag, feature, judged, tmp_path):
    truestep.capture(box_with(sensors, flag), tmp_path / "box.h5", steps=4, samples=2)
    assert cli("verify", tmp_path / "box.h5", "--device=emu32", "--variant=sensors/warp").status == 2
    for command in (("verify", "--variant=*s/warp"), ("rollout", "--steps=4", "--worlds=2")):
        reply = cli(command[0], tmp_path / "box.h5", "--device=emu32", *command[1:])
        assert (reply.status, [part["what"] for part in reply.json["unjudged"]]) == (0, [feature]), reply.text
        assert any(run["variant"].startswith("sensors/") and run["judged"] for run in reply.json["runs"]) == judged


@pytest.mark.parametrize(("sensors", "flag"), [("", ""), (GYRO, 'sensor="disable"')])
def test_a_model_that_reads_no_sensor_has_neither_the_stage_nor_its_arrays(sensors, flag):
    golden = truestep.load(box_with(sensors, flag), steps=1, samples=1)
    assert "sensors" not in golden.stages and golden.uncovered == {}
    assert not {"sensor_type", "site_pos"} & golden["dynamics"].inputs.keys()


def test_the_reference_steps_as_the_kernels_do():
    reply = cli("rollout", "instruments", "--pipeline=reference", "--steps=4", "--worlds=2")
    assert reply.status == 0, reply.text
    assert "sensors/reference" in {run["variant"] for run in reply.json["runs"]}


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("spatial-acceleration", "acceleration'"),
        ("still-reference", "sensor 'ball from trunk'"),
        ("momentum-about-root", "sensor 'jib momentum'"),
        ("one-sided-cutoff", "sensor 'saturating'"),
        ("raw-weld-torque", " torque'"),
        ("numb-to-tendons", "sensor '"),
        ("four-edges", "sensor '"),
        ("touch-without-ray", "sensor 'toes'"),
        ("unflipped-contact", "sensor '"),
    ],
)
def test_bisect_names_the_stage_and_the_sensor_of_each_fault(fault, named, tmp_path):
    sides = "--good=plain", "--bad=fast", f"--fault={fault}"
    reply = cli("bisect", "instruments", *sides, "--device=emu32", "--steps=100", "--worlds=2", cwd=tmp_path)
    assert (reply.status, reply.json["cause"], reply.json["stage"]) == (1, "fault", "sensors"), reply.text
    assert named in reply.json["first_violation"]["value"]["of"]
