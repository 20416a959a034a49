"""Judging a kernel, or its results."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np

from . import _core, compiled, goldens
from .arrays import Array, Arrays, to_array, to_arrays
from .goldens import AnyPath, Golden
from .report import Report, require_known_file

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: It takes a stage's inputs by name, with the sample axis first, and returns its outputs likewise.
Kernel = Callable[[dict[str, Any]], Mapping[str, Any]]
Convert = Callable[[Array], Any]


class Layout(TypedDict, total=False):
    """What arrays cannot say for themselves, as in `truestep check`."""

    world_last: bool
    triangle: Literal["lower", "upper"]
    dofs: int
    precision: Literal[32, 64]
    #: The kernel claims the sharp bounds, which assume the reference's own route.
    sharp: bool
    #: The release or engine whose rules hold, in place of the input `rules`.
    dialect: str


def _layout(given: Layout) -> tuple[bool, str, int | None, int | None, bool, str]:
    allowed: dict[str, Any] = {"world_last": (False, True), "triangle": ("lower", "upper"), "precision": (32, 64)}
    allowed |= {"dofs": range(1, 1025), "sharp": (False, True)}
    for name, value in given.items():
        if name not in Layout.__annotations__:
            raise TypeError(f"there is no option '{name}'; there are {', '.join(Layout.__annotations__)}")
        if name in allowed and value not in allowed[name]:
            raise _core.InputError(f"{name} is {value!r}, and should be in {allowed[name]}")
    world_last, sharp, dialect = given.get("world_last", False), given.get("sharp", False), given.get("dialect", "")
    if dialect:
        _core.rules(dialect)  # It refuses a name that is no dialect.
    return world_last, given.get("triangle", ""), given.get("dofs"), given.get("precision"), sharp, dialect


def reference(stage: str, inputs: Mapping[str, Any], **layout: "Unpack[Layout]") -> Arrays:
    """The true outputs, computed in 113 bits, as float64 with the sample axis first."""
    return _core.reference(stage, to_arrays(inputs, "inputs"), _layout(layout))


def check(
    stage: str,
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    *,
    case: str = "arrays",
    name: str = "dump",
    steps: Any = None,
    worlds: Any = None,
    known: AnyPath | None = None,
    **layout: "Unpack[Layout]",
) -> Report:
    """Judges results. `steps` and `worlds` label the samples of a rollout, and the first failure is then named."""
    labels = [None if given is None else to_array("steps and worlds", given) for given in (steps, worlds)]
    arrays = to_arrays(inputs, "inputs"), to_arrays(outputs, "outputs")
    report = Report(json.loads(_core.check(case, name, stage, *arrays, _layout(layout), labels[0], labels[1])))
    return report if known is None else report.expecting(known)


def check_dump(path: AnyPath, *, known: AnyPath | None = None, **layout: "Unpack[Layout]") -> Report:
    """As `truestep check`."""
    require_known_file(known)
    return Report(json.loads(_core.check_file(path, _layout(layout)))).expecting(known)


def call_kernel(
    stage: str, kernel: Kernel, inputs: Mapping[str, Any], convert: Convert | None = None
) -> tuple[Arrays, Arrays]:
    """The inputs and outputs for `check` or `write_dump`. A solver is called three times."""

    def call(arrays: Arrays) -> Arrays:
        # The kernel may work in place, and may use its output buffers again.
        given = {name: (convert or np.asarray)(values.copy()) for name, values in arrays.items()}
        return {name: values.copy() for name, values in to_arrays(kernel(given), "kernel's outputs").items()}

    arrays = to_arrays(inputs, "inputs")
    return _core.further_results(stage, arrays, call(arrays), call)


def check_kernel(
    stage: str,
    kernel: Kernel,
    cases: Golden | AnyPath | Iterable[Golden | AnyPath] | None = None,
    *,
    convert: Convert | None = None,
    name: str | None = None,
    known: AnyPath | None = None,
    **layout: "Unpack[Layout]",
) -> Report:
    """Runs a kernel on goldens, by default on all that have the stage, and judges it.

    `convert` makes the kernel's kind of array from NumPy's, as `torch.from_dlpack` or `warp.from_dlpack` does.
    """
    if layout.get("world_last"):
        raise _core.InputError("a kernel gets its inputs with the worlds first, and has to return its outputs so")
    require_known_file(known)
    reports = []
    for golden in _goldens(stage, cases, layout.get("dialect", "")):
        inputs, outputs = call_kernel(stage, kernel, golden[stage].inputs, convert)
        label = name or str(getattr(kernel, "__name__", "kernel"))
        reports.append(
            check(stage, inputs, outputs, case=golden.name, name=label, **layout).of_manifest(golden.expected)
        )
    return Report.joined(reports).expecting(known)


def _goldens(stage: str, cases: Golden | AnyPath | Iterable[Golden | AnyPath] | None, dialect: str) -> Iterable[Golden]:
    if cases is None:
        cases = "*"
    for case in cases if isinstance(cases, Iterable) and not isinstance(cases, str) else [cases]:
        if isinstance(case, Golden):
            own = case.provenance.get("dialect", "mujoco-3.12")
            if dialect and "rules" in _core.fields(stage)[0] and _core.rules(own) != _core.rules(dialect):
                raise _core.InputError(f"{case.name} has the inputs of {own}; load it with dialect={dialect!r}")
            yield case
        else:
            for one in [case] if compiled.is_model(case) else goldens.expand(case, stage):
                yield goldens.load(one, dialect=dialect)


def run(variant: str, inputs: Mapping[str, Any], device: str = "emu32") -> Arrays:
    """What one of truestep's own float32 kernels, such as "solve/fast", makes of the inputs."""
    return _core.run(variant, to_arrays(inputs, "inputs"), device)


def write_dump(path: AnyPath, stages: Mapping[str, tuple[Mapping[str, Any], Mapping[str, Any]]], **labels: Any) -> None:
    """Writes the inputs and outputs of stages for `truestep check`. `step` and `world` may label the samples."""
    arrays = {
        stage: (to_arrays(given, "inputs"), to_arrays(made, "outputs")) for stage, (given, made) in stages.items()
    }
    _core.write_dump(path, arrays, to_arrays(labels, "labels"))
