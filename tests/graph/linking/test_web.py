"""The web linkers, against a server on this machine that plays their documented replies."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pytest

from aspectra import Analyzer, AspectraError, Entity, Span, analyze_file, train
from aspectra.graph.linking import requests as web
from aspectra.graph.linking.web import open_service

from helpers import TINY_MODEL, json_lines, write

KEY = "a-made-up-key"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        form = {key: value for key, [value] in parse_qs(body).items()}
        self.server.seen.append(form)
        reply = self.server.replies[min(len(self.server.seen), len(self.server.replies)) - 1]
        reply = reply(form["text"]) if callable(reply) else reply
        self.server.proxied.append((self.path, self.headers["Proxy-Authorization"]))
        if reply == "hang up":
            return
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        try:
            for _ in range(40 if reply in ("silence", "trickle") else 0):
                time.sleep(0.02)
                self.wfile.write(b" " * (reply == "trickle"))
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())
        except OSError:
            pass  # the client gave up

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.proxied, server.replies = [], [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for name in ("WIKIFIER", "SPOTLIGHT"):
            monkeypatch.setenv(f"ASPECTRA_{name}_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("ASPECTRA_WIKIFIER_KEY", KEY)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(web, "RETRIES", web.RETRIES.new(backoff_factor=0))
        yield server
        server.shutdown()


def title(linker, text, term):
    # The sentence starts at 100 in its review.
    start, service = 100 + text.index(term), open_service(linker)
    return service.title(Span(text, 100, 100 + len(text)), start, start + len(term))


def spotlight(*found):
    resources = [
        {"@URI": f"http://dbpedia.org/resource/{page}", "@surfaceForm": words}
        | {"@offset": str(offset), "@similarityScore": "9.9E-1"}
        for page, words, offset in found
    ]
    return {"@text": "..."} | ({"Resources": resources} if found else {})


def test_the_recorded_replies(server, real_data):
    folder = real_data / "graphs" / "linker-replies"
    server.replies = [
        (folder / name).read_bytes()
        for name in ("spotlight-annotate.json", "wikifier-from-docs.json")
    ]
    text = json.loads(server.replies[0])["@text"]
    assert title("spotlight", text, "Battle of Gettysburg") == "Battle of Gettysburg"
    assert title("spotlight", text, "July") is None
    assert title("wikifier", "New York City.", "New York") == "New York City"
    assert title("wikifier", "New York City.", "York") is None
    assert len(server.seen) == 2


def test_spotlight_counts_an_emoji_twice_and_the_longest_annotation_wins(server):
    server.replies = [spotlight(("AC/DC", "AC", 3), ("Caf%C3%A9_au_lait", "milk coffee", 6))]
    assert title("spotlight", "😀 AC milk coffee", "AC") == "AC/DC"
    assert title("spotlight", "😀 AC milk coffee", "AC milk coffee") == "Café au lait"


def test_wikifier_is_read_by_words_and_its_key_is_kept_nowhere(server, tmp_path):
    support = [{"wFrom": 1.0, "wTo": 1.0, "chFrom": 6, "chTo": 8}]
    annotations = [{"title": "Tea", "support": support}]
    server.replies = [
        {"spaces": ["", " ", ""], "words": ["Café", "tea"], "annotations": annotations}
    ]
    assert title("wikifier", "Café tea", "tea") == "Tea"
    assert (server.seen[0]["userKey"], server.seen[0]["text"]) == (KEY, "Café tea")
    [cached] = (tmp_path / "cache").rglob("*.json")
    assert json.loads(cached.read_text()) == [[5, 8, "Tea", 0]]
    write(cached, "damaged")
    assert title("wikifier", "Café tea", "tea") == "Tea"


@pytest.mark.parametrize(
    ("linker", "reply"), [("spotlight", spotlight()), ("wikifier", {"annotations": []})]
)
def test_no_match_is_no_entity_and_a_passing_failure_is_retried(server, linker, reply):
    server.replies = [503, "hang up", reply]
    assert title(linker, "tea", "tea") is None
    assert len(server.seen) == 3


@pytest.mark.parametrize(
    ("reply", "message", "tries"),
    [
        (429, "HTTP 429", 3),
        (400, "HTTP 400", 1),
        (302, "HTTP 302", 1),
        (f"bad key {KEY}".encode(), "not JSON", 1),
        ({"error": KEY}, "documented form", 1),
        ([1], "documented form", 1),
        ("hang up", "no whole answer", 3),
        ("silence", "Timeout", 1),
        ("trickle", "Timeout", 1),
    ],
)
def test_failures_are_bounded_named_and_not_cached(server, monkeypatch, reply, message, tries):
    if reply in ("silence", "trickle"):
        monkeypatch.setattr(web, "TIMEOUT_SECONDS", 0.15)
    server.replies, service = [reply], open_service("wikifier")
    for text in ("tea", "jam", "pie", "bun"):
        with pytest.raises(AspectraError, match=message) as caught:
            service.title(Span(text, 0, 3), 0, 3)
        assert KEY not in str(caught.value)
    assert len(server.seen) == 3 * tries
    monkeypatch.setattr(web, "TIMEOUT_SECONDS", 20)
    server.replies = [{"annotations": []}]
    assert title("wikifier", "tea", "tea") is None
    assert len(server.seen) == 3 * tries + 1


def test_a_linker_asks_again_for_a_text_that_failed(server):
    server.replies, service = (
        [b"<html>busy", spotlight(("Tea", "tea", 0))],
        open_service("spotlight"),
    )
    with pytest.raises(AspectraError, match="not JSON"):
        service.title(Span("tea", 0, 3), 0, 3)
    assert service.title(Span("tea", 0, 3), 0, 3) == "Tea"


def test_the_environments_proxy_is_used(server, monkeypatch):
    # The one server is both the proxy and the service. A proxy is sent the whole address.
    place = f"127.0.0.1:{server.server_port}"
    monkeypatch.setenv("http_proxy", f"http://ann:p%40ss@{place}")
    server.replies = [spotlight()]
    title("spotlight", "tea", "tea")
    monkeypatch.setenv("no_proxy", "")
    title("spotlight", "jam", "jam")
    assert server.proxied == [("/", None), (f"http://{place}/", "Basic YW5uOnBAc3M=")]


def test_one_refused_text_does_not_fail_the_next(server):
    server.replies, service = [400, spotlight()], open_service("spotlight")
    with pytest.raises(AspectraError, match="HTTP 400"):
        service.title(Span("tea", 0, 3), 0, 3)
    assert service.title(Span("jam", 0, 3), 0, 3) is None


def test_mistakes_in_asking_for_a_service(server, monkeypatch):
    with pytest.raises(AspectraError, match="has no entities"):
        Analyzer.load(TINY_MODEL, linker="spotlight")
    with pytest.raises(AspectraError, match="Did you mean 'wikifier'"):
        Analyzer.load(TINY_MODEL, linker="wikifer")
    monkeypatch.delenv("ASPECTRA_WIKIFIER_KEY")
    with pytest.raises(AspectraError, match="ASPECTRA_WIKIFIER_KEY"):
        open_service("wikifier")
    monkeypatch.setenv("ASPECTRA_SPOTLIGHT_URL", "localhost")
    with pytest.raises(AspectraError, match="must start with http"):
        open_service("spotlight")
    assert not server.seen


def test_a_model_trained_with_a_service_asks_it_only_on_request(
    server, tmp_path, tiny_labels, tiny_recipe, tiny_graph
):
    pages = {"pizza": "Pizza", "soup": "band", "waiter": "Waiter"}
    server.replies = [
        lambda text: spotlight(*((pages[w], w, text.index(w)) for w in pages if w in text))
    ]
    recipe = write(tmp_path / "r.toml", tiny_recipe.read_text() + '[graph]\ngate = "off"\n')
    options = {"recipe": recipe, "graph": tiny_graph, "epochs": 1, "linker": "spotlight"}
    folder = train(tiny_labels, tmp_path / "m", **options)
    asked = len(server.seen)
    [offline] = Analyzer.load(folder).classify("bad soup", ["soup"]).opinions
    assert len(server.seen) == asked
    [online] = Analyzer.load(folder, linker="spotlight").classify("bad soup", ["soup"]).opinions
    assert (offline.entity, online.entity) == (Entity("broth", "soup"), Entity("band", "soup"))

    server.replies = [400]
    reviews = write(tmp_path / "r.csv", "review,aspect\nbad soup,soup\ngreat pizza,pizza\n")
    output = tmp_path / "out.jsonl"
    analyze_file(reviews, output, model=folder, linker="spotlight", aspect_column="aspect")
    cached, failed = json_lines(output)
    assert cached["opinions"][0]["entity"]["id"] == "band"
    assert "HTTP 400" in failed["error"]
