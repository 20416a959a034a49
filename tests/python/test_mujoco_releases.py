"""The reference against the MuJoCo of this environment, in float64. CTest runs it on 3.12 and on 4.2."""

import copy

import mujoco
import numpy as np
import pytest
import truestep
from mujoco_arrays import AGREEMENT, MODEL_STAGES, arrays_of, difference, reference, state_of_rk4, with_a_contact
from one_feature import FEATURES, RK4, UNCOVERED, VERSION, model_with, xml_with
from support import ROOT, cli
from truestep import _core, compiled

RK4_ARRAYS = ["qpos", "act", "qvel", "qacc", "act_dot"]
DIALECT = "mujoco-{}.{}".format(*VERSION)
OTHER_DIALECT = "mujoco-4.2" if VERSION == (3, 12) else "mujoco-3.12"


def states(model):
    """The first is at rest, so that a scene can pose exact ties."""
    data = mujoco.MjData(model)
    random = np.random.default_rng(1)
    yield data
    for _ in range(3):
        data.ctrl = random.uniform(-1, 1, model.nu)
        data.qvel += random.uniform(-2, 2, model.nv)
        data.qfrc_applied = random.uniform(-1, 1, model.nv)
        data.xfrc_applied = random.uniform(-0.1, 0.1, (model.nbody, 6))
        mujoco.mj_step(model, data, 8)
        yield data


def compare_contacts(model, theirs, ours, worst):
    geoms = theirs["contact_geom"]
    types = model.geom_type[geoms]
    # MuJoCo does not specify where the second contact of a capsule on a box goes.
    if ((types[:, 0] == mujoco.mjtGeom.mjGEOM_CAPSULE) & (types[:, 1] == mujoco.mjtGeom.mjGEOM_BOX)).any():
        if VERSION >= (4, 1):
            worst["depth"] = max(
                worst.get("depth", 0), difference(ours["contact_dist"].min(), theirs["contact_dist"].min())
            )
        return
    count = int(ours["ncon"])
    bodies = np.sort(model.geom_bodyid[ours["contact_geom"][:count]], axis=1)
    order = np.lexsort(bodies.T[::-1])
    if count != theirs["ncon"]:
        worst["ncon"] = np.inf
        return
    for name, values in ours.items():
        if name != "ncon":
            worst[name] = max(worst.get(name, 0), difference(values[order], theirs[name]))


def runge_kutta(model, data, **options):
    """Our `integrate` takes a step, and MuJoCo evaluates each state that it asks for."""
    data, earlier = copy.copy(data), []
    for _ in range(4):
        given = arrays_of(model, data) | {"tree_island": np.arange(model.ntree)}
        history = state_of_rk4(earlier, {name: given[name][None] for name in RK4_ARRAYS if given[name].size > 0})
        ours = reference("integrate", given | {name: values[0] for name, values in history.items()}, **options)
        earlier.append({name: given[name][None] for name in RK4_ARRAYS})
        data.qpos, data.qvel, data.act = ours["qpos_next"], ours["qvel_next"], ours.get("act_next", data.act)
        mujoco.mj_forward(model, data)
    return ours


def disagreement(model, **options):
    """The largest difference of each array, over its largest entry or 1."""
    worst = {}
    rk4 = model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4
    # The later evaluations start from states that differ by a rounding, so their solves must not stop early.
    model.opt.tolerance *= not rk4
    for moving in states(model):
        data = mujoco.MjData(model)
        mujoco.mj_copyData(data, model, moving)
        mujoco.mj_forward(model, data)
        theirs = arrays_of(model, data)
        compare_contacts(model, theirs, reference("collision", theirs, **options), worst)
        ours = reference("dynamics", with_a_contact(theirs), **options)
        ours |= reference("rows", with_a_contact(theirs), **options)
        theirs["tree_island"] = ours.pop("tree_island")
        if rk4:
            ours |= runge_kutta(model, data, **options)
            mujoco.mj_RungeKutta(model, data, 4)
        else:
            ours |= reference("integrate", theirs, **options)
            (mujoco.mj_Euler if model.opt.integrator == 0 else mujoco.mj_implicit)(model, data)
        theirs |= {"qpos_next": data.qpos, "qvel_next": data.qvel, "act_next": data.act}
        del ours["contact_mu"]
        # Rounding decides whether MuJoCo finds an equality's rows to be exactly 0, and so drops them.
        kept = (theirs["efc_type"] != 0) | (abs(theirs["efc_J"]).max(axis=1, initial=0) > 1e-15)
        theirs |= {name: theirs[name][kept] for name in ours if name.startswith("efc_")} | {"nefc": kept.sum()}
        for name in ours.keys() & theirs.keys():
            worst[name] = max(worst.get(name, 0), difference(ours[name], theirs[name]))
    return worst


