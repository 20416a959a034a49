"""Holding an engine to the reference: on the goldens' inputs, and along its own rollout."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from ..arrays import Array, Arrays, to_arrays
from ..checks import check, write_dump
from ..goldens import AnyPath, stages
from ..report import CheckFailed, Report, require_known_file
from .engine import Call, Engine, Unsupported, pick
from .non_finite import explain_non_finite, first_non_finite

#: What a model may have and an engine may not be judged on.
FEATURES = ("sensors", "sleeping", "islands", "no-slip")
_STAGES_OF_FEATURES = {"sensors": "sensors", "no-slip": "noslip"}


@dataclass(frozen=True)
class Departure:
    """Where an engine leaves the reference. In goldens the sample stands for the world, and there is no step."""

    stage: str
    world: int
    step: int | None
    reason: str
    reproducer: Path | None

    def __str__(self) -> str:
        place = f"sample {self.world}" if self.step is None else f"step {self.step}, world {self.world}"
        repeat = f"\n  repeat: truestep check {self.reproducer}" if self.reproducer else ""
        return f"{self.stage}, {place}: " + self.reason.replace("\n", "\n  ") + repeat


@dataclass(frozen=True)
class _Stepper:
    """An engine with arrays of the types that the harness takes."""

    engine: Engine
    found: "Examination"

    def reset(self, state: Arrays) -> None:
        self.engine.reset(state)

    def step(self, ctrl: Array) -> dict[str, Call]:
        return {
            stage: (to_arrays(inputs, "engine's inputs"), to_arrays(outputs, "engine's outputs"))
            for stage, (inputs, outputs) in self.engine.step(ctrl).items()
        }

    def run(self, stage: str, inputs: Arrays) -> Arrays:
        try:
            return to_arrays(self.engine.call(stage, inputs)[1], "engine's outputs")
        except Unsupported as why:
            self.found.omit(stage, "stage", str(why))
            return {}


def _one_world(call: Call, world: int) -> Call:
    inputs, outputs = ({name: values[world : world + 1] for name, values in side.items()} for side in call)
    return inputs, outputs


@dataclass
class Examination:
    """It is true if its report is."""

    engine: Engine
    folder: Path | None
    known: AnyPath | None = None
    #: The stages and features that were asked for by name, so that it is incomplete without them.
    required: Collection[str] = ()
    #: Whether the engine is held to the sharp bounds, which none claims by itself.
    sharp: bool = False
    #: The first of each stage, in the order in which they came.
    errors: list[Departure] = field(default_factory=list)
    non_finite: Departure | None = None
    #: Why, by stage.
    skipped: dict[str, str] = field(default_factory=dict)
    _reports: list[Report] = field(default_factory=list)
    _omitted: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_known_file(self.known)
        names = dict.fromkeys((*stages(), *FEATURES))
        for name in self.required:
            if name not in names:
                raise _core.InputError(f"require: '{name}' is none of {', '.join(names)}")
        for feature, reason in self.engine.uncovered().items():
            self.omit(_STAGES_OF_FEATURES.get(feature, "step"), feature, reason, feature in self.required)

    @property
    def report(self) -> Report:
        whole = dict(Report.added(self._reports).json)
        device = self.engine.device
        description = f"{self.engine.name} {self.engine.version} ({device})"
        kind = "cuda" if device.startswith("cuda") else "none"
        whole["device"] = {"kind": kind, "name": device, "description": description}
        whole["omitted"] = list(self._omitted.values())
        return Report(whole).of_golden(self.engine.golden).expecting(self.known)

    def __bool__(self) -> bool:
        return bool(self.report)

    def omit(self, stage: str, what: str, reason: str, asked: bool = True) -> None:
        """Names something as unjudged. If it was asked for, that leaves the examination incomplete."""
        place = {"case": self.engine.golden.name, "stage": stage, "variant": f"{stage}/{self._kernel}"}
        self._omitted.setdefault((stage, what), place | {"what": what, "reason": reason, "asked": asked})

    def demand_stages(self, reason: str) -> None:
        """Names each required stage that has no verdict."""
        judged = {run["variant"].split("/")[0] for report in self._reports for run in report.json["runs"]}
        for stage in stages():
            if stage in self.required and stage not in judged and (stage != "sensors" or self.engine.has_sensors):
                self.omit(stage, "stage", reason)

    @property
    def _kernel(self) -> str:
        return self.engine.name.lower().replace(" ", "-")

    def __str__(self) -> str:
        return f"{self.findings()}\n{self.report.ending().rstrip()}"

    def findings(self) -> str:
        """Its text without the report's ending."""
        engine = self.engine
        lines = [f"{engine.name} {engine.version} on {engine.golden.name}", self.report.table().rstrip()]
        lines += [f"Convention: {note}." for note in engine.notes]
        lines += [f"{'Next' if i else 'First'} error: {error}" for i, error in enumerate(self.errors)]
        return "\n".join([*lines, f"First NaN: {self.non_finite}"] if self.non_finite else lines)

    def require(self) -> None:
        __tracebackhide__ = True
        report = self.report
        if report.outcome == "fail":
            raise CheckFailed(str(self))
        if not report:
            raise _core.InputError(str(self))

    def judge(self, stage: str, call: Call) -> None:
        """Of the goldens' samples."""
        if broken := first_non_finite(stage, call):
            self._note_non_finite(stage, call, broken[0], None, broken[1])
        arrays = to_arrays(call[0], "engine's inputs"), to_arrays(call[1], "engine's outputs")
        call = _core.further_results(stage, *arrays, partial(_Stepper(self.engine, self).run, stage))
        report = check(stage, *call, case=self.engine.golden.name, name=self._kernel, precision=32, sharp=self.sharp)
        if report.failures:
            first = report.failures[0]
            reason = f"{first['check']}: {first['reason']}"
            self.errors.append(self._depart(stage, _one_world(call, first["sample"]), first["sample"], None, reason))
        if broken and not report.failures and all(gap["what"] != "not-finite" for gap in report.gaps):
            self.omit(stage, "not-finite", f"{broken[1]} is not finite in world {broken[0]}")
        self._reports.append(report)

    def roll_out(self, steps: int, worlds: int, seed: int, state: Arrays, record: AnyPath, against: AnyPath) -> None:
        engine = self.engine
        # The controls and the options are those of all worlds. The engine has taken the options from its model.
        shared = {name: values for name, values in state.items() if name == "ctrl" or values.ndim == 0}
        for name in shared.keys() - {"ctrl"}:
            if not any(np.array_equal(shared[name], own.get(name, ())) for own in (engine.start, engine.golden.start)):
                raise _core.InputError(f"state: {name} is no array of the state; set options in the model")
        start = engine.start | pick(shared, "ctrl")
        states = {
            name: np.ascontiguousarray(values if values.ndim > start.get(name, values[0]).ndim else [values] * worlds)
            for name, values in state.items()
            if name not in shared
        }
        scenario = engine.golden.name, to_arrays(engine.driven_model, "model"), start, engine.golden.provenance, states
        settings = steps, worlds, seed, self.sharp, record, against
        content, failures, non_finite = _core.roll_out(self._kernel, _Stepper(engine, self), scenario, settings)
        self._reports.append(Report(json.loads(content)))
        self.errors += [self._depart(stage, call, world, step, why) for stage, step, world, why, call in failures]
        for stage, step, world, output, call in non_finite:
            self._note_non_finite(stage, call, world, step, output)

    def _note_non_finite(self, stage: str, call: Call, world: int, step: int | None, output: str) -> None:
        own = call if step is not None else _one_world(call, world)
        reason = explain_non_finite(self.engine, stage, own, output)
        self.non_finite = self.non_finite or self._depart(stage, own, world, step, reason)

    def _depart(self, stage: str, call: Call, world: int, step: int | None, reason: str) -> Departure:
        path = None
        if self.folder is not None:
            self.folder.mkdir(parents=True, exist_ok=True)
            place = f"sample{world}" if step is None else f"step{step}-world{world}"
            path = self.folder / f"{self.engine.golden.name}-{stage}-{place}.h5"
            write_dump(path, {stage: call})
        return Departure(stage, world, step, reason, path)


