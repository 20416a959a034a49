"""A test marked `@pytest.mark.truestep(STAGE, PATTERN...)` that takes `golden` runs once for each case."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from . import _core, checks, goldens
from .arrays import Arrays
from .report import Report, require_known_file


@dataclass(frozen=True)
class GoldenStage:
    """One stage of one case."""

    stage: str
    golden: goldens.Golden = field(repr=False)
    name: str = field(repr=False)
    known: goldens.AnyPath | None = field(default=None, repr=False)

    @property
    def inputs(self) -> Arrays:
        return {name: values.copy() for name, values in self.golden[self.stage].inputs.items()}

    @property
    def truth(self) -> Arrays:
        return self.golden[self.stage].truth

    def check(self, subject: checks.Kernel | Mapping[str, Any], **options: Any) -> Report:
        """Judges a kernel or its outputs. The test fails unless that passes, or is skipped if all is beyond float32."""
        options.setdefault("name", self.name)
        options.setdefault("known", self.known)
        if isinstance(subject, Mapping):
            report = checks.check(self.stage, self.inputs, subject, case=self.golden.name, **options)
            report = report.of_manifest(self.golden.expected)
        else:
            report = checks.check_kernel(self.stage, subject, self.golden, **options)
        if report.failures or any(gap["what"] != "samples" for gap in report.gaps):
            pytest.fail(report.text(), pytrace=False)
        for entry in report.json["known"]:
            if entry["unmatched"]:
                warnings.warn(f"known, but matches nothing on {self.golden.name}: {entry['source']}", stacklevel=2)
        if known := [result["known"] for result in report.results if "known" in result]:
            pytest.xfail(known[0])
        if report.judged == 0:
            pytest.skip(f"every sample of {self.golden.name} is unconverged or beyond float32")
        return report


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("truestep")
    group.addoption("--truestep-case", action="append", metavar="CASE", help="this case, glob or file, and no others")
    group.addoption("--truestep-library", default="", metavar="DIR", help="a library of cases of your own")
    group.addoption("--truestep-known", metavar="FILE", help="failures and unjudged parts that are expected, as TOML")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "truestep(stage, *cases): run the test on each golden that has the stage")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marker = metafunc.definition.get_closest_marker("truestep")
    if marker is None:
        return
    if not marker.args or "golden" not in metafunc.fixturenames:
        pytest.fail(f"{metafunc.definition.name} needs a stage in its marker, and the argument `golden`", pytrace=False)
    stage, *patterns = marker.args
    option = metafunc.config.option
    try:
        require_known_file(option.truestep_known)
        wanted = option.truestep_case or patterns or ["*"]
        names = dict.fromkeys(name for case in wanted for name in goldens.expand(case, stage, option.truestep_library))
    except _core.InputError as error:
        pytest.fail(str(error), pytrace=False)
    metafunc.parametrize("golden", [(stage, name) for name in names], ids=[Path(n).stem for n in names], indirect=True)


@pytest.fixture
def golden(request: pytest.FixtureRequest) -> GoldenStage:
    if not hasattr(request, "param"):
        pytest.fail("a test that takes `golden` needs @pytest.mark.truestep(STAGE)", pytrace=False)
    stage, name = request.param
    loaded = goldens.load(name, library=request.config.option.truestep_library)
    return GoldenStage(stage, loaded, request.node.originalname, request.config.option.truestep_known)
