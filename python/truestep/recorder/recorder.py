"""What the recorders of all engines have in common: their settings, their files and their end."""

import atexit
import itertools
import logging
import math
import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from .. import _core
from ..goldens import AnyPath
from .recording import Recording

log = logging.getLogger("truestep.recorder")

#: The bits that say why a world is recorded.
BLOWN_UP, OVERFLOWED = 1, 2
_MOST_STEPS, _MOST_FILES = 4096, 1024


@dataclass(frozen=True)
class Settings:
    folder: AnyPath
    steps: int
    files: int
    speed_limit: float

    def __post_init__(self) -> None:
        for name, value, most in (("steps", self.steps, _MOST_STEPS), ("files", self.files, _MOST_FILES)):
            if not isinstance(value, int) or not 1 <= value <= most:
                raise _core.InputError(f"{name} is {value!r}, and should be a whole number from 1 to {most}")
        if not 0 < self.speed_limit < math.inf:
            raise _core.InputError(f"speed_limit is {self.speed_limit!r}, and should be a positive number")

    @property
    def files_of_overflows(self) -> int:
        """A buffer that is too small overflows again and again, and must leave files for a world that blows up."""
        return math.ceil(self.files / 4)


class Recorder(ABC):
    """It is a context manager, and closes itself when the program ends."""

    #: Of the ring, on the engine's device.
    bytes: int

    def __init__(self, settings: Settings, name: str) -> None:
        self.settings, self._name = settings, name
        #: The files so far.
        self.paths: list[Path] = []
        self._folder = Path(settings.folder).absolute()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise _core.InputError(f"the recorder cannot make {self._folder}: {error.strerror}") from error
        if not os.access(self._folder, os.W_OK):
            raise _core.InputError(f"the recorder cannot write into {self._folder}")
        self._is_open = False

    def _open(self) -> None:
        self._is_open = True
        atexit.register(self.close)

    def _write(self, recording: Recording) -> Path:
        """Under a name that no file has yet, also among other processes."""
        last = recording.first_step + len(recording.steps["qpos"]) - 1
        stem = f"{self._name}-world{recording.world}-step{last}"
        self._folder.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            path = self._folder / f"{stem}{f'-{number}' if number > 1 else ''}.h5"
            try:
                path.touch(exist_ok=False)
                break
            except FileExistsError:
                continue
        _core.write_recording(path, recording.parts())
        self.paths.append(path)
        log.warning("World %d got into trouble in step %d. Run: truestep explain %s", recording.world, last, path)
        if len(self.paths) == self.settings.files:
            log.warning("That was the recorder's last file. Raise speed_limit if its worlds were only fast.")
        return path

    @abstractmethod
    def flush(self) -> list[Path]:
        """Waits for the device, completes every recording, and returns all files."""

    @abstractmethod
    def _detach(self) -> None: ...

    def close(self) -> None:
        if not self._is_open:
            return
        self._is_open = False
        atexit.unregister(self.close)
        try:
            self.flush()
        finally:
            self._detach()

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