def inject(
    engine: Engine,
    *,
    reproducers: AnyPath | None = None,
    known: AnyPath | None = None,
    require: Collection[str] = (),
    sharp: bool = False,
) -> Examination:
    """Gives the engine each stage's golden inputs. Each departure is written as a dump into `reproducers`."""
    found = Examination(engine, None if reproducers is None else Path(reproducers), known, require, sharp)
    for stage, data in engine.golden.stages.items():
        try:
            found.judge(stage, engine.call(stage, dict(data.inputs)))
        except Unsupported as why:
            found.skipped[stage] = str(why)
            found.omit(stage, "stage", str(why), stage in require)
    found.demand_stages("the case does not have it")
    return found


def shadow(
    engine: Engine,
    steps: int = 200,
    *,
    worlds: int = 1,
    seed: int = 0,
    state: Arrays | None = None,
    reproducers: AnyPath | None = None,
    known: AnyPath | None = None,
    require: Collection[str] = (),
    sharp: bool = False,
    record: AnyPath = "",
    against: AnyPath = "",
) -> Examination:
    """Rolls the engine out as `truestep rollout` does our kernels, and judges each stage of each step.

    `state` takes the place of the start, for all worlds or with a row for each. `record` and `against` name traces.
    """
    if steps < 1 or worlds < 1:
        raise _core.InputError("steps and worlds should be at least 1")
    found = Examination(engine, None if reproducers is None else Path(reproducers), known, require, sharp)
    found.roll_out(steps, worlds, seed, to_arrays(state or {}, "state"), record, against)
    found.demand_stages("the engine's step does not show it")
    return found
