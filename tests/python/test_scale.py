"""Ten times the work costs no more than ten times the time, and a run's memory does not grow with its steps."""

import os
import subprocess

import pytest
import truestep

ROLLOUT = "rollout settling --device emu32"


def cost(command, folder):
    """Processor seconds, which other tests do not disturb, and the peak of memory in MB."""
    arguments = [truestep.prefix / "bin/truestep", *command.split()]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


@pytest.mark.parametrize(
    ("command", "usual", "memory_growth"),
    [
        (f"verify {truestep.prefix}/share/truestep/cases/scenes/quadruped.xml --device emu32 --samples {{}}", 8, 10),
        (ROLLOUT + " --worlds 2 --shadow 64 --steps {}", 1000, 1.2),
        (ROLLOUT + " --worlds 2 --hash-only --record trace.h5 --steps {}", 1000, 1.5),
        (ROLLOUT + " --steps 30 --shadow 64 --worlds {}", 64, 10),
        ("bisect settling --device emu32 --good fast --bad fast --worlds 2 --steps {}", 1000, 1.2),
        ("bisect settling --device emu32 --good fast --bad fast --steps 30 --worlds {}", 64, 10),
    ],
)
def test_cost_grows_no_faster_than_the_job(command, usual, memory_growth, tmp_path):
    (seconds, memory), (more_seconds, more_memory) = (cost(command.format(n), tmp_path) for n in (usual, 10 * usual))
    print(f"{command}: {seconds:.1f} to {more_seconds:.1f} s, {memory:.0f} to {more_memory:.0f} MB")
    # Anything quadratic would take 100 times as long; the margin is for a shared machine's caches.
    assert more_seconds < 15 * seconds
    assert more_memory < memory_growth * memory
