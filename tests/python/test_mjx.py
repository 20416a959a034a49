"""The real MJX on the CPU."""

from pathlib import Path

import mujoco
import numpy as np
import pytest
from known_failures import assert_only_the_engine_fails_as_known
from truestep import DeviceError, adapters
from truestep.adapters import Unsupported, audit, shadow
from truestep.adapters.mjx import Mjx
from truestep.adapters.randomization import randomize

SCENES = Path(__file__).parent / "scenes/mjx"
RIGHT = SCENES / "every_row.xml"
KNOWN = Path(adapters.__file__).parent / "known/mjx.toml"


def checks_in(examination):
    return {result["check"] for result in examination.report.results if result["verdict"] == "pass"}


def test_a_right_run_passes_every_stage():
    found = shadow(Mjx(RIGHT, "cpu"), 20, worlds=3)
    found.require()
    assert {"bound-bias", "presence", "bound-aref", "gate-polished", "gate-one-step", "bound-touch"} <= checks_in(found)
    assert {"bound-qacc", "continuity", "envelope"} <= checks_in(found)


def test_so_do_worlds_with_their_own_parameters_in_each_setting_of_the_audit():
    engine = Mjx(RIGHT, "cpu")
    randomize(engine, 3)
    audit(engine, 5).require()


@pytest.mark.parametrize(
    "options",
    [
        {"solver": mujoco.mjtSolver.mjSOL_CG, "jacobian": mujoco.mjtJacobian.mjJAC_SPARSE},
        {"integrator": mujoco.mjtIntegrator.mjINT_RK4},
        {"noslip_iterations": 3, "enableflags": int(mujoco.mjtEnableBit.mjENBL_SLEEP)},
    ],
)
def test_so_do_other_options(options):
    model = mujoco.MjModel.from_xml_path(str(SCENES.parent / "imu_on_floor.xml"))
    for name, value in options.items():
        setattr(model.opt, name, value)
    report = shadow(Mjx(model, "cpu"), 15).report
    # The whole costs of its line search keep CG from being polished even here.
    assert {one["check"] for one in report.failures} <= {"gate-polished-cg"} and not report.gaps


@pytest.mark.parametrize(
    ("field", "stage"), [("body_mass", "dynamics"), ("geom_size", "collision"), ("dof_invweight0", "rows")]
)
def test_a_planted_fault_is_placed_at_its_step_and_stage(field, stage):
    engine = Mjx(RIGHT, "cpu")
    honest, steps = engine.step, iter(range(100))

    def step(ctrl):
        if next(steps) == 6:
            engine.m = engine.m.replace(**{field: getattr(engine.m, field) * 1.001})
        return honest(ctrl)

    engine.step = step
    first = shadow(engine, 8, worlds=3).errors[0]
    assert (first.step, first.stage) == (6, stage)


@pytest.mark.parametrize("field", ["efc_J", "efc_aref", "efc_force", "efc_D"])
def test_a_row_that_should_be_absent_is_shown_if_it_can_act(field):
    engine = Mjx(RIGHT, "cpu")
    engine.reset({"qpos": np.array([engine.start["qpos"]] * 3)})
    counts = engine.step(np.zeros((3, 1)))["rows"][1]["nefc"]
    # The three rows of the connect come first, and then that of the equality that is switched off.
    spoilt = getattr(engine.d._impl, field).at[1, 3].set(np.nan)
    engine._seen = engine.d.tree_replace({f"_impl.{field}": spoilt})
    assert (engine._read_left()["nefc"] - counts).tolist() == [0, 1, 0]


@pytest.mark.parametrize("scene", sorted(set(SCENES.glob("*.xml")) - {RIGHT}), ids=lambda path: path.stem)
def test_each_known_failure_is_there_and_mujoco_does_not_have_it(scene):
    assert_only_the_engine_fails_as_known(Mjx(scene, "cpu"), scene, KNOWN)


def test_what_it_lacks_is_refused_by_name():
    with pytest.raises(Unsupported, match="mjTRN_SLIDERCRANK"):
        Mjx("climber", "cpu")
    with pytest.raises(DeviceError, match="device not present: cuda:99"):
        Mjx(RIGHT, "cuda:99")
    with pytest.raises(Unsupported, match="its own geom_condim"):
        Mjx(RIGHT, "cpu").set_parameters({"geom_condim": np.ones((2, 7), np.int32)})


def test_the_rounding_of_its_dense_tendon_jacobian_passes_and_a_little_more_fails():
    engine = Mjx(SCENES.parent / "inner_tendon.xml")
    shadow(engine, 1, control_scale=0, state={"qvel": engine.start["qvel"]}).require()
    honest = engine.step

    def step(ctrl):
        calls = honest(ctrl)
        jacobian = calls["rows"][1]["efc_J"]
        calls["rows"][1]["efc_J"] = jacobian + np.float32(2e-5) * (abs(jacobian) < 1e-6)
        return calls

    engine.step = step
    assert "bound-J" in {failure["check"] for failure in shadow(engine, 1).report.failures}
