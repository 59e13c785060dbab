import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from aspectra import Analyzer, AspectraError
from aspectra.model.hub import hub_id

from helpers import TINY_MODEL, run


def test_only_what_cannot_be_a_path_is_an_id(tmp_path, monkeypatch):
    (tmp_path / "models/mine").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    paths = ["mine", "./a/b", "/a/b", "~/b", "a/b/c", "a/b/", "models/typo", "modles/mine"]
    assert [hub_id(each) for each in [*paths, Path("a/b")]] == [None] * 9
    ids = ["acme/reviews", "acme/reviews@v1.2", "models/other"]
    assert [hub_id(ids[0]), hub_id(ids[1]), hub_id(f"hf://{ids[2]}")] == ids
    assert hub_id("acme/reviews@refs/pr/1") == "acme/reviews@refs/pr/1"
    with pytest.raises(AspectraError, match=r"no model folder modles/mine\. Check the path"):
        Analyzer.load("modles/mine")


def test_an_id_opens_from_the_hubs_cache_and_an_unknown_one_is_an_error(tmp_path):
    stored, commit = tmp_path / "models--acme--reviews", "1" * 40
    shutil.copytree(TINY_MODEL, stored / "snapshots" / commit)
    (stored / "refs").mkdir()
    (stored / "refs/main").write_text(commit)
    command = ["analyze", "--text", "the pizza was great.", "--model"]
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path)}
    result = json.loads(run(*command, "acme/reviews", env=environment).stdout)
    assert result["source"]["model"].startswith("acme/reviews@")
    assert result["opinions"][0]["polarity"] == "positive"
    missing = run(*command, "acme/other", env=environment)
    assert (missing.returncode, "Hugging Face" in missing.stderr) == (2, True)


class Hub(BaseHTTPRequestHandler):
    """One repository, whose newest commit is the server's `commit`, with the server's `files`."""

    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.answering.wait(60)
        if "/tree/" in path:
            sizes = {name: len(content or b"") for name, content in hub.files.items()}
            listed = [{"type": "file", "path": n, "size": s, "oid": "0"} for n, s in sizes.items()]
            body = json.dumps(listed).encode()
        elif path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in hub.files]
            body = json.dumps({"id": "a/b", "sha": hub.commit, "siblings": siblings}).encode()
        elif (body := hub.files[path.rpartition("/")[2]]) is None:
            return self.send_error(403)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Repo-Commit", hub.commit)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.end_headers()
        return self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


def test_a_cached_model_outlasts_a_broken_update_and_a_silent_hub(tmp_path):
    def fetched():
        code = "from aspectra.model import hub; hub._WAIT_SECONDS = 2\n"
        code += "print(hub.download_model('a/b@refs/pr/1').name)"
        done = subprocess.run(
            [sys.executable, "-c", code],
            env=environment,
            capture_output=True,
            text=True,
            timeout=50,
        )
        return done.stdout[:1], "cached copy" in done.stderr

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        environment = os.environ | {
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_TOKEN": "",
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        }
        whole = {path.name: path.read_bytes() for path in TINY_MODEL.iterdir()}
        hub.answering = threading.Event()
        hub.answering.set()
        for commit, change, expected in [
            ("1", {}, ("1", False)),
            ("2", {"encoder.onnx": None}, ("1", True)),
            ("3", {"encoder.onnx": b"damaged"}, ("1", True)),
            ("4", {}, ("4", False)),
        ]:
            hub.commit, hub.files = commit * 40, whole | change
            assert fetched() == expected
        hub.answering.clear()
        assert fetched() == ("4", True)
        hub.answering.set()
        hub.shutdown()
