"""Times `truestep check` on 8,192 solves of a model: python time_check.py [MODEL]"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import truestep

SOLVES, DISTINCT = 8192, 256

model = truestep.load(sys.argv[1] if len(sys.argv) > 1 else "humanoid").model or sys.exit("that is no model")
golden = truestep.load(model, samples=DISTINCT)
inputs, outputs = truestep.call_kernel("solve", lambda given: truestep.run("solve/fast", given), golden["solve"].inputs)
outputs = {name: outputs[name] for name in ("qacc", "efc_force", "qacc_polished")}
many = [{name: np.resize(one, (SOLVES, *one.shape[1:])) for name, one in side.items()} for side in (inputs, outputs)]
with tempfile.TemporaryDirectory() as folder:
    dump = Path(folder, "solves.h5")
    truestep.write_dump(dump, {"solve": (many[0], many[1])})
    start = time.perf_counter()
    subprocess.run([truestep.prefix / "bin/truestep", "check", dump], check=True)
    print(f"{SOLVES} solves were checked in {time.perf_counter() - start:.1f} s")
