import jax.numpy as jnp
import pytest
import torch
import truestep
from support import code_blocks, spoilt


def with_torch(inputs):
    matrix = inputs["H"].requires_grad_()
    factor = torch.linalg.cholesky(matrix)
    # It records gradients, and the factor is not contiguous.
    return {"L": factor, "x": torch.cholesky_solve(inputs["b"][..., None], factor)[..., 0]}


def with_jax(inputs):
    return {"L": jnp.linalg.cholesky(inputs["H"])}


@pytest.mark.parametrize(("kernel", "convert"), [(with_torch, torch.from_dlpack), (with_jax, jnp.asarray)])
def test_a_kernel_in_another_library_is_checked(kernel, convert):
    truestep.check_kernel("cholesky", kernel, ["humanoid", "tree_81dof"], convert=convert).require()
    inputs, outputs = truestep.call_kernel("cholesky", kernel, truestep.load("hand")["cholesky"].inputs, convert)
    wrong = {name: convert(values) for name, values in spoilt(outputs, "L").items()}
    assert truestep.check("cholesky", {name: convert(values) for name, values in inputs.items()}, wrong).failures


def test_the_example_in_the_manual_passes():
    names = {}
    exec(code_blocks("docs/python.md", "python")[0], names)
    assert names["report"]
