"""`truestep explain`, on models and on recordings."""

import re
import shlex

import h5py
import mujoco
import numpy as np
import pytest
from blow_ups import STIFF, arm, at, record
from support import ROOT, cli


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def explain(what, *options):
    return cli("explain", what, *options, "--device", "emu32")


def found_in(reply):
    assert reply.status == 1 and reply.json["outcome"] == "fail", reply.text
    return reply.json["cause"], set(reply.json["names"])


UNSTABLE = {
    "lift": {"kv": 30},
    "elbow": {"elbow": 'stiffness="5000"'},
    "cord": {"cord": 'damping="5"'},
    "crate": {"crate": 'solref="-1e3 -1e6"', "height": 0.1995},
}


@pytest.mark.parametrize("part", UNSTABLE)
def test_an_unstable_model_is_named_by_its_part_in_a_run_and_in_a_recording(part, tmp_path):
    model = arm(tmp_path, **UNSTABLE[part])
    for reply in (explain(model, "--worlds", 2), explain(record(model))):
        cause, names = found_in(reply)
        assert cause == "unstable-model" and part in names and part in reply.json["explanation"]["cures"][0]


def peak_speed(model):
    data, speeds = mujoco.MjData(model), []
    data.qvel = 0.05
    for _ in range(round(1 / model.opt.timestep)):
        mujoco.mj_step(model, data)
        speeds.append(abs(data.qvel).max())
    return max(speeds)


def test_the_growth_is_that_of_the_formula_and_each_cure_works_in_mujoco(tmp_path):
    path = arm(tmp_path, kv=30)
    found = explain(path, "--worlds", 1).json["explanation"]
    model = mujoco.MjModel.from_xml_path(str(path))
    # Euler multiplies the velocity by 1 − h·kv/I, with the dampers in I.
    data, mass = mujoco.MjData(model), np.zeros((model.nv, model.nv))
    mujoco.mj_forward(model, data)
    mujoco.mj_fullM(model, data, mass)
    weight = np.linalg.inv(mass + 0.004 * np.diag(model.dof_damping))[0, 0]
    assert found["growth"] == pytest.approx(0.004 * 30 * weight - 1, rel=0.05) and found["step"] == 0
    assert peak_speed(model) > 1000 and len(found["cures"]) == 4
    for cure in found["cures"]:
        value = re.search(r"(?:at|of) ([\d.e-]+)", cure)
        changes = {
            "kv": value and {"kv": value[1]},
            "the integrator": {"kv": 30, "option": f'integrator="{cure.split()[-1]}"'},
            "a timestep": {"kv": 30},
            "an armature": value and {"kv": 30, "shoulder": f'armature="{value[1]}"'},
        }
        (kind,) = (kind for kind in changes if cure.startswith(kind))
        cured = mujoco.MjModel.from_xml_path(str(arm(tmp_path, "cured", **changes[kind])))
        cured.opt.timestep = float(value[1]) if kind == "a timestep" else 0.004
        assert peak_speed(cured) < 30, cure


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (at(40, "ctrl", 1, 1e9), "bend"),
        (at(40, "qfrc_applied", 1, np.nan), "elbow"),
        (at(40, "qfrc_applied", 0, 3e4), "shoulder"),
        (at(40, "xfrc_applied", (3, 2), np.inf), "crate"),
        (at(40, "xfrc_applied", (2, 2), 5e4), "lower"),
        (at(40, "qvel", 1, np.nan), "elbow"),
        (at(40, "qvel", 0, 2e4), "shoulder"),
        (at(40, "qpos", 0, 5e4), "shoulder"),
    ],
)
def test_a_bad_input_is_found_in_its_step(change, name, tmp_path):
    reply = explain(record(arm(tmp_path), change))
    cause, names = found_in(reply)
    assert (cause, reply.json["step"], reply.json["world"]) == ("bad-input", 40, 7) and name in names


@pytest.mark.parametrize(
    ("changes", "entry"),
    [
        ({"body_mass": (2, 0), "body_inertia": (2, 0)}, "body_mass[2], of body 'lower'"),
        ({"opt_gravity": (2, 2e4)}, "opt_gravity[2]"),
    ],
)
def test_a_parameter_that_no_step_can_take_is_a_bad_input(changes, entry, tmp_path):
    def change(model):
        for name, (index, value) in changes.items():
            (model.opt.gravity if name == "opt_gravity" else getattr(model, name))[index] = value

    reply = explain(record(arm(tmp_path), of_model=change))
    assert found_in(reply)[0] == "bad-input" and entry in reply.text


def test_a_gain_of_the_wrong_sign_is_offered_nothing_that_only_delays_it(tmp_path):
    found = explain(
        arm(
            tmp_path,
            rest='<actuator><general name="push" joint="elbow" biastype="affine" biasprm="0 0 0.5"/></actuator>',
        )
    )
    assert found.json["explanation"]["cures"] == [
        "kv of actuator 'push' on joint 'elbow' at 0, in place of -0.5, which has the wrong sign"
    ]


