"""Where a NaN comes from, and whether float32 could have done better."""

import numpy as np

from .. import _core
from ..arrays import Arrays
from ..checks import check, reference, run
from .engine import Call, Engine, Unsupported

_OWN_VARIANTS = {"solve": "solve/fast", "cholesky": "cholesky/serial"}


def first_non_finite(stage: str, call: Call) -> tuple[int, str] | None:
    """The world and the output. What lies past the count of rows or contacts is padding."""
    inputs, outputs = call
    fields = _core.fields(stage)[1]
    for name, values in outputs.items():
        count = (inputs | outputs).get(fields[name][3] if name in fields else "")
        for world, own in enumerate(values):
            used = own if count is None else own[: count[world]]
            if not np.isfinite(used).all():
                return world, name
    return None


def _first_bad_iteration(engine: Engine, inputs: Arrays) -> str:
    try:
        for cap in range(int(inputs["iterations"][0]) + 1):
            if not np.isfinite(engine.call("solve", inputs | {"iterations": np.array([cap])})[1]["qacc"]).all():
                return f", from iteration {cap} on"
    except Unsupported:
        return ""
    return ", though not when the solve is run alone"


def explain_non_finite(engine: Engine, stage: str, call: Call, output: str) -> str:
    """`call` is of one world."""
    inputs, outputs = call
    lines = [f"{output} is not finite" + (_first_bad_iteration(engine, inputs) if stage == "solve" else "")]
    results = check(stage, inputs, outputs).results
    variant = _OWN_VARIANTS.get(stage)
    if variant is not None:
        name = "qacc" if stage == "solve" else "x"
        own, truth = run(variant, inputs), reference(stage, inputs)[name]
        report = check(stage, inputs, {name: own[name]})
        results += report.results
        if own["breakdown"].any() and stage == "cholesky":
            lines.append(f"{variant}, in float32 too, reports a breakdown")
        elif np.isfinite(own[name]).all():
            size = abs(own[name] - truth).max() / (abs(truth).max() or 1)
            lines.append(
                f"float32 could have done better: {variant} gives a finite {name} that is "
                f"{'within its' if report else 'within no'} bound, and off by {size:.2g} of the largest entry"
            )
        else:
            lines.append(f"{variant}, in float32 too, gives no finite {name} either")
    if beyond := [result for result in results if result["verdict"] == "beyond-float32"]:
        lines.append(f"no float32 kernel can be held to a bound here: {beyond[0]['reason']}")
    elif variant is None:
        lines.append("float32 could have done better: the inputs are within its reach")
    return "\n".join(lines)
