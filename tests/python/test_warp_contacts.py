"""The real MuJoCo Warp's contacts between boxes, as released and with two of its past bugs put back."""

from pathlib import Path

from mujoco_warp._src import collision_driver
from truestep.adapters import inject, shadow
from truestep.adapters.mujoco_warp import MujocoWarp
from truestep.adapters.warp_data import get

SCENES = Path(__file__).parent / "scenes"
STEPS = 25


def collision_checks(engine, verdict):
    """On the goldens' inputs, and along the engine's own rollout."""
    return [
        {one["check"] for one in found.report.results if (one["stage"], one["verdict"]) == ("collision", verdict)}
        for found in (inject(engine), shadow(engine, STEPS))
    ]


def require_right_contacts(engine):
    assert collision_checks(engine, "fail") == [set(), set()]
    assert all({"presence", "depth", "normal", "support"} <= checks for checks in collision_checks(engine, "pass"))


def test_a_box_that_falls_through_another_fails(monkeypatch):
    engine = MujocoWarp(SCENES / "crate_on_crate.xml")
    require_right_contacts(engine)
    monkeypatch.setattr(collision_driver, "convex_narrowphase", lambda *_: None)
    assert collision_checks(engine, "fail") == [{"presence"}, {"presence"}]


def test_a_margin_that_is_left_in_the_distance_fails(monkeypatch):
    engine = MujocoWarp(SCENES / "crate_with_margin.xml")
    require_right_contacts(engine)
    honest = collision_driver.convex_narrowphase

    def between_inflated_boxes(m, d, *rest):
        honest(m, d, *rest)
        d.contact.dist.assign(get(d.contact.dist) - get(d.contact.includemargin))

    monkeypatch.setattr(collision_driver, "convex_narrowphase", between_inflated_boxes)
    assert all("depth" in checks for checks in collision_checks(engine, "fail"))
