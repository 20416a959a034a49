"""The manual's commands run, and its links and options exist."""

import re
import shlex
import shutil

import h5py
import numpy as np
import pytest
import truestep
from support import ROOT, cli, code_blocks, succeed

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]

# What is written for a GPU is cut down to the emulator's size.
SMALLER = {
    r"--steps \d{4,}": "--steps 20",
    "--worlds 8192": "--worlds 3",
    "--first-world 4711": "--first-world 2",
    "--device cuda": "--device emu32",
    "^verify$": "verify borders_n4",
    "bench cholesky": "bench cholesky --sizes 16",
    "--bad fast$": "--bad fast --steps 5",
    "--against plain$": "--against plain --steps 5",
    r"part-\*\.json": "part-1.json part-2.json",
}

# These build something first, and the tests of installing, of wheels, of plug-ins, of bundles and of engines run them.
NEEDS_A_BUILD = re.compile("^(test|build|bundle|wheel)|--plugin|cholesky/mine|engine:")


def commands_of(page):
    for line in "".join(code_blocks(page, "sh")).splitlines():
        found = re.match(r"(?:\./run|(?:bin/)?truestep) (.*?)(?: +#.*)?$", line)
        if found and not NEEDS_A_BUILD.search(found[1]):
            yield found[1]


def write_files_that_the_reader_has(page):
    shutil.copy(ROOT / "tests/formats/1/cases/drop.xml", "robot.xml")
    arrays = {"h5py": h5py, "H": np.diag([4.0, 1])[None], "b": np.ones((1, 2)), "x": np.array([[0.25, 1]])}
    exec(code_blocks("docs/dumps.md", "python")[0], arrays)
    for name in ("before.h5", "after.h5"):
        shutil.copy("mine.h5", name)
    for number in (1, 2) if page == "docs/ci.md" else ():
        succeed(
            truestep.prefix / "bin/truestep", "check", "mine.h5", f"--shard={number}/2", f"--json=part-{number}.json"
        )
    return arrays


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands_of(page))])
def test_the_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files_that_the_reader_has(page)
    for command in commands_of(page):
        for pattern, smaller in SMALLER.items():
            command = re.sub(pattern, smaller, command)
        reply = cli(*shlex.split(command))
        finds_something = (
            "--fault" in command and not command.startswith("reduce")
        ) or "--good plain --bad fast" in command
        if "--resources" in command and reply.status == 3:
            assert "GPU" in reply.text
        else:
            assert reply.status == int(finds_something), f"{command}\n{reply.text}"


def test_a_file_of_inputs_is_written_and_verified_as_the_manual_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code_blocks("docs/formats.md", "python")[0], write_files_that_the_reader_has("docs/formats.md"))
    assert cli("verify", "mine.h5").status == 0


def test_the_manifests_are_taken(tmp_path):
    (tmp_path / "cases").mkdir()
    for number, manifest in enumerate(code_blocks("docs/cases.md", "toml")):
        (tmp_path / f"cases/mine{number}.toml").write_text(manifest)
    listed = cli("list", "cases", "--library", tmp_path).json["cases"]
    assert [case["name"] for case in listed] == ["mine0", "mine1_n16", "mine1_n17"]


def test_the_failure_in_the_readme_is_what_its_command_prints():
    (shown,) = code_blocks("README.md", "text")
    assert shown in cli(*shown.split("repeat: truestep")[1].split()).text


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", (ROOT / page).read_text()):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], file


def test_the_manual_has_every_option():
    manual = "".join((ROOT / page).read_text() for page in PAGES)
    commands = set(re.findall(r"^truestep (\w+)", (ROOT / "docs/commands.md").read_text(), re.MULTILINE))
    options = {one for command in commands for one in re.findall(r"--[a-z][a-z-]+", cli(command, "--help").text)}
    assert len(options) > 30
    assert {option for option in options if option not in manual} == set()
