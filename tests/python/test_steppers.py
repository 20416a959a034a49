"""Our kernels, the reference, a dump and an engine in Python, under one rollout, one bisect and one benchmark."""

import numpy as np
import pytest
import truestep
from support import ROOT, cli
from truestep import _core
from truestep.adapters import Engine, shadow
from truestep.adapters.engine import dense_mass

# Its dialect has one constant scale for the solve's tolerance, which keeps the engine below short.
GOLDEN = ROOT / "tests/formats/1/goldens/scenes/drop.h5"
PLAIN = "dynamics/serial mass-factor/serial mass-solve/serial collision/serial contact-sort/global-insertion "
PLAIN += "rows/serial solve/graph integrate/serial"
RUN = ["--device", "emu32", "--steps", 30, "--worlds", 4]


class Plain(Engine):
    """The pipeline `plain`, wired in Python. It keeps all that it has shown."""

    name, version = "Plain", "1"

    def __init__(self):
        golden = truestep.load(GOLDEN)
        super().__init__(truestep.Golden(**vars(golden) | {"model": ROOT / "tests/formats/1/cases/drop.xml"}))

    def reset(self, state):
        self.state, self.shown = state, []

    def run_solve(self, scratch, inputs):
        return inputs, truestep.run("solve/graph", inputs)

    def step(self, ctrl):
        settings = {name: np.resize(values, len(ctrl)) for name, values in self.start.items() if values.ndim == 0}
        arrays = self.with_model(settings | self.state | {"ctrl": ctrl}, len(ctrl))
        calls = {}
        for variant in PLAIN.split():
            stage = variant.split("/")[0]
            own = {"y": arrays.get("qfrc_smooth")} if stage == "mass-solve" else {}
            own |= {"M": dense_mass(self.model, arrays["M"])} if stage == "solve" else {}
            inputs = {name: values for name, values in (arrays | own).items() if name in _core.fields(stage)[0]}
            inputs = self.pass_on(stage, inputs)
            outputs = truestep.run(variant, inputs)
            for name in ("ncon", "nefc"):
                outputs |= self.in_full(outputs, name) if name in outputs else {}
            calls[stage] = inputs, outputs
            arrays |= outputs | {"qacc_smooth": outputs.get("x", arrays.get("qacc_smooth", arrays["qvel"]))}
        self.state = {name: arrays[f"{name}_next"] for name in ("qpos", "qvel", "tree_asleep")}
        self.state["qacc_warmstart"] = arrays["qacc"]
        self.shown.append(calls)
        return calls

    def pass_on(self, stage, inputs):
        return inputs

    @staticmethod
    def in_full(outputs, count):
        """What lies past a count is poison, which the next stage's validation need not see."""
        counted = [name for name in outputs if name.startswith("contact_" if count == "ncon" else "efc_")]
        unused = {name: np.arange(outputs[name].shape[1]) >= outputs[count][:, None] for name in counted}
        return {
            name: np.where(unused[name].reshape(*unused[name].shape, *[1] * (outputs[name].ndim - 2)), 0, outputs[name])
            for name in counted
        }


class Leaky(Plain):
    """Every stage is right, but a little of the velocity is lost between two steps."""

    def step(self, ctrl):
        calls = super().step(ctrl)
        self.state["qvel"] = self.state["qvel"] * np.float32(0.999)
        return calls


def verdicts(results):
    return {result["check"]: result["verdict"] for result in results}


def write_rollout(path, engine):
    def joined(parts):
        shape = np.max([part.shape for part in parts], axis=0)
        return np.concatenate([np.pad(part, [(0, more) for more in shape - part.shape]) for part in parts])

    stages = {
        stage: tuple(
            {name: joined([calls[stage][side][name] for calls in engine.shown]) for name in first[side]}
            for side in (0, 1)
        )
        for stage, first in engine.shown[0].items()
    }
    step, world = np.divmod(np.arange(4 * len(engine.shown)), 4)
    truestep.write_dump(path, stages, step=step, world=world)
    return f"dump:{path}"


@pytest.fixture(scope="module")
def shadowed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shadowed")
    assert cli("rollout", GOLDEN, *RUN, "--pipeline", "plain", "--record", folder / "ours.h5").status == 0
    engine = Plain()
    return engine, shadow(engine, 30, worlds=4, against=folder / "ours.h5", record=folder / "engine.h5"), folder


def test_an_engine_in_python_gets_the_start_the_controls_and_the_checks_of_a_rollout(shadowed):
    found = shadowed[1]
    found.require()
    checks = verdicts(found.report.results)
    assert [checks[name] for name in ("against", "envelope", "continuity", "gate-polished", "tail")] == ["pass"] * 5
    assert checks["bias"] == "skipped"


