import resource

import h5py
import numpy as np
import truestep
from support import cholesky, cli

LIMIT = 1 << 30


def test_a_dump_larger_than_memory_streams_to_its_last_sample(tmp_path):
    inputs = truestep.load("humanoid")["cholesky"].inputs
    arrays = {"in/H": inputs["H"], "in/b": inputs["b"], "out/x": cholesky(inputs)["x"]}
    block, count = 4096, 100 * 4096
    assert count * inputs["H"][0].nbytes > LIMIT
    with h5py.File(tmp_path / "d.h5", "w") as file:
        for name, values in arrays.items():
            shape = values.shape[1:]
            stored = file.create_dataset(f"cholesky/{name}", (count, *shape), "f4", chunks=(256, *shape), compression=1)
            for first in range(0, count, block):
                stored[first : first + block] = np.resize(values, (block, *shape))
        stored[-1] *= 2
    reply = cli(
        "check", tmp_path / "d.h5", "-j2", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (LIMIT, LIMIT))
    )
    assert reply.status == 1 and f"sample {count - 1}," in reply.text, reply.text
