"""Damaged files and hostile machines get a quick, clear refusal."""

import random
import resource
import shutil
import signal

import h5py
import numpy as np
import pytest
import truestep
from support import cholesky, cli, write_h5

VERIFY = ["--variant", "cholesky/serial", "--device", "emu32"]
ROLLOUT = ["rollout", "settling", "--hash-only", "--steps", 3, "--worlds", 2, "--device", "emu32"]


def capped(*arguments, file_size=resource.RLIM_INFINITY):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)

    return cli(*arguments, "-j2", preexec_fn=limit, timeout=10, errors="replace")


def require_refusal(reply, *parts):
    assert reply.status == 2, reply.text
    for part in parts:
        assert str(part) in reply.text, reply.text


@pytest.fixture(scope="module", params=["golden", "dump", "trace"])
def sound(request, tmp_path_factory):
    """A file's bytes, and the command that reads a file of its kind."""
    path = tmp_path_factory.mktemp("sound") / "file.h5"
    if request.param == "golden":
        shutil.copy(truestep.prefix / "share/truestep/goldens/scenes/liftoff_zero_rows.h5", path)
        return path.read_bytes(), lambda file: ["verify", file, *VERIFY]
    if request.param == "dump":
        inputs = truestep.load("active_sets_n5")["cholesky"].inputs
        return write_h5(path, "cholesky", inputs, cholesky(inputs)).read_bytes(), lambda file: ["check", file]
    assert cli(*ROLLOUT, "--record", path).status == 0
    return path.read_bytes(), lambda file: [*ROLLOUT, "--against", f"trace:{file}"]


def test_a_truncated_file_is_refused(sound, tmp_path):
    content, command = sound
    path = tmp_path / "coupé en deux.h5"
    path.write_bytes(content)
    assert capped(*command(path)).status == 0
    for length in (0, 7, 100, len(content) // 2, len(content) - 1):
        path.write_bytes(content[:length])
        require_refusal(capped(*command(path)), path.name)


def test_a_flipped_bit_is_refused_or_judged_and_never_a_crash(sound, tmp_path):
    content, command = sound
    path, chance, statuses = tmp_path / "flipped.h5", random.Random(1), []
    for _ in range(60):
        damaged = bytearray(content)
        damaged[place := chance.randrange(len(content))] ^= 1 << chance.randrange(8)
        path.write_bytes(damaged)
        reply = capped(*command(path))
        assert reply.status in (0, 1, 2), f"byte {place}: {reply.text}"
        if reply.status == 2:
            require_refusal(reply, path.name)
        statuses.append(reply.status)
    assert 2 in statuses


def link_out(file):
    file["cholesky/in/b"] = h5py.ExternalLink("other.h5", "/b")


def store_outside(file):
    file.create_dataset("cholesky/in/b", (2,), "f4", external=[("other.bin", 0, 8)])


def declare_too_much(file):
    file.create_dataset("cholesky/in/b", (1 << 40, 2), "f4", chunks=(1, 2))


def come_from_the_future(file):
    file["cholesky/in/b"] = np.ones(2)
    file.attrs["format_version"] = 99


def hold_text(file):
    file["cholesky/in/b"] = "one, two"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (link_out, "external link"),
        (store_outside, "in another file"),
        (declare_too_much, "declares the shape"),
        (come_from_the_future, "format_version 99"),
        (hold_text, "in/b"),
    ],
)
def test_a_dump_that_cannot_be_trusted_is_refused(spoil, cause, tmp_path):
    with h5py.File(path := write_h5(tmp_path / "d.h5", "cholesky", {"H": np.eye(2)}, {"x": np.ones(2)}), "a") as file:
        spoil(file)
    require_refusal(capped("check", path), path.name, cause)


@pytest.mark.parametrize(("array", "value"), [("nefc", 99), ("nefc", -1), ("efc_type", 8), ("efc_J_colind", 2)])
def test_an_index_out_of_range_is_refused(array, value, tmp_path):
    inputs = {"M": np.eye(2), "qfrc_smooth": [1.0, 1], "nefc": 1, "efc_D": [1.0], "efc_aref": [0.0], "efc_type": [0]}
    inputs |= {"efc_J": [1.0], "efc_J_rownnz": [1], "efc_J_rowadr": [0], "efc_J_colind": [0]}
    assert capped("check", write_h5(tmp_path / "right.h5", "solve", inputs, {"qacc": [0.5, 1]})).status == 0
    inputs[array] = np.full_like(inputs[array], value)
    require_refusal(capped("check", write_h5(tmp_path / "d.h5", "solve", inputs, {"qacc": [0.5, 1]})), "d.h5", array)


def test_a_disk_that_fills_up_leaves_the_old_file(tmp_path):
    assert cli(*ROLLOUT, "--seed", 1, "--record", trace := tmp_path / "run.h5").status == 0
    old = trace.read_bytes()
    require_refusal(capped(*ROLLOUT, "--record", trace, file_size=1000), "cannot write", trace)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]


def test_a_folder_that_takes_no_file_is_refused_before_the_run():
    require_refusal(capped("rollout", "humanoid", "--steps", 10**9, "--record", "/proc/run.h5"), "cannot write")


@pytest.mark.parametrize("command", [["rollout", "humanoid"], ["bench", "cholesky", "--sizes", 126]])
def test_a_batch_that_does_not_fit_is_refused(command):
    require_refusal(capped(*command, "--worlds", 1 << 20, "--device", "emu32"), "memory")
    require_refusal(capped(*command, "--worlds", 1 + (1 << 20)), "1048576")
