"""A dump gets the verdict of its arrays, however h5py stores them and whatever else the file holds."""

import random

import h5py
import numpy as np
import pytest
import truestep
from support import cholesky, cli, write_h5


@pytest.fixture(scope="module")
def system():
    given = truestep.load("active_sets_n5")["cholesky"].inputs
    return {name: given[name] for name in "Hb"}


@pytest.fixture
def dump(system, tmp_path):
    return write_h5(tmp_path / "d.h5", "cholesky", system, {"x": cholesky(system)["x"]})


def results(path):
    return [(one["check"], one["verdict"], one["sample"], one["hash"]) for one in truestep.check_dump(path).results]


def store(path, arrays, options, **file_options):
    with h5py.File(path, "w", **file_options) as file:
        for name, values in arrays.items():
            file.create_dataset(f"cholesky/{name}", data=values, **options(values.shape))
    return path


def many_systems(count):
    """Every sample is another, so that a chunk in the wrong place changes the verdict and the hash."""
    diagonal = np.float32([1, 2, 4]) * 2.0 ** (np.arange(count, dtype="f4")[:, None] % 7)
    b = np.arange(1, 3 * count + 1, dtype="f4").reshape(count, 3)
    return {"in/H": diagonal[:, :, None] * np.eye(3, dtype="f4"), "in/b": b, "out/x": b / diagonal}


def chunked(*unlimited, size=2, **filters):
    def options(shape):
        limits = [None if axis in unlimited else extent + 3 for axis, extent in enumerate(shape)]
        return {"chunks": (size,) * len(shape), "maxshape": limits, "compression": "gzip"} | filters

    return options


STORAGE = {
    "gzip": lambda _: {"compression": "gzip", "shuffle": True, "fletcher32": True},
    "lzf": lambda _: {"compression": "lzf", "shuffle": True, "track_order": True, "track_times": True},
    "one chunk": lambda shape: {"compression": "lzf", "chunks": shape},
    "many chunks": chunked(),
    "chunks that lzf cannot pack": chunked(compression="lzf"),
    "growing by samples": chunked(0),
    "growing by dofs": chunked(1),
    "growing both ways": chunked(0, 1),
}


@pytest.mark.parametrize("libver", [None, "latest"])
@pytest.mark.parametrize("storage", STORAGE)
def test_every_storage_gives_the_same_values(storage, libver, tmp_path):
    arrays = many_systems(2500)
    plain = store(tmp_path / "plain.h5", arrays, lambda _: {})
    packed = store(tmp_path / "d.h5", arrays, STORAGE[storage], libver=libver, userblock_size=512)
    assert truestep.check_dump(packed)
    assert results(packed) == results(plain)


@pytest.mark.parametrize("libver", [None, "latest"])
@pytest.mark.parametrize("unlimited", [(), (0,), (0, 1)])
def test_a_chunk_that_was_never_written_holds_the_fill_value(libver, unlimited, tmp_path):
    arrays = many_systems(9)
    x = arrays.pop("out/x")
    with h5py.File(store(tmp_path / "d.h5", arrays, lambda _: {}), "a", libver=libver) as file:
        written = file.create_dataset("cholesky/out/x", x.shape, "f4", fillvalue=np.nan, **chunked(*unlimited)(x.shape))
        written[:8] = x[:8]
    failure = truestep.check_dump(tmp_path / "d.h5").failures[0]
    assert failure["sample"] == 8 and "nan" in failure["reason"].lower()


@pytest.mark.parametrize("libver", [None, "latest"])
@pytest.mark.parametrize("options", [{}, {"chunks": (1,)}, {"compression": "gzip"}])
@pytest.mark.parametrize(("flag", "real"), [(bool, "f2"), ("u1", "g"), (">u8", "i2")])
def test_ordinary_types_are_read(libver, options, flag, real, tmp_path):
    def failures(breakdown):
        with h5py.File(tmp_path / "d.h5", "w", libver=libver) as file:
            file["cholesky/in/H"] = np.array([[[4]], [[16]]], real)
            file["cholesky/in/b"] = np.array([[8], [48]], real)
            file["cholesky/out/x"] = np.array([[2], [3]], real)
            file.create_dataset("cholesky/out/breakdown", data=np.array(breakdown, flag), **options)
        return {failure["sample"] for failure in truestep.check_dump(tmp_path / "d.h5").failures}

    assert (failures([0, 0]), failures([0, 1])) == (set(), {1})


