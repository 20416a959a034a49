"""Checks of whole engines. Each adapter's module needs its engine installed; this one does not."""

from .audit import audit
from .engine import Engine, Unsupported
from .examination import Examination, inject, shadow
from .replay import replay

__all__ = ["Engine", "Examination", "Unsupported", "audit", "inject", "replay", "shadow"]
