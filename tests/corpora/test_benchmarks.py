import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from aspectra import AspectraError
from aspectra.corpora import benchmarks as module
from aspectra.corpora.benchmarks import Benchmark

CONTENT = b"good\tfood#1\n"
SPLIT = {"file": "toy/test.tsv", "path": "a b.tsv", "sha256": hashlib.sha256(CONTENT).hexdigest()}
TOY = Benchmark("toy", "nobody", "none", "owner/repo", "abc123", {"test": SPLIT})


@pytest.fixture
def hosted(tmp_path, monkeypatch):
    """The file as a loopback server holds it, at its pinned address."""
    file = tmp_path / "site/owner/repo/abc123/a b.tsv"
    file.parent.mkdir(parents=True)
    file.write_bytes(CONTENT)
    server = HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    )
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(module, "DOWNLOAD_ROOT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("ASPECTRA_DATA", raising=False)
    yield file
    server.shutdown()
    server.server_close()


def test_a_download_is_cached_and_a_damaged_cache_is_replaced(hosted):
    TOY.fetch("test").write_bytes(b"damaged")
    assert TOY.fetch("test").read_bytes() == CONTENT
    hosted.unlink()
    assert TOY.fetch("test").read_bytes() == CONTENT


def test_a_download_with_the_wrong_checksum_is_not_kept(hosted, tmp_path):
    hosted.write_bytes(b"changed")
    with pytest.raises(AspectraError, match="SHA-256"):
        TOY.fetch("test")
    assert not (tmp_path / "cache").exists()


def test_a_failed_download_names_the_way_out(hosted):
    hosted.unlink()
    with pytest.raises(AspectraError, match=r"404.*ASPECTRA_DATA"):
        TOY.fetch("test")


def test_a_data_folder_is_checked_and_never_falls_back_to_the_network(hosted, monkeypatch):
    folder = hosted.parent
    monkeypatch.setenv("ASPECTRA_DATA", str(folder))
    with pytest.raises(AspectraError, match="is missing"):
        TOY.fetch("test")
    (folder / "toy").mkdir()
    (folder / "toy/test.tsv").write_bytes(b"changed")
    with pytest.raises(AspectraError, match="SHA-256"):
        TOY.fetch("test")


@pytest.mark.parametrize("name", module.benchmarks())
def test_every_benchmark_is_pinned_rightly_and_reads(benchmarks, name):
    *_, smallest = splits = module.benchmarks()[name].splits
    assert all(module.benchmarks()[name].fetch(split).is_file() for split in splits)
    examples = module.load_corpus(name, split=smallest).examples
    assert len(examples) > 150
    spans = [(e.text, o.aspect) for e in examples for o in e.opinions if o.aspect]
    assert all(text[span.start : span.end] == span.text for text, span in spans)
