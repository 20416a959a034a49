import sys

import numpy as np
import pytest
import truestep
from support import case_for, cholesky, cli, newton, solved, spoilt, succeed
from truestep import __main__ as launcher


def test_goldens_load_as_arrays_also_where_their_inputs_are_generated():
    assert "humanoid" in truestep.cases(stage="solve")
    assert "conditioned_n16" not in truestep.cases(stage="solve")
    data = truestep.load("conditioned_n16")["cholesky"]
    assert data.inputs["H"].dtype == np.float32 and data.inputs["H"].shape[1:] == (16, 16)
    assert data.truth["x"].dtype == np.float64


@pytest.mark.parametrize("stage", truestep.stages())
def test_the_reference_gives_the_truth_of_the_golden(stage):
    data = truestep.load(case_for(stage, "quadruped"))[stage]
    again = truestep.reference(stage, data.inputs)
    assert again.keys() == data.truth.keys()
    for name, values in again.items():
        np.testing.assert_array_equal(values, data.truth[name][tuple(map(slice, values.shape))])


@pytest.mark.parametrize("stage", truestep.stages())
def test_each_stage_passes_a_right_kernel_and_fails_a_wrong_one(stage):
    variants = [one["name"] for one in cli("list", "variants").json["variants"]]
    variant = (
        f"{stage}/serial" if f"{stage}/serial" in variants else next(v for v in variants if v.startswith(stage + "/"))
    )
    inputs = truestep.load(case_for(stage, "workshop"))[stage].inputs
    outputs = truestep.run(variant, inputs)
    truestep.check(stage, inputs, outputs).require()
    wrong = {
        name: values * np.float32(1.02) if values.dtype.kind == "f" else values for name, values in outputs.items()
    }
    if stage == "contact-sort":
        wrong["contact_order"] = np.roll(wrong["contact_order"], 1, axis=1)
    assert truestep.check(stage, inputs, wrong).failures


def test_a_failure_reads_as_on_the_command_line(tmp_path):
    inputs = truestep.load("humanoid")["cholesky"].inputs
    outputs = spoilt(cholesky(inputs), "x")
    truestep.write_dump(tmp_path / "arrays.h5", {"cholesky": (inputs, outputs)})
    printed = cli("check", tmp_path / "arrays.h5").text
    assert str(truestep.check_dump(tmp_path / "arrays.h5")) == printed
    with pytest.raises(truestep.CheckFailed) as failure:
        truestep.check("cholesky", inputs, outputs).require()
    assert str(failure.value).splitlines() == [line for line in printed.splitlines() if "repeat:" not in line]


def test_a_solver_gets_all_three_calls_and_the_sharper_gates_catch_more():
    def stiff(inputs):
        return {"qacc": newton(inputs | {"efc_D": inputs["efc_D"] * np.float32(1.0002)})["qacc"]}

    report = truestep.check_kernel("solve", newton, ["humanoid", "hand"])
    assert report
    assert {"gate-shipped", "gate-polished", "gate-one-step"} <= {result["check"] for result in report.results}
    failed = {result["check"] for result in truestep.check_kernel("solve", stiff, "hand").failures}
    assert "gate-polished" in failed and "gate-shipped" not in failed


def test_a_kernel_that_works_in_place_is_judged_by_the_inputs_that_it_got():
    def overwrites(inputs):
        inputs["b"][:] = 0
        return {"x": inputs["b"]}

    assert truestep.check_kernel("cholesky", overwrites, "humanoid").failures


def test_a_report_in_which_nothing_was_judged_is_no_pass():
    inputs, outputs = solved()
    stiff = inputs["nefc"] > 0
    only = [{name: values[stiff][-1:] for name, values in side.items()} for side in (inputs, outputs)]
    report = truestep.check("solve", only[0] | {"efc_D": only[0]["efc_D"] * np.float32(1e12)}, only[1])
    assert not report and not report.failures
    with pytest.raises(truestep.InputError, match="nothing was judged"):
        report.require()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: truestep.load("humanoyd"), "humanoid"),
        (lambda: truestep.load("conditioned"), "stands for"),
        (lambda: truestep.load("none.xml"), "cannot read none.xml"),
        (lambda: truestep.load("conditioned_n16")["solve"], "has no stage 'solve'"),
        (lambda: truestep.check("choleski", {}, {}), "cholesky"),
        (lambda: truestep.check("cholesky", {"H": np.eye(2)}, {"x": np.ones(2)}), "/cholesky/in/b is missing"),
        (lambda: truestep.check("cholesky", {"H": np.eye(2), "b": ["a", "b"]}, {}), "b has the type"),
        (lambda: truestep.check("cholesky", {"H": np.eye(2), "b": np.ones(2)}, {}), "nothing to judge"),
        (lambda: truestep.check_kernel("cholesky", lambda inputs: inputs["b"], "hand"), "should be a dict"),
        (lambda: truestep.reference("cholesky", {}, triangle="top"), "triangle is 'top'"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(truestep.InputError, match=cause):
        call()


def test_no_mujoco_is_loaded_into_the_process_and_the_users_own_lives_beside_it():
    def libraries():
        with open("/proc/self/maps") as maps:
            return {line.split()[-1] for line in maps if "libmujoco" in line}

    model = truestep.load("settling").model
    assert "solve" in truestep.load(model, steps=20, samples=2).stages
    assert not libraries()
    import mujoco

    assert mujoco.MjModel.from_xml_path(str(model)).nv == truestep.load(model, steps=20)["solve"].inputs["M"].shape[1]
    assert len(libraries()) == 1


HDF5_SETTINGS = """
import ctypes, re, truestep
maps = open("/proc/self/maps").read()
hdf5 = ctypes.CDLL(re.search(r"/\\S*/libhdf5(_serial)?\\.so\\S*", maps)[0])

def settings():
    plugins, report, data = ctypes.c_uint(), ctypes.c_void_p(), ctypes.c_void_p()
    hdf5.H5PLget_loading_state(ctypes.byref(plugins))
    hdf5.H5Eget_auto2(ctypes.c_int64(0), ctypes.byref(report), ctypes.byref(data))
    return plugins.value, report.value

before = settings()
given = truestep.load("borders_n4")["cholesky"]
truestep.write_dump("dump.h5", {"cholesky": (given.inputs, {"x": given.truth["x"]})})
truestep.check_dump("dump.h5")
assert all(before) and settings() == before, (before, settings())
"""


def test_an_hdf5_that_is_shared_with_the_process_keeps_its_settings(tmp_path):
    succeed(sys.executable, "-c", HDF5_SETTINGS, cwd=tmp_path)


def test_a_program_that_cannot_start_is_no_failed_check(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(launcher, "prefix", tmp_path)
    monkeypatch.setenv("TRUESTEP_PYTHON", sys.executable)
    with pytest.raises(SystemExit, match="3"):
        launcher.main()
    assert f"cannot run {tmp_path}/bin/truestep" in capsys.readouterr().err
