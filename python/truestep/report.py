"""What a check has found."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _core
from .goldens import AnyPath

_FORMS = {".json": "json", ".html": "html", ".xml": "junit", ".md": "markdown"}
_LISTS = ("runs", "results", "assumed")


def _gravity(result: dict[str, Any]) -> tuple[int, float]:
    ranks = ("skipped", "pass", "unconverged", "beyond-float32", "fail")
    return ranks.index(result["verdict"]), 0 if result["verdict"] == "fail" else result.get("ratio") or 0


class CheckFailed(AssertionError):
    """Its text is what `truestep check` prints."""


class Report:
    """It is true if something was judged and nothing failed, and prints as the command line does."""

    def __init__(self, content: dict[str, Any]) -> None:
        #: As `--json` writes it.
        self.json = content

    @classmethod
    def joined(cls, reports: Iterable["Report"]) -> "Report":
        parts = [report.json for report in reports]
        whole = {name: [entry for part in parts for entry in part[name]] for name in _LISTS}
        header = {"schema": 1, "device": {"kind": "none", "name": ""}}
        # Of one check on one case, such as at each step of a rollout, the first failure stays, or else the worst.
        worst: dict[tuple[Any, ...], dict[str, Any]] = {}
        for result in whole["results"]:
            key = tuple(result[name] for name in ("case", "variant", "precision", "check"))
            worst[key] = max(worst.get(key, result), result, key=_gravity)
        whole["results"] = list(worst.values())
        return cls(json.loads(_core.render(json.dumps(header | whole), "json")))

    @property
    def results(self) -> list[dict[str, Any]]:
        """The worst sample of each check."""
        return list(self.json["results"])

    @property
    def failures(self) -> list[dict[str, Any]]:
        return [result for result in self.results if result["verdict"] == "fail"]

    @property
    def judged(self) -> int:
        """The samples that were neither unconverged nor beyond float32."""
        return int(self.json["samples"]["judged"])

    def __bool__(self) -> bool:
        return self.judged > 0 and not self.failures

    def text(self, verbose: bool = False) -> str:
        return _core.render(json.dumps(self.json), "verbose" if verbose else "text")

    __str__ = __repr__ = text

    def require(self) -> None:
        """Raises CheckFailed if a check failed, and InputError if nothing could be judged."""
        __tracebackhide__ = True
        if self.failures:
            raise CheckFailed(self.text())
        if not self:
            raise _core.InputError(f"nothing was judged:\n{self.text()}")

    def save(self, path: AnyPath) -> None:
        """As JSON, HTML, JUnit XML or Markdown, by the extension."""
        form = _FORMS.get(Path(path).suffix.lower())
        if form is None:
            raise _core.InputError(f"cannot write {path}: its extension should be one of {', '.join(_FORMS)}")
        _core.write_text(path, _core.render(json.dumps(self.json), form))
