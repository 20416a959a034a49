"""However regen ends, and whoever runs beside it, each golden is the old one or the new one."""

import random
import subprocess
import time

import pytest
import truestep
from support import cli

MANIFEST = 'generator = "rows"\nsizes = [3, 4, 5, 6, 7, 8, 9, 10]\nsamples = ["rows=5"]\nseed = {}\n'


def goldens(library):
    return {path: path.read_bytes() for path in library.glob("goldens/*/*.h5")}


def start_regen(library):
    return subprocess.Popen([truestep.prefix / "bin/truestep", "regen", "--library", library], stdout=subprocess.PIPE)


def restore(files):
    for path, content in files.items():
        path.write_bytes(content)


@pytest.fixture
def versions(tmp_path):
    """The goldens before and after an edit of the manifest, which stays edited."""
    (tmp_path / "cases").mkdir()
    made = []
    for seed in (1, 2):
        (tmp_path / "cases/small.toml").write_text(MANIFEST.format(seed))
        assert cli("regen", "--library", tmp_path).status == 0
        made.append(goldens(tmp_path))
    return made


def test_it_is_killed_at_100_random_moments(versions, tmp_path):
    old, new = versions
    restore(old)
    began = time.monotonic()
    start_regen(tmp_path).communicate()
    duration, chance, halfway = time.monotonic() - began, random.Random(1), 0
    for _ in range(100):
        restore(old)
        with start_regen(tmp_path) as process:
            time.sleep(chance.uniform(0, duration))
            process.kill()
        found = goldens(tmp_path)
        assert found.keys() == old.keys()
        assert all(content in (old[path], new[path]) for path, content in found.items())
        halfway += found not in (old, new)
    assert halfway > 0
    assert cli("regen", "--library", tmp_path).status == 0
    assert goldens(tmp_path) == new


def test_two_run_at_once(versions, tmp_path):
    old, new = versions
    for _ in range(10):
        restore(old)
        with start_regen(tmp_path) as first, start_regen(tmp_path) as second:
            assert (first.wait(), second.wait()) == (0, 0)
        assert goldens(tmp_path) == new
        assert not list(tmp_path.rglob("*.tmp"))