def test_an_activation_that_runs_away_behind_a_clamp_is_found(tmp_path):
    lagging = (
        '<general name="lag" joint="elbow" dyntype="filter" dynprm="{}" ctrlrange="-1 1" forcerange="-0.01 0.01"/>'
    )
    reply = explain(arm(tmp_path, rest=f"<actuator>{lagging.format(0.001)}</actuator>"), "--worlds", 1)
    assert found_in(reply) == ("unstable-model", {"lag"}) and reply.json["explanation"]["growth"] == pytest.approx(3)
    assert "the time constant of actuator 'lag' at 0.004" in reply.text
    assert explain(arm(tmp_path, rest=f"<actuator>{lagging.format(0.004)}</actuator>"), "--worlds", 1).status == 0


def test_a_keyframe_may_have_the_bad_input(tmp_path):
    model = arm(tmp_path, rest='<keyframe><key ctrl="0 nan"/></keyframe>')
    assert found_in(explain(model)) == ("bad-input", {"bend", "elbow"})


def test_a_deep_contact_is_found_after_a_reset_a_fast_body_and_a_start(tmp_path):
    model = arm(tmp_path, crate=STIFF)
    reset = explain(record(model, at(40, "qpos", 4, -0.1)))
    assert found_in(reset) == ("deep-contact", {"floor", "crate"}) and reset.json["step"] == 40
    assert "A reset put" in reset.text and "300 mm" in reset.text
    fast = explain(record(arm(tmp_path, crate=STIFF, height=0.6), at(4, "qvel", 4, -90)))
    assert found_in(fast) == ("deep-contact", {"floor", "crate"}) and "A fast body" in fast.text
    assert found_in(explain(arm(tmp_path, crate=STIFF, height=0.1))) == ("deep-contact", {"floor", "crate"})


def test_a_harmless_deep_contact_does_not_take_the_blame(tmp_path):
    assert explain(arm(tmp_path, height=0.05), "--steps", 50).status == 0
    assert found_in(explain(arm(tmp_path, height=0.05, kv=30)))[0] == "unstable-model"


@pytest.mark.parametrize(("option", "buffer"), [("--rows", "njmax"), ("--contacts", "nconmax")])
def test_a_buffer_is_told_the_least_size_with_which_the_run_passes(option, buffer):
    run = ("quadruped", "--steps", 120, "--worlds", 2, option)
    reply = explain(*run, 2)
    needed = reply.json["explanation"]["needed"]
    assert found_in(reply)[0] == "capacity" and reply.json["explanation"]["buffer"] == buffer
    assert explain(*run, needed).status == 0 and explain(*run, needed - 1).status == 1


def test_a_buffer_whose_size_was_not_chosen_is_no_cause(tmp_path):
    crates = "".join(f'<body pos="{i} 0 0.11"><freejoint/><geom type="box" size=".1 .1 .1"/></body>' for i in range(14))
    (tmp_path / "crates.xml").write_text(
        f'<mujoco><worldbody><geom type="plane" size="1 1 1"/>{crates}</worldbody></mujoco>'
    )
    assert explain("crates.xml", "--steps", 40, "--worlds", 1).status == 0


def test_a_solve_beyond_float32_is_named_by_its_contact_or_its_masses(tmp_path):
    cause, names = found_in(explain("ice_mu_1e-4", "--steps", 100, "--worlds", 1))
    assert cause == "beyond-float32" and "ice" in names
    heavy = arm(tmp_path, lower='mass="1e10"')
    heavy.write_text(heavy.read_text().replace('<body name="lower" pos="0.2 0 0">', '<body name="lower">'))
    cause, names = found_in(explain(heavy, "--steps", 20, "--worlds", 1))
    assert cause == "beyond-float32" and {"upper", "lower"} <= names


@pytest.mark.parametrize(
    ("fault", "stage", "step"),
    [
        ("lost-armature", "dynamics", 0),
        ("nudge:stage=rows:output=efc_aref:world=1:step=101:by=1e6", "rows", 101),
        ("nudge:stage=integrate:output=qvel_next:world=5:step=13:by=1e-3", "integrate", 13),
    ],
)
def test_a_fault_is_found_in_its_first_step_with_a_reproducer(fault, stage, step):
    reply = explain("quadruped", "--fault", fault)
    found = reply.json["explanation"]
    assert (found_in(reply)[0], found["stage"], found["step"]) == ("fault", stage, step) and found["names"]
    assert cli("check", found["reproducer"]).status == cli(*shlex.split(found["repeat"])[1:]).status == 1


def test_a_recorded_step_that_leaves_the_truth_is_a_fault_though_the_truth_blows_up_after_it(tmp_path):
    reply = explain(record(arm(tmp_path), after=at(40, "qvel", 0, 900)))
    assert found_in(reply) == ("fault", {"shoulder"}) and (reply.json["step"], reply.json["stage"]) == (40, "integrate")


