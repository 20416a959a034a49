"""No command overwrites what it should not, and its reports reach the disk whatever becomes of the console."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import truestep
from support import ROOT, cholesky, spoilt, write_h5

COMMAND = truestep.prefix / "bin/truestep"
SAMPLES = ROOT / "tests/formats/1"
ROLLOUT = "rollout settling --hash-only --steps 2 --worlds 1 --device emu32"
REPORTS = {"--json": "r.json", "--html": "r.html", "--junit": "r.xml", "--markdown": "r.md"}


def run(line, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options
    return subprocess.run([COMMAND, *line.split()], text=True, timeout=60, **options)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """A file of every kind."""
    folder = tmp_path_factory.mktemp("originals")
    given = truestep.load("active_sets_n5")["cholesky"].inputs
    inputs = {name: given[name] for name in "Hb"}
    write_h5(folder / "good.h5", "cholesky", inputs, cholesky(inputs))
    write_h5(folder / "bad.h5", "cholesky", inputs, spoilt(cholesky(inputs), "L"))
    for name in ("speeds.json", "goldens/scenes/drop.h5", "cases/drop.xml"):
        shutil.copy(SAMPLES / name, folder)
    (folder / "notes.md").write_text("# truestep\n\nWhat I found.\n")
    (folder / "config.json").write_text('{"device": "cuda"}')
    (folder / "known.toml").write_text("")
    reports = " ".join(f"{option} {name}" for option, name in REPORTS.items())
    assert run(f"check good.h5 {reports}", cwd=folder).returncode == 0
    assert run(f"{ROLLOUT} --record trace.h5", cwd=folder).returncode == 0
    assert run("bisect --good good.h5 --bad bad.h5 -o small.h5", cwd=folder).returncode == 1
    return folder


@pytest.fixture(autouse=True)
def folder(originals, tmp_path, monkeypatch):
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    os.mkdir("sub")
    os.symlink("r.json", "soft.json")
    os.link("r.json", "hard.json")
    os.symlink("sub/new", "dangling")
    return tmp_path


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("check good.h5 --json good.h5", "an input"),
        ("check good.h5 --known known.toml --json known.toml", "an input"),
        ("report r.json --json sub/../r.json", "an input"),
        ("report r.json --json soft.json", "an input"),
        ("report hard.json --json r.json", "an input"),
        (f"{ROLLOUT} --against trace:trace.h5 --record ./trace.h5", "an input"),
        ("bisect --good dump:small.h5 --bad small.h5 -o small.h5", "an input"),
        ("capture drop.xml -o drop.xml", "an input"),
        ("diff drop.h5 drop.h5 --json drop.h5", "an input"),
        ("check --html bad.h5 good.h5", "a dump, and not an HTML report"),
        ("check good.h5 --junit drop.xml", "not a JUnit report"),
        ("check good.h5 --markdown notes.md", "not a Markdown summary"),
        ("check good.h5 --json config.json", "not a JSON result"),
        ("check good.h5 --json speeds.json", "a speed baseline"),
        ("report --html hard.json soft.json", "an input"),
        ("list --resources r.json", "a JSON result, and not a resource file"),
        (f"{ROLLOUT} --record drop.h5", "a golden, and not a trace"),
        ("capture drop.xml -o good.h5", "a dump, and not a golden"),
        ("bisect --good small.h5 --bad small.h5 -o good.h5", "a dump, and not a reproducer"),
        ("bench cholesky --baseline r.json --update", "a JSON result"),
        ("check good.h5 --json new --html ./new", "both write"),
        ("check good.h5 --json sub/new --html dangling", "both write"),
        (f"{ROLLOUT} --record new --json new", "both write"),
        ("bench cholesky --baseline new --update --json new", "both write"),
    ],
)
def test_an_output_that_would_lose_a_file_is_refused(folder, line, cause):
    before = contents(folder)
    done = run(line)
    assert done.returncode == 2 and cause in done.stdout, done.stdout
    assert contents(folder) == before


def test_the_default_page_of_report_is_guarded_too(folder):
    (folder / "report.html").write_text("<html>mine</html>")
    assert run("report r.json").returncode == 2
    assert (folder / "report.html").read_text() == "<html>mine</html>"


def test_a_dump_from_python_replaces_only_a_dump(folder):
    stages = {"cholesky": ({"H": [[1.0]], "b": [1.0]}, {"x": [1.0]})}
    truestep.write_dump("good.h5", stages)
    with pytest.raises(truestep.InputError, match="a golden"):
        truestep.write_dump("drop.h5", stages)


@pytest.mark.parametrize(
    ("line", "name", "status"),
    [
        *((f"check bad.h5 {option}", name, 1) for option, name in REPORTS.items()),
        ("check bad.h5 --json", "known.toml", 1),
        (f"{ROLLOUT} --seed 1 --record", "trace.h5", 0),
        ("bisect --good bad.h5 --bad good.h5 -o", "small.h5", 1),
        ("capture drop.xml --steps 3 --samples 1 -o", "drop.h5", 0),
    ],
)
def test_an_earlier_output_or_an_empty_file_is_replaced(folder, line, name, status):
    (folder / name).chmod(0o600)
    before = (folder / name).read_bytes()
    done = run(f"{line} {name}")
    assert done.returncode == status, done.stdout
    assert (folder / name).read_bytes() != before
    assert (folder / name).stat().st_mode & 0o777 == 0o600


def test_a_link_stays_and_leads_to_the_report(folder):
    assert run("check good.h5 --json dangling").returncode == 0
    assert (folder / "dangling").is_symlink() and json.loads((folder / "sub/new").read_text())["results"]


@pytest.mark.parametrize("more", ["", "--json /dev/stdout"])
def test_reports_are_written_after_the_pipe_has_closed(folder, more):
    reader, writer = os.pipe()
    os.close(reader)
    assert run(f"check bad.h5 --junit r.xml {more}", stdout=writer, stderr=writer).returncode == 1
    assert "<failure" in (folder / "r.xml").read_text()
    assert run("check good.h5 --junit r.xml", stdout=writer).returncode == 0
    os.close(writer)


def test_a_console_that_is_full_is_an_error_after_the_reports(folder):
    with open("/dev/full", "w") as full:
        done = run("check good.h5 --json new.json", stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and "standard output" in done.stderr
    assert json.loads((folder / "new.json").read_text())["results"]


@pytest.mark.parametrize("mode", "aw")
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/dev/stderr"])
def test_a_log_keeps_what_comes_before_and_after_a_report(folder, mode, name):
    console = run("check good.h5").stdout
    with open("log", mode, buffering=1) as log:
        log.write("earlier\n")
        assert run(f"check good.h5 --markdown {name} --junit {name}", stdout=log).returncode == 0
        log.write("later\n")
    text = (folder / "log").read_text()
    assert text.startswith("earlier\n") and text.endswith("later\n")
    assert console in text and (folder / "r.md").read_text() in text and "</testsuites>" in text


def test_a_named_pipe_is_written_to(folder):
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit((folder / "pipe").read_text)
        assert run("check good.h5 --json pipe").returncode == 0
        assert json.loads(received.result(10))["results"]
    assert (folder / "pipe").is_fifo()


def at_once(lines):
    with ThreadPoolExecutor(len(lines)) as pool:
        for done in pool.map(run, lines):
            assert done.returncode == 0, done.stdout


def test_updates_of_one_baseline_at_once_all_stay(folder):
    (folder / "cases").mkdir()
    (folder / "cases/few.toml").write_text('generator = "rows"\nsizes = [2, 3, 4, 5, 6, 7]\nsamples = ["rows=3"]\n')
    assert run("regen --library .").returncode == 0
    at_once([f"baseline few_n{n} --update --library . --variant cholesky/serial --device emu32" for n in range(2, 8)])
    (path,) = (folder / "goldens/baselines/cholesky").iterdir()
    assert {key.split()[0] for key in json.loads(path.read_text())["cases"]} == {f"few_n{n}" for n in range(2, 8)}


def test_and_so_do_updates_of_one_baseline_of_speeds(folder):
    bench = "bench cholesky --variant cholesky/serial --worlds 1 --device emu32 --baseline new.json --update"
    at_once([f"{bench} --sizes {n}" for n in range(2, 8)])
    assert len(json.loads((folder / "new.json").read_text())["speeds"]) == 6
