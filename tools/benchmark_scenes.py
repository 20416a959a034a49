"""Writes the scenes of docs/performance.md that are made of other projects' models, and prints the names of all."""

import argparse
from pathlib import Path
from typing import Any

import mujoco
import mujoco_warp
import numpy as np

_OWN = Path(__file__).resolve().parents[1] / "cases" / "benchmarks"
_CELLS, _CELL_WIDTH, _HIGHEST = 100, 0.1, 0.05


def without_visuals(path: Path) -> Any:
    """The compiled file then stays small. A mesh that gives a body its inertia is kept."""
    spec = mujoco.MjSpec.from_file(str(path))
    spec.compiler.discardvisual = True
    return spec


def on_height_field(path: Path) -> Any:
    spec = without_visuals(path)
    half = _CELLS * _CELL_WIDTH / 2
    heights = np.random.default_rng(0).random((_CELLS + 1) ** 2)
    size = [half, half, _HIGHEST, 0.1]
    spec.add_hfield(name="field", nrow=_CELLS + 1, ncol=_CELLS + 1, size=size, userdata=heights)
    floor = spec.geom("floor")
    floor.type, floor.hfieldname, floor.pos = mujoco.mjtGeom.mjGEOM_HFIELD, "field", [0, 0, -_HIGHEST]
    return spec


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="the folder with humanoid.xml, g1.xml and three_humanoids.xml")
    parser.add_argument("myolegs", type=Path, help="myolegs_osl.xml of the package myo-sim")
    parser.add_argument("folder", type=Path, help="where the compiled scenes go")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    made = {
        "g1_on_a_field": on_height_field(options.models / "g1.xml"),
        "aloha_pot": without_visuals(Path(mujoco_warp.__file__).parent / "test_data/aloha_pot/scene.xml"),
        "myolegs_osl": without_visuals(options.myolegs),
    }
    for name, spec in made.items():
        mujoco.mj_saveModel(spec.compile(), str(options.folder / f"{name}.mjb"))
    print(
        *(options.models / f"{name}.xml" for name in ("humanoid", "g1", "three_humanoids")),
        "quadruped hand cluttered_table box_pyramid",
        *(_OWN / f"{name}.xml" for name in ("sliding_boxes", "grasp")),
        *(options.folder / f"{name}.mjb" for name in made),
    )


if __name__ == "__main__":
    main()