@pytest.mark.parametrize("factor", [1.003, 1.05])
def test_an_engine_that_gains_a_little_in_every_step_is_at_fault(factor, tmp_path):
    def gain(_, data):
        data.qvel[7] *= factor

    model = arm(tmp_path, option='gravity="0 0 0"', height=2)
    reply = explain(record(model, at(0, "qvel", slice(5, 8), (0, 0, 500)), gain))
    assert found_in(reply) == ("fault", {"crate"}) and "makes most of the speed" in reply.text


def test_a_position_that_the_step_has_lost_is_a_fault(tmp_path):
    reply = explain(record(arm(tmp_path), after=at(40, "qpos", 4, np.nan)))
    assert found_in(reply) == ("fault", {"crate"}) and "qpos_next[4]" in reply.text


@pytest.mark.parametrize("case", ["quadruped", "hand", "snake_32dof", "mass_ratio_1e6", "workshop"])
def test_a_sound_run_gets_no_cause(case):
    reply = explain(case, "--steps", 120, "--worlds", 1)
    assert (reply.status, reply.json["cause"], reply.json["names"]) == (0, "none", []), reply.text


def test_a_world_that_is_really_fast_gets_no_cause(tmp_path):
    falling = arm(tmp_path, option='gravity="0 0 100"')
    driven = arm(tmp_path, "driven", shoulder='armature="100"')
    driven.write_text(driven.read_text().replace('gear="0.1"', 'gear="60" ctrlrange="-1 1"'))
    for path in (record(falling), record(driven, at(0, "ctrl", 1, 1))):
        reply = explain(path)
        assert (reply.status, reply.json["cause"]) == (0, "none") and "really that fast" in reply.text
    assert explain(falling, "--steps", 300, "--worlds", 1).status == 0


def test_a_recording_runs_again_under_a_pipeline(tmp_path):
    reply = explain(record(arm(tmp_path, kv=30)), "--pipeline", "plain")
    assert found_in(reply)[0] == "unstable-model" and "a run of plain" in reply.text


def test_a_model_that_the_reference_cannot_step_is_incomplete(tmp_path):
    path = record(arm(tmp_path, kv=30, option='integrator="Euler"'))
    with h5py.File(path, "a") as file:
        file.attrs["uncovered"] = "rows: flexes\n"
    reply = explain(path)
    assert (reply.status, reply.json["outcome"], reply.json["cause"]) == (
        2,
        "incomplete",
        "none",
    ) and "flexes" in reply.text


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("steps/qvel", np.zeros((2, 3)), "/steps/qvel should have the shape"),
        ("steps/qpos", None, "/steps/qpos should have"),
        ("model/body_mass", np.ones(9, "f"), "in its model, body_"),
        ("model/dof_jntid", np.full(8, 99, "i"), "dof_jntid[0]"),
        ("model/jnt_axis", None, "jnt_axis is missing"),
        ("start/iterations", None, "iterations is missing"),
        ("speed_limit", -1.0, "/speed_limit"),
    ],
)
def test_a_damaged_recording_is_refused_by_its_field(name, value, message, tmp_path):
    path = record(arm(tmp_path, kv=30))
    with h5py.File(path, "a") as file:
        del file[name]
        if value is not None:
            file[name] = value
    reply = explain(path)
    assert reply.status == 2 and str(path) in reply.text and message in reply.text


def test_what_does_not_go_with_a_recording_is_refused(tmp_path):
    path = record(arm(tmp_path, kv=30))
    before = path.read_bytes()
    assert "--steps is for a model" in explain(path, "--steps", 5).text
    assert "can only be lowered" in explain(path, "--speed-limit", 1e9).text
    assert "nan is not a number" in explain(path, "--speed-limit", "nan").text
    assert "an input of this run" in explain(path, "--html", path).text and path.read_bytes() == before
    with h5py.File(path, "a") as file:
        file.attrs["format_version"] = 2
    assert "use a newer truestep" in explain(path).text


def test_a_recording_of_format_1_opens_whole():
    found = explain(ROOT / "tests/formats/1/recording.h5").json
    assert (found["cause"], found["stage"], found["world"], found["explanation"]["check"]) == (
        "fault",
        "rows",
        2,
        "bound-aref",
    )


def test_its_result_is_merged_and_may_be_known(tmp_path):
    (tmp_path / "known.toml").write_text(
        '[[failure]]\ncase = "arm"\ncheck = "unstable-model"\nreason = "it is a test"\n'
    )
    assert explain(arm(tmp_path, kv=30), "--known", "known.toml").status == 0
    assert cli("explain", "arm.xml", "--html", "page.html").status == 1
    assert (tmp_path / "page.html").read_text().count('class="mark"') == 4
