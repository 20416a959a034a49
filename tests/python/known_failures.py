"""What the tests of each engine's known file have in common."""

from truestep.adapters import shadow
from truestep.adapters.mujoco import Mujoco


def first_step(engine, known=None, roundings=0):
    qvel = engine.start["qvel"] * (1 + roundings * 2.0**-22)
    return shadow(engine, 1, control_scale=0, state={"qvel": qvel}, known=known).report


def assert_only_the_engine_fails_as_known(engine, scene, known, starts=1):
    """A fault that hangs on rounding gets several starts, a few roundings apart."""
    for roundings in range(starts):
        assert first_step(Mujoco(scene), roundings=roundings)
        report = first_step(engine, known, roundings)
        assert report
        entries = [entry for entry in report.json["known"] if entry["case"] == scene.stem]
        if entries and all(entry["matches"] > 0 for entry in entries):
            return
    raise AssertionError(f"the known failures of {scene.stem} are not all there")
