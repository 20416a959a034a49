"""The real MuJoCo Warp on the scenes that docs/findings.md reports."""

from functools import partial

import mujoco
import numpy as np
import pytest
from mujoco_warp._src import solver
from support import ROOT, cli, public_model
from truestep.accuracy import engines, study
from truestep.adapters import inject, replay, shadow
from truestep.adapters.mujoco import Mujoco
from truestep.adapters.mujoco_warp import MujocoWarp
from truestep.adapters.randomization import randomize
from truestep.adapters.warp_data import get, put
from truestep.adapters.warp_releases import with_options

SCENES = ROOT / "tests/python/scenes"
KNOWN = ROOT / "python/truestep/adapters/known"


def recorded_steps(engine):
    honest, steps = engine.step, []

    def step(ctrl):
        steps.append(honest(ctrl))
        return steps[-1]

    engine.step = step
    return steps


def forward_in_mujoco(engine, calls, world):
    model = engine.compile()
    data = mujoco.MjData(model)
    state, _ = calls["dynamics"]
    data.qpos, data.qvel = state["qpos"][world], state["qvel"][world]
    mujoco.mj_forward(model, data)
    return data


@pytest.mark.parametrize("case", ["humanoid.xml", "g1.xml", "linkage", "workshop", "sinews", "glider"])
def test_it_passes(case):
    engine = MujocoWarp(public_model(case) if "." in case else case)
    inject(engine).require()
    shadow(engine, 100, worlds=2).require()


def test_its_full_implicit_step_fails_only_with_an_ellipsoid_in_a_fluid_where_mujoco_steps_otherwise():
    xml = (ROOT / "cases/scenes/climber.xml").read_text()
    as_box = MujocoWarp(mujoco.MjModel.from_xml_string(xml.replace('fluidshape="ellipsoid"', "")))
    inject(as_box).require()
    shadow(as_box, 100, worlds=2).require()

    engine = MujocoWarp("climber")
    steps = recorded_steps(engine)
    assert [(error.stage, error.step) for error in shadow(engine, 100, worlds=2).errors] == [("integrate", 0)]
    model = engine.compile()
    data = mujoco.MjData(model)
    state, outputs = steps[0]["integrate"]
    data.qpos, data.qvel, data.act, data.ctrl = (state[name][0] for name in ("qpos", "qvel", "act", "ctrl"))
    mujoco.mj_step(model, data)
    assert abs(outputs["qvel_next"][0] - data.qvel).max() > 0.1


def test_on_the_table_it_fails_only_where_it_misses_the_deep_end_of_a_rod_that_mujoco_finds():
    model = mujoco.MjModel.from_xml_path(str(ROOT / "cases/scenes/cluttered_table.xml"))
    model.opt.noslip_iterations = 0
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_ISLAND)
    engine = MujocoWarp(model)
    inject(engine).require()
    steps = recorded_steps(engine)
    (error,) = shadow(engine, 100, worlds=2).errors
    assert (error.stage, error.step, error.world) == ("collision", 99, 1)
    assert error.reason.startswith("depth: between geoms 2 and 3")
    _, found = steps[99]["collision"]
    geoms, dist = (found[name][1][: found["ncon"][1]] for name in ("contact_geom", "contact_dist"))
    right = forward_in_mujoco(engine, steps[99], 1).contact
    assert dist[(geoms == (2, 3)).all(1)].min() - right.dist[(right.geom == (2, 3)).all(1)].min() > 7e-5


@pytest.mark.parametrize(
    ("case", "on_goldens", "step", "reason"),
    [
        ("terrain", ["collision"], 65, "depth: between geoms 1 and 7"),
        ("crockery", [], 1, "presence: between geoms 9 and 2"),
    ],
)
def test_among_fields_and_round_shapes_it_fails_only_in_collision(case, on_goldens, step, reason):
    engine = MujocoWarp(case)
    assert [error.stage for error in inject(engine).errors] == on_goldens
    (error,) = shadow(engine, 70).errors
    assert (error.stage, error.step) == ("collision", step) and error.reason.startswith(reason)


