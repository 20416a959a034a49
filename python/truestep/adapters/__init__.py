"""Checks of whole engines. Each adapter's module needs its engine installed; this one does not."""

from .engine import Engine, Unsupported
from .examination import Examination, inject, shadow

__all__ = ["Engine", "Examination", "Unsupported", "inject", "shadow"]
