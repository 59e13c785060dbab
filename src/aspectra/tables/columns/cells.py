"""Tell prose from the other things that fill a column with words."""

import re
from collections import Counter
from collections.abc import Sequence

from aspectra.text.words import lower_words

_JSON = re.compile(r"""\[?\s*+\{\s*+(?:["'][^"']*+["']\s*+:|\})|\[\s*+\]$""")
_LIST = re.compile(r"""\[\s*+["'].*["']\s*+\]$""", re.DOTALL)
_CHOICE_SEPARATOR = re.compile(r"[;|,\n]")
_LONGEST_CHOICE = 12
_FEWEST_CHOSEN = 6
# A job title or a product's name has no such word or ending.
_SENTENCE = re.compile(
    r"[.!?\u3002]\s*$|\b(?:i|we|my|it|they|you|was|were|is|are|has|have|had|not|no|very|too|but"
    r"|good|great|bad|poor|nice|love)\b",
    re.IGNORECASE,
)
_STEM = 4
_COMPARED = 30


def _share(sample: Sequence[str], pattern: re.Pattern[str]) -> float:
    return sum(pattern.match(cell) is not None for cell in sample) / max(len(sample), 1)


def are_json(sample: Sequence[str]) -> bool:
    return _share(sample, _JSON) > 0.5


def are_lists(sample: Sequence[str]) -> bool:
    return _share(sample, _LIST) > 0.5


def are_choices(sample: Sequence[str]) -> bool:
    """Whether the cells are picked from a few fixed phrases, one or several at a time."""
    if len(sample) < _FEWEST_CHOSEN or 2 * sum(c.endswith((".", "!")) for c in sample) > len(
        sample
    ):
        return False
    parts = [part.strip() for cell in sample for part in _CHOICE_SEPARATOR.split(cell)]
    counts = Counter(filter(None, parts))
    fixed = sum(n for part, n in counts.items() if n > 1 and len(part.split()) <= _LONGEST_CHOICE)
    return fixed >= 0.85 * counts.total() and 2 * len(counts) <= counts.total()


def sentence_share(sample: Sequence[str]) -> float:
    return sum(_SENTENCE.search(cell) is not None for cell in sample) / max(len(sample), 1)


def is_cleaned_copy(copy: Sequence[str], original: Sequence[str]) -> bool:
    """Whether one column is another with less in it: no capitals, punctuation or small words."""
    if _marks(copy) >= _marks(original) / 2:
        return False
    sources = [_stems(cell) for cell in original[: 2 * _COMPARED]]
    copies = [_stems(cell) for cell in copy[:_COMPARED]]
    found = sum(max(len(stems & source) for source in sources) for stems in copies)
    return found > 0.8 * sum(map(len, copies))


def _marks(sample: Sequence[str]) -> float:
    """Near 1 when the cells have capitals and full stops, and near 0 when they lack either."""
    cells = sample[:_COMPARED]
    capitals = sum(cell != cell.lower() for cell in cells)
    punctuation = sum(any(mark in cell for mark in ".!?") for cell in cells)
    return (capitals + 0.1) * (punctuation + 0.1) / max(len(cells), 1) ** 2


def _stems(cell: str) -> set[str]:
    return {word[:_STEM] for word in lower_words(cell)}