def depth_of_pin(data):
    """The lowest point of its rim is over the board, whose top is 4 cm high."""
    rise = data.geom("pin").xmat[8]
    return data.geom("pin").xpos[2] - 0.1 * abs(rise) - 0.03 * np.sqrt(1 - rise**2) - 0.04, [0, 0, 1]


def depth_of_wedge(data):
    """One corner is under the triangle of the cell's heights 10, 7 and 0."""
    a, b, c = np.array([[-1, -1, 10], [1, -1, 7], [1, 1, 0]]) * [0.0818, 0.0818, 0.0667 / 12]
    normal = np.cross(b - a, c - a) / np.linalg.norm(np.cross(b - a, c - a))
    return (data.xpos[1] + data.xmat[1].reshape(3, 3) @ [-0.08, -0.06, 0] - a) @ normal, normal


def depth_of_lid(data):
    """The spike's apex is inside it, and nearest to a point of its lower outline in the plane of symmetry."""
    x = np.linspace(-0.02, 0, 200_001)
    ways = data.geom("lid").xpos + np.c_[x, 0 * x, -0.015 * np.sqrt(1 - (x / 0.06) ** 2)] - [0, 0.5, 0.16]
    shortest = ways[np.linalg.norm(ways, axis=1).argmin()]
    return -np.linalg.norm(shortest), -shortest / np.linalg.norm(shortest)


@pytest.mark.parametrize(
    ("scene", "checks", "by_hand"),
    [
        ("pin_on_board", {"presence"}, depth_of_pin),
        ("wedge_on_cell", {"depth", "normal"}, depth_of_wedge),
        ("lid_on_spike", {"normal"}, depth_of_lid),
    ],
)
def test_two_geoms_show_each_of_those_faults_and_mujoco_and_a_formula_confirm_it(scene, checks, by_hand):
    xml = (SCENES / f"{scene}.xml").read_text()
    assert set(study.failures_in("mujoco-warp", xml, "cpu")[0]) == checks
    assert study.failures_in("mujoco", xml, "cpu") == study.failures_in("truestep", xml, "cpu") == {}

    model = mujoco.MjModel.from_xml_string(xml)
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    dist, normal = by_hand(data)
    inputs = engines.inputs_in(model, data.geom_xpos[None], data.geom_xmat[None])

    def agrees(engine):
        found = {name: values[0] for name, values in engines.ENGINES[engine](model, inputs, "cpu")[1].items()}
        if found["ncon"] == 0:
            return False
        deepest = found["contact_dist"][: found["ncon"]].argmin()
        turn = np.linalg.norm(np.cross(found["contact_frame"][deepest].ravel()[:3], normal))
        return abs(found["contact_dist"][deepest] - dist) < 1e-6 and turn < 3e-3

    assert agrees("mujoco") and agrees("truestep") and not agrees("mujoco-warp")


def test_its_normal_on_the_lid_is_right_once_its_search_stops_later():
    xml = (SCENES / "lid_on_spike.xml").read_text().replace("<asset>", '<option ccd_tolerance="1e-8"/><asset>')
    assert study.failures_in("mujoco-warp", xml, "cpu") == {}


@pytest.mark.parametrize("scene", ["imu_on_floor", "dry_chain", "no_actuation"])
def test_it_passes_at_rest_without_a_warm_start_and_without_actuation(scene):
    engine = MujocoWarp(SCENES / f"{scene}.xml")
    inject(engine).require()
    found = shadow(engine, 200, worlds=2)
    found.require()
    assert ("sensors/mujoco-warp" in {run["variant"] for run in found.report.json["runs"]}) == (scene == "imu_on_floor")


