"""The figures of a campaign."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from . import store
from .isolation import Record
from .operators import FAULTS, HARMLESS
from .plan import Plan
from .sites import STAGES
from .survey import Survey

# The engine's function `solve` has no-slip in it, which truestep judges as stages of their own.
_PARTS = {"noslip": "solve", "dual-finish": "solve"}


def failure(trial: Record) -> Record | None:
    return next((one for one in trial.get("watched", ()) if one["outcome"] == "fail"), None)


def is_placed(trial: Record) -> bool:
    """Whether the first error is in a stage that ran the site in that rollout."""
    found = failure(trial)
    return found is not None and _PARTS.get(found["stage"], found["stage"]) in found["ran_in"]


def fate(trial: Record) -> str:
    """A mutant that counts and then ends the process is not caught, and one that does so at once is in no score."""
    if trial.get("counts"):
        return "caught" if failure(trial) else "survived"
    if trial["ending"] != "done":
        return str(trial["ending"])
    return "rounding" if trial.get("has_other_bits") else "same bits"


def _share(part: int, whole: int) -> str:
    return f"{part} ({part / whole:.1%})" if whole else "0"


def _row(name: str, trials: list[Record]) -> str:
    fates = Counter(map(fate, trials))
    counted, ended = fates["caught"] + fates["survived"], fates["crash"] + fates["hang"] + fates["exception"]
    caught, placed = (_share(part, counted) for part in (fates["caught"], sum(map(is_placed, trials))))
    cells = name, len(trials), fates["same bits"], fates["rounding"], ended, counted, caught, placed
    return f"| {' | '.join(map(str, cells))} |"


def _reach(survey: Survey, plan: Plan) -> str:
    modules = {module for module, _ in survey.stages}
    ran = sum(survey.sizes[block] for block in survey.stages)
    own = sum(size for (module, _), size in survey.sizes.items() if module in modules)
    steps = sum(len(survey.rollouts[scene].states) for scene in plan.scenes)
    return (
        f"{len(plan.scenes)} scenes of {steps} steps in all run {ran} statements of device code, "
        f"of {own} in those {len(modules)} modules and {sum(survey.sizes.values())} in the engine."
    )


def _faults(plan: Plan, trials: list[Record]) -> Iterator[str]:
    yield "| | Tried | Same bits | Within rounding | Crash or hang | Counted | Caught | At the right stage |"
    yield "|---|--:|--:|--:|--:|--:|--:|--:|"
    for stage in STAGES:
        yield _row(f"`{stage}`", [one for one in trials if plan.drawn[one["number"]][1] == stage])
    for kind in FAULTS:
        yield _row(kind, [one for one in trials if plan.sites[one["number"]].kind == kind])
    yield _row("all", trials)
    alone = [one for one in trials if (found := failure(one)) and len(found["ran_in"]) == 1]
    yield f"\nOf {len(alone)} caught at a site that only one stage runs, {sum(map(is_placed, alone))} are placed there."
    for one in trials:
        site, watched = plan.sites[one["number"]], one.get("watched", [])
        if (found := failure(one)) and not is_placed(one):
            yield f"misplaced {one['number']}: {site}, in {found['stage']} and not {' or '.join(found['ran_in'])}"
        elif fate(one) == "survived":
            outcomes = ", ".join(sorted({f"{run['scene']} {run['outcome']}" for run in watched}))
            arrays = " ".join(sorted({name for run in watched for name in run.get("changes", ())}))
            yield f"survivor {one['number']}: {site}; {one['ending']}; {outcomes}; changes {arrays}"


def _reorderings(plan: Plan, trials: list[Record]) -> Iterator[str]:
    changing = [one for one in trials if one.get("has_other_bits")]
    runs = [(one["number"], run) for one in changing for run in one["watched"]]
    beyond = len({number for number, run in runs if run["changes"]})
    yield (
        f"\nOf {len(trials)} reorderings, {len(changing)} change bits, and {beyond} would count as a fault. "
        f"{sum(failure(one) is not None for one in changing)} raise an alarm in {len(runs)} rollouts."
    )
    for number, run in runs:
        if run["outcome"] != "pass":
            yield f"reordering {number}: {plan.sites[number]}; {run['scene']} {run['outcome']}: {run['reason']}"


def _engine_tests(plan: Plan, trials: list[Record], records: list[Record]) -> Iterator[str]:
    sample, tests = records[0]["sample"], records[1:]
    killed = {number for test in tests for number in test["kills"]}
    caught = sum(fate(one) == "caught" for one in trials if one["number"] in sample)
    yield (
        f"\nOf a sample of {len(sample)}, truestep catches {caught} and the engine's tests {len(killed)}. "
        f"{len(tests)} of them ran, and {sum(test['passes'] for test in tests)} pass unmutated."
    )
    for number in sorted(set(sample) - killed):
        yield f"passes {sum(number in test['reaches'] for test in tests)} tests {number}: {plan.sites[number]}"


def report(work: Path, seed: int) -> str:
    folder = store.of_seed(work, seed)
    plan: Plan = store.load(folder / store.PLAN)
    trials = sorted(store.records(folder / store.TRIALS), key=lambda one: int(one["number"]))
    trials = [one for one in trials if one["number"] not in plan.stillborn]
    faults = [one for one in trials if plan.sites[one["number"]].kind != HARMLESS]
    lines = [
        _reach(store.load(work / store.SURVEY), plan),
        f"Of {len(plan.drawn)} drawn, {len(plan.stillborn)} do not compile and {len(trials)} have been tried.\n",
        *_faults(plan, faults),
        *_reorderings(plan, [one for one in trials if one not in faults]),
    ]
    if records := store.records(folder / store.TESTS):
        lines += _engine_tests(plan, faults, records)
    return "\n".join(lines)
