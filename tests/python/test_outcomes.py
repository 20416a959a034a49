"""How a run ends: its exit status, its `outcome`, what it names as unjudged, and the headline of each report."""

import json
import shutil
import signal
import subprocess
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import truestep
from support import ROOT, cli, code_blocks, newton, solved, spoilt

COMMAND = truestep.prefix / "bin/truestep"
STATUSES = {"pass": 0, "fail": 1, "incomplete": 2}
EASY, SINGULAR = [[4, 0], [0, 1]], [[1, 1], [1, 1]]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def systems(singular, easy):
    """Some systems on which a right kernel flags a breakdown, and then some that it solves."""
    inputs = {"H": np.array([SINGULAR] * singular + [EASY] * easy, "f4"), "b": np.ones((singular + easy, 2), "f4")}
    x = np.array([[np.nan] * 2] * singular + [[0.25, 1]] * easy, "f4")
    return inputs, {"x": x, "breakdown": np.isnan(x[:, 0])}


def dump(name, call, stage="cholesky"):
    truestep.write_dump(f"{name}.h5", {stage: call})
    return f"{name}.h5"


def wrong_dump(name="wrong"):
    inputs, outputs = systems(0, 4)
    return dump(name, (inputs, spoilt(outputs, "x")))


def known(text, name="known.toml"):
    with open(name, "w") as file:
        file.write(text)
    return name


def gaps(content):
    return {part["what"] for part in content["unjudged"] if part["asked"] and "known" not in part}


def shards(count, *command):
    for number in range(1, count + 1):
        arguments = [*map(str, command), f"--shard={number}/{count}", f"--json={number}.json"]
        subprocess.run([COMMAND, *arguments], capture_output=True)
    return [f"{number}.json" for number in range(1, count + 1)]


@pytest.mark.parametrize("outcome", STATUSES)
def test_the_status_and_every_report_agree(outcome):
    path = wrong_dump() if outcome == "fail" else dump("mine", systems(3 if outcome == "incomplete" else 0, 1))
    reply = cli("check", path, "--html=a.html", "--markdown=a.md", "--junit=a.xml")
    assert (reply.status, reply.json["outcome"]) == (STATUSES[outcome], outcome)
    suite = ElementTree.parse("a.xml").find("testsuite")
    headline = suite.find(".//property[@name='headline']").get("value")
    assert headline.startswith(outcome.capitalize() + ": ")
    assert (suite.get("failures"), suite.get("errors")) == (
        str(int(outcome == "fail")),
        str(int(outcome == "incomplete")),
    )
    report = truestep.check_dump(path)
    assert (report.outcome, bool(report)) == (outcome, outcome == "pass")
    with open("a.html") as html, open("a.md") as markdown:
        assert all(headline in text for text in (reply.text, html.read(), markdown.read(), str(report)))
    assert all({"case", "stage", "variant", "what", "reason"} <= part.keys() for part in reply.json["unjudged"])


def test_an_output_that_cannot_be_judged_is_named():
    inputs, _ = solved()
    made = newton(inputs)
    report = truestep.check(
        "solve", inputs, {"qacc": made["qacc"], "qfrc_constraint": 100 - 7 * made["qfrc_constraint"]}
    )
    assert not report
    assert report.failures or gaps(report.json) == {"qfrc_constraint"}


def test_probes_are_named_in_a_dump_of_today_and_only_listed_in_one_of_the_first_release():
    old = cli("check", ROOT / "tests/formats/1/dump.h5")
    assert old.status == 0 and "alpha" in {part["what"] for part in old.json["unjudged"]}
    inputs, outputs = solved()
    assert truestep.check("solve", inputs, newton(inputs))
    reply = cli("check", dump("probed", (inputs, outputs | {"alpha": np.ones(len(inputs["M"]), "f4")}), "solve"))
    assert (reply.status, gaps(reply.json)) == (2, {"alpha"})


