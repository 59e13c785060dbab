"""Run the texts of concurrent requests through the model together."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from aspectra.analysis.pipeline import Pipeline, Request, run_mixed
from aspectra.opinions import Analysis
from aspectra.server.limits import Limits, Refusal

# Fuller batches would keep a new request waiting behind them.
_PASSAGES_AHEAD = 8

Answers = list[Analysis | Exception]


@dataclass(eq=False)
class _Order:
    pipeline: Pipeline
    requests: Sequence[Request]
    characters: int
    future: Future[Answers] = field(default_factory=Future)
    answers: Answers = field(default_factory=list)
    taken: int = 0


class Batcher:
    """One thread feeds the model's workers, taking a text from each waiting request in turn.

    So a request never waits for all of another's texts, and the workers are shared, not fought
    over. A request that arrives while the model runs joins that run.
    """

    def __init__(self, limits: Limits, threads: int) -> None:
        self._limits, self._threads = limits, threads
        self._turns: deque[_Order] = deque()
        self._open: set[_Order] = set()
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._feed, name="aspectra-batcher", daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> int:
        return len(self._open)

    def submit(self, pipeline: Pipeline, requests: Sequence[Request]) -> Future[Answers]:
        """Cancelling the future drops the texts that have not been started."""
        order = _Order(pipeline, requests, sum(len(request.text) for request in requests))
        with self._changed:
            self.check_room(order.characters)
            self._open.add(order)
            self._turns.append(order)
            self._changed.notify()
        order.future.add_done_callback(lambda _: self._forget(order))
        return order.future

    def check_room(self, characters: int) -> None:
        with self._changed:
            characters += sum(each.characters for each in self._open)
            if self._closed:
                raise Refusal(503, "The service is shutting down.")
            if self.waiting >= self._limits.waiting_requests or (
                self._open and characters > self._limits.waiting_characters
            ):
                raise Refusal(503, "The queue is full. Try again in a moment.")

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        for order in list(self._open):
            order.future.cancel()
        self._thread.join()

    def _forget(self, order: _Order) -> None:
        with self._changed:
            self._open.discard(order)
            if order in self._turns:
                self._turns.remove(order)

    def _feed(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._turns or self._closed)
                if self._closed:
                    return
            owners: deque[_Order] = deque()
            for answer in run_mixed(self._take(owners), self._threads, _PASSAGES_AHEAD):
                order = owners.popleft()
                order.answers.append(answer)
                finished = len(order.answers) == len(order.requests)
                if finished and order.future.set_running_or_notify_cancel():
                    order.future.set_result(order.answers)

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
