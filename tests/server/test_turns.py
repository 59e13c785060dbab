import json
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest

from aspectra.analysis.pipeline import Request
from aspectra.server import turns
from aspectra.server.limits import Limits, Refusal
from aspectra.server.queue import Batcher
from aspectra.server.turns import Lane, Workers

from server.support import TEXT, client, finished, held

# One sentence over and over is the hard case, since its copies would all go into one batch.
LONG, SHORT = "the pizza was great today. " * 1800, "the soup was bad"


@pytest.fixture
def workers():
    with closing(Workers(1)) as opened:
        yield opened


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("It did not happen.")


def test_a_short_request_overtakes_a_long_text_which_stops_when_it_is_cancelled(workers):
    pipeline, runner = held()
    batcher = Batcher(Limits(waiting_characters=50_000), workers)
    long = batcher.submit(pipeline, [Request(LONG)])
    assert runner.started.wait(30)
    with pytest.raises(Refusal, match="queue is full"):
        batcher.submit(pipeline, [Request(LONG)])
    short = batcher.submit(pipeline, [Request(SHORT.ljust(2000))])
    short.add_done_callback(lambda _: long.cancel())
    runner.pause = 0.05
    runner.go.set()
    assert short.result(30)[0].opinions[0].polarity == "negative"
    wait_until(long.cancelled)
    time.sleep(0.1)
    read = len(runner.lengths)
    time.sleep(0.1)
    assert len(runner.lengths) == read < 30
    batcher.close()


def test_file_jobs_take_turns_by_passage_and_stop_when_they_are_deleted(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    pipeline, runner = held()
    runner.pause = 0.05
    runner.go.set()
    with client(pipeline) as service:
        slow = service.post("/v1/files", content=json.dumps([LONG * 8])).json()
        assert runner.started.wait(30)
        assert service.post("/v1/analyze", json={"texts": [SHORT]}).is_success
        assert finished(service, SHORT)["state"] == "done"
        assert service.get(f"/v1/files/{slow['id']}").json()["done"] == 0
        service.delete(f"/v1/files/{slow['id']}")
        wait_until(lambda: not list(tmp_path.glob(f"*/{slow['id']}")))
    assert len(runner.lengths) < 250


def test_a_lane_is_served_in_proportion_to_its_weight(workers, monkeypatch):
    monkeypatch.setattr(turns, "time", SimpleNamespace(monotonic=count().__next__))
    go, served = threading.Event(), []
    Lane(workers).submit(go.wait, 30)
    lanes = {"a": Lane(workers), "b": Lane(workers, lambda: 4)}
    futures = [lane.submit(served.append, name) for name, lane in lanes.items() for _ in range(20)]
    go.set()
    wait(futures, 30)
    assert served[:20].count("b") == 16


def test_requests_take_turns_in_one_run_and_the_queue_is_bounded(workers):
    pipeline, runner = held()
    batcher = Batcher(Limits(waiting_requests=3), workers)
    long = batcher.submit(pipeline, [Request("soup")] * 50)
    assert runner.started.wait(30)
    short = batcher.submit(replace(pipeline, scheme=None), [Request("the soup was bad")])
    dropped = batcher.submit(pipeline, [Request("the soup")])
    with pytest.raises(Refusal, match="queue is full"):
        batcher.submit(pipeline, [Request("soup")])
    dropped.cancel()
    runner.go.set()
    assert [analysis.text for analysis in long.result(30)] == ["soup"] * 50
    assert [o.category for o in short.result(30)[0].opinions] == [None]
    assert set(runner.lengths) == {3, 6}
    assert runner.lengths[-1] == 3
    batcher.close()


def test_a_full_queue_answers_503_and_health_still_answers():
    pipeline, runner = held()
    with client(pipeline, waiting_requests=1) as service, ThreadPoolExecutor(1) as pool:
        first = pool.submit(service.post, "/v1/analyze", json={"texts": [TEXT]})
        assert runner.started.wait(30)
        refused = service.post("/v1/analyze", json={"texts": [TEXT]})
        assert service.get("/health").json()["waiting"] == 1
        runner.go.set()
        assert first.result().status_code == 200
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
