"""What the labelled formats share: polarity spellings, checked spans, and errors that say where."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from aspectra.errors import InputError
from aspectra.opinions import Polarity, Span
from aspectra.text.words import find_phrase

_SPELLINGS = {
    **dict.fromkeys("negative neg -ve bad complaint -1 -1.0 -".split(), Polarity.NEGATIVE),
    **dict.fromkeys("neutral neu neut 0 0.0".split(), Polarity.NEUTRAL),
    **dict.fromkeys("positive pos +ve good praise 1 +1 1.0 +".split(), Polarity.POSITIVE),
}
_FLAGS = {
    **dict.fromkeys("true yes y x 1 1.0".split(), True),
    **dict.fromkeys(["", *"false no n 0 0.0 none".split()], False),
}
_LISTED_FAULTS = 20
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


def parse_flag(value: object) -> bool | None:
    """Yes or no as JSON and spreadsheets spell them, or None for anything else. Blank is no."""
    return _FLAGS.get(str(value).strip().lower())


def checked_span(text: str, words: str | None, start: int, end: int) -> Span:
    """The span at these offsets, which must hold `words` when they are given."""
    if not 0 <= start < end <= len(text):
        raise ValueError(f"offsets {start} to {end} are empty or outside the text")
    span = Span.of(text, start, end)
    if words is not None and span.text != words:
        raise ValueError(f"offsets {start} to {end} hold {span.text!r}, not {words!r}")
    return span


def first_occurrence(text: str, words: str, *, nearest: int = 0) -> Span | None:
    found = find_phrase(text, words)
    return Span.of(text, *min(found, key=lambda at: abs(at[0] - nearest))) if found else None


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


class Faults:
    """Gathers a file's bad labels, so that they can all be mended in one go."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._found: list[str] = []

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            with reading(self._name, place):
                yield
        except InputError as error:
            self._found.append(str(error).removeprefix(f"{self._name}, "))

    def check(self) -> None:
        if self._found:
            more = len(self._found) - _LISTED_FAULTS
            listed = " Also ".join(self._found[:_LISTED_FAULTS])
            raise InputError(f"{self._name}, {listed}" + f" And {more:,} more." * (more > 0))
