"""Checks of whole engines. Each adapter's module needs its engine installed; this one does not."""

from .engine import Convention, Engine, Unsupported
from .examination import Examination, inject, shadow

__all__ = ["Convention", "Engine", "Examination", "Unsupported", "inject", "shadow"]
