"""Which trees of MuJoCo Warp should have fallen asleep, by a count of their rest that is not the engine's."""

import numpy as np

from ..arrays import Array, Arrays

#: The engine asks for 10. Two more leave it free to count before or after it integrates.
STEPS_OF_REST = 12


def _any_by_tree(values: Array, trees: Array, count: int) -> Array:
    return np.asarray(values.astype(np.float32) @ (trees[:, None] == np.arange(count)) > 0)


def count_rest(model: Arrays, rest: Array | int, state: Arrays, following: Arrays) -> Array:
    """The steps for which each tree has been awake, free to sleep and well under the tolerance, after this one."""
    count = len(model["tree_dofnum"])
    speed = np.maximum(abs(state["qvel"]), abs(following["qvel"])) * model["dof_length"]
    stirs = ~(speed < 0.99 * model["opt_sleep_tolerance"]) | (state["qfrc_applied"] != 0)
    moves = _any_by_tree(stirs, model["dof_treeid"], count)
    moves |= _any_by_tree(abs(state["xfrc_applied"]).sum(axis=2) != 0, model["body_treeid"], count)
    is_awake = (state["tree_asleep"] < 0) & (following["tree_asleep"] < 0)
    return np.where(is_awake & ~moves & (model["tree_may_sleep"] != 0), rest + 1, 0)


def overdue(model: Arrays, rest: Array, rows: Arrays, islands: Array) -> Array:
    """The trees that have rested long enough, as have all that a chain of rows joins them to.

    A constraint also joins a tree on which its J is 0, which only the engine's `islands` tell.
    """
    used = np.arange(rows["efc_J"].shape[1]) < rows["nefc"][:, None]
    touches = _any_by_tree(rows["efc_J"] != 0, model["dof_treeid"], rest.shape[1]) & used[..., None]
    joined = touches.swapaxes(1, 2) @ touches | (islands[:, None] == islands[..., None]) & (islands[:, None] >= 0)
    held = rest < STEPS_OF_REST
    while not np.array_equal(held, wider := held | (joined & held[:, None]).any(axis=2)):
        held = wider
    return np.asarray(~held)
