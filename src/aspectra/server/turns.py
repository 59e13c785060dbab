"""One set of workers for the whole service, at which requests and jobs take turns by batch."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future
from functools import partial
from typing import Any


class Workers:
    """A free worker serves the lane that has had the least time for its weight."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._changed = threading.Condition()
        self._queues: dict[Lane, deque[tuple[Future[Any], Callable[[], Any]]]] = {}
        self._clock = 0.0
        self._closed = False
        self._threads = [
            threading.Thread(target=self._work, name="aspectra-worker", daemon=True)
            for _ in range(threads)
        ]
        for thread in self._threads:
            thread.start()

    def add(self, lane: "Lane", work: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        with self._changed:
            if lane.cancelled or self._closed:
                raise CancelledError
            if lane not in self._queues:
                lane.served = max(lane.served, self._clock)  # idleness earns no credit
            self._queues.setdefault(lane, deque()).append((future, work))
            self._changed.notify()
        return future

    def drop(self, lane: "Lane") -> None:
        with self._changed:
            dropped = self._queues.pop(lane, ())
        for future, _ in dropped:
            future.cancel()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for lane in list(self._queues):
            self.drop(lane)
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queues or self._closed)
                if self._closed:
                    return
                lane = min(self._queues, key=lambda each: each.served)
                future, work = self._queues[lane].popleft()
                if not self._queues[lane]:
                    del self._queues[lane]
                self._clock = lane.served
            if future.set_running_or_notify_cancel():
                started = time.monotonic()
                try:
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)
                lane.served += (time.monotonic() - started) / max(lane.weight(), 1)


class Lane(Executor):
    """One user's share of the workers, or with a `weight`, that many users' shares."""

    def __init__(self, workers: Workers, weight: Callable[[], int] = lambda: 1) -> None:
        self._workers, self.weight = workers, weight
        self.served = 0.0
        self.cancelled = False

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._workers.add(self, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """The end of one run. The lane stays open for the next."""
        if cancel_futures:
            self._workers.drop(self)

    def cancel(self) -> None:
        """Whoever waits for a batch that has not begun, or adds one, gets a `CancelledError`."""
        self.cancelled = True
        self._workers.drop(self)
