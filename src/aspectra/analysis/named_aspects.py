"""Find the aspects that a user named in a text."""

import operator
from collections.abc import Iterable

from aspectra.errors import InputError
from aspectra.text.words import find_phrase

Aspect = str | tuple[int, int]


def locate_aspects(text: str, aspects: Iterable[Aspect]) -> tuple[list[tuple[int, int]], list[str]]:
    """The stretches that the aspects name, in the order given, and a warning for each miss."""
    spans: list[tuple[int, int]] = []
    warnings = []
    for aspect in aspects:
        if not isinstance(aspect, str):
            spans.append(_checked(text, aspect))
        elif found := find_phrase(text, aspect):
            spans.extend(found)
        else:
            warnings.append(f"The text does not contain the aspect {aspect!r}.")
    return spans, warnings


def _checked(text: str, aspect: tuple[int, int]) -> tuple[int, int]:
    try:
        start, end = map(operator.index, aspect)
    except (TypeError, ValueError):
        raise InputError(
            f"An aspect is a string or a (start, end) pair of whole numbers, not {aspect!r}."
        ) from None
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"The span ({start}, {end}) is empty or outside the text of {len(text)} characters. "
            "Offsets start at 0, and the end is exclusive."
        )
    return start, end
