"""The goldens, as NumPy arrays."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _core, compiled
from .arrays import Arrays

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class StageData:
    """Both have the sample axis first."""

    inputs: Arrays
    truth: Arrays


@dataclass(frozen=True)
class Golden:
    name: str
    stages: dict[str, StageData] = field(repr=False)
    labels: list[str] = field(repr=False)
    provenance: dict[str, str] = field(repr=False)
    #: The first state and the solver's options, of a scene that can be rolled out.
    start: Arrays = field(repr=False)
    #: The features of its model that each stage does not cover.
    uncovered: dict[str, list[str]] = field(repr=False)
    #: The model's file, or None if it has none.
    model: Path | None = None
    #: Why its samples may go unjudged, if its manifest says that they may.
    expected: str = field(default="", repr=False)
    #: A copy of the MjModel that it was captured from, if it was given one.
    compiled: Any = field(default=None, repr=False)

    def __getitem__(self, stage: str) -> StageData:
        if stage in self.uncovered:
            raise _core.InputError(f"{self.name}: {stage} does not cover {'; '.join(self.uncovered[stage])}")
        if stage not in self.stages:
            raise _core.InputError(f"{self.name} has no stage '{stage}', but only {', '.join(self.stages)}")
        return self.stages[stage]


def stages() -> list[str]:
    """In the order of a step."""
    return _core.stages()


def cases(*patterns: str, stage: str | None = None, library: AnyPath = "") -> list[str]:
    """The library's cases that match any of the names, groups or globs, and that have the stage."""
    if stage is not None:
        _core.fields(stage)  # It refuses a name that is no stage.
    found = _core.cases(list(patterns), library)
    return [name for name, held in found.items() if stage is None or stage in held]


def expand(case: AnyPath, stage: str, library: AnyPath = "") -> list[str]:
    """A file as it is, and a pattern as its cases."""
    name = os.fspath(case)
    if "." in name or "/" in name:
        if not os.path.isfile(name):
            raise _core.InputError(f"there is no file {name}")
        return [name]
    found = cases(name, stage=stage, library=library)
    if not found:
        raise _core.InputError(f"no case that matches '{name}' has the stage {stage}")
    return found


def _golden(name: str, content: "_core.GoldenContent", **more: Any) -> Golden:
    data, labels, provenance, start, uncovered = content
    ordered = {stage: StageData(*data[stage]) for stage in stages() if stage in data}
    return Golden(name, ordered, labels, provenance, start, uncovered, **more)


def capture(
    model: Any, path: AnyPath | None = None, *, steps: int = 1000, samples: int = 8, seed: int = 0, dialect: str = ""
) -> Golden:
    """Samples an MjModel or an MjSpec with the MuJoCo that it is of. `path` gets the golden, for the command line."""
    if not compiled.is_model(model):
        raise _core.InputError(f"a model should be an MjModel or an MjSpec, and is {type(model).__name__}; see load")
    own = compiled.compiled(model)
    name = compiled.name_of(own)
    try:
        running = compiled.Running(own)
        content = _core.capture(name, compiled.describe(own), running, (steps, samples, seed, dialect), path)
    except sys.modules["mujoco"].FatalError as error:
        raise _core.InputError(f"{name}: MuJoCo cannot run it: {error}") from error
    return _golden(name, content, compiled=own)


def load(
    case: Any, *, library: AnyPath = "", steps: int = 1000, samples: int = 8, seed: int = 0, dialect: str = ""
) -> Golden:
    """A case of the library, a golden file, a model's file, an MjModel or an MjSpec.

    A model is run for `steps` and sampled. `dialect` gives the truth of another release or engine.
    """
    if compiled.is_model(case):
        return capture(case, steps=steps, samples=samples, seed=seed, dialect=dialect)
    name = os.fspath(case)
    content, source, expected = _core.load(name, library, (steps, samples, seed, dialect))
    is_model = source.name != "" and source.suffix.lower() not in (".h5", ".hdf5")
    return _golden(Path(name).stem, content, model=source if is_model else None, expected=expected)
