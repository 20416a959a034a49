"""The gates of the solve and of no-slip: what must not pass, and what a named rule excuses."""

import numpy as np
import pytest
import truestep
from support import ROOT, cli, newton

SCENES = ROOT / "tests/python/scenes"
CG = 1


def cold(case, **settings):
    inputs = truestep.load(case)["solve"].inputs
    inputs = inputs | {"qacc_warmstart": inputs["qacc_smooth"]}
    return inputs | {name: np.full_like(inputs[name], value) for name, value in settings.items()}


def only(outputs, *names):
    return {name: outputs[name] for name in names}


def failed(report):
    return {failure["check"] for failure in report.failures}


@pytest.mark.parametrize("case", ["humanoid", "box_pyramid", "condims_elliptic"])
@pytest.mark.parametrize("cap", [1, 2, 4])
def test_a_solver_that_returns_its_start_fails_under_a_low_cap(case, cap):
    inputs = cold(case, iterations=cap, solver=2)
    assert truestep.check("solve", inputs, only(newton(inputs), "qacc"))
    assert failed(truestep.check("solve", inputs, {"qacc": inputs["qacc_smooth"]})) == {"gate-shipped"}


@pytest.mark.parametrize("case", ["humanoid", "quadruped", "box_pyramid", "hand"])
def test_cg_that_is_cut_short_fails_whichever_count_it_shows(case):
    inputs = cold(case, solver=CG, iterations=200)
    assert truestep.check("solve", inputs, only(newton(inputs), "qacc", "solver_niter"))
    short = newton(inputs | {"iterations": np.full_like(inputs["iterations"], 3)})
    for count in ({}, only(short, "solver_niter"), {"solver_niter": inputs["iterations"]}):
        assert failed(truestep.check("solve", inputs, only(short, "qacc") | count)) == {"gate-shipped-cg"}


