"""The reference's sensors against the MuJoCo of this environment, in float64. CTest runs it on 3.12 and on 4.2."""

import mujoco
import numpy as np
import pytest
import truestep
from instruments import instruments
from mujoco_arrays import AGREEMENT, arrays_of, difference, reference, with_a_contact
from one_feature import VERSION
from support import cli

OTHER_DIALECT = "mujoco-4.2" if VERSION == (3, 12) else "mujoco-3.12"
OF_THE_WORLD = """<force site="mast"/><torque site="mast"/><accelerometer site="mast"/><touch site="bay"/>
<subtreelinvel body="world"/><subtreecom body="world"/><subtreeangmom body="post"/>
<contact subtree1="world" subtree2="trunk" num="9" data="force normal"/>
<contact geom1="ball" body2="foot" data="torque"/>
<contact site="bay" num="4" reduce="maxforce" data="found force"/><contact body1="post" reduce="netforce" data="pos"/>
<framelinacc objtype="site" objname="tip" cutoff="2"/>"""
MOCAP = '<body name="wand" mocap="true" pos="-1 .1 .06"><geom size=".03"/><site name="wand" size=".04"/></body>'
HOLLOW = """<body name="hollow" pos="-1 0 2"><body pos="0 0 -1.9">
<joint type="slide" axis="1 0 0" range="0 .001" margin="1"/>
<geom size=".01" contype="0" conaffinity="0"/></body></body>"""
VARIATIONS = {
    "as it is": {},
    "elliptic": {"option": 'cone="elliptic" impratio="3"'},
    "no-slip in a wind": {"option": 'noslip_iterations="3" density="5" wind="1 2 0" jacobian="sparse"'},
    "of the world": {"sensors": OF_THE_WORLD},
    "of a mocap body": {
        "bodies": MOCAP,
        "sensors": '<accelerometer site="wand"/><force site="wand"/><touch site="wand"/><gyro site="wand"/>',
    },
    "of a hollow body": {"bodies": HOLLOW, "sensors": '<insidesite objtype="body" objname="hollow" site="bay"/>'},
    **{f"without {flag}": {"flag": f'{flag}="disable"'} for flag in ("actuation", "gravity", "spring", "damper")},
}
if VERSION >= (3, 16):
    VARIATIONS["sliding"] = {"sensors": '<contact body1="foot" num="5" data="dist linvel angvel"/>'}


def run_of(model):
    data = mujoco.MjData(model)
    random = np.random.default_rng(2)
    for _ in range(12):
        data.ctrl = random.uniform(-1, 1, model.nu)
        data.xfrc_applied = (
            random.uniform(-0.3, 0.3, (model.nbody, 6)) * model.body_mass[:, None] * [1, 1, 1, 0.01, 0.01, 0.01]
        )
        mujoco.mj_step(model, data, 25)
        mujoco.mj_forward(model, data)
        yield with_a_contact(arrays_of(model, data))


def disagreement(model, **options):
    """The largest difference of each sensor, over its largest value or 1."""
    worst = {}
    for theirs in run_of(model):
        ours = reference("sensors", theirs, **options)["sensordata"]
        for number, (first, count) in enumerate(zip(model.sensor_adr, model.sensor_dim, strict=True)):
            name, own = model.sensor(number).name or number, slice(first, first + count)
            worst[name] = max(worst.get(name, 0), difference(ours[own], theirs["sensordata"][own]))
    return worst


@pytest.mark.parametrize("variation", VARIATIONS)
def test_each_sensor_agrees_with_mujoco(variation):
    worst = disagreement(instruments(**VARIATIONS[variation]))
    assert {name: value for name, value in worst.items() if not value <= AGREEMENT} == {}


def test_each_sensor_of_the_scene_reads_something():
    model = instruments()
    readings = np.array([theirs["sensordata"] for theirs in run_of(model)])
    silent = [model.sensor(number).name for number in range(model.nsensor)]
    for number in reversed(range(model.nsensor)):
        if readings[:, model.sensor_adr[number] :][:, : model.sensor_dim[number]].any():
            del silent[number]
    assert silent == ["seismometer"] * (VERSION < (4, 0))


@pytest.mark.skipif(VERSION not in ((3, 12), (4, 2)), reason="the two dialects share some of this release's rules")
def test_the_other_dialect_disagrees_where_a_rule_applies():
    worst = disagreement(instruments(), dialect=OTHER_DIALECT)
    assert min(worst[name] for name in ("seismometer", "knuckle force", "tip torque")) > 1e-3
    assert worst["ankle torque"] <= AGREEMENT


@pytest.mark.parametrize("variation", VARIATIONS)
def test_our_kernels_pass_on_a_model_of_the_users_own_release(variation, tmp_path):
    truestep.capture(instruments(**VARIATIONS[variation]), tmp_path / "model.h5", steps=200, samples=4)
    reply = cli("verify", tmp_path / "model.h5", "--device", "emu32", "--variant", "sensors/*")
    assert (reply.status, reply.json["unjudged"]) == (0, []), reply.text
