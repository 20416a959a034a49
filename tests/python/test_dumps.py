"""`truestep check` on files as people write them."""

import json
import xml.etree.ElementTree as ElementTree

import h5py
import numpy as np
import pytest
import truestep
from support import cholesky, cli, solved, spoilt, write_h5


def each(change):
    return lambda *sides: [{name: change(name, values) for name, values in side.items()} for side in sides]


def wide(_, values):
    return values.astype(np.float64 if values.dtype.kind == "f" else np.int64)


def pad(fill):
    """Eight more rows, and dofs up to a tile."""

    def change(name, values):
        if name == "nefc":
            return values
        more = [(0, 0)] + [(0, 8 if name.startswith("efc") and axis == 1 else 14) for axis in range(1, values.ndim)]
        return np.pad(values, more, constant_values=fill if values.dtype.kind == "f" else -1)

    return each(change)


def compressed(name, matrices, counts):
    rows = [[np.flatnonzero(row) for row in matrix[:count]] for matrix, count in zip(matrices, counts, strict=True)]
    lengths = np.array([[len(row) for row in own] + [0] * (matrices.shape[1] - len(own)) for own in rows])
    values, columns = np.zeros((2, len(rows), max(lengths.sum(axis=1))), np.float32)
    for world, own in enumerate(rows):
        used = lengths[world].sum()
        columns[world, :used] = np.concatenate([[], *own])
        values[world, :used] = np.concatenate([[], *(matrices[world, i, row] for i, row in enumerate(own))])
    starts = np.cumsum(lengths, axis=1) - lengths
    return {name: values, f"{name}_rownnz": lengths, f"{name}_rowadr": starts, f"{name}_colind": columns.astype(int)}


def sparse(inputs, outputs):
    mass = compressed("M", np.tril(inputs["M"]), [inputs["M"].shape[1]] * len(inputs["M"]))
    return inputs | mass | compressed("efc_J", inputs["efc_J"], inputs["nefc"]), outputs


LAYOUTS = {
    "float64 and int64": (each(wide), []),
    "big-endian": (each(lambda _, values: values.astype(values.dtype.newbyteorder(">"))), []),
    "lower triangle": (each(lambda name, values: np.tril(values) if name == "M" else values), []),
    "upper triangle": (each(lambda name, values: np.triu(values) if name == "M" else values), []),
    "padded with zeros": (pad(0), []),
    "padded with NaN": (pad(np.nan), []),
    "padded with anything": (pad(7.5), ["--dofs", 18]),
    "sparse": (sparse, []),
    "world last": (each(lambda _, values: np.moveaxis(values, 0, -1)), ["--world-last"]),
}


def verdicts(reply):
    return reply.status, [
        (one["check"], one["verdict"], one.get("ratio"), one["sample"]) for one in reply.json["results"]
    ]


@pytest.fixture(scope="module", params=["right", "wrong"])
def clean(request, tmp_path_factory):
    inputs, outputs = solved()
    if request.param == "wrong":
        outputs = spoilt(outputs, "qacc")
    reply = cli("check", write_h5(tmp_path_factory.mktemp("clean") / "d.h5", "solve", inputs, outputs))
    assert reply.status == (request.param == "wrong"), reply.text
    return inputs, outputs, reply


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gets_the_verdict_of_the_clean_file(clean, layout, tmp_path):
    change, options = LAYOUTS[layout]
    path = write_h5(tmp_path / "d.h5", "solve", *change(*clean[:2]), compression="gzip", shuffle=True)
    reply = cli("check", path, *options)
    assert reply.json, reply.text
    assert verdicts(reply) == verdicts(clean[2])
    if options:
        unaided = cli("check", path)
        assert unaided.status == 2 and options[0] in unaided.text, unaided.text


def test_one_sample_needs_no_sample_axis(clean, tmp_path):
    reply = cli("check", write_h5(tmp_path / "d.h5", "solve", *each(lambda _, values: values[2])(*clean[:2])))
    whole = cli("check", write_h5(tmp_path / "e.h5", "solve", *clean[:2]), "--sample", 2)
    assert [one[:3] for one in verdicts(reply)[1]] == [one[:3] for one in verdicts(whole)[1]]


def test_the_report_says_what_it_assumed_and_which_gates_it_could_not_run(clean):
    for note in ("solver is Newton", "tolerance is 1e-06", "iterations is 100", "gate-polished could not run"):
        assert note in clean[2].text
    assert clean[2].json["device"]["kind"] == "none"


@pytest.fixture
def system():
    inputs = truestep.load("humanoid")["cholesky"].inputs
    return {"H": inputs["H"], "b": inputs["b"]}