@pytest.mark.parametrize("cap", [8, 10])
def test_cg_that_stops_under_a_low_cap_is_held_to_convergence(cap):
    inputs = truestep.load("hand")["solve"].inputs
    inputs = inputs | {"solver": np.full_like(inputs["solver"], CG), "iterations": np.full_like(inputs["solver"], cap)}
    assert truestep.check("solve", inputs, only(newton(inputs), "qacc", "solver_niter"))
    short = only(newton(inputs | {"iterations": inputs["iterations"] // 4}), "qacc", "solver_niter")
    assert failed(truestep.check("solve", inputs, short)) == {"gate-shipped-cg"}


def test_a_search_of_four_evaluations_may_find_no_gain_and_end_the_solve():
    inputs = cold("quadruped", solver=CG, iterations=100, ls_iterations=4, islands=0)
    outputs = only(truestep.run("solve/monolith", inputs), "qacc", "solver_niter")
    report = truestep.check("solve", inputs, outputs)
    assert (report.outcome, report.json["runs"][0]["rules"]) == ("pass", {"short-search": 1})
    thorough = inputs | {"ls_iterations": np.full_like(inputs["ls_iterations"], 20)}
    assert failed(truestep.check("solve", thorough, outputs)) == {"gate-shipped-cg"}
    assert failed(truestep.check("solve", inputs, {"qacc": inputs["qacc_smooth"]})) == {"gate-shipped-cg"}


def test_a_breakdown_that_nothing_explains_fails():
    inputs = cold("humanoid")
    outputs = only(newton(inputs), "qacc", "breakdown")
    assert truestep.check("solve", inputs, outputs)
    assert failed(truestep.check("solve", inputs, outputs | {"breakdown": outputs["breakdown"] + 1})) == {"breakdown"}


def test_the_constraint_force_is_judged_without_the_forces_of_the_rows():
    inputs = truestep.load("quadruped")["solve"].inputs
    outputs = only(newton(inputs), "qacc", "qfrc_constraint")
    assert truestep.check("solve", inputs, outputs)
    wrong = outputs | {"qfrc_constraint": outputs["qfrc_constraint"] * np.float32(1.001)}
    assert "identity-qfrc" in failed(truestep.check("solve", inputs, wrong))


def test_no_slip_may_stop_by_islands_or_as_a_whole_but_not_after_one_sweep():
    inputs = truestep.load("workshop")["noslip"].inputs
    assert inputs["islands"].all()
    for variant in ("noslip/serial", "noslip/component"):
        assert truestep.check("noslip", inputs, only(truestep.run(variant, inputs), "efc_force", "efc_sweeps"))
        once = truestep.run(variant, inputs | {"noslip_iterations": np.ones_like(inputs["noslip_iterations"])})
        assert failed(truestep.check("noslip", inputs, only(once, "efc_force", "efc_sweeps"))) == {"stop"}


def test_the_line_search_finds_a_small_gain_on_a_stiff_cone_that_slides():
    options = ("--steps=1200", "--worlds=1", "--seed=4242", "--shadow=1200", "--device=emu32")
    reply = cli("rollout", SCENES / "stiff_elliptic_roller.xml", *options)
    assert reply.status == 0, reply.text


def test_the_report_cites_the_rule_for_a_solver_that_drifts_once_it_has_converged():
    reply = cli("verify", SCENES / "finger.xml", "--steps=40", "--samples=40", "--variant=solve/fast", "--device=emu32")
    assert reply.status == 0 and "by the rule drift" in reply.text


def test_cg_flags_a_curvature_that_overflows_and_newton_solves_the_same_problem():
    one = np.ones((1, 1), "f4")
    inputs = {"M": 1e-3 * one[None], "qfrc_smooth": 0 * one, "nefc": [1], "efc_J": one[None], "efc_type": [[0]]}
    inputs |= {"efc_D": 1e15 * one, "efc_aref": one}
    right = only(newton(inputs), "qacc", "breakdown")
    assert not right["breakdown"].any() and truestep.check("solve", inputs, right)
    by_cg = inputs | {"solver": [CG]}
    for variant in ("solve/monolith", "solve/graph", "solve/fast"):
        outputs = only(truestep.run(variant, by_cg), "qacc", "breakdown")
        report = truestep.check("solve", by_cg, outputs)
        assert outputs["breakdown"].all() and report.outcome == "incomplete" and "overflow" in str(report)


SOLVERS = ["solve/monolith", "solve/graph", "solve/fast"]


def rigid(J, aref, force, inertia=1e-5, D=5e14):
    """Contacts as stiff as those of a body whose centre of mass lies on its hinge."""
    J = np.array([J], "f4")
    rows, dofs = J.shape[1:]
    inputs = {"M": inertia * np.eye(dofs, dtype="f4")[None], "qfrc_smooth": np.array([force], "f4"), "nefc": [rows]}
    inputs |= {"efc_J": J, "efc_D": np.full((1, rows), D, "f4"), "efc_aref": np.array([aref], "f4")}
    return inputs | {"efc_type": np.full((1, rows), 5, "i4"), "tolerance": np.full(1, 1e-8, "f4")}


def balance_of(inputs, qacc):
    return np.einsum("wij,wj->wi", inputs["M"].astype("f8"), qacc) - inputs["qfrc_smooth"]


@pytest.mark.parametrize("variant", SOLVERS)
def test_rigid_rows_that_pull_against_each_other_leave_the_true_constraint_force(variant):
    inputs = rigid([[2.4e-3], [-2.9e-3], [-7e-4]], [45, 46, 47], [0.3])
    outputs = only(truestep.run(variant, inputs), "qacc", "efc_force", "qfrc_constraint")
    assert outputs["qfrc_constraint"] == pytest.approx(truestep.reference("solve", inputs)["qfrc_constraint"], rel=1e-5)
    assert truestep.check("solve", inputs, outputs)
    summed = np.einsum("wri,wr->wi", inputs["efc_J"].astype("f8"), outputs["efc_force"]).astype("f4")
    assert abs(summed) > 1e3 and truestep.check("solve", inputs, outputs | {"qfrc_constraint": summed})


def test_the_balance_may_stand_for_the_constraint_force_only_where_rounding_swamps_it():
    for D, swamped in ((5e14, True), (1, False)):
        inputs = rigid([[2e-3]], [45], [-0.3], D=D) | {"iterations": [0]}
        outputs = only(newton(inputs), "qacc", "efc_force")
        balance = balance_of(inputs, outputs["qacc"]).astype("f4")
        report = truestep.check("solve", inputs, outputs | {"qfrc_constraint": balance})
        assert ("identity-qfrc" in failed(report)) != swamped
        report = truestep.check("solve", inputs, outputs | {"qfrc_constraint": balance + np.float32(1e-5)})
        assert "identity-qfrc" in failed(report)


@pytest.mark.parametrize("variant", SOLVERS)
def test_newton_goes_on_though_the_square_of_the_gradient_overflows(variant):
    inputs = rigid([[1]], [1e5], [0], inertia=1)
    outputs = only(truestep.run(variant, inputs), "qacc", "breakdown")
    assert not outputs["breakdown"].any() and truestep.check("solve", inputs, outputs)


def test_rigid_rows_are_judged_though_a_truth_in_80_bits_is_too_rough_for_them():
    inputs = rigid([[2.4e-3, 0], [-2.9e-3, 0], [0, 2e-3], [0, 1e-3]], [45, 46, 34, 34], [0.3, -0.2])
    qacc = newton(inputs)["qacc"]
    assert truestep.check("solve", inputs, {"qacc": qacc})
    assert failed(truestep.check("solve", inputs, {"qacc": qacc * np.float32(1.001)})) == {"gate-shipped"}


def wedged(cones, worlds=200, dofs=4, rows=12):
    """Stiff contacts that push against each other, so that the floor lies far over the tolerance."""
    random = np.random.default_rng(0)
    inputs = rigid(np.zeros((rows, dofs)), np.zeros(rows), np.zeros(dofs), inertia=1, D=300)
    if cones:
        inputs["efc_type"][:] = 7
        inputs |= {"efc_id": [np.arange(rows) // 3], "contact_dim": np.full((1, rows // 3), 3)}
        inputs |= {"contact_mu": np.ones((1, rows // 3), "f4"), "contact_friction": np.ones((1, rows // 3, 5), "f4")}
    inputs = {name: np.repeat(values, worlds, axis=0) for name, values in inputs.items()}
    # The first dof is stiff, and the others have little but their inertia to hold them.
    inputs["efc_J"] = np.float32(random.normal(size=(worlds, rows, dofs)) * np.logspace(0, -3, dofs))
    inputs["efc_aref"] = np.float32(random.uniform(1e4, 3e4, (worlds, rows)))
    return inputs


@pytest.mark.parametrize("variant", SOLVERS)
@pytest.mark.parametrize("cones", [False, True])
def test_newton_stops_once_its_gradient_is_only_rounding(variant, cones):
    inputs = wedged(cones)
    outputs = only(truestep.run(variant, inputs), "qacc", "solver_niter")
    assert outputs["solver_niter"].max() < 25
    report = truestep.check("solve", inputs, outputs, sharp=True)
    assert report and "Excused" not in str(report), report


@pytest.mark.parametrize("pipeline", ["plain", "fast"])
def test_levers_whose_contacts_are_rigid_stay_finite_and_are_judged(pipeline):
    options = ("--steps=20", "--worlds=2", "--shadow=40", f"--pipeline={pipeline}", "--device=emu32")
    reply = cli("rollout", SCENES / "balanced_levers.xml", *options)
    assert reply.status == 0 and "Excused" not in reply.text, reply.text


@pytest.mark.parametrize(("unmet", "tied"), [(67, True), (0, False)])
def test_a_solver_may_take_either_start_only_where_rounding_hides_which_is_cheaper(unmet, tied):
    # No dof moves the first row. The last has friction loss, and slides at the cold start but sticks at the end.
    inputs = rigid([[0, 0], [0, 1], [1, 0]], [unmet, 3, 0.5], [0.1, 0.1], inertia=0.1, D=2)
    inputs["efc_D"][0, 0], inputs["efc_type"][0, -1] = 2e6, 1
    inputs["efc_frictionloss"] = np.full_like(inputs["efc_D"], 0.1)

    def cold(given):
        return only(truestep.run("solve/monolith", given | {"qacc_warmstart": np.ones((1, 2), "f4")}), "qacc")

    report = truestep.check("solve", *truestep.call_kernel("solve", cold, inputs))
    assert failed(report) == (set() if tied else {"gate-one-step"})


def test_the_floor_counts_the_partial_sums_of_forces_that_cancel_only_at_the_end():
    random = np.random.default_rng(0)
    worlds, half, alike = 100, 200, 16
    sides = np.repeat([1, -1], half)[:, None] * np.ones(2)
    inputs = rigid([[1, 0], [0, 1], *sides], np.zeros(2 + 2 * half), [0, 0], inertia=0.1, D=0.8)
    inputs = {name: np.repeat(values, worlds, axis=0) for name, values in inputs.items()}
    inputs["efc_J"] *= np.float32(1 + random.uniform(-1e-6, 1e-6, inputs["efc_J"].shape))
    # The edges of a face's four pyramids have nearly one force.
    edges = np.repeat(random.uniform(5, 30, (worlds, 2 * half // alike)), alike, axis=1)
    inputs["efc_aref"] = np.float32(np.concatenate([random.uniform(20, 60, (worlds, 2)), edges], axis=1))
    inputs, outputs = truestep.call_kernel(
        "solve", lambda given: only(truestep.run("solve/fast", given), "qacc"), inputs
    )
    assert truestep.check("solve", inputs, outputs, sharp=True)
    outputs["qacc_polished"] *= np.float32(1.001)
    assert failed(truestep.check("solve", inputs, outputs, sharp=True)) == {"gate-polished"}


def test_a_dof_that_its_damper_locks_gets_no_push_which_would_blow_the_model_up():
    assert cli("rollout", SCENES / "locked_base.xml", "--steps=20", "--worlds=2", "--device=emu32").status == 0
    assert truestep.load(SCENES / "locked_base.xml", steps=1, samples=1).start["dof_locked"].tolist() == [1, 0]
