"""The real MuJoCo Warp's sensors."""

import numpy as np
import pytest
from instruments import instruments
from truestep.adapters import inject, shadow
from truestep.adapters.mujoco_warp import MujocoWarp

# A sensor of distance puts points among the engine's contacts that are none.
UNCOVERED = '<rangefinder site="imu"/><distance geom1="trunk" geom2="floor" cutoff="1"/>'
SLIDING = '<contact body1="foot" num="5" data="dist linvel angvel"/>'


def judged_sensors(found):
    return sum(run["judged"] for run in found.report.json["runs"] if run["variant"].startswith("sensors/"))


@pytest.mark.parametrize("option", ["", 'cone="elliptic" integrator="RK4"'])
def test_they_pass_and_those_that_are_not_covered_are_listed(option):
    engine = MujocoWarp(instruments(option, sensors=UNCOVERED + SLIDING))
    inject(engine).require()
    found = shadow(engine, 120, worlds=2)
    found.require()
    assert judged_sensors(found) == 240
    assert {"rangefinder sensors", "distance sensors"} <= {part["what"] for part in found.report.unjudged}
    assert shadow(engine, 1, require=["sensors"]).report.outcome == "incomplete"


def test_a_site_that_the_engine_has_a_millimetre_off_fails():
    engine = MujocoWarp("instruments")
    assert shadow(engine, 2, require=["sensors"])
    places = engine.m.site_pos.numpy()
    places[0, engine.compile().site("imu").id, 0] += np.float32(1e-3)
    engine.m.site_pos.assign(places)
    assert [error.stage for error in shadow(engine, 2).errors] == ["sensors"]