def test_the_manual_gives_the_figure_that_is_asserted():
    assert f"{AGREEMENT * 1e13:.0f}·10⁻¹³" in (ROOT / "docs/dialects.md").read_text()


@pytest.mark.parametrize("feature", FEATURES)
def test_each_stage_agrees_with_mujoco(feature):
    worst = disagreement(model_with(FEATURES[feature]))
    assert len(worst) > 25
    if feature == "capsule on end" and VERSION < (4, 1):
        assert worst.pop("contact_frame") > 0.1, "its tangent is not in the plane, which is a fault and no rule"
    assert {name: value for name, value in worst.items() if not value <= AGREEMENT} == {}


@pytest.mark.skipif(VERSION not in ((3, 12), (4, 2)), reason="the two dialects share some of this release's rules")
@pytest.mark.parametrize(
    "feature",
    ["solmix", "clamped control", "clamped joint", "fixed child", "parallel capsules", "contact within a body"]
    + ["tiny fin", "servo between sites", "through a ring", "clear of a sphere", RK4, "cable", "tendon across branches"]
    + ["capsule through box"] * (VERSION >= (4, 1)),
)
def test_the_other_dialect_disagrees_where_a_rule_applies(feature):
    if feature == "solmix" and VERSION >= (4, 1):
        pytest.skip("this release has dropped the geoms' solmix, so no dialect can read it")
    assert max(disagreement(model_with(FEATURES[feature]), dialect=OTHER_DIALECT).values()) > 1e-9


def test_an_equality_whose_rows_are_zero_is_dropped_as_mujoco_does():
    model = model_with(FEATURES["rows of zeros"])
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    assert reference("rows", arrays_of(model, data))["nefc"] == data.nefc
    assert (model.neq, data.ne) == (2, 3)


def test_every_flag_and_option_of_the_release_has_a_model():
    tried = " ".join(str(parts) for parts in [*FEATURES.values(), *(parts for parts, _ in UNCOVERED.values())])
    flags = [name for bits in (mujoco.mjtDisableBit, mujoco.mjtEnableBit) for name in bits.__members__]
    # Only flexes, which are refused by themselves, take notice of ipc.
    untried = {name for name in flags if "_" in name and name.split("_")[1].lower() + "=" not in tried}
    assert untried <= {"mjENBL_IPC"}
    options = {name for name in dir(mujoco.MjOption()) if not name.startswith(("_", "o_", "ccd_", "sdf_"))}
    # The tests of the solver vary its settings, and the others are a second way into a feature that has a model.
    elsewhere = "iterations ls_iterations tolerance ls_tolerance noslip_iterations noslip_tolerance sleep_tolerance"
    elsewhere += " density disableactuator disableflags enableflags"
    assert {name for name in options if name + "=" not in tried} <= set(elsewhere.split())


@pytest.mark.parametrize("feature", FEATURES)
def test_our_kernels_pass_on_a_model_of_the_users_own_release(feature, tmp_path):
    golden = truestep.capture(model_with(FEATURES[feature]), tmp_path / "model.h5", steps=12, samples=3)
    assert golden.provenance["dialect"] == DIALECT
    assert golden.uncovered == {}
    variants = [word for stage in MODEL_STAGES for word in ("--variant", f"{stage}/[sp][ea]r*")]
    reply = cli("verify", tmp_path / "model.h5", "--device", "emu32", *variants[:4], *variants[6:])
    assert reply.status == 0, reply.text


