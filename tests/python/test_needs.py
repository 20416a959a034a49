"""What `./run` learns from the program about a command."""

import subprocess

import pytest
import truestep
from support import ROOT


@pytest.mark.parametrize(
    ("command", "needs"),
    [
        ("verify humanoid", "gpu"),
        ("verify humanoid --device emu32 --json pyproject.toml", ""),
        ("verify cases/scenes/hand.xml --device=emu64 --fault P6", "capture emulator-faults"),
        ("rollout hand --device emu32 --against fast@cuda --profile fast-math", "gpu emulator-fast-math gpu-fast-math"),
        ("bench cholesky", "gpu cusolver"),
        ("list faults", "emulator-faults"),
        ("check goldens/scenes/hand.h5", ""),
    ],
)
def test_the_program_tells_run_what_to_build(command, needs):
    told = subprocess.run(
        [truestep.prefix / "bin/truestep", "--needs", *command.split()], cwd=ROOT, capture_output=True, text=True
    )
    assert (told.returncode, told.stdout.split()) == (0, needs.split())
