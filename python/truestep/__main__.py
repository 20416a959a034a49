"""The command line, as the package installs it."""

import os
import sys

from . import prefix


def main() -> None:
    os.execv(prefix / "bin" / "truestep", ["truestep", *sys.argv[1:]])


if __name__ == "__main__":
    main()
