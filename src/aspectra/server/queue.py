"""The requests that wait for the model. Short texts run together, and slow requests apart."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass, field

from aspectra.analysis.pipeline import Pipeline, Request, run_mixed
from aspectra.opinions import Analysis
from aspectra.server.limits import Limits, Refusal
from aspectra.server.turns import Lane, Workers
from aspectra.system.cores import lending

# Fuller batches would keep a new request waiting behind them.
_PASSAGES_AHEAD = 32
# Answers leave a run in order, so a text that is longer than this would hold up those behind it.
_SHORT_CHARACTERS = 3000

Answers = list[Analysis | Exception]


@dataclass(eq=False)
class _Order:
    pipeline: Pipeline
    requests: Sequence[Request]
    characters: int
    future: Future[Answers] = field(default_factory=Future)
    answers: Answers = field(default_factory=list)
    taken: int = 0

    @property
    def is_slow(self) -> bool:
        return self.pipeline.explain or any(len(r.text) > _SHORT_CHARACTERS for r in self.requests)

    def add(self, answer: Analysis | Exception) -> None:
        self.answers.append(answer)
        if len(self.answers) == len(self.requests) and self.future.set_running_or_notify_cancel():
            self.future.set_result(self.answers)


class Batcher:
    """One thread takes a short text from each waiting request in turn, so that they share batches.

    A request that arrives while the model runs joins that run. A slow request gets a thread and a
    lane of its own.
    """

    def __init__(self, limits: Limits, workers: Workers) -> None:
        self._limits, self._workers = limits, workers
        self._turns: deque[_Order] = deque()
        self._open: set[_Order] = set()
        self._together: set[_Order] = set()
        self._lane = Lane(workers, lambda: len(self._together))
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._feed, name="aspectra-batcher", daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        return len(self._open)

    def submit(self, pipeline: Pipeline, requests: Sequence[Request]) -> Future[Answers]:
        """Cancelling the future drops the work that has not been started."""
        order = _Order(pipeline, requests, sum(len(request.text) for request in requests))
        with self._changed:
            self.check_room(order.characters)
            self._open.add(order)
            if order.is_slow:
                threading.Thread(target=self._run_apart, args=(order,), daemon=True).start()
            else:
                self._together.add(order)
                self._turns.append(order)
                self._changed.notify()
        order.future.add_done_callback(lambda _: self._forget(order))
        return order.future

    def check_room(self, characters: int) -> None:
        """Large requests cannot use up the room of small ones."""
        with self._changed:
            if self._closed:
                raise Refusal(503, "The service is shutting down.")
            if self.waiting >= self._limits.waiting_requests or (
                self._open
                and characters > _SHORT_CHARACTERS
                and characters + sum(each.characters for each in self._open)
                > self._limits.waiting_characters
            ):
                raise Refusal(503, "The queue is full. Try again in a moment.")

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        for order in list(self._open):
            order.future.cancel()
        self._lane.cancel()
        self._thread.join()

    def _forget(self, order: _Order) -> None:
        with self._changed:
            self._open.discard(order)
            self._together.discard(order)
            if order in self._turns:
                self._turns.remove(order)

    def _run_apart(self, order: _Order) -> None:
        lane = Lane(self._workers)
        order.future.add_done_callback(lambda _: lane.cancel())
        with lending(lane), suppress(CancelledError):
            for answer in order.pipeline.run(order.requests):
                if order.future.cancelled():
                    return
                order.add(answer)

    def _feed(self) -> None:
        with lending(self._lane), suppress(CancelledError):
            while self._await_turns():
                owners: deque[_Order] = deque()
                for answer in run_mixed(self._take(owners), self._workers.threads, _PASSAGES_AHEAD):
                    owners.popleft().add(answer)

    def _await_turns(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._turns or self._closed)
            return not self._closed

    def _take(self, owners: deque[_Order]) -> Iterator[tuple[Pipeline, Request]]:
        while True:
            with self._changed:
                if not self._turns:
                    return
                order = self._turns.popleft()
                order.taken += 1
                if order.taken < len(order.requests):
                    self._turns.append(order)
            owners.append(order)
            yield order.pipeline, order.requests[order.taken - 1]
