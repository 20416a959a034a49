"""NaN in the memory that a step of MuJoCo Warp must not read before it has written it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import warp as wp

# Each step makes its contacts and rows anew, so what it does not fill of these is padding.
_OF_CONTACTS = "dist pos frame includemargin friction solref solreffriction solimp"
_OF_ROWS = "J pos margin D vel aref frictionloss force"


def _poison(array: Any) -> Any:
    """Integers are left as they are, since a wild index would end the process and name no array."""
    if array.size > 0 and getattr(array.dtype, "_wp_scalar_type_", array.dtype) in (wp.float32, wp.float64):
        array.fill_(float("nan"))
    return array


def poison_padding(d: Any) -> None:
    for owner, names in ((d.contact, _OF_CONTACTS), (d.efc, _OF_ROWS)):
        for name in names.split():
            _poison(getattr(owner, name))


@contextmanager
def poisoned_scratch(on: bool) -> Iterator[None]:
    """Within it, the arrays that Warp hands out uninitialised are full of NaN."""

    def poisoning(allocate: Callable[..., Any]) -> Callable[..., Any]:
        return (lambda *arguments, **options: _poison(allocate(*arguments, **options))) if on else allocate

    with mock.patch.multiple(wp, empty=poisoning(wp.empty), empty_like=poisoning(wp.empty_like)):
        yield
