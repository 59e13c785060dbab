from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from aspectra.analysis.pipeline import Request
from aspectra.server.limits import Limits, Refusal
from aspectra.server.queue import Batcher

from server.support import TEXT, client, held


def test_requests_take_turns_in_one_run_and_the_queue_is_bounded():
    pipeline, runner = held()
    batcher = Batcher(Limits(waiting_requests=3), threads=1)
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
    assert runner.lengths == [3, 3, 6] + [3] * 48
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
