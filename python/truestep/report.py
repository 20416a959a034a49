"""What a check has found. The harness's tally decides all of it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from . import _core
from .goldens import AnyPath

_FORMS = {".json": "json", ".html": "html", ".xml": "junit", ".md": "markdown"}


class CheckFailed(AssertionError):
    """Its text is what `truestep check` prints."""


class Report:
    """It is true if its outcome is `pass`, and prints as the command line does."""

    def __init__(self, content: dict[str, Any]) -> None:
        #: As `--json` writes it.
        self.json = content

    @classmethod
    def joined(cls, reports: Iterable["Report"]) -> "Report":
        """As `truestep report` on separate commands: one cannot make up for what another left unjudged."""
        return _tally([report.json for report in reports], one_command=False)

    @classmethod
    def added(cls, reports: Iterable["Report"]) -> "Report":
        """Of the pieces of one run, such as the steps of a rollout."""
        return _tally([report.json for report in reports], one_command=True)

    def expecting(self, known: AnyPath | None) -> "Report":
        """With the entries of a known file applied."""
        return _tally([self.json], one_command=True, known=known)

    def of_manifest(self, expected: str) -> "Report":
        """With the reason for which the manifest of its case lets samples go unjudged."""
        runs = [run | {"expected": expected} for run in self.json["runs"]]
        return _tally([self.json | {"runs": runs}], one_command=True)

    @property
    def outcome(self) -> Literal["pass", "fail", "incomplete"]:
        outcome: Literal["pass", "fail", "incomplete"] = self.json["outcome"]
        return outcome

    @property
    def results(self) -> list[dict[str, Any]]:
        """The worst sample of each check."""
        return list(self.json["results"])

    @property
    def failures(self) -> list[dict[str, Any]]:
        """Without those that are known."""
        return [result for result in self.results if result["verdict"] == "fail" and "known" not in result]

    @property
    def unjudged(self) -> list[dict[str, Any]]:
        return list(self.json["unjudged"])

    @property
    def gaps(self) -> list[dict[str, Any]]:
        """The unjudged parts that keep it from passing."""
        return [part for part in self.unjudged if part["asked"] and "known" not in part]

    @property
    def judged(self) -> int:
        """The samples that were neither unconverged nor beyond float32."""
        return int(self.json["samples"]["judged"])

    def __bool__(self) -> bool:
        return self.outcome == "pass"

    def text(self, verbose: bool = False) -> str:
        return _core.render(json.dumps(self.json), "text", verbose)

    __str__ = __repr__ = text

    def table(self, verbose: bool = False) -> str:
        """The first part of the text: the failures and the table."""
        return _core.render(json.dumps(self.json), "table", verbose)

    def ending(self, verbose: bool = False) -> str:
        """The rest: what was not judged, what was known, and the headline."""
        return _core.render(json.dumps(self.json), "ending", verbose)

    def require(self) -> None:
        """Raises CheckFailed if a check failed, and InputError if it is incomplete."""
        __tracebackhide__ = True
        if self.outcome == "fail":
            raise CheckFailed(self.text())
        if not self:
            raise _core.InputError(f"the check is incomplete:\n{self.text()}")

    def save(self, path: AnyPath) -> None:
        """As JSON, HTML, JUnit XML or Markdown, by the extension."""
        require_safe_reports([path])
        _core.write_text(path, _core.render(json.dumps(self.json), _form_of(path), False))


def _tally(contents: list[dict[str, Any]], one_command: bool, known: AnyPath | None = None) -> Report:
    return Report(json.loads(_core.tally([json.dumps(content) for content in contents], one_command, known)))


def _form_of(path: AnyPath) -> str:
    form = _FORMS.get(Path(path).suffix.lower())
    if form is None:
        raise _core.InputError(f"cannot write {path}: its extension should be one of {', '.join(_FORMS)}")
    return form


def require_known_file(known: AnyPath | None) -> None:
    """Raises InputError for a bad one, so that no long run ends in vain."""
    _tally([], one_command=True, known=known)


def require_safe_reports(paths: Iterable[AnyPath], inputs: Iterable[AnyPath] = ()) -> None:
    """Raises InputError if a report cannot be written, or would replace an input or a file of another kind."""
    _core.require_safe_reports([(path, _form_of(path)) for path in paths], list(inputs))
