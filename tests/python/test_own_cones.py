"""The Hessian of a kernel that makes each cone's block itself, from the residuals."""

import mujoco
import numpy as np
import pytest
import truestep
from support import ROOT

CONE = int(mujoco.mjtConstraintState.mjCNSTRSTATE_CONE)


@pytest.fixture(scope="module")
def sliding():
    """The stage's inputs, and the blocks as the slopes of MuJoCo's forces."""
    model = mujoco.MjModel.from_xml_path(str(ROOT / "tests/python/scenes/sliding_cones.xml"))
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_forward(model, data)
    jacobian = data.efc_J.reshape(data.nefc, model.nv).astype(np.float32)
    residuals = (jacobian @ data.qacc - data.efc_aref).astype(np.float32)

    def forces(at):
        mujoco.mj_constraintUpdate(model, data, at, None)
        return data.efc_force.copy()

    slopes = np.array([(forces(residuals - 1e-4 * e) - forces(residuals + 1e-4 * e)) / 2e-4 for e in np.eye(data.nefc)])
    assert (data.efc_state == CONE).all() and sorted(data.contact.dim) == [3, 4, 6]
    inputs = {"M": np.eye(model.nv), "nefc": data.nefc, "efc_J": jacobian, "efc_residual": residuals}
    inputs |= {f"efc_{name}": getattr(data, f"efc_{name}") for name in ("D", "state", "id")}
    inputs |= {f"contact_{name}": getattr(data.contact, name) for name in ("dim", "friction", "mu")}
    blocks = [np.float32(slopes[one.efc_address :, one.efc_address :][: one.dim, : one.dim]) for one in data.contact]
    return {name: np.array([values]) for name, values in inputs.items()}, blocks


def check(inputs, blocks):
    rows = np.split(inputs["efc_J"][0], np.cumsum(inputs["contact_dim"][0])[:-1])
    hessian = sum((own.T @ (block @ own) for own, block in zip(rows, blocks, strict=True)), np.float32(inputs["M"][0]))
    return truestep.check("hessian", inputs, {"H": np.tril(hessian)[None]}, precision=32)


def test_the_slopes_of_mujocos_forces_pass(sliding):
    check(*sliding).require()


@pytest.mark.parametrize("contact", range(3))
@pytest.mark.parametrize("entry", [(0, 0), (1, 0), (2, 2)])
def test_an_entry_of_a_block_that_is_off_by_a_hundredth_fails(sliding, contact, entry):
    inputs, blocks = sliding
    blocks = [block.copy() for block in blocks]
    size = np.sqrt(blocks[contact][entry[0], entry[0]] * blocks[contact][entry[1], entry[1]])
    blocks[contact][entry] = blocks[contact][entry[::-1]] = blocks[contact][entry] + size / 100
    assert [failure["check"] for failure in check(inputs, blocks).failures] == ["bound-H"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"contact_mu": None}, "contact_mu is missing, though efc_residual is there"),
        ({"efc_residual": 0}, r"efc_residual\[0\] starts a cone that does not slide"),
        ({"efc_id": -1}, r"efc_id\[\d+\] is -\d, which is no contact"),
    ],
)
def test_inputs_that_make_no_block_are_refused(sliding, change, words):
    inputs, blocks = sliding
    changed = inputs | {name: None if factor is None else inputs[name] * factor for name, factor in change.items()}
    with pytest.raises(truestep.InputError, match=words):
        check({name: values for name, values in changed.items() if values is not None}, blocks)
