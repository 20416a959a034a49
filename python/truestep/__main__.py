"""The programs, as the package installs them."""

import os
import sys

from . import prefix


def _become(program: str, status_if_broken: int) -> None:
    # The program starts engines with this Python.
    os.environ.setdefault("TRUESTEP_PYTHON", sys.executable)
    path = prefix / "bin" / program
    try:
        os.execv(path, [program, *sys.argv[1:]])
    except OSError as error:
        # Python's own status, 1, would say that a check has failed.
        print(f"truestep: cannot run {path}: {error.strerror}", file=sys.stderr)
        sys.exit(status_if_broken)


def main() -> None:
    _become("truestep", 3)


def git_bisect() -> None:
    # This status makes git give up, where a lower one would mark the commit as bad.
    _become("truestep-git-bisect", 128)


if __name__ == "__main__":
    main()