def test_the_envelope_catches_what_happens_between_an_engines_stages(shadowed, tmp_path):
    found = shadow(Leaky(), 30, worlds=4, record=tmp_path / "leaky.h5")
    assert [failure["check"] for failure in found.report.failures] == ["continuity", "envelope"]
    sides = ["--good", f"trace:{shadowed[2] / 'engine.h5'}", "--bad", f"trace:{tmp_path / 'leaky.h5'}"]
    parted = cli("bisect", GOLDEN, "--device", "emu32", *sides)
    assert (parted.status, parted.json["step"], parted.json["stage"]) == (1, 1, "dynamics"), parted.text


def changing(stage, name, change, step=2):
    class Changing(Plain):
        def pass_on(self, own, inputs):
            due = own == stage and len(self.shown) == step
            return inputs | {name: change(inputs.get(name, inputs.get("qvel")))} if due else inputs

    return Changing()


def next_float(values):
    return np.nextafter(values, np.float32(np.inf))


@pytest.mark.parametrize(
    ("stage", "name", "change", "origin"),
    [
        ("dynamics", "qvel", next_float, "the step before ended with"),
        ("dynamics", "qpos", lambda qpos: qpos * np.float32(1.00001), "the step before ended with"),
        ("dynamics", "ctrl", np.zeros_like, "the step was given"),
        ("dynamics", "qfrc_applied", np.ones_like, "the start has"),
        ("collision", "geom_xpos", next_float, "dynamics gave"),
        ("rows", "contact_dist", lambda dist: dist / 2, "collision gave"),
        ("solve", "M", lambda mass: 2 * mass, "dynamics gave"),
        ("solve", "efc_aref", lambda aref: aref + 1, "rows gave"),
        ("integrate", "qacc", np.zeros_like, "solve gave"),
        ("integrate", "qfrc_constraint", lambda force: force + 1, "solve gave"),
    ],
)
def test_a_right_stage_on_inputs_that_it_was_not_given_fails_in_a_single_world(stage, name, change, origin):
    found = shadow(changing(stage, name, change), 4, state={"qpos": pressed_to_the_floor()})
    assert [(one["check"], one["step"], one["world"]) for one in found.report.failures] == [("continuity", 2, 0)]
    assert f"{stage} takes {name}" in str(found)
    assert origin in str(found)


def pressed_to_the_floor():
    golden = truestep.load(GOLDEN)
    return golden["dynamics"].inputs["qpos"][golden["rows"].truth["nefc"].argmax()]


@pytest.mark.parametrize(
    ("stage", "name", "change"),
    [("solve", "qacc_warmstart", np.zeros_like), ("dynamics", "qpos", lambda qpos: qpos * np.float32(1 + 2**-22))],
)
def test_an_engine_may_choose_its_warm_start_and_normalise_again(stage, name, change):
    shadow(changing(stage, name, change), 4).require()


def test_stages_that_an_engine_does_not_show_are_named_and_can_be_required():
    engine = Plain()
    whole = engine.step
    engine.step = lambda ctrl: {"dynamics": whole(ctrl)["dynamics"]}
    found = shadow(engine, 2, require=["dynamics"])
    found.require()
    assert "does not show mass-factor, mass-solve, collision, contact-sort, rows, solve, integrate" in str(found)
    assert [(gap["stage"], gap["what"]) for gap in shadow(engine, 2, require=["solve"]).report.gaps] == [
        ("solve", "stage")
    ]
    with pytest.raises(truestep.InputError, match="'slove' is none of"):
        shadow(engine, 2, require=["slove"])


def test_a_solve_that_gives_nan_is_placed_and_explained(tmp_path):
    engine = Plain()
    honest = engine.step

    def step(ctrl):
        calls = honest(ctrl)
        if len(engine.shown) == 3:
            calls["solve"][1]["qacc"] = np.full_like(calls["solve"][1]["qacc"], np.nan)
        return calls

    engine.step = step
    found = shadow(engine, 5, state={"qpos": pressed_to_the_floor()}, reproducers=tmp_path)
    assert (found.report.outcome, found.non_finite.stage, found.non_finite.step) == ("fail", "solve", 2)
    assert "float32 could have done better" in found.non_finite.reason
    assert cli("check", found.non_finite.reproducer).status == 1


def test_a_state_is_taken_whole_or_refused_by_name():
    engine = Plain()
    speeds = np.arange(14.0).reshape(2, 7) / 10
    shadow(engine, 1, worlds=2, state={"qvel": speeds}).require()
    assert np.array_equal(engine.shown[0]["dynamics"][0]["qvel"], speeds.astype(np.float32))
    for state, cause in (({"qvl": speeds}, "'qvl' is none of"), ({"qpos": speeds}, "qpos has the shape")):
        with pytest.raises(truestep.InputError, match=cause):
            shadow(engine, 1, worlds=2, state=state)