def test_the_sharp_bounds_hold_only_a_kernel_that_claims_them():
    inputs = truestep.load("workshop")["collision"].inputs
    outputs = truestep.run("collision/serial", inputs)
    assert truestep.check("collision", inputs, outputs, sharp=True)
    # Half a turn about the normal gives other tangents, which are as right.
    outputs["contact_frame"][..., 3:] *= -1
    assert truestep.check("collision", inputs, outputs)
    assert truestep.check("collision", inputs, outputs, sharp=True).failures
    reply = cli("check", dump("turned", (inputs, outputs), "collision"), "--sharp")
    assert reply.status == 1 and "turned.h5 --sharp" in reply.text


def test_an_array_that_is_no_output_is_only_listed():
    inputs, outputs = systems(0, 2)
    report = truestep.check("cholesky", inputs, outputs | {"microseconds": np.ones(2)})
    assert report and [part["what"] for part in report.unjudged] == ["microseconds"]


@pytest.mark.parametrize(("singular", "easy", "missing"), [(2, 2, set()), (3, 2, {"breakdowns"})])
def test_breakdowns_may_excuse_half_of_the_samples_and_no_more(singular, easy, missing):
    report = truestep.check("cholesky", *systems(singular, easy))
    assert not report.failures and gaps(report.json) == missing
    assert [part["what"] for part in report.unjudged] == ["breakdowns"]


def result_with(**counts):
    """The JSON of a run of 10 samples with these counts."""
    run = {"case": "a", "variant": "solve/mine", "precision": 32, "samples": 10, "beyond-float32": 0} | counts
    return {"schema": 1, "device": {"kind": "none", "name": ""}, "runs": [run], "results": []}


@pytest.mark.parametrize(
    ("counts", "status"),
    [
        ({"judged": 5, "unconverged": 5}, 0),
        ({"judged": 4, "unconverged": 6}, 2),
        ({"judged": 4, "unconverged": 3, "beyond-float32": 3, "breakdowns": 3}, 2),
        ({"judged": 1, "unconverged": 0, "beyond-float32": 9}, 0),
        ({"judged": 2, "unconverged": 8, "unexamined": 6}, 0),
        ({"judged": 2, "unconverged": 8, "unexamined": 5}, 2),
        ({"judged": 4, "unconverged": 6, "expected": "the manifest says so"}, 0),
    ],
)
def test_only_what_its_own_outputs_excuse_among_the_chosen_samples_counts_against_a_variant(counts, status):
    assert cli("report", known(json.dumps(result_with(**counts)), "run.json")).status == status


def test_early_stops_count_over_all_shards():
    def shard(number, stops):
        content = result_with(judged=10 - stops, unconverged=stops, early_stops=stops, tolerated_early_stops=1)
        content["shard"] = {"number": number, "count": 2, "command": "check"}
        return known(json.dumps(content), f"{number}.json")

    assert cli("report", shard(1, 1), shard(2, 0)).status == 0
    merged = cli("report", shard(1, 1), shard(2, 1))
    assert merged.status == 1 and [result["check"] for result in merged.json["results"]] == ["tail"]


def test_samples_beyond_float32_by_their_inputs_are_only_listed_while_their_outputs_are_finite():
    inputs, outputs = solved()
    stiff = np.flatnonzero(inputs["nefc"] > 0)[-1]
    inputs, outputs = ({name: values[[stiff] * 4] for name, values in side.items()} for side in (inputs, outputs))
    inputs["efc_D"][1:] *= np.float32(1e12)
    report = truestep.check("solve", inputs, outputs)
    assert report and report.judged == 1
    assert "beyond-float32" in {part["what"] for part in report.unjudged}
    for name, value in (("qacc", np.nan), ("qacc", np.inf), ("efc_force", np.nan)):
        broken = outputs[name].copy()
        broken[2, 0] = value
        assert not truestep.check("solve", inputs, outputs | {name: broken})


def test_a_gradient_has_to_be_finite_on_such_a_sample_too():
    inputs, _ = solved()
    outputs = newton(inputs)
    stiff = np.flatnonzero(inputs["nefc"] > 0)[-1]
    inputs["efc_D"] = spoilt(inputs, "efc_D", stiff, 1e12)["efc_D"]
    assert truestep.check("solve", inputs, outputs)
    assert gaps(truestep.check("solve", inputs, spoilt(outputs, "grad", stiff, np.nan)).json) == {"not-finite"}


