"""The places that can be mutated, and a seeded draw from them."""

import ast
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from .device_code import Scope, Span, blocks, device_functions, span
from .operators import FAULTS, HARMLESS, changes

STAGES = ("dynamics", "collision", "rows", "solve", "sensors", "integrate")

#: A module, and the line at which a run of statements starts.
Block = tuple[str, int]


@dataclass(frozen=True, order=True)
class Site:
    module: str
    span: Span
    operator: str
    function: str
    block_line: int

    @property
    def kind(self) -> str:
        return self.operator.split("/")[0]

    def __str__(self) -> str:
        return f"{self.module}.py:{self.span[0]}:{self.span[1]} {self.operator} in {self.function}"


def block_sizes(module: str, source: str) -> dict[Block, int]:
    """The number of statements in each block of its device code."""
    functions = device_functions(ast.parse(source))
    return {(module, run[0].lineno): len(run) for function in functions for run, _ in blocks(function.body)}


def sites_in(module: str, source: str) -> Iterator[Site]:
    for function in device_functions(ast.parse(source)):
        scope = Scope(function)
        for run, _ in blocks(function.body):
            for node, is_index in (place for statement in run for place in scope.places(statement)):
                for operator in changes(node, is_index):
                    yield Site(module, span(node), operator, function.name, run[0].lineno)


def draw(
    sites: Iterable[Site], stages: Mapping[Block, list[str]], seed: int, faults: int, reorderings: int
) -> list[tuple[Site, str]]:
    """So many of each for each stage, from the blocks that it runs. The kinds of fault have equal shares.

    A block that several stages run belongs to the one that the seed picks.
    """
    generator = random.Random(seed)
    strata: dict[tuple[str, str], list[Site]] = defaultdict(list)
    for site in sorted(sites):
        if ran := stages.get((site.module, site.block_line)):
            strata[generator.choice(ran), site.kind].append(site)
    drawn = []
    for stage in STAGES:
        for kind, count in (dict.fromkeys(FAULTS, faults // len(FAULTS)) | {HARMLESS: reorderings}).items():
            stratum = strata[stage, kind]
            drawn += [(site, stage) for site in generator.sample(stratum, min(count, len(stratum)))]
    generator.shuffle(drawn)
    return drawn
