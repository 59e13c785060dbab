"""Named benchmarks: downloaded once from a pinned commit and checked, or read from a folder."""

import http.client
import os
import tomllib
import urllib.parse
import urllib.request
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path

from aspectra.corpora.feedback import Feedback, feedback_corpora
from aspectra.corpora.read import read_labelled
from aspectra.errors import InputError, did_you_mean
from aspectra.opinions import Example
from aspectra.system.cache import cache_folder, store
from aspectra.system.checksums import sha256
from aspectra.system.paths import StrPath

DOWNLOAD_ROOT = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Benchmark:
    name: str
    labelled_by: str
    licence: str
    repository: str
    commit: str
    splits: dict[str, dict[str, str]]

    def fetch(self, split: str) -> Path:
        """A checked local copy of one split."""
        if split not in self.splits:
            raise InputError(f"{self.name} has no '{split}' split, only {', '.join(self.splits)}.")
        pinned = self.splits[split]
        if folder := os.environ.get("ASPECTRA_DATA"):
            path = Path(folder, pinned["file"])
            if not path.is_file():
                raise InputError(
                    f"ASPECTRA_DATA is set, but {path} is missing. Put the file there, "
                    "or unset ASPECTRA_DATA to download it."
                )
            _check(path.read_bytes(), pinned["sha256"], str(path))
            return path
        path = cache_folder() / "data" / pinned["file"]
        if not path.is_file() or sha256(path) != pinned["sha256"]:
            address = f"{DOWNLOAD_ROOT}/{self.repository}/{self.commit}/"
            _download(address + urllib.parse.quote(pinned["path"]), pinned["sha256"], path)
        return path


@dataclass(frozen=True)
class Corpus:
    """Examples, and where they came from. `benchmark` is None for the user's own file."""

    name: str
    examples: list[Example]
    benchmark: Benchmark | Feedback | None = None


@cache
def benchmarks() -> dict[str, Benchmark]:
    table = tomllib.loads(resources.files(__package__).joinpath("benchmarks.toml").read_text())
    return {name: Benchmark(name=name, **entry) for name, entry in table.items()}


def load_corpus(labels: StrPath, *, split: str) -> Corpus:
    """Read a file or a named corpus. NAME:SPLIT and PATH:SPLIT state a split.

    `split` serves a bare name, and a bare path to a file whose records are in several splits.
    """
    if labels == "-" or Path(labels).is_file():
        return Corpus(Path(labels).name, read_labelled(labels, split=split))
    name, _, stated = str(labels).partition(":")
    split = stated or split
    if benchmark := benchmarks().get(name):
        return Corpus(str(labels), read_labelled(benchmark.fetch(split), split=split), benchmark)
    if feedback := feedback_corpora().get(name):
        files = [read_labelled(path, split=split, strict=True) for path in feedback.paths()]
        return Corpus(str(labels), [example for file in files for example in file], feedback)
    if Path(labels).exists():  # a pipe, or a folder
        return Corpus(Path(labels).name, read_labelled(labels, split=split))
    path, _, stated = str(labels).rpartition(":")
    if Path(path).is_file():
        return Corpus(Path(labels).name, read_labelled(path, split=stated, strict=True))
    known = [*benchmarks(), *feedback_corpora()]
    raise InputError(
        f"'{labels}' is neither a file nor a benchmark.{did_you_mean(name, known)} "
        f"The benchmarks are: {', '.join(benchmarks())}."
    )


def _download(address: str, expected: str, path: Path) -> None:
    try:
        with urllib.request.urlopen(address, timeout=_TIMEOUT_SECONDS) as reply:
            content = reply.read()
        _check(content, expected, address)
        store(path, content)
    except (OSError, http.client.HTTPException) as error:
        raise InputError(
            f"Cannot download {address} to {path}: {error}. Check the connection, or set "
            "ASPECTRA_DATA to a folder that holds the benchmarks."
        ) from None


def _check(content: bytes, expected: str, origin: str) -> None:
    if sha256(content) != expected:
        raise InputError(
            f"{origin} does not have the benchmark's SHA-256 checksum ({expected}), so its scores "
            "would not be comparable. Replace it with the original."
        )
