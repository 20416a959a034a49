"""Holding an engine to the reference: on the goldens' inputs, and along its own rollout."""

import json
import shlex
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from .. import _core
from ..arrays import Arrays, to_arrays
from ..checks import Layout, check, write_dump
from ..goldens import AnyPath, stages
from ..report import CheckFailed, Report, require_known_file
from .engine import Call, Engine, Unsupported
from .non_finite import explain_non_finite, first_non_finite
from .registry import ENGINES
from .service import Service, for_each_world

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
    #: The command that runs the reproducer through the engine again.
    replay: str = ""

    def __str__(self) -> str:
        place = f"sample {self.world}" if self.step is None else f"step {self.step}, world {self.world}"
        # A dump cannot hold a whole step of RK4, so only the engine can repeat that.
        is_checkable = self.reproducer is not None and "whole-step: " not in self.reason
        repeat = f"\n  repeat: truestep check {shlex.quote(str(self.reproducer))}" if is_checkable else ""
        repeat += f"\n  through the engine: {self.replay}" if self.replay else ""
        return f"{self.stage}, {place}: " + self.reason.replace("\n", "\n  ") + repeat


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
    #: What an audit has found, a line for each of its runs.
    remarks: list[str] = field(default_factory=list)
    _reports: list[Report] = field(default_factory=list)
    _omitted: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_known_file(self.known)
        names = dict.fromkeys((*stages(), *FEATURES))
        for name in self.required:
            if name not in names:
                raise _core.InputError(f"require: '{name}' is none of {', '.join(names)}")
        for feature, reason in self.engine.uncovered().items():
            if feature in self.required:
                self.omit(_STAGES_OF_FEATURES.get(feature, "step"), feature, reason)

    @property
    def report(self) -> Report:
        whole = dict(Report.added(self._reports).json)
        device = self.engine.device
        kind = "cuda" if device.startswith("cuda") else "none"
        whole["device"] = {"kind": kind, "name": device, "description": self.engine.description}
        whole["omitted"] = list(self._omitted.values())
        return Report(whole).of_manifest(self.engine.expected).expecting(self.known)

    def __bool__(self) -> bool:
        return bool(self.report)

    def omit(self, stage: str, what: str, reason: str, asked: bool = True) -> None:
        """Names something as unjudged. If it was asked for, that leaves the examination incomplete."""
        place = {"case": self.engine.case_name, "stage": stage, "variant": f"{stage}/{self.engine.kernel}"}
        self._omitted.setdefault((stage, what), place | {"what": what, "reason": reason, "asked": asked})

    def demand_stages(self, reason: str) -> None:
        """Names each required stage that has no verdict."""
        judged = {run["variant"].split("/")[0] for report in self._reports for run in report.json["runs"]}
        for stage in stages():
            if stage in self.required and stage not in judged and (stage != "sensors" or self.engine.has_sensors):
                self.omit(stage, "stage", reason)

    def __str__(self) -> str:
        return f"{self.findings()}\n{self.report.ending().rstrip()}"

    def findings(self, verbose: bool = False) -> str:
        """Its text without the report's ending."""
        engine = self.engine
        lines = [f"{engine.name} {engine.version} on {engine.case_name}", self.report.table(verbose).rstrip()]
        lines += [f"Convention: {note}." for note in engine.notes]
        lines += self.remarks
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
        engine = self.engine
        if broken := first_non_finite(stage, call):
            self._note_non_finite(stage, {stage: _one_world(call, broken[0])}, broken[0], None, broken[1])
        arrays = to_arrays(call[0], "engine's inputs"), to_arrays(call[1], "engine's outputs")
        call = _core.further_results(stage, *arrays, partial(self._further_call, stage))
        layout: Layout = {"precision": 32, "sharp": self.sharp}
        # The samples of one dof would pass for the column of one sample.
        if len(engine.model["dof_parentid"]) == 1:
            layout["dofs"] = 1
        report = check(stage, *call, case=engine.case_name, name=engine.kernel, **layout)
        if report.failures:
            first = report.failures[0]
            own = _one_world(call, first["sample"])
            subject = _core.name_subject(
                first["reason"], stage, own, to_arrays(engine.model, "model"), engine.provenance
            )
            reason = f"{first['check']}: {first['reason']}{subject}"
            self.errors.append(self._depart(stage, {stage: own}, first["sample"], None, reason))
        if broken and not report.failures and all(gap["what"] != "not-finite" for gap in report.gaps):
            self.omit(stage, "not-finite", f"{broken[1]} is not finite in world {broken[0]}")
        self._reports.append(report)

    def _further_call(self, stage: str, inputs: Arrays) -> Arrays:
        try:
            return to_arrays(self.engine.call(stage, inputs)[1], "engine's outputs")
        except Unsupported as why:
            self.omit(stage, "stage", str(why))
            return {}

    def roll_out(self, service: Service, run: "Run", setting: str = "") -> dict[str, Any]:
        """Returns the JSON of the run. `setting` says what sets it apart from the examination's other runs."""
        settings = run.steps, run.worlds, run.seed, run.control_scale, self.sharp, run.record, run.against
        try:
            text, failures, non_finite = _core.roll_out(self.engine.case_name, service, settings)
        except _core.InputError as error:
            raise service.refusal or error from None
        content: dict[str, Any] = json.loads(text)
        for result in content["results"]:
            if result["verdict"] == "fail":
                result["reason"] = setting + result["reason"]
        for stage, step, world, why, calls in failures:
            if all(error.stage != stage for error in self.errors):
                self.errors.append(self._depart(stage, calls, world, step, setting + why))
        for stage, step, world, output, calls in non_finite:
            self._note_non_finite(stage, calls, world, step, output)
        return content

    def add(self, content: dict[str, Any]) -> None:
        self._reports.append(Report(content))

    def _note_non_finite(self, stage: str, calls: dict[str, Call], world: int, step: int | None, output: str) -> None:
        if self.non_finite is None:
            known = stage in calls
            reason = (
                explain_non_finite(self.engine, stage, calls[stage], output) if known else f"{output} is not finite"
            )
            self.non_finite = self._depart(stage, calls, world, step, reason)

    def _depart(self, stage: str, calls: dict[str, Call], world: int, step: int | None, reason: str) -> Departure:
        if self.folder is None or not calls:
            return Departure(stage, world, step, reason, None)
        self.folder.mkdir(parents=True, exist_ok=True)
        place = f"sample{world}" if step is None else f"step{step}-world{world}"
        path = self.folder / f"{self.engine.case_name}-{stage}-{place}.h5"
        write_dump(path, calls)
        command = [
            "python",
            "-m",
            "truestep.adapters",
            self.engine.kernel,
            str(self.engine.path),
            *self.engine.arguments,
            "--replay",
            str(path),
        ]
        has_command = self.engine.kernel in ENGINES and Path(self.engine.path).is_file()
        return Departure(stage, world, step, reason, path, shlex.join(command) if has_command else "")


