"""Holding an engine to the reference: on the goldens' inputs, and along its own rollout."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .. import _core
from ..arrays import Array, Arrays
from ..checks import add_further_calls, check_piece, write_dump
from ..goldens import AnyPath
from ..report import CheckFailed, Report, require_known_file
from .engine import Call, Convention, Engine, Unsupported
from .non_finite import explain_non_finite, first_non_finite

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
    #: How many samples of each stage a rollout is to have.
    samples: int = 0
    #: The first of each stage, in the order in which they came.
    errors: list[Departure] = field(default_factory=list)
    non_finite: Departure | None = None
    #: Those that were needed, each with the first place.
    conventions: dict[str, str] = field(default_factory=dict)
    #: Why, by stage.
    skipped: dict[str, str] = field(default_factory=dict)
    _reports: list[Report] = field(default_factory=list)
    _omitted: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_known_file(self.known)
        for feature, reason in self.engine.uncovered().items():
            self.omit(_STAGES_OF_FEATURES.get(feature, "step"), feature, reason, feature in self.required)

    @property
    def report(self) -> Report:
        whole = Report.added(self._reports).json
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
        lines += [f"Convention, first in {place}: {what}." for what, place in self.conventions.items()]
        lines += [f"{'Next' if i else 'First'} error: {error}" for i, error in enumerate(self.errors)]
        return "\n".join([*lines, f"First NaN: {self.non_finite}"] if self.non_finite else lines)

    def require(self) -> None:
        __tracebackhide__ = True
        report = self.report
        if report.outcome == "fail":
            raise CheckFailed(str(self))
        if not report:
            raise _core.InputError(str(self))

    def judge(self, stage: str, call: Call, step: int | None = None) -> None:
        if broken := first_non_finite(stage, call):
            world, reason = broken[0], explain_non_finite(self.engine, stage, call, *broken)
            self.non_finite = self.non_finite or self._depart(stage, call, world, step, reason)
        if stage == "solve":
            call = add_further_calls(lambda inputs: self.engine.call(stage, inputs)[1], *call)
        report = self._check(stage, call, step)
        if report.failures and not broken:
            call, report = self._without_conventions(stage, call, step)
        if report.failures and all(error.stage != stage for error in self.errors):
            first = report.failures[0]
            reason = f"{first['check']}: {first['reason']}"
            self.errors.append(self._depart(stage, call, first["sample" if step is None else "world"], step, reason))
        if broken and not report.failures and all(gap["what"] != "not-finite" for gap in report.gaps):
            self.omit(stage, "not-finite", f"{broken[1]} is not finite in world {broken[0]}")
        self._reports.append(report)
        if len(self._reports) > 256:
            self._reports = [Report.added(self._reports)]

    def _check(self, stage: str, call: Call, step: int | None) -> Report:
        worlds = np.arange(len(next(iter(call[1].values()))))
        labels = (None, None) if step is None else (np.full_like(worlds, step), worlds)
        case = self.engine.golden.name
        return check_piece(
            stage, call, case, self._kernel, {"precision": 32, "sharp": self.sharp}, labels, self.samples
        )

    def _without_conventions(self, stage: str, call: Call, step: int | None) -> tuple[Call, Report]:
        """A convention counts as needed if the call fails with all the others."""

        def attempt(conventions: list[Convention]) -> tuple[Call, Report]:
            translated = call
            for convention in conventions:
                translated = convention.translate(*translated)
            return translated, self._check(stage, translated, step)

        kept = [convention for convention in self.engine.conventions if convention.stage == stage]
        best = attempt(kept)
        if best[1].failures:
            return best
        for convention in list(kept):
            fewer = [other for other in kept if other is not convention]
            if not (tried := attempt(fewer))[1].failures:
                kept, best = fewer, tried
        for convention in kept:
            self.conventions.setdefault(convention.description, stage + ("" if step is None else f" at step {step}"))
        return best

    def _depart(self, stage: str, call: Call, world: int, step: int | None, reason: str) -> Departure:
        path = None
        if self.folder is not None:
            self.folder.mkdir(parents=True, exist_ok=True)
            place = f"sample{world}" if step is None else f"step{step}-world{world}"
            path = self.folder / f"{self.engine.golden.name}-{stage}-{place}.h5"
            inputs, outputs = ({name: values[world : world + 1] for name, values in side.items()} for side in call)
            write_dump(path, {stage: (inputs, outputs)})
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
    return found


def _controls(engine: Engine, worlds: int, step: int, seed: int) -> Array:
    """World 0 has the model's own. The others get random ones, held for 25 steps."""
    own = engine.golden.start.get("ctrl", np.zeros(0, np.float32))
    ctrl = np.tile(own, (worlds, 1))
    for world in range(1, worlds if own.size > 0 else 0):
        model = engine.golden["dynamics"].inputs
        low, high = np.where(model["actuator_ctrllimited"][0], model["actuator_ctrlrange"][0].T, [[-1], [1]])
        ctrl[world] = np.random.default_rng([seed, world, step // 25]).uniform(low, high)
    return ctrl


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
) -> Examination:
    """Judges each stage of each of the engine's steps from the engine's own inputs, until a NaN ends the run."""
    if steps < 1 or worlds < 1:
        raise _core.InputError("steps and worlds should be at least 1")
    found = Examination(
        engine, None if reproducers is None else Path(reproducers), known, require, sharp, steps * worlds
    )
    start = engine.golden.start | (state or {})
    engine.reset({name: np.broadcast_to(start[name], (worlds, start[name].shape[-1])) for name in ("qpos", "qvel")})
    for step in range(steps):
        for stage, call in engine.step(_controls(engine, worlds, step, seed)).items():
            try:
                found.judge(stage, call, step)
            except Unsupported as why:
                found.skipped[stage] = str(why)
                found.omit(stage, "stage", f"in step {step}: {why}")
            if found.non_finite is not None:
                found.omit("step", "steps", f"a value that is not finite ended the run in step {step} of {steps}")
                return found
    return found
