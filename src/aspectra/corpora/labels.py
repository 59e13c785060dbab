"""What the labelled formats share: polarity spellings, checked spans, and errors that say where."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from aspectra.errors import InputError
from aspectra.opinions import Polarity, Span
from aspectra.text.words import find_phrase

_SPELLINGS = {
    **dict.fromkeys(["negative", "neg", "-1", "-1.0", "-"], Polarity.NEGATIVE),
    **dict.fromkeys(["neutral", "neu", "0", "0.0"], Polarity.NEUTRAL),
    **dict.fromkeys(["positive", "pos", "1", "+1", "1.0", "+"], Polarity.POSITIVE),
}
# What taking apart a label of the wrong shape can raise.
_MALFORMED = (
    ValueError,
    TypeError,
    IndexError,
    AttributeError,
    OverflowError,
    SyntaxError,
    RecursionError,
)


def parse_polarity(value: object) -> Polarity | None:
    """The polarity, or None for "conflict" and "mixed", which no model predicts."""
    spelling = str(value).strip().lower().replace("\u2212", "-")
    if spelling in ("conflict", "mixed"):
        return None
    if spelling not in _SPELLINGS:
        raise ValueError(
            f"{json.dumps(value, default=str)} is not a polarity; "
            "write positive, negative or neutral"
        )
    return _SPELLINGS[spelling]


def checked_span(text: str, words: str | None, start: int, end: int) -> Span:
    """The span at these offsets, which must hold `words` when they are given."""
    if not 0 <= start < end <= len(text):
        raise ValueError(f"offsets {start} to {end} are empty or outside the text")
    span = Span.of(text, start, end)
    if words is not None and span.text != words:
        raise ValueError(f"offsets {start} to {end} hold {span.text!r}, not {words!r}")
    return span


def first_occurrence(text: str, words: str) -> Span | None:
    found = find_phrase(text, words)
    return Span.of(text, *found[0]) if found else None


@contextmanager
def reading(name: str, place: str) -> Iterator[None]:
    """Report a malformed label as the user's error, with its file and place."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{name}, {place}: {error} is missing.") from None
    except _MALFORMED as error:
        raise InputError(f"{name}, {place}: {error}.") from None
