"""The process of a pipeline `engine:NAME`. harness/steppers/engine_process.cpp starts it, and defines its messages."""

import sys

# As a script it would have its own folder first on the module path.
if not __package__:
    del sys.path[0]

import ctypes
import importlib.util
import json
import math
import os
import signal
import traceback
from typing import Any, BinaryIO

_BAD_INPUT, _NO_ENGINE = 2, 3
_PR_SET_PDEATHSIG = 1


def _import_truestep() -> None:
    """A Python without the package gets the one that this file is in, and nothing that lies beside that."""
    if importlib.util.find_spec("truestep") is not None:
        return
    spec = importlib.util.spec_from_file_location("truestep", os.path.join(os.path.dirname(__file__), "__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules["truestep"] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(sys.modules["truestep"])
    except ImportError as error:
        raise ImportError(f"{sys.executable} cannot load truestep ({error}); install it there") from error


def _send(stream: BinaryIO, body: dict[str, Any], arrays: dict[str, Any]) -> None:
    listed = [[name, values.dtype.name, values.shape] for name, values in arrays.items()]
    stream.write(json.dumps({"body": body, "arrays": listed}).encode() + b"\n")
    for values in arrays.values():
        stream.write(values.tobytes())
    stream.flush()


def _serve(requests: BinaryIO, replies: BinaryIO) -> None:
    options = json.loads(requests.readline())["body"]
    _import_truestep()
    if options["do"] == "mjlab":
        from truestep.recorder.mjlab import convert

        return _send(replies, {"files": convert(options["dump"], options["model"], options["folder"])}, {})
    import numpy as np

    from truestep.adapters.registry import start_engine
    from truestep.adapters.service import Service

    name, model, device = options["engine"], options["model"], options["device"]
    engine = start_engine(name, model, device, options.get("path"), options.get("deterministic", "0") != "0")
    service = Service(engine)
    _send(replies, {}, {})
    for line in requests:
        header, arrays = json.loads(line), {}
        for name, kind, shape in header["arrays"]:
            size = math.prod(shape) * np.dtype(kind).itemsize
            arrays[name] = np.frombuffer(requests.read(size), kind).reshape(shape).copy()
        _send(replies, *service.answer(header["body"], arrays))


def main() -> None:
    # The program decides when a run ends, and then closes its end.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # An engine that hangs would never see that, and would outlive the program.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    with open(os.dup(0), "rb") as requests, open(os.dup(0), "wb") as replies:
        try:
            _serve(requests, replies)
        except BrokenPipeError:
            os._exit(0)
        except Exception as error:
            kinds = [kind.__name__ for kind in type(error).__mro__]
            is_ours = "InputError" in kinds or "DeviceError" in kinds
            if not is_ours:
                traceback.print_exc()
            text = str(error) if is_ours else f"{kinds[0]}: {error}"
            _send(replies, {"error": text, "status": _BAD_INPUT if "InputError" in kinds else _NO_ENGINE}, {})


if __name__ == "__main__":
    main()