def test_a_dump_is_rolled_out_bisected_and_held_to_a_trace(shadowed, tmp_path):
    engine, _, folder = shadowed
    dump = write_rollout(tmp_path / "right.h5", engine)
    played = cli("rollout", GOLDEN, "--steps", 30, "--pipeline", dump, "--against", f"trace:{folder / 'ours.h5'}")
    assert played.status == 0, played.text
    assert [verdicts(played.json["results"])[check] for check in ("against", "envelope")] == ["pass", "pass"]
    assert "the dump has 30 steps" in cli("rollout", GOLDEN, "--pipeline", dump).text
    for good, bad in (("plain", dump), (dump, "plain")):
        same = cli("bisect", GOLDEN, "--device", "emu32", "--good", good, "--bad", bad)
        assert (same.status, same.json["cause"]) == (0, "none"), same.text

    engine.shown[17]["dynamics"][1]["qfrc_bias"][2, 6] += 0.01
    wrong = write_rollout(tmp_path / "wrong.h5", engine)
    played = cli("rollout", GOLDEN, "--steps", 30, "--pipeline", wrong)
    failures = [one for one in played.json["results"] if one["verdict"] == "fail"]
    assert (played.status, failures[0]["check"], failures[0]["step"], failures[0]["world"]) == (1, "bound-bias", 17, 2)
    found = cli("bisect", GOLDEN, "--device", "emu32", "--good", "plain", "--bad", wrong, "-o", tmp_path / "small.h5")
    assert [found.json[key] for key in ("cause", "stage", "step", "world")] == ["fault", "dynamics", 17, 2]
    assert cli("check", tmp_path / "small.h5").status == 1


def test_the_envelope_says_nothing_of_a_dump_of_another_start(tmp_path):
    engine = Plain()
    shadow(engine, 10, worlds=4, seed=5)
    dump = write_rollout(tmp_path / "other.h5", engine)
    played = cli("rollout", GOLDEN, "--steps", 10, "--pipeline", dump)
    assert (played.status, verdicts(played.json["results"])["envelope"]) == (0, "skipped"), played.text
    assert "a start or controls of its own" in played.text
    parted = cli("bisect", GOLDEN, "--device", "emu32", "--good", dump, "--bad", "plain")
    assert (parted.status, "another start or other controls" in parted.text) == (2, True), parted.text


def test_a_dump_of_another_model_is_refused_and_one_whose_state_jumps_fails(tmp_path):
    engine = Leaky()
    shadow(engine, 3, worlds=4, seed=5)
    dump = write_rollout(tmp_path / "leaky.h5", engine)
    played = cli("rollout", GOLDEN, "--steps", 3, "--pipeline", dump)
    assert (played.status, verdicts(played.json["results"])["continuity"]) == (1, "fail"), played.text
    for command in (["rollout", "humanoid", "--pipeline"], ["bisect", "humanoid", "--good", "reference", "--bad"]):
        refused = cli(*command, dump, "--steps", 3)
        assert (refused.status, "leaky.h5 is of another model than humanoid" in refused.text) == (2, True), refused.text


def test_the_good_side_may_find_more_contacts_than_the_bad_side(tmp_path):
    options = "--device=emu32", "--steps=8", "--worlds=1", "--fail-on=fault"
    reply = cli("bisect", "crockery", *options, "--good=reference", "--bad=fast", cwd=tmp_path)
    assert (reply.status, reply.json["cause"]) == (0, "rounding"), reply.text


@pytest.mark.parametrize("case", [GOLDEN, "dialects"])
def test_the_reference_is_a_pipeline(case, tmp_path):
    short = ["--device", "emu32", "--steps", 6, "--worlds", 3]
    rolled = cli("rollout", case, *short, "--pipeline", "reference")
    assert (rolled.status, verdicts(rolled.json["results"])["envelope"]) == (0, "pass"), rolled.text
    sides = ["bisect", case, *short, "--good", "reference", "--bad", "fast", "-o", tmp_path / "small.h5"]
    honest = cli(*sides, "--fail-on", "fault")
    assert (honest.status, honest.json["cause"]) == (0, "rounding"), honest.text
    nudged = cli(*sides, "--fault", "nudge:stage=integrate:output=qvel_next:entry=2:world=1:step=4:by=0.01")
    assert [nudged.json[key] for key in ("cause", "stage", "step", "world")] == ["fault", "integrate", 4, 1]


def test_the_benchmark_times_any_stepper():
    pipelines = ["--pipeline", "reference", "--pipeline", "fast"]
    timed = cli("bench", "step", GOLDEN, "--device", "emu32", "--worlds", 2, "--repeats", 3, *pipelines)
    assert [entry["variant"] for entry in timed.json["timings"] if entry["mean_us"] > 0] == [
        "step/reference",
        "step/fast",
    ]
