"""The shape of the source tree, as docs/architecture.md gives it."""

import re
from graphlib import TopologicalSorter

import pytest
import truestep
from support import ROOT

MAY_INCLUDE = {
    "include": set(),
    "reference": {"truestep"},
    "gpu": {"truestep"},
    "harness": {"truestep", "reference"},
    "python": {"truestep", "reference", "harness"},
}


def includes(folder):
    for path in (ROOT / folder).rglob("*"):
        if path.suffix in (".cpp", ".hpp", ".h"):
            for included in re.findall(r'^#include "(.*/.*)"', path.read_text(), re.MULTILINE):
                yield path.relative_to(ROOT).parts, included.split("/")


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_includes_point_one_way(folder):
    allowed = MAY_INCLUDE[folder] | {folder.replace("include", "truestep")}
    assert [(source, target) for source, target in includes(folder) if target[0] not in allowed] == []


@pytest.mark.parametrize("folder", ["harness", "gpu"])
def test_so_do_those_between_its_folders(folder):
    order = TopologicalSorter()
    for source, target in includes(folder):
        if target[0] == folder and target[1] != source[1]:
            order.add(source[1], target[1])
    assert len(list(order.static_order())) > 5


@pytest.mark.parametrize("stage", truestep.stages())
def test_a_stage_has_one_name(stage):
    name = stage.replace("-", "_")
    assert (ROOT / "gpu" / name).is_dir()
    assert f'"{stage}"' in (ROOT / "harness/stages" / name / "stage.cpp").read_text()
    assert list((ROOT / "reference").rglob(f"{name}.?pp"))
    assert (ROOT / "goldens/baselines" / stage).is_dir()
