"""The command line, as the package installs it."""

import os
import sys

from . import prefix


def main() -> None:
    # The program starts engines with this Python.
    os.environ.setdefault("TRUESTEP_PYTHON", sys.executable)
    os.execv(prefix / "bin" / "truestep", ["truestep", *sys.argv[1:]])


if __name__ == "__main__":
    main()