def test_damage_to_the_latest_format_is_refused_or_judged_and_never_a_crash(tmp_path):
    chance = random.Random(1)
    for unlimited in [(), (0,), (0, 1)]:
        content = store(tmp_path / "d.h5", many_systems(9), chunked(*unlimited), libver="latest").read_bytes()
        for _ in range(20):
            damaged = bytearray(content)
            damaged[place := chance.choice([i for i, byte in enumerate(content) if byte])] ^= 1 << chance.randrange(8)
            (tmp_path / "e.h5").write_bytes(damaged)
            assert cli("check", tmp_path / "e.h5", timeout=20, errors="replace").status in (0, 1, 2), place


@pytest.mark.parametrize("libver", [None, "latest"])
def test_what_is_unrelated_is_left_alone(dump, libver):
    expected = results(dump)
    with h5py.File(dump, "a", libver=libver) as file:
        file["newest"] = h5py.SoftLink("/cholesky")
        file["a_second_name"] = file["cholesky"]
        file["answers"] = file["cholesky/out"]
        file["cholesky/output"] = h5py.SoftLink("/cholesky/out")
        file["loop"] = file["/"]
        file["gone"] = h5py.SoftLink("/no/where")
        file["cholesky/in/notes"] = h5py.SoftLink("/no/where")
        file["elsewhere"] = h5py.ExternalLink("other.h5", "/")
        file["steps"] = 200
        file["solver/name"] = "newton"
        file["cholesky/expected/x"] = np.full(3, np.nan)
        file["cholesky/info/table"] = np.zeros(2, [("a", "f4"), ("b", "c8")])
        file["nothing"] = h5py.Empty("f4")
        file["dtype"] = np.dtype("f4")
        file.create_dataset("video", (1 << 40,), "u1", chunks=(16,))
        file.create_dataset("packed", (4,), "f4", compression=32001, allow_unknown_filter=True)
        file.attrs["converged"] = True
    assert results(dump) == expected


def test_an_array_may_be_a_link_within_the_file(dump):
    expected = results(dump)
    with h5py.File(dump, "a") as file:
        file.move("cholesky/in", "data/run/7/given")
        file["cholesky/in"] = h5py.SoftLink("/data/run/7/given")
    assert results(dump) == expected


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("solve/outputs/qacc", [0.0], "did you mean '/solve/out'"),
        ("solve/Out/qacc", [0.0], "did you mean '/solve/out'"),
        ("cholesky/input/H", [0.0], "did you mean '/cholesky/in'"),
        ("solve/results/qacc", [0.0], "did you mean '/solve/out/qacc'"),
        ("cholesky/L", [0.0], "did you mean '/cholesky/out/L'"),
        ("Solve/out/qacc", [0.0], "did you mean 'solve'"),
        ("Solve/outputs/qacc", [0.0], "did you mean 'solve'"),
        ("contact_sort/contact_order", [0], "did you mean 'contact-sort'"),
        ("cholesky/out/breakdwon", [0], "did you mean 'breakdown'"),
        ("worlds", [0], "did you mean 'world'"),
        ("cholesky/out/L", "text", "no real numbers"),
        ("cholesky/out/L", np.zeros(2, "c8"), "no real numbers"),
        ("cholesky/out/L", h5py.Empty("f4"), "no real numbers"),
        ("cholesky/out/L/0", [0.0], "a group"),
        ("cholesky/out/L", h5py.SoftLink("/no/where"), "leads nowhere"),
        ("solve", h5py.ExternalLink("other.h5", "/solve"), "external link"),
        ("solve/out", [0.0], "should be a group"),
    ],
)
def test_what_would_go_unjudged_beside_a_right_stage_is_an_error(dump, path, value, cause):
    with h5py.File(dump, "a") as file:
        file[path] = value
    with pytest.raises(truestep.InputError) as error:
        truestep.check_dump(dump)
    assert cause in str(error.value) and "d.h5" in str(error.value) and path.split("/")[0] in str(error.value)


def test_a_soft_link_cannot_lead_out_of_the_file(dump, system, tmp_path):
    other = write_h5(tmp_path / "other.h5", "cholesky", system, cholesky(system))
    with h5py.File(dump, "a") as file:
        file["elsewhere"] = h5py.ExternalLink(str(other), "/")
        file["cholesky/out/L"] = h5py.SoftLink("/elsewhere/cholesky/out/L")
    with pytest.raises(truestep.InputError, match="external link"):
        truestep.check_dump(dump)


