"""Load the service on loopback, and compare it with the library. It takes under a minute.

    python benchmarks/server.py REVIEWS [SECONDS]

REVIEWS is JSON Lines with `text`. Sixteen clients send one review to a request: first alone, and
then beside a file job and a client that sends texts of 50,000 characters. Each part, and the
library's, lasts SECONDS (12). It reads /proc, so it needs Linux. Results go to
benchmarks/results/server.jsonl. Run it on an idle machine.
"""

import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from runs import record

from aspectra import Analyzer
from aspectra.tables.source import open_source

CLIENTS = 16
LONG_CHARACTERS = 50_000
FILE_TEXTS = 5000
JSON = {"Content-Type": "application/json"}


def client(port: int, texts: Iterator[str], end: float) -> list[tuple[int, float, int]]:
    """Each request's status, seconds and characters."""
    connection, answers = http.client.HTTPConnection("127.0.0.1", port), []
    with closing(connection):
        while (started := time.monotonic()) < end:
            text = next(texts)
            connection.request("POST", "/v1/analyze", json.dumps({"texts": [text]}), JSON)
            response = connection.getresponse()
            response.read()
            answers.append((response.status, time.monotonic() - started, len(text)))
    return answers


def long_client(port: int, text: str, end: float) -> None:
    """It hangs up at the end, whether or not it has its answer."""
    with suppress(TimeoutError):
        while (left := end - time.monotonic()) > 0:
            with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=left)) as connection:
                connection.request("POST", "/v1/analyze", json.dumps({"texts": [text]}), JSON)
                assert connection.getresponse().status == 200


def call(port: int, method: str, path: str, body: str | None = None) -> Any:
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request(method, path, body)
        return json.load(connection.getresponse())


def cpu_seconds(process: int) -> float:
    ticks = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def megabytes(process: int) -> int:
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) // 1024


def library_rates(texts: list[str], seconds: float) -> tuple[float, float]:
    """Characters a second, since reviews differ in length; and for each second of the processor."""
    analyzer = Analyzer.load()
    analyzer.analyze(texts[-1])
    started, used = time.monotonic(), time.process_time()

    def supply() -> Iterator[str]:
        """The library reads ahead, so all that it takes is waited for."""
        for text in cycle(texts):
            if time.monotonic() - started > seconds * 2 / 3:
                return
            yield text

    characters = sum(len(analysis.text) for analysis in analyzer.analyze_many(supply()))
    return characters / (time.monotonic() - started), characters / (time.process_time() - used)


def load(
    port: int, process: int, texts: list[str], seconds: float, library: tuple[float, float]
) -> dict[str, Any]:
    shared, started, used = cycle(texts), time.monotonic(), cpu_seconds(process)
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client, port, shared, started + seconds) for _ in range(CLIENTS)]
        answers = [answer for each in clients for answer in each.result()]
    elapsed, used = time.monotonic() - started, cpu_seconds(process) - used
    statuses, waits, characters = zip(*answers, strict=True)
    return {
        "requests": len(answers),
        "errors": sum(status != 200 for status in statuses),
        "reviews_a_second": round(len(answers) / elapsed, 1),
        "share_of_library": round(100 * sum(characters) / elapsed / library[0]),
        "share_by_processor_time": round(100 * sum(characters) / used / library[1]),
        "median_seconds": round(statistics.median(waits), 2),
        "p95_seconds": round(statistics.quantiles(waits, n=20)[-1], 2),
        "slowest_seconds": round(max(waits), 2),
        "megabytes": megabytes(process),
    }


@contextmanager
def serving() -> Iterator[tuple[int, int]]:
    """Yields the port and the process."""
    command = [sys.executable, "-m", "aspectra", "serve", "--port", "0"]
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log) as server:
        try:
            while not (found := re.search(r":(\d+)/ ", Path(log.name).read_text())):
                assert server.poll() is None, Path(log.name).read_text()
                time.sleep(0.1)
            yield int(found[1]), server.pid
        finally:
            server.terminate()


def main() -> None:
    seconds = float(sys.argv[2]) if len(sys.argv) > 2 else 12
    with open_source(sys.argv[1]) as source, source.text() as stream:
        texts = [json.loads(line)["text"] for line in stream]
    library = library_rates(texts, seconds)
    with serving() as (port, process):
        client(port, cycle(texts[::-1]), time.monotonic() + 0.5)  # the first calls load graphs
        alone = load(port, process, texts, seconds, library)
        job = call(port, "POST", "/v1/files", json.dumps([*islice(cycle(texts), FILE_TEXTS)]))
        with ThreadPoolExecutor(1) as pool:
            long_text = " ".join(texts)[:LONG_CHARACTERS]
            long = pool.submit(long_client, port, long_text, time.monotonic() + seconds)
            crowded = load(port, process, texts, seconds, library)
            long.result()
        job = call(port, "GET", f"/v1/files/{job['id']}")
        assert job["state"] == "running", job
    figures = {"alone": alone, "crowded": crowded | {"file_texts_done": job["done"]}}
    record("server", {"reviews": Path(sys.argv[1]).name}, figures)


if __name__ == "__main__":
    main()
