"""The arrays that a step of MuJoCo Warp leaves in its Data, by the stages' names."""

from typing import Any

import numpy as np

from ..arrays import Arrays
from . import geometry
from .engine import Engine
from .warp_data import first_rows, get, read, read_contacts, read_rows
from .warp_releases import read_frames, read_mass, solver_rules

_DYNAMICS = (
    "xaxis xanchor xpos xquat xipos geom_xpos subtree_com cinert cdof cdof_dot cvel qfrc_bias qfrc_passive "
    "actuator_force qfrc_actuator qfrc_smooth ten_length ten_J ten_velocity act_dot"
)
_OPTIONS = "solver iterations ls_iterations tolerance ls_tolerance"


def read_dynamics(model: Arrays, d: Any) -> Arrays:
    arrays = read(d, _DYNAMICS) | read_frames(d) | {"M": read_mass(model, d)}
    if "actuator_trntype" in model:
        arrays |= read(d, "actuator_length actuator_velocity")
    if "actuator_J_colind" in model:
        starts, lengths, columns = (get(getattr(d, f"moment_{part}")) for part in ("rowadr", "rownnz", "colind"))
        dense = geometry.dense_rows(starts, lengths, columns, get(d.actuator_moment), d.qvel.shape[1])
        arrays["actuator_J"] = geometry.moment_arms(model, dense)
    return arrays


def read_solve(d: Any, rows: int) -> Arrays:
    """The integrator takes M qacc from the solve, so that is shown as the gradient which it implies."""
    arrays = read(d, "qacc qfrc_constraint solver_niter")
    arrays |= {"efc_force": first_rows(d.efc.force, rows), "efc_state": first_rows(d.efc.state, rows)}
    gradient = get(d.efc.Ma).astype(np.float64) - get(d.qfrc_smooth) - arrays["qfrc_constraint"]
    return arrays | {"grad": gradient.astype(np.float32)}


def read_left(engine: Engine, m: Any, d: Any) -> Arrays:
    arrays = read_dynamics(engine.model, d) | read_contacts(d) | read_rows(m, d) | read(d, "sensordata tree_asleep")
    return arrays | read_solve(d, arrays["efc_D"].shape[1]) | {"qfrc_step": get(d.efc.Ma)}


def read_options(m: Any, d: Any) -> Arrays:
    """The solver's, for each world."""
    own = {name: getattr(m.opt, name) for name in _OPTIONS.split()} | solver_rules(m, d)
    return {name: np.resize(get(v) if hasattr(v, "numpy") else int(v), d.nworld) for name, v in own.items()}