@pytest.mark.parametrize("libver", [None, "latest"])
def test_an_unknown_compression_is_named(dump, libver):
    with h5py.File(dump, "a", libver=libver) as file:
        file.create_dataset("cholesky/out/L", (4,), "f4", compression=32001, allow_unknown_filter=True)
    with pytest.raises(truestep.InputError, match="out/L: it is compressed with the filter 32001"):
        truestep.check_dump(dump)


@pytest.mark.parametrize(("libver", "shared"), [(None, False), ("latest", False), ("latest", True)])
def test_a_file_that_its_writer_still_has_open_is_called_that(libver, shared, tmp_path):
    with h5py.File(tmp_path / "d.h5", "w", libver=libver) as file:
        for name, values in many_systems(2).items():
            file[f"cholesky/{name}"] = values
        if shared:
            file.swmr_mode = True
        reply = cli("check", tmp_path / "d.h5")
        assert reply.status == 2 and "d.h5 is still open in its writer" in reply.text, reply.text
    assert cli("check", tmp_path / "d.h5").status == 0


@pytest.mark.parametrize("unlike", ["shorter", "another output", "one more output", "one more stage"])
def test_bisect_refuses_dumps_that_it_cannot_compare_in_full(dump, system, unlike, tmp_path):
    inputs, outputs = system, cholesky(system)
    if unlike == "shorter":
        inputs, outputs = {name: values[:2] for name, values in system.items()}, {"x": outputs["x"][:2]}
    elif unlike != "one more output":
        del outputs["x" if unlike == "another output" else "L"]
    other = write_h5(tmp_path / "other.h5", "cholesky", inputs, outputs)
    if unlike == "one more stage":
        write_h5(other, "hessian", truestep.load("active_sets_n5")["hessian"].inputs, {"H": system["H"]})
    for good, bad in ((dump, other), (other, dump)):
        reply = cli("bisect", "--good", good, "--bad", bad, cwd=tmp_path)
        assert reply.status == 2 and "cannot be compared in full" in reply.text, reply.text


def test_bisect_compares_both_triangles(tmp_path):
    inputs = truestep.load("active_sets_n5")["hessian"].inputs
    H = truestep.run("hessian/serial", inputs)["H"]
    H = np.tril(H) + np.tril(H, -1).transpose(0, 2, 1)
    good = write_h5(tmp_path / "good.h5", "hessian", inputs, {"H": H})
    H[2, 0, 1] = np.nextafter(H[2, 0, 1], np.float32(np.inf))
    reply = cli(
        "bisect", "--good", good, "--bad", write_h5(tmp_path / "bad.h5", "hessian", inputs, {"H": H}), cwd=tmp_path
    )
    assert reply.status == 1 and reply.json["step"] == 2, reply.text


def test_bisect_does_not_pass_a_nan_that_both_sides_have(system, tmp_path):
    x = cholesky(system)["x"]
    for spoilt, status in ((0, 0), (np.nan, 2)):
        x[2] += spoilt
        both = write_h5(tmp_path / f"{status}.h5", "cholesky", system, {"x": x})
        reply = cli("bisect", "--good", both, "--bad", both, cwd=tmp_path)
        assert reply.status == status and ("not finite on both sides" in reply.text) == (status == 2)


@pytest.mark.parametrize("shuffle", [False, True])
def test_lzf_of_one_chunk_that_does_not_shrink_is_read_in_the_latest_format(shuffle, tmp_path):
    b = np.random.default_rng(0).normal(size=(2, 9)).astype("f4")
    arrays = {"in/H": np.eye(9, dtype="f4"), "in/b": b, "out/x": b}
    packed = store(tmp_path / "lzf.h5", arrays, lambda _: {"compression": "lzf", "shuffle": shuffle}, libver="latest")
    with h5py.File(packed) as file:
        assert file["cholesky/in/b"].id.get_chunk_info(0).filter_mask != 0
    assert results(packed) == results(store(tmp_path / "plain.h5", arrays, lambda _: {}))


def test_a_stage_within_another_group_is_an_error(dump):
    with h5py.File(dump, "a") as file:
        file["run2/cholesky/out/x"] = np.full(5, np.nan, "f4")
    with pytest.raises(truestep.InputError, match="/run2/cholesky/out would go unjudged"):
        truestep.check_dump(dump)