@dataclass(frozen=True)
class Run:
    steps: int
    worlds: int
    seed: int = 0
    control_scale: float = 1
    record: AnyPath = ""
    against: AnyPath = ""

    def __post_init__(self) -> None:
        if self.steps < 1 or self.worlds < 1:
            raise _core.InputError("steps and worlds should be at least 1")
        if max(self.steps, self.worlds) >= 2**31 or abs(self.seed) >= 2**63:
            raise _core.InputError("steps and worlds should fit in 31 bits, and the seed in 63")


def plan_run(engine: Engine, worlds: int | None, state: Arrays | None) -> tuple[int, Arrays]:
    """The worlds and their first state. An engine that has worlds of its own takes no other number of them."""
    own = next(iter((engine.live_state or engine.parameters).values()), None)
    if own is not None and worlds not in (None, len(own)):
        raise _core.InputError(f"worlds is {worlds}, and the engine has {len(own)} of its own")
    count = len(own) if own is not None else 1 if worlds is None else worlds
    return count, (engine.live_state or {}) | for_each_world(engine, to_arrays(state or {}, "state"), count)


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
    for stage, features in engine.golden.uncovered.items():
        if stage != "step":
            found.omit(stage, "stage", f"it does not cover {'; '.join(features)}", stage in require)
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
    worlds: int | None = None,
    seed: int = 0,
    control_scale: float = 1,
    state: Arrays | None = None,
    reproducers: AnyPath | None = None,
    known: AnyPath | None = None,
    require: Collection[str] = (),
    sharp: bool = False,
    record: AnyPath = "",
    against: AnyPath = "",
) -> Examination:
    """Rolls the engine out as `truestep rollout` does our kernels, and judges each stage of each step.

    There is one world, unless `worlds` is given or the engine has its own. `state` takes the place of the start, for
    all worlds or with a row for each. `record` and `against` name traces.
    """
    count, states = plan_run(engine, worlds, state)
    run = Run(steps, count, seed, control_scale, record, against)
    found = Examination(engine, None if reproducers is None else Path(reproducers), known, require, sharp)
    found.add(found.roll_out(Service(engine, states), run))
    found.demand_stages("the engine's step does not show it")
    return found