def test_its_implicit_step_is_that_of_its_dialect_which_hides_no_error():
    engine = MujocoWarp("workshop_implicit")
    honest = engine.step
    # These controls are past their range, where the dialects differ.
    shadow(engine, 100, worlds=2, state={"ctrl": np.full_like(engine.start["ctrl"], 4)}).require()

    def step(ctrl):
        calls = honest(ctrl)
        calls["integrate"][1]["qvel_next"] *= np.float32(1.0001)
        return calls

    engine.step = step
    assert [error.stage for error in shadow(engine, 2, worlds=2).errors] == ["integrate"]


def test_its_nan_on_ice_has_a_reproducer_that_our_solver_and_mujoco_survive(tmp_path):
    engine = MujocoWarp("ice_mu_1e-4")
    steps = recorded_steps(engine)
    found = shadow(engine, 100, reproducers=tmp_path).non_finite
    assert (found.stage, found.step) == ("solve", 29)
    assert "float32 could have done better" in found.reason and "within its bound" in found.reason
    assert "not finite" in cli("check", found.reproducer).text
    data = forward_in_mujoco(engine, steps[-1], 0)
    assert data.nefc > 0 and np.abs(data.qacc).max() < 1e3


def test_its_factorisation_gives_nan_on_ice_where_that_of_mujoco_floors_the_pivot():
    engine = MujocoWarp("ice_mu_1e-4")
    found = inject(engine)
    assert found.non_finite.stage == "cholesky"
    assert ("cholesky", "not-finite") in {(gap["stage"], gap["what"]) for gap in found.report.gaps}
    given = engine.golden["cholesky"].inputs
    factor, b = (given[name][found.non_finite.world].astype("f8") for name in ("H", "b"))
    x = np.full_like(b, np.nan)
    mujoco.mju_cholFactor(factor, mujoco.mjMINVAL)
    mujoco.mju_cholSolve(x, factor, b)
    assert np.isfinite(x).all()


def test_a_feature_outside_the_reference_costs_only_its_stages():
    found = shadow(MujocoWarp("condims"), 40)
    found.require()
    assert "solve/mujoco-warp" in {run["variant"] for run in found.report.json["runs"]}
    assert "adhesion of geoms" in {part["what"] for part in found.report.unjudged}


def test_a_world_with_other_sizes_keeps_the_fluid_coefficients_that_the_engine_has():
    engine = MujocoWarp("glider")
    randomize(engine, 2)
    shadow(engine, 5).require()


@pytest.mark.parametrize("scene", sorted((SCENES / "warp").iterdir()), ids=lambda path: path.stem)
def test_the_smallest_scene_of_a_fault_fails_as_its_known_file_says_and_passes_mujoco(scene):
    assert not shadow(MujocoWarp(scene), 1)
    shadow(MujocoWarp(scene), 1, known=KNOWN / "mujoco-warp.toml").require()
    shadow(Mujoco(scene), 1).require()


@pytest.mark.parametrize("case", ["climber", "crockery", "terrain", "ice_mu_1e-4"])
def test_its_known_file_has_all_that_it_fails_in_the_library(case):
    found = shadow(MujocoWarp(case, "cpu"), 100, worlds=3, known=KNOWN / "mujoco-warp.toml")
    found.require()
    assert any("known" in result for result in found.report.results)


def test_so_has_that_of_mujoco():
    assert not shadow(Mujoco("terrain"), 100, worlds=2)
    shadow(Mujoco("terrain"), 100, worlds=2, known=KNOWN / "mujoco.toml").require()


@pytest.mark.parametrize("scene", ["dialects", "condims_elliptic", ROOT / "tools/mutation/models/gripped_cones.xml"])
def test_its_no_slip_passes(scene):
    found = shadow(MujocoWarp(scene), 100, worlds=2)
    found.require()
    assert {"noslip", "dual-finish"} <= {one["stage"] for one in found.report.results}


