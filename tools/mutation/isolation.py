"""Runs each trial in a fork, which inherits the compiled kernels and may crash or hang without harm."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

Task = TypeVar("Task")
Record = dict[str, Any]


def allow(seconds: float) -> None:
    """Ends this process after so much more time on the processor, which a busy machine does not shorten."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


def _serve(trial: Callable[[Task], Iterable[Record]], task: Task, pipe: "Connection[Record, Record]") -> None:
    # A mutant can make the engine print a warning for every thread.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    for record in trial(task):
        pipe.send(record)


def isolated(
    trial: Callable[[Task], Iterable[Record]], tasks: Iterable[Task], jobs: int = 1
) -> Iterator[tuple[Task, Record]]:
    """Merges what each trial yields, so that a crash keeps what came before it. `ending` says how the trial ended."""
    context = multiprocessing.get_context("fork")
    waiting = list(tasks)
    running: dict[Any, tuple[Task, Any, Record]] = {}
    while waiting or running:
        while waiting and len(running) < jobs:
            task = waiting.pop(0)
            reader, writer = context.Pipe(duplex=False)
            process = context.Process(target=_serve, args=(trial, task, writer))
            process.start()
            writer.close()
            running[reader] = task, process, {}
        ready: Any
        for ready in wait(list(running)):
            task, process, record = running[ready]
            try:
                record.update(ready.recv())
            except EOFError:
                process.join()
                ready.close()
                del running[ready]
                endings = {0: "done", 1: "exception", -signal.SIGPROF: "hang"}
                yield task, {"ending": endings.get(process.exitcode, "crash")} | record
