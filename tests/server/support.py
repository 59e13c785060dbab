"""What the service's tests share."""

import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import replace

from fastapi.testclient import TestClient

from aspectra.analysis.pipeline import Pipeline
from aspectra.model.folder import load_model
from aspectra.server.app import make_app
from aspectra.server.connections import make_server
from aspectra.server.limits import Limits

from helpers import TINY_MODEL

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


class Held:
    """A runner that waits to be let go, and notes each passage's length."""

    def __init__(self, runner):
        self.runner, self.lengths, self.pause = runner, [], 0
        self.started, self.go = threading.Event(), threading.Event()

    def run(self, graph, **inputs):
        if graph == "encoder":
            self.started.set()
            assert self.go.wait(30)
            time.sleep(self.pause)
            self.lengths.append(inputs["ids"].shape[1])
        return self.runner.run(graph, **inputs)


def held():
    pipeline = tiny()
    runner = Held(pipeline.model.runner)
    return replace(pipeline, model=replace(pipeline.model, runner=runner)), runner


def finished(service, content, **parameters):
    return ended(service, service.post("/v1/files", content=content, params=parameters).json())


@contextmanager
def listening(pipeline=None, api_key=None, **limits):
    """The service in a thread, on a free port of loopback. Yields the port."""
    limits = Limits(**limits)
    server = make_server(make_app(pipeline or tiny(), limits=limits, api_key=api_key), limits)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


def ended(service, job):
    while job["state"] in ("waiting", "running"):
        time.sleep(0.02)
        job = service.get(f"/v1/files/{job['id']}").json()
    return job


def upload(service, content, name="a.csv"):
    return service.post("/v1/uploads", content=content, params={"name": name}).json()["id"]


def analysed(service, *files, **request):
    """The address of a finished job. A file is its content, or that with its name and settings."""
    files = [(file, "a.csv", {}) if isinstance(file, str) else file for file in files]
    listed = [{"upload": upload(service, text, name), **own} for text, name, own in files]
    job = ended(service, service.post("/v1/jobs", json={"files": listed, **request}).json())
    assert job["error"] is None
    return f"/v1/files/{job['id']}"