def test_nan_past_a_count_is_padding():
    inputs, outputs = solved()
    past = np.arange(outputs["efc_force"].shape[1]) >= inputs["nefc"][:, None]
    assert past.any()
    assert truestep.check("solve", inputs, outputs | {"efc_force": np.where(past, np.nan, outputs["efc_force"])})


@pytest.mark.parametrize("matrix", [SINGULAR, [[1, 2], [2, 1]]])
def test_nan_needs_a_flag_even_where_the_matrix_has_no_factor(matrix):
    inputs, outputs = systems(1, 3)
    inputs["H"][0] = matrix
    assert truestep.check("cholesky", inputs, outputs)
    assert gaps(truestep.check("cholesky", inputs, {"x": outputs["x"]}).json) == {"not-finite"}


def test_a_manifest_expects_breakdowns_and_never_unflagged_nan():
    def kernel(flags):
        def run(inputs):
            x = truestep.run("cholesky/serial", {name: inputs[name] for name in "Hb"})["x"]
            broken = x.shape[1] == 32
            return {"x": x * np.nan if broken else x} | ({"breakdown": np.full(len(x), broken)} if flags else {})

        return run

    cases = ["humanoid", "snake_32dof"]
    flagged = truestep.check_kernel("cholesky", kernel(True), cases)
    assert flagged and "its manifest says beyond_float32" in str(flagged)
    assert gaps(truestep.check_kernel("cholesky", kernel(False), cases).json) == {"not-finite"}


def test_one_case_or_command_does_not_make_up_for_another():
    hopeless, easy = dump("hopeless", systems(2, 0)), dump("easy", systems(0, 50))
    assert {part["case"] for part in cli("check", hopeless, easy).json["unjudged"]} == {"hopeless"}
    for name, call in (("first", systems(2, 0)), ("second", systems(0, 50))):
        subprocess.run([COMMAND, "check", dump("same", call), f"--json={name}.json"], capture_output=True)
    merged = cli("report", "first.json", "second.json")
    assert merged.status == 2
    assert cli("report", known(json.dumps(merged.json), "merged.json")).json["unjudged"] == merged.json["unjudged"]


@pytest.mark.parametrize(("singular", "easy", "status"), [(4, 4, 0), (5, 3, 2), (1, 0, 2)])
def test_the_shards_of_a_check_end_as_the_whole_does(singular, easy, status):
    path = dump("mine", systems(singular, easy))
    whole, merged = cli("check", path), cli("report", *shards(2, "check", path))
    assert whole.status == merged.status == status
    assert whole.json["unjudged"] == merged.json["unjudged"]
    with open("1.json") as first:
        assert json.load(first)["outcome"] == "pass"


def test_a_named_case_that_is_skipped_is_incomplete_in_merged_shards_too():
    command = ("verify", "humanoid", "hand", "--variant=solve/static-all", "--device=emu32")
    whole, merged = cli(*command), cli("report", *shards(2, *command))
    assert whole.status == merged.status == 2
    assert gaps(whole.json) == gaps(merged.json) == {"samples"}


def test_a_missing_shard_is_incomplete_and_no_file_can_expect_that():
    first, _ = shards(2, "check", dump("mine", systems(0, 4)))
    reply = cli("report", first, "--junit=a.xml", "--known", known('[[unjudged]]\nwhat = "*"\nreason = "any"'))
    assert (reply.status, gaps(reply.json)) == (2, {"shard"})
    assert "shard 2/2" in ElementTree.parse("a.xml").find(".//error").get("message")


