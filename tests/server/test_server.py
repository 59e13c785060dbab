import html
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from aspectra import analyze_file

from helpers import TINY_MODEL, run, serving, skip, write
from server.support import TEXT, client

JSON = {"content-type": "application/json"}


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
        typed, listed = (
            service.post("/v1/analyze", json={"texts": [TEXT], "categories": categories}).json()
            for categories in ("pizza; waiter", ["pizza", "waiter"])
        )
        assert typed == listed


def test_half_an_emoji_costs_no_text_its_answer():
    texts = [f"\ud83d {TEXT}", TEXT]
    items = [{"text": texts[0], "aspects": ["\ud83d", "waiter"]}]
    with client() as service:
        found, named = (
            service.post(route, content=json.dumps(body), headers=JSON).json()["results"]
            for route, body in [
                ("/v1/analyze", {"texts": texts}),
                ("/v1/classify", {"items": items}),
            ]
        )
    assert [(each["text"], len(each["opinions"])) for each in found] == [(t, 2) for t in texts]
    assert named[0]["opinions"][-1]["aspect"] == {"text": "waiter", "start": 27, "end": 33}


def test_refusals_name_the_cause_and_never_echo_the_text(tmp_path):
    secret = str(write(tmp_path / "secret.txt", "password: swordfish"))
    with client(body_bytes=5000) as service:
        for options, status, message in [
            ({"json": {"texts": ["private"] * 257}}, 422, "at most 256"),
            ({"json": {"texts": [7]}}, 422, "texts.0: Input should be a valid string"),
            ({"json": {"text": "private"}}, 422, "texts: Field required"),
            ({"json": {"texts": ["private"], "categories": secret}}, 422, "the schemes are"),
            ({"json": {"texts": ["private"], "categories": "customs"}}, 422, "mean 'custom'"),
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


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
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


def test_each_routes_documented_call_runs_and_gives_the_documented_keys(address, tmp_path):
    if not shutil.which("curl"):
        skip("needs curl")
    page = httpx.get(f"{address}/docs", trust_env=False).text
    sections = [html.unescape(each) for each in page.split("<section") if 'class="call"' in each]
    write(tmp_path / "reviews.csv", f"review\n{TEXT}\n")
    known = {"PATH": os.environ["PATH"], "ASPECTRA_API_KEY": "sesame"}
    for section in sorted(
        sections, key=lambda section: "-X DELETE" in section and 1 + ("/last" not in section)
    ):
        call = re.search(r'"call">(.*?)</pre>', section, re.DOTALL)[1] + " --fail-with-body -sS"
        command = {"args": call, "shell": True, "env": known, "cwd": tmp_path, "text": True}
        done = subprocess.run(**command, capture_output=True)
        while "so it has no results" in done.stdout:
            done = subprocess.run(**command, capture_output=True)
        assert done.returncode == 0, (call, done.stdout)
        if shown := re.search(r'"answer">(.*?)</pre>', section, re.DOTALL):
            answer = json.loads(done.stdout)
            assert answer.keys() == json.loads(shown[1]).keys(), call
            if "id" in answer:
                known["JOB" if "state" in answer else "UPLOAD"] = answer["id"]
    assert len(sections) == 20


def test_a_port_in_use_is_named(address):
    done = run("serve", "--port", address.rpartition(":")[2], "--model", TINY_MODEL)
    assert (done.returncode, "Cannot listen on 127.0.0.1" in done.stderr) == (2, True)


def test_schemathesis_finds_no_fault(address, tmp_path):
    # A request can fit the schema and still ask for an explanation that this model cannot give.
    checks = "positive_data_acceptance.enabled = false\n"
    checks += 'negative_data_rejection.expected-statuses = ["4xx"]\n'
    write(tmp_path / "schemathesis.toml", f"[checks]\n{checks}")
    options = "--max-examples 10 --seed 1 --no-color --generation-database none"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{address}/openapi.json"]
    command += ["--header", "Authorization: Bearer sesame", *options.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
    assert "Tested: 20" in done.stdout
