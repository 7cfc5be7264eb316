"""Blocking calls made side by side, none of which can hold up its caller or the end of the process."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

Key = TypeVar("Key")
Result = TypeVar("Result")


class Jobs(Generic[Key, Result]):
    """Iterating gives each job's result as it ends, or `None` once its time is up. Jobs may be started meanwhile.

    A socket's timeout is not enough: it does not cover the resolver, nor a server that sends a byte now and then.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadlines: dict[Key, float] = {}
        self._ended: queue.SimpleQueue[tuple[Key, Result | Exception]] = queue.SimpleQueue()

    def start(self, key: Key, job: Callable[[], Result]) -> None:
        def run() -> None:
            try:
                self._ended.put((key, job()))
            except Exception as error:
                self._ended.put((key, error))

        self._deadlines[key] = time.monotonic() + self._seconds
        threading.Thread(target=run, daemon=True).start()

    def __iter__(self) -> Iterator[tuple[Key, Result | None]]:
        while self._deadlines:
            soonest, deadline = next(iter(self._deadlines.items()))
            result: Result | Exception | None
            try:
                key, result = self._ended.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                key, result = soonest, None
            if isinstance(result, Exception):
                raise result
            if self._deadlines.pop(key, None) is not None:
                yield key, result
