"""Tell what kind of graph a file is, and stream it into the spool."""

import bz2
import gzip
import io
import re
import zlib
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import IO, cast

from aspectra.corpora.benchmarks import benchmarks
from aspectra.corpora.feedback import feedback_corpora
from aspectra.errors import InputError
from aspectra.graph.build.edge_lists import (
    PATH_SEPARATOR,
    names_ends,
    read_edge_list,
    read_taxonomy,
)
from aspectra.graph.build.spool import SourceCounts, Spool
from aspectra.graph.build.triples import is_statement, read_triples
from aspectra.graph.build.wordnet import is_wordnet, read_wordnet
from aspectra.tables.columns.vocabulary import fold
from aspectra.tables.encoding import detect_encoding
from aspectra.tables.lines import record_too_long
from aspectra.tables.table import MAX_RECORD_CHARACTERS

_HEAD_LINES = 200
_LABELLED_HEAD_LINES = 10
_LINES_BETWEEN_REPORTS = 50_000
_TRIPLE_SUFFIXES = frozenset([".nt", ".nq", ".ttl", ".tql"])
# JSON, the line formats of triplets and quadruples, and SemEval's XML.
_LABELLED_LINE = re.compile(r'\A\s*(?:\[\s*)?\{\s*(?:"|\Z)|####\[|<sentence id=')
_LABEL_COLUMNS = (
    {"polarity", "sentiment", "label"},
    {"aspect", "term", "aspect term", "aspect_term", "target", "span"},
)


def expand(paths: Sequence[Path]) -> list[Path]:
    """A folder that is not WordNet's stands for the files in it."""
    found = []
    for path in paths:
        if path.is_dir() and not is_wordnet(path):
            files = sorted(p for p in path.iterdir() if p.is_file() and p.name[0] != ".")
            if not files:
                raise InputError(
                    f"{path} holds no file, and folders inside it are not read. "
                    "Name the files, or the folders that hold them."
                )
            found += files
        elif path.is_dir() or path.is_file() or _is_benchmark(path):
            found.append(path)
        else:
            raise InputError(f"There is no file, folder or benchmark {path}. Check the path.")
    if not found:
        raise InputError("There is no source to read. Name labels, a dump or an edge list.")
    return found


def is_labelled(path: Path) -> bool:
    """Whether a source is for `load_corpus`: a benchmark's name, or a file of labels."""
    if not path.is_file():
        return _is_benchmark(path)
    if path.suffix.lower() in (".xlsx", ".parquet"):
        return True
    if _TRIPLE_SUFFIXES.intersection(path.suffixes):
        return False
    with closing(_lines(path, SourceCounts(path.name, ""), lambda _: None)) as lines:
        head = list(islice(filter(str.strip, lines), _LABELLED_HEAD_LINES))
    header = [fold(cell) for line in head[:1] for cell in re.findall(r"\w[\w ]*", line)]
    is_table = len(header) > 2 and all(names.intersection(header) for names in _LABEL_COLUMNS)
    return (is_table and not names_ends(header)) or any(map(_LABELLED_LINE.search, head))


def _is_benchmark(path: Path) -> bool:
    return not path.exists() and str(path).partition(":")[0] in benchmarks() | feedback_corpora()


def size_of(path: Path) -> int:
    return (path / "data.noun" if path.is_dir() else path).stat().st_size


def read_source(
    path: Path, spool: Spool, advance: Callable[[int], None], language: str
) -> SourceCounts:
    """`advance` is told of the bytes read, as they are on the disk."""
    if path.is_dir():
        counts = SourceCounts(path.name, "WordNet")
        read_wordnet(path, spool, counts)
        advance(size_of(path))
        return counts

    counts = SourceCounts(path.name, "edge list")
    lines = _lines(path, counts, advance)
    first = list(islice(lines, _HEAD_LINES))
    head = [line for line in first if line.strip() and not line.startswith("#")]
    if any("\0" in line for line in head[:3]):
        raise InputError(f"{path} is not text. Save a workbook's sheet as CSV.")
    if any(line.startswith(("@prefix", "PREFIX", "<?xml")) for line in head):
        raise InputError(
            f"{path} is Turtle or RDF/XML. Convert it to N-Triples, with one statement a line."
        )
    if any(map(is_statement, head)) or _TRIPLE_SUFFIXES.intersection(path.suffixes):
        counts.kind = "triples"
        read_triples(chain(first, lines), spool, counts, language=language)
    elif 2 * sum(PATH_SEPARATOR in line and "\t" not in line for line in head) >= len(head) > 0:
        counts.kind = "taxonomy"
        read_taxonomy(chain(first, lines), spool, counts)
    else:
        read_edge_list(chain(first, lines), spool, counts, head)
    return counts


def _lines(path: Path, counts: SourceCounts, advance: Callable[[int], None]) -> Generator[str]:
    try:
        with path.open("rb") as raw:
            stream = _unpacked(raw)
            encoding = detect_encoding(stream)
            stream.seek(0)
            text = io.TextIOWrapper(stream, encoding, "replace", newline="")
            reported = 0
            while line := text.readline(MAX_RECORD_CHARACTERS + 1):
                counts.lines += 1
                if len(line) > MAX_RECORD_CHARACTERS:
                    raise record_too_long(str(path), f"line {counts.lines:,}")
                if counts.lines % _LINES_BETWEEN_REPORTS == 0:
                    advance(raw.tell() - reported)
                    reported = raw.tell()
                yield line
            advance(size_of(path) - reported)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {path} past line {counts.lines:,}: {error}. "
            "If it is a download, it may be incomplete."
        ) from None


def _unpacked(raw: IO[bytes]) -> IO[bytes]:
    magic = raw.read(4)
    raw.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        return cast("IO[bytes]", gzip.GzipFile(fileobj=raw))
    return bz2.BZ2File(raw) if magic[:3] == b"BZh" and magic[3:].isdigit() else raw
