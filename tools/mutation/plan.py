"""The mutants of one seed, and the engine that has them all compiled in."""

from dataclasses import dataclass, field
from pathlib import Path

from . import loader, store
from .schemata import with_mutants
from .sites import Site, draw, sites_in


@dataclass
class Plan:
    #: Each site with the stage for which it was drawn. Its place here is the number of its switch.
    drawn: list[tuple[Site, str]]
    #: Those that the survey had at the draw.
    scenes: list[str]
    #: The numbers that Warp refuses to compile.
    stillborn: set[int] = field(default_factory=set)

    @property
    def sites(self) -> dict[int, Site]:
        return {number: site for number, (site, _) in enumerate(self.drawn) if number not in self.stillborn}

    def install(self, work: Path, seed: int) -> None:
        sources, sites = loader.sources(), self.sites
        rewritten = {
            module: with_mutants(sources[module], {n: site for n, site in sites.items() if site.module == module})
            for module in sorted({site.module for site in sites.values()})
        }
        loader.install(rewritten, store.of_seed(work, seed) / "mutated")
        store.configure_warp(work)


def make_plan(work: Path, seed: int, faults: int, reorderings: int) -> Plan:
    survey, sources = store.load(work / store.SURVEY), loader.sources()
    sites = (site for module in {module for module, _ in survey.stages} for site in sites_in(module, sources[module]))
    scenes = [scene for scene, rollout in survey.rollouts.items() if rollout.states]
    return Plan(draw(sites, survey.stages, seed, faults, reorderings), scenes)