def test_a_no_slip_that_stops_after_one_sweep_or_spoils_its_acceleration_fails(monkeypatch):
    def errors_with(fault):
        monkeypatch.setattr(solver, "noslip", fault)
        return [error.stage for error in shadow(MujocoWarp(ROOT / "tools/mutation/models/gripped_cones.xml"), 5).errors]

    def spoilt(m, d):
        honest(m, d)
        put(d.qacc, get(d.qacc) * 1.001)

    honest = solver.noslip
    assert errors_with(lambda m, d: honest(with_options(m, noslip_iterations=1), d))[0] == "noslip"
    assert "dual-finish" in errors_with(spoilt)


def test_its_no_slip_passes_though_it_adds_up_a_solve_for_each_row():
    model = mujoco.MjModel.from_xml_path(str(ROOT / "cases/scenes/quadruped.xml"))
    model.opt.noslip_iterations = 5
    shadow(MujocoWarp(model), 2).require()
    assert [error.stage for error in shadow(MujocoWarp(model), 1, sharp=True).errors].count("dual-finish") == 1


def test_a_model_of_one_dof_can_be_injected():
    xml = '<mujoco><worldbody><body><joint axis="0 1 0"/><geom size=".1" pos="1 0 0"/></body></worldbody></mujoco>'
    inject(MujocoWarp(mujoco.MjModel.from_xml_string(xml))).require()


def forget_force(honest, m, d):
    before = get(d.efc.Ma)
    honest(m, d)
    put(d.efc.Ma, before)


def spoil_smooth_acceleration(honest, m, d):
    put(d.qacc_smooth, get(d.qacc_smooth) + 0.1)
    honest(m, d)


@pytest.mark.parametrize("fault", [forget_force, spoil_smooth_acceleration])
def test_what_no_slip_takes_and_hands_to_the_integrator_is_held_to_the_mass_matrix(monkeypatch, fault):
    monkeypatch.setattr(solver, "noslip", partial(fault, solver.noslip))
    found = shadow(MujocoWarp(ROOT / "tools/mutation/models/gripped_cones.xml"), 5)
    assert "cholesky" in [error.stage for error in found.errors]


@pytest.mark.parametrize("factor", [-1, np.nan])
def test_a_useless_mass_matrix_before_no_slip_fails_dynamics(factor):
    engine = MujocoWarp(ROOT / "tools/mutation/models/gripped_cones.xml")
    honest = engine._take_step

    def take_step():
        honest()
        put(engine.d.M, get(engine.d.M) * [[1], [factor]])

    engine._take_step = take_step
    first = shadow(engine, 2, worlds=2).errors[0]
    assert (first.stage, first.world) == ("dynamics", 1)


def test_an_island_that_never_falls_asleep_fails(tmp_path):
    engine = MujocoWarp("sleep_wake")
    shadow(engine, 130).require()
    engine.m.opt.sleep_tolerance.fill_(1e-12)
    (error,) = shadow(engine, 130, reproducers=tmp_path).errors
    assert error.stage == "integrate" and error.reason.startswith("sleep: ")
    assert not replay(engine, error.reproducer) and replay(MujocoWarp("sleep_wake"), error.reproducer)


def test_a_tree_at_rest_may_stay_awake_if_it_is_tied_to_the_axis_of_one_that_spins():
    xml = """<mujoco><option gravity="0 0 0"><flag sleep="enable"/></option><worldbody>
    <body name="swivel"><joint/><geom size=".1"/></body>
    <body name="ball" pos="0 0 1"><freejoint/><geom size=".1"/></body>
    </worldbody><equality><connect body1="ball" body2="swivel" anchor="0 0 0"/></equality>
    <keyframe><key qvel="5 0 0 0 0 0 0"/></keyframe></mujoco>"""
    shadow(MujocoWarp(mujoco.MjModel.from_xml_string(xml)), 30, control_scale=0).require()


def test_a_group_of_rows_that_leads_out_of_the_matrix_fails_rows():
    engine = MujocoWarp("crockery")
    honest = engine._take_step

    def take_step():
        honest()
        engine.d.island_groups.group_dense.numpy()[0, 0] = 6, 0, 10_000, 0

    engine._take_step = take_step
    assert shadow(engine, 1).errors[0].stage == "rows"
