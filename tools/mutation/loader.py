"""Makes a package import rewritten modules in place of its own. The installed files stay as they are."""

import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from .schemata import SWITCH

ENGINE = "mujoco_warp._src"


def sources(package: str = ENGINE) -> dict[str, str]:
    """The text of each module that is no test, read without importing the package."""
    top, *rest = package.split(".")
    spec = find_spec(top)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"{top} is not installed")
    files = sorted(Path(spec.origin).parent.joinpath(*rest).glob("*.py"))
    return {file.stem: file.read_text() for file in files if not file.stem.endswith(("_test", "__"))}


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        from .switch import is_on

        setattr(module, SWITCH, is_on)
        super().exec_module(module)


class _Finder:
    def __init__(self, files: Mapping[str, Path]) -> None:
        self._files = files

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        file = self._files.get(name)
        return None if file is None else spec_from_file_location(name, file, loader=_Loader(name, str(file)))


def install(rewritten: Mapping[str, str], folder: Path, package: str = ENGINE) -> None:
    """The modules go into files under `folder`, because Warp reads a kernel's source from its file."""
    files = {f"{package}.{module}": folder / f"{module}.py" for module in rewritten}
    if early := sorted(files.keys() & sys.modules.keys()):
        raise RuntimeError(f"{early[0]} was imported before it could be rewritten")
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in zip(files.values(), rewritten.values(), strict=True):
        if not file.exists() or file.read_text() != text:
            file.write_text(text)
    sys.meta_path.insert(0, _Finder(files))
