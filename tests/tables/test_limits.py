"""Past a limit, the command refuses clearly within caps on its memory and processor time."""

import gzip
import sys
import zipfile

import openpyxl
import pytest

from helpers import TINY_MODEL, run, write

resource = pytest.importorskip("resource", reason="needs POSIX resource limits")


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (600 * 10**6, 600 * 10**6))


def entity_bomb(path):
    levels = "".join(f'<!ENTITY e{i} "{f"&e{i - 1};" * 10}">' for i in range(1, 12))
    write(path, f'<!DOCTYPE r [<!ENTITY e0 "lol">{levels}]><r><sentence>&e11;</sentence></r>')


def zip_bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings.xml", "w") as part,
    ):
        for _ in range(501):
            part.write(b" " * 10**6)


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "review"
    book.save(path)


def endless(opening, filler=b"a"):
    """Two gigabytes with no line break, as gzip members."""
    return lambda path: write(path, gzip.compress(opening) + gzip.compress(filler * 10**7) * 200)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (entity_bomb, "XML entities"),
        (zip_bomb, "more than 500 MB"),
        (far_cell, "cells; the limit"),
        (lambda path: write(path, "[" * 10**6), "100 levels"),
        (lambda path: write(path, '{"a":' * 10**6), "100 levels"),
        (lambda path: write(path, "<x>" * 10**6), "100 levels"),
        (lambda path: write(path, "review" + "," * 10**6), "16,384 columns"),
        (endless(b""), "limit for one record"),
        (endless(b'[{"text": "'), "limit for one record"),
        (endless(b"<r><text>"), "limit for one record"),
    ],
)
def test_refusal(tmp_path, monkeypatch, make, message):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # it reserves memory for every core
    make(tmp_path / "input")
    done = run("analyze", tmp_path / "input", "--model", TINY_MODEL, preexec_fn=capped)
    assert done.returncode == 2, done.stderr
    assert message in done.stderr
