import gzip
import io
import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import httpx
import pytest
from fastapi.testclient import TestClient

from aspectra import analyze_file
from aspectra.analysis.pipeline import Pipeline, Request
from aspectra.model.folder import load_model
from aspectra.server.app import make_app
from aspectra.server.limits import Limits, Refusal
from aspectra.server.queue import Batcher

from helpers import EXAMPLE, HOSTILE_HTML, TINY_MODEL, run, serving, write

TEXT = "the pizza was great. our waiter was bad."


def tiny():
    model = load_model(TINY_MODEL)
    return Pipeline(model, next(iter(model.schemes.values())), 2)


@contextmanager
def client(pipeline=None, api_key=None, **limits):
    hosts = () if api_key else ("localhost",)
    app = make_app(pipeline or tiny(), limits=Limits(**limits), api_key=api_key, hosts=hosts)
    with TestClient(app, base_url="http://localhost") as opened:
        yield opened


def opinions(response):
    [result] = response.json()["results"]
    return [(o["aspect"]["text"], o["category"], o["polarity"]) for o in result["opinions"]]


def test_the_answer_is_the_files_json(tmp_path):
    texts, saved = [TEXT, "n/a", "😍 the soup was lovely"], io.BytesIO()
    analyze_file(write(tmp_path / "in.json", json.dumps(texts)), saved, model=TINY_MODEL)
    with client() as service:
        answer = service.post("/v1/analyze", json={"texts": texts}).json()
    assert answer["results"] == [json.loads(line) for line in saved.getvalue().splitlines()]


def test_named_aspects_and_a_requests_own_categories():
    with client() as service:
        items = [{"text": TEXT, "aspects": ["waiter", [4, 9], "soup"]}]
        answer = service.post("/v1/classify", json={"items": items})
        assert [(a, p) for a, _, p in opinions(answer)] == [
            ("waiter", "negative"),
            ("pizza", "positive"),
        ]
        assert "soup" in answer.json()["results"][0]["warnings"][0]
        own = {"texts": [TEXT], "categories": {"Q1": "food", "Q2": "service"}}
        assert [c for _, c, _ in opinions(service.post("/v1/analyze", json=own))] == ["Q1", "Q2"]
        assert opinions(service.post("/v1/analyze", json={"texts": [TEXT]}))[0][1] == "food"


def test_refusals_name_the_cause_and_never_echo_the_text(tmp_path):
    secret = str(write(tmp_path / "secret.txt", "password: swordfish"))
    with client(body_bytes=5000) as service:
        for options, status, message in [
            ({"json": {"texts": ["private"] * 257}}, 422, "at most 256"),
            ({"json": {"text": "private"}}, 422, "texts: Field required"),
            ({"json": {"texts": ["private"], "categories": secret}}, 422, "the schemes are"),
            ({"json": {"texts": ["private"], "explain": True}}, 422, "no explainer"),
            ({"json": {"texts": ["private " * 1000]}}, 413, "5,000 bytes"),
            ({"content": iter([b"private " * 500] * 2)}, 413, "5,000 bytes"),
            (
                {"content": b'{"private', "headers": {"content-type": "application/json"}},
                422,
                "JSON",
            ),
            ({"json": {}, "headers": {"origin": "http://shop.test"}}, 403, "Other sites"),
            ({"json": {}, "headers": {"host": "shop.test"}}, 403, "localhost"),
        ]:
            answer = service.post("/v1/analyze", **options)
            assert (answer.status_code, message in answer.json()["detail"]) == (status, True), (
                message
            )
            assert "private" not in answer.text


def test_a_key_guards_every_versioned_route():
    with client(api_key="sesame") as service:
        for path, methods in service.get("/openapi.json").json()["paths"].items():
            for method in methods:
                answer = service.request(method, path, headers={"authorization": "Bearer sesam"})
                assert answer.status_code == (200 if path == "/health" else 401)
        assert service.get("/v1/schemes", headers={"authorization": "Bearer sesame"}).is_success


class Held:
    """A runner that waits to be let go, and notes each passage's length."""

    def __init__(self, runner):
        self.runner, self.lengths = runner, []
        self.started, self.go = threading.Event(), threading.Event()

    def run(self, graph, **inputs):
        if graph == "encoder":
            self.started.set()
            assert self.go.wait(30)
            self.lengths.append(inputs["ids"].shape[1])
        return self.runner.run(graph, **inputs)


def held():
    pipeline = tiny()
    runner = Held(pipeline.model.runner)
    return replace(pipeline, model=replace(pipeline.model, runner=runner)), runner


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


def finished(service, content, **parameters):
    job = service.post("/v1/files", content=content, params=parameters).json()
    while job["state"] in ("waiting", "running"):
        time.sleep(0.02)
        job = service.get(f"/v1/files/{job['id']}").json()
    return job


