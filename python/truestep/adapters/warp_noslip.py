"""MuJoCo Warp's no-slip as the stages `noslip` and `dual-finish`, and the systems with M that it relies on."""

from typing import Any

import numpy as np

from ..arrays import Array, Arrays
from .compiled_engine import CompiledEngine
from .engine import Call, mass_slots, pick
from .warp_data import get

_ELLIPTIC = 7
_ROWS = "nefc efc_J efc_D efc_type efc_id efc_frictionloss contact_dim contact_friction"


def _mujoco_converges(A: Array, b: Array, radius: float) -> bool:
    """Whether Newton's method on |v|² − r², for v = (A + λ)⁻¹b, needs at most 14 of MuJoCo's 20 steps."""
    curvatures, axes = np.linalg.eigh(A)
    if not curvatures[0] > 0:
        return False
    parts, shift = axes.T @ b, 0.0
    for _ in range(14):
        squares = (parts / (curvatures + shift)) ** 2
        if squares.sum() <= radius**2 * (1 + 1e-6):
            return True
        shift += (squares.sum() - radius**2) / (2 * (squares / (curvatures + shift)).sum())
    return False


def _has_one_answer(inputs: Arrays, world: int) -> bool:
    """The engine finds the minimum in a cone even where MuJoCo, and so the reference, gives up and undoes the step.

    That is told from the inputs alone, so that no result can excuse itself.
    """
    count = max(inputs["nefc"][world], 0)
    A, b = inputs["efc_A"][world, :count, :count].astype(np.float64), inputs["efc_b"][world, :count]
    force = inputs["efc_force_primal"][world, :count]
    cones = np.flatnonzero(inputs["efc_type"][world, :count] == _ELLIPTIC)
    ids = inputs["efc_id"][world, cones]
    if not np.isfinite(A).all() or not np.isin(ids, np.arange(inputs["contact_friction"].shape[1])).all():
        return True
    for contact in np.unique(ids):
        normal, *rows = cones[ids == contact][:6]
        scales, block = inputs["contact_friction"][world, contact, : len(rows)], A[np.ix_(rows, rows)]
        rest = A[rows] @ force + b[rows] - block @ force[rows]
        scaled = block * np.outer(scales, scales), rest * scales
        if rows and force[normal] > 0 and not _mujoco_converges(*scaled, force[normal]):
            return False
    return True


def _factor(model: Arrays, M: Array) -> Arrays:
    """M = LᵀDL, which is Cholesky's factor with the dofs in reverse."""
    lower = np.linalg.cholesky(M[:, ::-1, ::-1])[:, ::-1, ::-1].swapaxes(1, 2)
    roots = lower.diagonal(axis1=1, axis2=2)
    rows, columns = mass_slots(model)
    stored = lower[:, rows, columns] * np.where(rows == columns, roots[:, rows], 1 / roots[:, rows])
    return {"qLD": stored.astype(np.float32), "qLDiagInv": (roots**-2).astype(np.float32)}


def _sound_mass(given: Arrays) -> tuple[Array, Array]:
    """M in float64, and 1 for each world. Where `dynamics` has given no usable one, they are the identity and NaN."""
    M = given["M"].astype(np.float64)
    is_finite = np.isfinite(M).all(axis=(1, 2))
    M[~is_finite] = np.eye(M.shape[1])
    curvatures = np.linalg.eigvalsh(M)
    is_sound = is_finite & (curvatures[:, 0] > 1e-14 * curvatures[:, -1])
    M[~is_sound] = np.eye(M.shape[1])
    return M, np.where(is_sound, 1, np.nan).astype(np.float32)


def _worse_system(M: Array, systems: list[tuple[Array, Array]]) -> Call:
    """A step shows a stage once, so each world shows that M x = b whose residual is the largest for its terms."""
    x, b = (np.array(side) for side in zip(*systems, strict=True))
    with np.errstate(all="ignore"):
        residuals = abs((M @ x[..., None])[..., 0] - b) / ((abs(M) @ abs(x)[..., None])[..., 0] + 1e-30)
    worst = np.nan_to_num(residuals, nan=np.inf).max(axis=2).argmax(axis=0), np.arange(len(M))
    return {"H": M.astype(np.float32), "b": b[worst]}, {"x": x[worst]}


def _finish_calls(engine: CompiledEngine, d: Any, solve: Call, M: Array, soundness: Array) -> dict[str, Call]:
    """No-slip goes from `qacc_smooth` to the integrator's M qacc."""
    given, final = solve
    qacc_smooth = get(d.qacc_smooth)
    systems = _worse_system(M, [(qacc_smooth, given["qfrc_smooth"]), (final["qacc"], get(d.efc.Ma))])
    # A judge passes over inputs that are not finite, since an earlier stage has answered for them.
    systems[0]["b"] *= soundness[:, None]
    inputs = pick(given, "nefc efc_J qfrc_smooth") | pick(final, "efc_force") | _factor(engine.model, M)
    inputs |= pick(engine.with_model({}, d.nworld), "dof_parentid dof_simplenum")
    inputs["qacc_smooth"] = qacc_smooth * soundness[:, None]
    return {"cholesky": systems, "dual-finish": (inputs, pick(final, "qacc qfrc_constraint"))}


def _sweeps_call(
    engine: CompiledEngine, m: Any, d: Any, solve: Call, primal: Arrays, M: Array, soundness: Array
) -> Call:
    """The engine never forms A, so that is made here."""
    given, final = solve
    used = np.arange(given["efc_D"].shape[1]) < given["nefc"][:, None]
    J = np.where(used[..., None], given["efc_J"], 0).astype(np.float64)
    made = {
        "efc_A": J @ np.linalg.solve(M, J.swapaxes(1, 2)),
        "efc_b": (J @ get(d.qacc_smooth)[..., None])[..., 0] - given["efc_aref"],
        "meaninertia": given.get("meaninertia", M.diagonal(axis1=1, axis2=2).mean(axis=1)) * soundness,
        "noslip_tolerance": np.resize(get(m.opt.noslip_tolerance), d.nworld),
    }
    inputs = pick(given, _ROWS) | {name: values.astype(np.float32) for name, values in made.items()}
    inputs |= pick(engine.with_model({}, d.nworld), "dof_parentid dof_simplenum rules") | {
        "efc_force_primal": primal["efc_force"].copy(),
        "noslip_iterations": np.full(d.nworld, m.opt.noslip_iterations, np.int32),
        "islands": np.zeros(d.nworld, np.int32),
    }
    sweeps = (final["solver_niter"] - primal["solver_niter"])[:, None] * used
    for world in range(d.nworld):
        if not _has_one_answer(inputs, world):
            # All worlds show the same stages, so this one is shown as if no sweep had been asked for.
            inputs["noslip_iterations"][world] = sweeps[world] = 0
            inputs["efc_force_primal"][world] = final["efc_force"][world]
    return inputs, {"efc_force": final["efc_force"], "efc_sweeps": sweeps}


def noslip_calls(engine: CompiledEngine, m: Any, d: Any, solve: Call, primal: Arrays | None) -> dict[str, Call]:
    """`solve` is that of the step, whose Data is `d`. The sweeps are shown given `primal`, the answer before them."""
    mass = _sound_mass(solve[0])
    sweeps = {} if primal is None else {"noslip": _sweeps_call(engine, m, d, solve, primal, *mass)}
    return sweeps | _finish_calls(engine, d, solve, *mass)
