"""Load the service from 16 clients on loopback, and compare it with the library.

    python benchmarks/server.py REVIEWS [SECONDS]

REVIEWS is JSON Lines with `text`. Each request is one review. It reads memory from /proc, so it
needs Linux. Results go to benchmarks/results/server.jsonl. Run it on an idle machine.
"""

import http.client
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from runs import record

from aspectra import Analyzer
from aspectra.tables.source import open_source

CLIENTS = 16


def client(port: int, texts: Iterator[str], end: float) -> list[tuple[int, float, int]]:
    """Each request's status, seconds and characters."""
    connection, answers = http.client.HTTPConnection("127.0.0.1", port), []
    while (started := time.monotonic()) < end:
        text = next(texts)
        body = json.dumps({"texts": [text]})
        connection.request("POST", "/v1/analyze", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        response.read()
        answers.append((response.status, time.monotonic() - started, len(text)))
    return answers


def megabytes(process: int) -> int:
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) // 1024


def library_rate(texts: list[str], seconds: float) -> float:
    """Characters a second, since reviews differ in length."""
    analyses = Analyzer.load().analyze_many(texts)
    started, characters = time.monotonic(), 0
    while time.monotonic() - started < seconds:
        characters += len(next(analyses).text)
    return characters / (time.monotonic() - started)


def main() -> None:
    seconds = float(sys.argv[2]) if len(sys.argv) > 2 else 60
    with open_source(sys.argv[1]) as source, source.text() as stream:
        texts = [json.loads(line)["text"] for line in stream]
    library = library_rate(texts, seconds / 3)
    command = [sys.executable, "-m", "aspectra", "serve", "--port", "0"]
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log) as server:
        try:
            while not (found := re.search(r":(\d+)/ ", Path(log.name).read_text())):
                assert server.poll() is None, Path(log.name).read_text()
                time.sleep(0.1)
            shared, started, memory = iter(texts * 100), time.monotonic(), []
            with ThreadPoolExecutor(CLIENTS) as pool:
                arguments = (client, int(found[1]), shared, started + seconds)
                clients = [pool.submit(*arguments) for _ in range(CLIENTS)]
                for _ in range(6):
                    time.sleep(seconds / 6)
                    memory.append(megabytes(server.pid))
                answers = [answer for each in clients for answer in each.result()]
            elapsed = time.monotonic() - started
        finally:
            server.terminate()
    statuses, waits, characters = zip(*answers, strict=True)
    figures = {
        "requests": len(answers),
        "errors": sum(status != 200 for status in statuses),
        "reviews_a_second": round(len(answers) / elapsed, 1),
        "share_of_library": round(100 * sum(characters) / elapsed / library),
        "median_seconds": round(statistics.median(waits), 2),
        "slowest_seconds": round(max(waits), 2),
        "megabytes": memory,
    }
    record("server", {"reviews": Path(sys.argv[1]).name}, figures)


if __name__ == "__main__":
    main()
