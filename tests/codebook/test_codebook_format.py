import json
import tomllib

import pytest

from aspectra.codebook.codebook import Codebook, is_codebook
from aspectra.codebook.files import parse_codebook, read_codebook, to_toml
from aspectra.errors import InputError

from helpers import HOSTILE_HTML, write

TEXT = """\
# Agreed with the product team.
format = 1
extends = "apps"  # keep these too
ignore = ["sent from my phone"]

[categories.sync]  # the big one
description = "notes syncing between devices"
topics = ["syncing", "offline mode"]
keywords = [
    "sync",  # Ann's idea
    "out of date",
]
unless = ["lip sync"]
examples = ["my notes never reach my tablet"]

[categories."dark mode"]

[topics]
"sign in" = "login"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_and_a_mapping_give_one_codebook(tmp_path, encoding):
    mapping = tomllib.loads(TEXT)
    saved = write(tmp_path / "book.toml", TEXT.replace("\n", "\r\n"), encoding)
    as_json = write(tmp_path / "book.json", json.dumps(mapping))
    assert read_codebook(saved) == read_codebook(mapping) == read_codebook(as_json)
    assert read_codebook(saved).to_dict() == mapping


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 1\nignored = []", "'ignored' is an unknown key. Did you mean 'ignore'?"),
        ('format = 1\n[categories."a b"]\nkeyword = []', "'categories.\"a b\".keyword' is an unk"),
        ('format = 1\n[categories.a]\nkeywords = "x"', "'categories.a.keywords' must be a list"),
        ('format = 1\n[categories.a]\nunless = ["x", 3]', "Item 2 of 'categories.a.unless' must"),
        ('format = 1\n[categories.a]\ntopics = [" ."]', "of 'categories.a.topics' has no words"),
        ('format = 1\n[categories.a]\nignore = ["x"]', "'categories.a.ignore' belongs at the top"),
        ('format = 1\n[categories]\na = "b"', "'categories.a' must be a table"),
        ('format = 1\n[categories.""]', "'categories.\"\"' has no words"),
        ("format = 1\n[topics]\na = 1", "'topics.a' must be a text"),
        ('format = 1\n[topics]\na = "b"\nb = "a"', "'topics' renames 'a' in a circle"),
        (
            'format = 1\n[categories]\na.topics = ["x"]\nb.topics = ["X"]',
            "'categories.b.topics' lists 'X', which 'a' lists too",
        ),
        (f'format = 1\nignore = ["{"x" * 1001}"]', "'ignore' has more than 1,000 characters"),
        ("[categories.a]", "'format' is missing"),
        ('format = "1"', "'format' is '1'"),
        ("format = true", "'format' is True"),
        ("format = 2\nnew = 1", "Upgrade Aspectra"),
        ("format = 1\nignore = [", "Cannot read the codebook"),
    ],
)
def test_an_error_names_the_key(text, message):
    with pytest.raises(InputError) as raised:
        parse_codebook(text)
    assert message in str(raised.value)


def test_flat_categories_may_have_the_names_of_keys():
    assert not is_codebook({"format": "file types", "topics": "", "extends": "apps"})
    assert not is_codebook(["format"])
    assert is_codebook({"format": 1})
    assert is_codebook({"categories": {"a": {}}})  # so that its error can ask for the format


def test_the_fingerprint_follows_the_decisions_and_not_the_layout():
    first = parse_codebook(TEXT).fingerprint
    assert parse_codebook(TEXT.replace("# the big one", "") + "\n# more").fingerprint == first
    for old, new in [("lip sync", "lip"), ('"login"', '"log in"'), ("my tablet", "my pad")]:
        assert parse_codebook(TEXT.replace(old, new)).fingerprint != first


def test_writing_keeps_comments():
    assert to_toml(parse_codebook(TEXT), over=TEXT) == TEXT
    mapping = tomllib.loads(TEXT)
    mapping["categories"]["sync"]["keywords"] = ["sync", "stale"]
    mapping["categories"]["price"] = {"keywords": ["fee"]}
    del mapping["categories"]["dark mode"], mapping["ignore"]
    text = to_toml(Codebook.from_mapping(mapping), over=TEXT)
    assert tomllib.loads(text) == mapping
    for comment in ("Agreed with", "keep these too", "the big one", "Ann's idea"):
        assert comment in text


@pytest.mark.parametrize(
    "over",
    [
        "",
        "format = 1\n[categories.a]\nkeywords = []\n",
        'format = 1\ncategories = { a = { unless = ["x"] } }\n',
        'format = 1\n[categories.a]\n[topics]\nx = "y"\n[categories.b]\n',
        'format = 1\n[categories]\na.description = "x"\na.unless = ["y"]\n',
    ],
)
def test_any_codebook_is_written_over_any_other(over):
    odd = HOSTILE_HTML + '\n\\ \x1b """'
    mapping = tomllib.loads(TEXT)
    mapping["categories"] |= {odd: {"examples": [odd]}, "a": {"topics": ["z"]}}
    codebook = Codebook.from_mapping(mapping)
    assert parse_codebook(to_toml(codebook, over=over)) == codebook


def test_a_remark_stands_beside_its_heading():
    text = to_toml(parse_codebook(TEXT), remarks={"sync": "12 reviews"})
    assert "[categories.sync] # 12 reviews\n" in text