def test_a_file_gives_its_report_and_table_until_it_is_deleted():
    with client() as service:
        job = finished(service, EXAMPLE.read_bytes(), name="../a.csv", table="csv", by="branch")
        assert (job["state"], job["done"], job["total"]) == ("done", 40, 40)
        address = f"/v1/files/{job['id']}"
        assert "Side by side" in service.get(f"{address}/report").text
        assert "Old Town" in service.get(f"{address}/table").text
        assert service.delete(address).status_code == 204
        assert service.get(f"{address}/table").status_code == 404


def test_a_files_faults_are_told_without_the_servers_paths():
    with client(unpacked_bytes=10_000, file_texts=5, kept_files=2) as service:
        jobs = [
            finished(service, b"%PDF-1.4", name="a.pdf"),
            finished(service, gzip.compress(b"soup\n" * 5000)),
            finished(service, b"the soup was great.\n" * 6),
        ]
        assert jobs[0]["error"].startswith("a.pdf is a PDF file")
        assert "Unpacked" in jobs[1]["error"]
        assert "6 texts" in jobs[2]["error"]
        statuses = [service.get(f"/v1/files/{job['id']}/report").status_code for job in jobs]
        assert statuses == [404, 409, 409]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_it_answers_what_it_has_begun_logs_no_text_and_leaves_nothing(tmp_path, stop):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with serving("--model", TINY_MODEL, env=environment) as (process, address):
        assert address.startswith("http://127.0.0.1:")
        with httpx.Client(base_url=address, trust_env=False, timeout=60) as web:
            web.get("/zebedee", params={"text": "zebedee"})
            web.post("/v1/files", content=b"zebedee was great.\n" * 50_000)
            with ThreadPoolExecutor(1) as pool:
                body = {"texts": ["Zebedee was great. " * 8] * 200}
                slow = pool.submit(web.post, "/v1/analyze", json=body)
                while not slow.done() and not web.get("/health").json()["waiting"]:
                    time.sleep(0.005)
                process.send_signal(stop)
                assert len(slow.result().json()["results"]) == 200
        log = process.stderr.read()
        assert process.wait(60) == 0
    assert "POST /v1/analyze 200" in log
    assert "zebedee" not in log.lower()
    assert "Traceback" not in log
    assert list(tmp_path.iterdir()) == []


@pytest.fixture(scope="module")
def address():
    with serving("--model", TINY_MODEL, "--api-key", "sesame") as (process, address):
        threading.Thread(target=process.stderr.read, daemon=True).start()
        yield address


def test_a_port_in_use_is_named(address):
    done = run("serve", "--port", address.rpartition(":")[2], "--model", TINY_MODEL)
    assert (done.returncode, "Cannot listen on 127.0.0.1" in done.stderr) == (2, True)


def test_schemathesis_finds_no_fault(address, tmp_path):
    # A request can fit the schema and still ask for an explanation that this model cannot give.
    checks = "positive_data_acceptance.enabled = false\n"
    checks += 'negative_data_rejection.expected-statuses = ["4xx"]\n'
    write(tmp_path / "schemathesis.toml", f"[checks]\n{checks}")
    options = "--max-examples 25 --seed 1 --no-color --generation-database none"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{address}/openapi.json"]
    command += ["--header", "Authorization: Bearer sesame", *options.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
    assert "Tested: 9" in done.stdout


def test_the_page_highlights_a_pasted_review(address, page):
    page.goto(address)
    page.fill("#review", f"{HOSTILE_HTML}\n{TEXT}")
    page.click("#one button")
    page.get_by_text("API key is missing").wait_for()
    page.fill("#key", "sesame")
    page.click("#one button")
    page.get_by_text("opinions found").wait_for()
    assert page.text_content("#marked") == f"{HOSTILE_HTML}\n{TEXT}"
    assert page.locator("#marked .negative.m1").last.text_content() == "waiter"
    assert page.locator("img").count() == 0
    page.click("text=The API")
    assert "POST /v1/classify" in page.inner_text("main")


def test_the_page_turns_a_dropped_file_into_a_report_and_a_table(address, page):
    page.goto(address)
    page.fill("#key", "sesame")
    dropped = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.csv'));"
        " return data; }",
        f"date,review\n3/4/25,{TEXT}\n",
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    page.get_by_text("could have the day or the month first").wait_for()
    page.select_option("[name=date_order]", "dmy")
    page.click("text=Analyse again")
    with page.expect_download() as download:
        page.click("#table")
    assert download.value.path().read_bytes().startswith(b"PK")
    assert page.get_attribute("#progress", "value") == "1"
    with page.context.expect_page() as opened:
        page.click("#open")
    opened.value.click(".lead button")
    assert "3 Apr 2025" in opened.value.inner_text("#list")