def test_a_triangle_beside_rubbish_needs_its_option(system, tmp_path):
    rubbish = np.triu(system["H"]) + np.tril(np.full_like(system["H"], 3), -1)
    path = write_h5(tmp_path / "d.h5", "cholesky", system | {"H": rubbish}, {"x": cholesky(system)["x"]})
    unaided = cli("check", path)
    assert unaided.status == 2 and "--triangle" in unaided.text
    assert cli("check", path, "--triangle", "upper").status == 0
    assert cli("check", path, "--triangle", "lower").status != 0


@pytest.mark.parametrize("change", [np.transpose, lambda L: L + np.triu(np.full_like(L, np.nan), 1)])
def test_a_factor_may_be_upper_or_half_unwritten(system, change, tmp_path):
    factors = np.array([change(factor) for factor in cholesky(system)["L"]])
    assert cli("check", write_h5(tmp_path / "d.h5", "cholesky", system, {"L": factors})).status == 0
    assert (
        cli("check", write_h5(tmp_path / "e.h5", "cholesky", system, spoilt({"L": factors}, "L", by=1e-4))).status == 1
    )


def test_a_float64_kernel_is_held_to_float64_bounds(system, tmp_path):
    inputs = {name: values.astype(np.float64) * 1.1 for name, values in system.items()}
    right = cli("check", write_h5(tmp_path / "d.h5", "cholesky", inputs, cholesky(inputs)))
    assert right.status == 0 and right.json["results"][0]["precision"] == 64
    assert (
        cli("check", write_h5(tmp_path / "e.h5", "cholesky", inputs, spoilt(cholesky(inputs), "L", by=1e-11))).status
        == 1
    )
    narrow = cholesky({name: values.astype(np.float32) for name, values in inputs.items()})
    path = write_h5(tmp_path / "f.h5", "cholesky", inputs, narrow)
    assert "--precision 32" in cli("check", path).text
    assert [cli("check", path, "--precision", bits).status for bits in (32, 64)] == [0, 1]


@pytest.mark.parametrize(
    ("inputs", "outputs", "cause"),
    [
        ({}, {"X": np.ones(2)}, "/cholesky/out/X"),
        ({}, {"x": np.ones(1)}, "out/x has samples of the shape"),
        ({"b": np.array([1, np.nan])}, {"x": np.ones(2)}, "b[1]"),
        ({}, {}, "nothing to check"),
    ],
)
def test_a_malformed_dump_is_refused_by_file_and_array(inputs, outputs, cause, tmp_path):
    reply = cli("check", write_h5(tmp_path / "d.h5", "cholesky", {"H": np.eye(2), "b": np.ones(2)} | inputs, outputs))
    assert reply.status == 2 and cause in reply.text and "d.h5" in reply.text, reply.text


def test_two_dumps_of_one_rollout_are_bisected(system, tmp_path):
    good = {"x": cholesky(system)["x"]}
    harmless = {"x": good["x"].copy()}
    harmless["x"][3, 5] = np.nextafter(harmless["x"][3, 5], np.float32(1e9))
    for name, outputs in (("good", good), ("harmless", harmless), ("bad", spoilt(harmless, "x", sample=7))):
        with h5py.File(write_h5(tmp_path / f"{name}.h5", "cholesky", system, outputs), "a") as file:
            file["step"], file["world"] = divmod(np.arange(8), 2)

    def bisect(bad):
        return cli("bisect", "--good", "good.h5", "--bad", f"{bad}.h5", cwd=tmp_path)

    assert (bisect("good").status, bisect("good").json["cause"]) == (0, "none")
    assert [bisect("harmless").json[key] for key in ("cause", "step", "world")] == ["rounding", 1, 1]
    found = bisect("bad").json
    assert [found[key] for key in ("cause", "step", "world", "stage")] == ["fault", 3, 1, "cholesky"]
    assert found["first_bit"]["step"] == 1
    assert cli("check", found["reproducer"]).status == 1


def test_a_name_stays_text_in_every_format(system, tmp_path):
    name = """<b>&"x' | ]]>"""
    path = write_h5(tmp_path / f"{name}.h5", "cholesky", system, spoilt(cholesky(system), "L"))
    files = {form: tmp_path / f"out.{form}" for form in ("junit", "html", "markdown")}
    reply = cli("check", path, *(part for form, file in files.items() for part in (f"--{form}", file)))
    assert json.dumps(name) in json.dumps(reply.json)
    assert ElementTree.parse(files["junit"]).find(".//testcase").get("name") == name
    assert "<b>&" not in files["html"].read_text() + files["markdown"].read_text()
