"""The goldens, as NumPy arrays."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from . import _core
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
    #: The model's file, or None for a generated family.
    model: Path | None = None
    #: Why its samples may go unjudged, if its manifest says that they may.
    expected: str = field(default="", repr=False)

    def __getitem__(self, stage: str) -> StageData:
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
    found = [name] if "." in name or "/" in name else cases(name, stage=stage, library=library)
    if not found:
        raise _core.InputError(f"no case that matches '{name}' has the stage {stage}")
    return found


def load(case: AnyPath, *, library: AnyPath = "", steps: int = 1000, samples: int = 8, seed: int = 0) -> Golden:
    """A case of the library, a golden file, or a model, of which `samples` among `steps` steps are taken."""
    name = os.fspath(case)
    data, labels, provenance, start, source, expected = _core.load(name, library, steps, samples, seed)
    ordered = {stage: StageData(*data[stage]) for stage in stages() if stage in data}
    is_model = source.name != "" and source.suffix.lower() not in (".h5", ".hdf5")
    return Golden(Path(name).stem, ordered, labels, provenance, start, source if is_model else None, expected)
