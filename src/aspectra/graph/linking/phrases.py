"""The names under which a term may be known to a graph: its sub-phrases and their base forms."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

LONGEST_NAME = 6
# A phrase's head comes before the first of these: "quality of the food", "pasta with clams".
_PREPOSITIONS = frozenset("about at by for from in of on over to w with without".split())
# Some of these are also nouns, such as "a" (a vitamin) and "it" (information technology).
_FUNCTION_WORDS = _PREPOSITIONS | frozenset(
    "a an and are as be but he i is it its me my n no not or s so t the their us was".split()
)
_ENDINGS = (
    *(("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man")),
    *(("mice", "mouse"), ("feet", "foot"), ("teeth", "tooth"), ("children", "child")),
)
# "priced" speaks of the price. These are tried only when no other form is a name.
_VERB_ENDINGS = (("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", ""))
_SHORTEST_BASE = 2
_CONJUNCTIONS = frozenset(["and", "or", "&", "/", ","])
_WORD = re.compile(r"\w+|\S")


class Phrase(NamedTuple):
    """Consecutive words of a term. It `is_head` if it ends with the word that the rest modify."""

    key: str
    is_head: bool


@lru_cache(maxsize=100_000)
def name_key(name: str) -> str:
    """What "touch pad", "touch-pad" and "TouchPad" share. `Graph.senses` does this in SQL."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", name).lower()))


def phrases(words: Sequence[str]) -> Iterator[list[Phrase]]:
    """The whole term, and then its sub-phrases, in groups of falling length."""
    keys = [key for key in map(name_key, words) if key]
    if not keys:
        return
    if len(keys) > 1 or keys[0] not in _FUNCTION_WORDS:
        yield [Phrase("".join(keys), True)]
    head = next((i for i in range(1, len(keys)) if keys[i] in _PREPOSITIONS), len(keys))
    while head > 1 and keys[head - 1].isdigit():
        head -= 1
    for length in range(min(len(keys) - 1, LONGEST_NAME), 0, -1):
        yield [
            Phrase("".join(keys[start : start + length]), start + length == head)
            for start in range(len(keys) - length + 1)
            if can_be_name(keys[start : start + length])
        ]


def head_phrases(words: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """The keys that name what a term names, or a kind of it, and whether each is the whole term.

    "quality of the fresh food" gives itself, "fresh food quality", and "quality".
    """
    keys = [key for key in map(name_key, words) if key]
    if not keys or (len(keys) == 1 and keys[0] in _FUNCTION_WORDS):
        return
    yield "".join(keys), True
    # Two things, as in "food and service", have no one head.
    if not _CONJUNCTIONS.isdisjoint(word.lower() for word in words):
        return
    head = next((i for i in range(1, len(keys) - 1) if keys[i] in _PREPOSITIONS), len(keys))
    if keys[head : head + 1] == ["of"]:
        owner = [key for key in keys[head + 1 :] if key not in _FUNCTION_WORDS]
        yield "".join([*owner, *keys[:head]]), True
    while head > 1 and keys[head - 1].isdigit():
        head -= 1
    for start in range(max(head - LONGEST_NAME, 0), head):
        if head - start < len(keys) and (head - start > 1 or can_be_name(keys[start:head])):
            yield "".join(keys[start:head]), False


def term_words(term: str) -> list[str]:
    """A term's words and symbols, much as a model's tokenizer parts them."""
    return _WORD.findall(term)


def can_be_name(keys: Sequence[str]) -> bool:
    """Whether words out of a longer stretch could be a name by themselves."""
    return not (
        keys[0] in _FUNCTION_WORDS
        or keys[-1] in _FUNCTION_WORDS
        or (len(keys) == 1 and (len(keys[0]) == 1 or keys[0].isdigit()))
    )


def forms(key: str) -> tuple[list[str], list[str]]:
    """The key with its possible singulars, and the nouns that it could be a verb form of."""

    def bases(endings: Sequence[tuple[str, str]]) -> list[str]:
        found = (key.removesuffix(old) + new for old, new in endings if key.endswith(old))
        return [base for base in found if len(base) >= _SHORTEST_BASE + (key[-1] != "s")]

    return [key, *([] if key.endswith("ss") else bases(_ENDINGS))], bases(_VERB_ENDINGS)
