"""The mutator of tools/mutation, on toy kernels of our own."""

import os
import sys
from importlib import import_module

import numpy as np
import pytest
import warp as wp
from support import ROOT

sys.path.insert(0, str(ROOT))

from tools.mutation import loader, score, switch  # noqa: E402
from tools.mutation.isolation import allow, isolated  # noqa: E402
from tools.mutation.operators import FAULTS  # noqa: E402
from tools.mutation.outputs import distance, unordered  # noqa: E402
from tools.mutation.schemata import describe, with_mutants, with_probes  # noqa: E402
from tools.mutation.sites import block_sizes, draw, sites_in  # noqa: E402

TOY = '''
import warp as wp


@wp.func
def spring(x: float, v: float, load: float):
    """A docstring is no statement."""
    return load - 3.0 * x - v / 7.0


def on_the_host(x):
    return x + 1


def stepper(is_clamped):
    @wp.kernel(module="unique", enable_backward=False)
    def step(x: wp.array[float], out: wp.array[float]):
        i = wp.tid()
        force = spring(x[i], 5.0, 0.1)
        if wp.static(is_clamped + 0 > 0):
            force = wp.min(force, 0.0)
        if x[i] > 2.0:
            force += 10.0
        out[i] = force

    return step
'''
SITES = list(sites_in("toy", TOY))
X = np.array([1, 2, 3], np.float32)


def load(folder, package, rewritten):
    (folder / package).mkdir()
    (folder / package / "__init__.py").touch()
    (folder / package / "toy.py").write_text(TOY)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setattr(sys, "meta_path", list(sys.meta_path))
        assert loader.sources(package) == {"toy": TOY}
        loader.install({"toy": rewritten}, folder / "rewritten", package)
        kernel = import_module(f"{package}.toy").stepper(False)
    assert (folder / package / "toy.py").read_text() == TOY

    def run(numbers=(), x=X):
        out = wp.zeros(len(x), device="cpu")
        with switch.turned_on(numbers):
            wp.launch(kernel, len(x), [wp.array(x, device="cpu"), out], device="cpu")
        return out.numpy()

    return run


@pytest.fixture(scope="module")
def mutated(tmp_path_factory):
    return load(tmp_path_factory.mktemp("toy"), "mutated_toy", with_mutants(TOY, dict(enumerate(SITES))))


def number_of(change):
    (number,) = (n for n, site in enumerate(SITES) if describe(TOY, site).splitlines()[1] == change)
    return number


def test_with_every_site_compiled_in_and_none_on_the_kernel_is_its_own(mutated):
    assert {site.kind for site in SITES} == {*FAULTS, "reorder"}
    assert mutated() == pytest.approx(0.1 - 3 * X - 5 / 7 + [0, 0, 10])


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ("load - 3.0 * x  ->  load + 3.0 * x", 6 * X),
        ("load - 3.0 * x - v / 7.0  ->  load - 3.0 * x", [5 / 7] * 3),
        ("force += 10.0  ->  pass", [0, 0, -10]),
        ("force += 10.0  ->  force -= 10.0", [0, 0, -20]),
        ("x[i] > 2.0  ->  x[i] >= 2.0", [0, 10, 0]),
        ("x[i] > 2.0  ->  x[i] <= 2.0", [10, 10, -10]),
        ("3.0  ->  6.0", -3 * X),
    ],
)
def test_a_switch_makes_its_one_change(mutated, change, difference):
    assert mutated([number_of(change)]) - mutated() == pytest.approx(difference, abs=1e-5)


def test_an_index_that_is_one_less_stays_inside_its_array(mutated):
    store = max((n for n, site in enumerate(SITES) if site.kind == "index"), key=lambda n: SITES[n].span)
    assert np.array_equal(mutated([store]), np.roll(mutated(), -1))


def test_a_reordering_changes_only_roundings(mutated):
    x = np.linspace(0, 2, 100, dtype=np.float32)
    numbers = [n for n, site in enumerate(SITES) if site.kind == "reorder"]
    assert len(numbers) == 2 and 0 < abs(mutated(numbers, x) - mutated([], x)).max() < 2e-6


def test_host_code_static_expressions_and_tiles_have_no_sites():
    lines = TOY.splitlines()
    assert not [site for site in SITES if "static" in lines[site.span[0] - 1] or site.function == "on_the_host"]
    tiles = "@wp.kernel\ndef k(a: A, i: int):\n  t = wp.tile_load(a, shape=N + 1, offset=i + 2)\n  t += t - t\n"
    assert {site.span[0] for site in sites_in("toy", tiles)} == {3}
    assert all("N" not in describe(tiles, site).splitlines()[1] for site in sites_in("toy", tiles))


def test_probes_mark_the_blocks_that_run(tmp_path):
    blocks = list(block_sizes("toy", TOY))
    run = load(tmp_path, "probed_toy", with_probes("toy", TOY, {block: n for n, block in enumerate(blocks)}))
    switch.reached[:], switch.mark[0] = 0, 4
    run(x=X[:2])
    missed = [TOY.splitlines()[line - 1].strip() for n, (_, line) in enumerate(blocks) if switch.reached[n] != 4]
    assert missed == ["force = wp.min(force, 0.0)", "force += 10.0"]


def test_the_draw_follows_its_seed_and_takes_each_kind_from_what_a_stage_runs():
    spring, *others = block_sizes("toy", TOY)
    stages = {spring: ["dynamics"]} | dict.fromkeys(others[:1] + others[2:], ["integrate"])
    drawn = draw(SITES, stages, 1, 5, 0)
    assert drawn == draw(SITES[::-1], stages, 1, 5, 0) != draw(SITES, stages, 2, 5, 0)
    assert sorted(site.kind for site, stage in drawn if stage == "integrate") == sorted(FAULTS)
    assert all(stages["toy", site.block_line] == [stage] for site, stage in drawn)


def test_a_crash_and_a_hang_keep_what_came_before_them():
    def trial(task):
        yield {"task": task}
        allow(0.1)
        while task == "hang":
            pass
        if task == "crash":
            os.kill(os.getpid(), 9)
        yield {"finished": True}

    assert dict(isolated(trial, ["crash", "hang", "done"], jobs=2)) == {
        "crash": {"task": "crash", "ending": "crash"},
        "hang": {"task": "hang", "ending": "hang"},
        "done": {"task": "done", "finished": True, "ending": "done"},
    }


def test_outputs_differ_neither_by_order_nor_by_padding_but_by_a_nan():
    one, other = (unordered({"dist": np.array([row])}, np.array([2]), 4)["dist"] for row in ([3, -1, 9], [-1, 3]))
    assert distance(one, other) == [0] and distance(one, 2 * other) == [3]
    assert list(distance(np.array([[np.nan], [np.nan]]), np.array([[np.nan], [1]]))) == [0, np.inf]


def test_only_a_failure_catches_a_mutant_and_only_a_stage_that_ran_it_places_it():
    def trial(outcome, stage="rows", ending="done"):
        return {"counts": True, "ending": ending, "watched": [{"outcome": outcome, "stage": stage, "ran_in": ["rows"]}]}

    assert [score.fate(trial(one)) for one in ("fail", "incomplete", "own-fault")] == ["caught", "survived", "survived"]
    assert score.fate(trial("pass", ending="crash")) == "survived" and score.fate({"ending": "hang"}) == "hang"
    assert score.is_placed(trial("fail")) and not score.is_placed(trial("fail", "solve"))