@pytest.mark.parametrize("feature", UNCOVERED)
def test_a_feature_that_is_not_covered_costs_only_the_stages_that_it_changes(feature, tmp_path):
    parts, judged = UNCOVERED[feature]
    golden = truestep.capture(model_with(parts), tmp_path / "model.h5", steps=20, samples=3)
    assert {name for names in golden.uncovered.values() for name in names} == {feature}
    assert [stage for stage in golden.stages if stage in MODEL_STAGES] == judged.split()
    variants = [word for stage in judged.split() for word in ("--variant", f"{stage}/*")]
    reply = cli("verify", tmp_path / "model.h5", "--device", "emu32", *variants)
    assert reply.status == 0, reply.text
    assert {run["variant"].split("/")[0] for run in reply.json["runs"]} == set(judged.split())
    refused = cli("rollout", tmp_path / "model.h5", "--device", "emu32")
    assert refused.status == 2
    assert feature in refused.text


def uncovered_with(model, own, usual=None):
    version, fields, defaults = compiled.describe(model)
    later = [
        {name: lambda values=values: np.array(values) for name, values in side.items()} for side in (own, usual or {})
    ]
    return {
        name
        for names in _core.step_model((version, fields | later[0], defaults | later[1]))[1].values()
        for name in names
    }


def test_a_field_of_a_later_release_is_refused_by_name_unless_it_is_at_its_default():
    model = model_with({})
    usual = {"geom_grip": [[0.5, 1.0]] * 4, "opt_drag": 0.0, "nrope": np.int32(0)}
    assert uncovered_with(model, usual | {"geom_grip": [[0.5, 1.0]] * model.ngeom}, usual) == set()
    assert uncovered_with(model, {"geom_grip": [[0.5, 1.0], [0.5, 2.0]]}, usual) == {"the field geom_grip"}
    assert uncovered_with(model, {"opt_drag": 0.1, "nrope": np.int32(2)}, usual) == {
        "the field opt_drag",
        "the field nrope",
    }
    assert uncovered_with(model, {"opt_enableflags": np.int32(1 << 12)}) == {"bit 12 of opt_enableflags"}
    assert uncovered_with(model, {"opt_integrator": np.int32(9)}) == {"the value 9 of opt_integrator"}


def test_a_spec_is_taken_and_left_as_it_is():
    spec = mujoco.MjSpec.from_string(xml_with({}))
    spec.body("ball").pos[2] = 3
    golden = truestep.load(spec, steps=1, samples=1)
    assert golden["dynamics"].truth["xpos"][0, golden.compiled.body("ball").id, 2] == 3


@pytest.mark.parametrize(
    ("field", "value"),
    [("geom_pos", 0.05), ("geom_quat", 0.5), ("body_ipos", 0.05), ("geom_size", 0.15), ("geom_contype", 2)],
)
def test_a_change_that_mujoco_would_ignore_is_refused(field, value):
    model = model_with({})
    getattr(model, field)[(model.body if field.startswith("body") else model.geom)("ball").id] = value
    with pytest.raises(truestep.InputError, match=f"{field}.* was changed.*mj_setConst"):
        truestep.load(model, steps=1, samples=1)
    if VERSION >= (4, 2) and field != "body_ipos":
        mujoco.mj_setConst(model, mujoco.MjData(model))
        assert max(disagreement(model).values()) <= AGREEMENT


def test_an_unknown_cone_is_refused_by_name():
    model = model_with({})
    model.opt.cone = 2
    with pytest.raises(truestep.InputError, match=r"opt\.cone is 2"):
        truestep.load(model, steps=1, samples=1)


def test_a_model_that_mujoco_cannot_run_is_bad_input():
    model = model_with({})
    model.opt.solver = 9
    with pytest.raises(truestep.InputError, match="MuJoCo cannot run it"):
        truestep.load(model, steps=1, samples=1)