def test_an_interrupted_rollout_exits_130_and_is_incomplete():
    arguments = ["rollout", "settling", "--steps=100000000", "--worlds=1", "--device=emu32", "--json=cut.json"]
    with subprocess.Popen([COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        # The first line of progress shows that the run is under way.
        assert process.stderr.readline().startswith(b"rollout")
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == -signal.SIGINT
    with open("cut.json") as cut:
        assert json.load(cut)["outcome"] == "incomplete"
    reply = cli("report", "cut.json")
    assert reply.status == 2 and "interrupted" in gaps(reply.json)


def test_every_report_is_written_though_the_pipe_is_closed():
    arguments = ["check", wrong_dump(), "--json=a.json", "--html=a.html", "--markdown=a.md", "--junit=a.xml"]
    with subprocess.Popen([COMMAND, *arguments], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 1
    for name in ("a.json", "a.html", "a.md", "a.xml"):
        with open(name) as file:
            assert "fail" in file.read().lower()


KNOWN_X = '[[failure]]\ncase = "wrong"\ncheck = "bound-x"\nreason = "<b>x</b> is solved in half precision"\n'


def test_a_known_failure_is_reported_and_leaves_the_status():
    reply = cli("check", wrong_dump(), "--known", known(KNOWN_X), "--html=a.html", "--junit=a.xml")
    assert (reply.status, reply.json["outcome"]) == (0, "pass")
    assert "half precision" in reply.text and "1 known failure" in reply.text
    assert [(one["verdict"], one["check"]) for one in reply.json["results"] if "known" in one] == [("fail", "bound-x")]
    assert "half precision" in ElementTree.parse("a.xml").find(".//skipped").get("message")
    with open("a.html") as html:
        assert "&lt;b&gt;x&lt;/b&gt; is solved" in html.read()
    assert truestep.check_dump("wrong.h5", known="known.toml")


@pytest.mark.parametrize("other", ['case = "right"', 'check = "bound-L"', 'stage = "solve"', 'variant = "*/fast"'])
def test_an_entry_excuses_only_what_it_names(other):
    assert cli("check", wrong_dump(), "--known", known(f'[[failure]]\n{other}\nreason = "r"')).status == 1


def test_an_entry_of_one_kind_or_precision_does_not_excuse_the_other():
    assert cli("check", wrong_dump(), "--known", known(KNOWN_X + "precision = 64")).status == 1
    assert cli("check", wrong_dump(), "--known", known('[[unjudged]]\nwhat = "*"\nreason = "r"')).status == 1
    path = dump("mine", systems(3, 1))
    assert cli("check", path, "--known", known('[[failure]]\ncheck = "*"\nreason = "r"')).status == 2
    assert cli("check", path, "--known", known('[[unjudged]]\nwhat = "breakdowns"\nreason = "r"')).status == 0


def test_an_entry_that_matches_nothing_is_reported_if_its_part_ran():
    entries = known(KNOWN_X + '[[failure]]\nstage = "solve"\nreason = "it did not run"')
    reply = cli("check", dump("wrong", systems(0, 4)), "--known", entries)
    assert reply.status == 0 and "matches nothing: known.toml, line 1" in reply.text
    assert [entry["unmatched"] for entry in reply.json["known"]] == [True, False]


def test_known_entries_travel_with_their_shards_and_excuse_no_other_command():
    parts = shards(4, "check", wrong_dump(), "--known", known(KNOWN_X))
    with open("1.json") as first:
        assert [entry["unmatched"] for entry in json.load(first)["known"]] == [False]
    merged = cli("report", *parts)
    assert merged.status == 0 and [entry["matches"] for entry in merged.json["known"]] == [1]
    subprocess.run([COMMAND, "check", "wrong.h5", "--json=plain.json"], capture_output=True)
    assert cli("report", *parts, "plain.json").status == 1
    assert cli("report", *parts, "plain.json", "--known=known.toml").status == 0


def test_a_known_failure_of_a_variant_holds_in_verify_and_a_rollout_goes_on_past_it():
    entries = known('[[failure]]\nvariant = "cholesky/serial"\nreason = "planted"')
    verify = ("verify", "borders_n16", "--variant=cholesky/serial", "--fault=tf32-product", "--device=emu32")
    assert (cli(*verify).status, cli(*verify, "--known", entries).status) == (1, 0)
    rollout = ("rollout", "settling", "--steps=80", "--worlds=1", "--fault=old-velocity", "--device=emu32")
    stopped = cli(*rollout)
    assert stopped.status == 1 and "steps" in gaps(stopped.json)
    reply = cli(*rollout, "--known", known('[[failure]]\nstage = "integrate"\nreason = "planted"'))
    assert (reply.status, reply.json["rollout"]["steps"]) == (0, 80), reply.text


def test_a_bisect_of_outputs_that_cannot_be_judged_is_incomplete():
    inputs, outputs = systems(1, 3)
    sides = [
        dump(name, (inputs, {"x": x})) for name, x in (("good", np.nan_to_num(outputs["x"])), ("bad", outputs["x"]))
    ]
    reply = cli("bisect", "--good", sides[0], "--bad", sides[1], "--fail-on=fault")
    assert (reply.status, gaps(reply.json)) == (2, {"not-finite"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[failure]]\ncase = "a"', "line 1: the entry has no 'reason'"),
        ('[[failure]]\nreason = "r"', "line 1: the entry would match everything"),
        ('[[failure]]\ncase = "a"\nreason = " "', "line 3: 'reason' is empty"),
        ('[[failure]]\nchek = "a"', "did you mean 'check'"),
        ('[[failure]]\nwhat = "a"', "line 2: unknown key 'what'"),
        ('[[failures]]\ncase = "a"', "[[failure]] or [[unjudged]]"),
        ('[failure]\ncase = "a"', "in double brackets"),
        ('[[failure]]\nstage = "solv"', "did you mean 'solve'"),
        ('[[failure]]\nvariant = "fast"', "STAGE/NAME"),
        ('[[failure]]\ncase = ["a"]', "line 2: 'case' should be text in quotes"),
        ("[[failure]]\nprecision = 16", "32 or 64"),
        ("[[failure]]\ncase = a", "line 2"),
    ],
)
def test_a_bad_known_file_is_refused_before_any_work(text, cause):
    reply = cli("check", "absent.h5", "--known", known(text))
    assert reply.status == 2 and "known.toml: " in reply.text and cause in reply.text


def test_the_manuals_known_file_is_taken_also_as_windows_saves_it(tmp_path):
    (text,) = code_blocks("docs/outcomes.md", "toml")
    (tmp_path / "known.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert len(cli("check", dump("mine", systems(0, 1)), "--known=known.toml").json["known"]) == 2


def test_a_stage_that_lacks_a_feature_is_incomplete_only_if_it_was_asked_for_by_name():
    command = ("verify", "condims", "--device=emu32", "--variant=mass-solve/serial")
    by_glob, by_name = cli(*command, "--variant=dynamic?/serial"), cli(*command, "--variant=dynamics/serial")
    assert (by_glob.status, by_name.status) == (0, 2)
    assert all("adhesion of geoms" in reply.json["unjudged"][0]["what"] for reply in (by_glob, by_name))


def test_results_of_the_first_release_merge_with_todays():
    old = ROOT / "tests/formats/1/result.json"
    merged = cli("report", old, ROOT / "tests/formats/1/result-with-outcome.json")
    assert merged.status == 1 and gaps(merged.json) == {"not-finite"}
    assert [entry["matches"] for entry in merged.json["known"]] == [1]
    entries = known('[[failure]]\ncase = "rows_n3"\nreason = "planted"')
    assert cli("report", old, "--known", entries).status == 0


def test_a_golden_from_before_a_feature_was_covered_says_so_until_it_is_captured_again(tmp_path):
    golden = tmp_path / "goldens/scenes/condims.h5"
    golden.parent.mkdir(parents=True)
    shutil.copy(ROOT / "goldens/scenes/condims.h5", golden)
    shutil.copytree(ROOT / "cases/scenes", tmp_path / "cases/scenes")
    with h5py.File(golden, "r+") as file:
        file.attrs["uncovered"] += "collision: colliding cylinders\n"
    verify = ("verify", golden, "--variant=collision/s?rial", "--variant=mass-solve/serial", "--device=emu32")
    assert "before the step covered colliding cylinders" in cli(*verify).text
    assert "covers other features" in cli("regen", "condims", "--recapture", "--library", tmp_path).text
    assert "cylinders" not in cli(*verify).text
