"""The engines that have an adapter, by the names that commands take."""

import importlib
import subprocess
import sys
from pathlib import Path
from typing import Any

from .. import DeviceError, InputError
from .engine import Engine

#: The adapter's module and class, and the engine's own module.
ENGINES = {
    "mujoco-warp": ("mujoco_warp", "MujocoWarp", "mujoco_warp"),
    "genesis": ("genesis", "Genesis", "genesis"),
    "mjx": ("mjx", "Mjx", "mujoco.mjx"),
    "mujoco": ("mujoco", "Mujoco", "mujoco"),
}


def _import_from(folder: Path, module: str) -> None:
    """The installed engine must not pass for the one that was asked for."""
    if not folder.is_dir():
        raise InputError(f"the engine's path {folder} is no folder")
    sys.path.insert(0, str(folder))
    if module == "mujoco.mjx" and not (folder / "mujoco/__init__.py").exists():
        # MJX is a folder inside MuJoCo's package, which has no other way to take it from elsewhere.
        importlib.import_module("mujoco").__path__.insert(0, str(folder / "mujoco"))
    if not (folder / module.replace(".", "/")).is_dir():
        raise InputError(f"the engine's path {folder} has no package {module}")
    loaded = Path(importlib.import_module(module).__file__ or "")
    if not loaded.is_relative_to(folder):
        raise InputError(f"{module} is loaded from {loaded.parent}, and not from the engine's path {folder}")


def _origin(folder: Path) -> str:
    if not (folder / ".git").exists():
        return str(folder)
    command = ["git", "-C", str(folder), "describe", "--always", "--dirty", "--exclude=*"]
    return f"{folder} at {subprocess.run(command, capture_output=True, text=True).stdout.strip()}"


def start_engine(
    name: str, case: Any, device: str = "auto", path: str | None = None, deterministic: bool = False
) -> Engine:
    """`path` is a folder that holds the engine's package, such as a checkout of it."""
    if name not in ENGINES:
        raise InputError(f"the engine '{name}' is none of {', '.join(ENGINES)}")
    module, adapter, package = ENGINES[name]
    try:
        if path is not None:
            _import_from(Path(path).absolute(), package)
        kind = getattr(importlib.import_module(f"{__package__}.{module}"), adapter)
    except (ImportError, OSError) as error:
        raise DeviceError(f"cannot load {name}: {error}; install truestep[{name}]") from error
    engine: Engine = kind(case) if device == "auto" else kind(case, device=device)
    if path is not None:
        engine.version = f"{engine.version} from {_origin(Path(path).absolute())}"
    engine.arguments = [
        *([] if path is None else ["--path", path]),
        *([] if device == "auto" else ["--device", device]),
        *(["--deterministic"] if deterministic else []),
    ]
    if deterministic:
        engine.make_deterministic()
    return engine
