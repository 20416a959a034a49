"""What the compiler reports of the kernels for AMD's cards."""

import re
import sys

import pytest
import truestep
from support import ROOT, succeed

REGISTER_TILES = r"cholesky::(Fast|Tile16)|solve::By(Warps|Block)"


def test_no_register_tile_is_in_scratch():
    build = (truestep.prefix / "lib").resolve().parent
    if not (build / "lib/truestep/hip.so").exists():
        pytest.skip("the HIP module is not built")
    lines = succeed(sys.executable, ROOT / "tools/hip_resources.py", build).splitlines()[1:]
    scratch = {name: int(size) for _, _, size, _, name in (line.split(maxsplit=4) for line in lines)}
    tiles = {name: size for name, size in scratch.items() if re.match(REGISTER_TILES, name)}
    assert len(tiles) >= 20
    assert {name for name, size in tiles.items() if size > 0} == set()
    # The one-thread solvers have scratch, so the report can show it.
    assert any(scratch.values())