def noslip_of(model, data):
    """The inputs of the stage, from MuJoCo's solve without no-slip, and MuJoCo's forces with it."""
    sweeps = model.opt.noslip_iterations
    model.opt.noslip_iterations = 0
    mujoco.mj_forward(model, data)
    primal = data.efc_force.copy()
    model.opt.noslip_iterations = sweeps
    mujoco.mj_forward(model, data)
    J = data.efc_J.reshape(data.nefc, model.nv).copy()
    M = np.zeros((model.nv, model.nv))
    mujoco.mju_sym2dense(M, data.M, model.M_rownnz, model.M_rowadr, model.M_colind)
    inputs = arrays_of(model, data) | {"efc_J": J, "efc_A": J @ np.linalg.solve(M, J.T), "efc_force_primal": primal}
    inputs |= {
        "efc_b": J @ data.qacc_smooth - data.efc_aref,
        "tree_inertia": np.bincount(model.dof_treeid, M.diagonal()),
    }
    islands = not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_ISLAND
    settings = {"noslip_iterations": sweeps, "noslip_tolerance": model.opt.noslip_tolerance, "islands": int(islands)}
    settings["meaninertia"] = M.trace() / model.nv if VERSION >= (3, 17) else model.stat.meaninertia
    return inputs | {name: np.array(value) for name, value in settings.items()}, data.efc_force.copy()


@pytest.mark.parametrize("flag", ["", 'island="disable"'])
def test_no_slip_ends_with_mujocos_forces_under_this_dialect_alone(flag):
    heavy = '<body pos="3 0 .29"><freejoint/><geom size=".3" condim="6" density="9000"/></body>'
    option = 'cone="elliptic" noslip_iterations="30" noslip_tolerance="1e-4" tolerance="0"'
    model = model_with({"option": option, "flag": flag, "bodies": heavy})
    problems = [noslip_of(model, data) for data in states(model)]
    for dialect, agrees in ((DIALECT, True), (OTHER_DIALECT, False)):
        worst = max(
            difference(reference("noslip", given, dialect=dialect)["efc_force"], force) for given, force in problems
        )
        assert (worst < 1e-9) == agrees, worst


SLEEPERS = """<mujoco><option><flag sleep="enable"/></option><worldbody><geom type="plane" size="0 0 1"/>
<body name="finger" mocap="true" pos="2 0 .5"><geom size=".1"/></body>
<body pos="0 0 .0999" sleep="init"><freejoint/><geom size=".1"/></body>
<body pos="1 0 .3"><freejoint/><geom size=".1"/></body></worldbody></mujoco>"""


def test_a_tree_that_starts_asleep_stays_where_it_is(tmp_path):
    golden = truestep.capture(mujoco.MjModel.from_xml_string(SLEEPERS), tmp_path / "model.h5", steps=5, samples=2)
    assert (golden.start["tree_asleep"] >= 0).tolist() == [True, False]
    rollout = cli("rollout", tmp_path / "model.h5", "--device", "emu32", "--steps", 20, "--rows", 1)
    assert rollout.status == 0, "the sleeping ball's contact would need four rows\n" + rollout.text


def test_under_a_tolerance_of_0_a_tree_rests_if_it_stands_still():
    still = '<body pos="3 0 1"><joint/><geom size=".1"/></body>'
    model = model_with({"flag": 'sleep="enable"', "option": 'sleep_tolerance="0"', "bodies": still})
    data = mujoco.MjData(model)
    data.qvel[:-1] = 1
    inputs = {name: values[:1] for name, values in truestep.load(model, steps=1, samples=1)["integrate"].inputs.items()}
    inputs |= {name: np.float32([getattr(data, name)]) for name in ("qvel", "qfrc_applied", "xfrc_applied")}
    mujoco.mj_step(model, data)
    assert data.tree_asleep.tolist() == [-11, -11, -11, -10]
    for outputs in (truestep.reference("integrate", inputs), truestep.run("integrate/warp", inputs)):
        assert outputs["tree_asleep_next"][0].tolist() == data.tree_asleep.tolist()


def test_a_mocap_body_wakes_what_it_touches():
    model = mujoco.MjModel.from_xml_string(SLEEPERS)
    data = mujoco.MjData(model)
    asleep = data.tree_asleep.copy()
    data.mocap_pos[0] = 0, 0, 0.28
    mujoco.mj_forward(model, data)
    assert asleep[0] >= 0 > data.tree_asleep[0]
    given = arrays_of(model, data) | {"tree_asleep": asleep}
    ours = reference("rows", given)
    assert ours["tree_island"][0] >= 0
    assert ours["nefc"] == data.nefc
    inputs = {name: given[name][None] for name in _core.fields("rows")[0] if name in given and given[name].size > 0}
    assert truestep.run("rows/warp", inputs)["nefc"] == data.nefc
