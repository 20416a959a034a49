"""What the tests of each engine's known file have in common."""

from truestep.adapters import shadow
from truestep.adapters.mujoco import Mujoco


def first_step(engine, known=None):
    return shadow(engine, 1, control_scale=0, state={"qvel": engine.start["qvel"]}, known=known).report


def assert_only_the_engine_fails_as_known(engine, scene, known):
    assert first_step(Mujoco(scene))
    report = first_step(engine, known)
    entries = [entry for entry in report.json["known"] if entry["case"] == scene.stem]
    assert report and entries and all(entry["matches"] > 0 for entry in entries)
