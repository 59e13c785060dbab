"""Tell which of a sentence's opinions some of its words belong to."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from aspectra.opinions import Opinion, Span
from aspectra.text.markup import clean

Stretch = tuple[int, int]

_SUBJECT = r"(?:the|it|its|i|my|we|our|they|their|there|this|that|you|your|he|she|also)\b"
_BOUNDARY = re.compile(
    r"[;:()\n\u2013\u2014\u2026]|(?<!\d),|,(?!\d)|\s-+\s|\.{2,}|[.!?]\s"
    r"|\b(?:but|although|though|however|whereas|except|otherwise)\b"
    rf"|\b(?:and|while|yet|plus)\b(?=\s+{_SUBJECT})",
    re.IGNORECASE,
)
# "When I sync, it crashes" is one remark.
_CONDITION = re.compile(
    r"\W*(?:when|whenever|if|after|once|since|during|(?:every|each) ?time)\b", re.IGNORECASE
)


class Sentence:
    """A sentence without its markup. Every stretch that it gives is in the review's offsets."""

    def __init__(self, span: Span) -> None:
        self._start = span.start
        self._cleaned = clean(span.text)
        self.text = self._cleaned.text
        cuts = [0, *self._cuts(), len(self.text)]
        self._clauses = [self.locate(start, end) for start, end in pairwise(cuts) if start < end]

    def locate(self, start: int, end: int) -> Stretch:
        """Where a stretch of `text` lies in the review."""
        start, end = self._cleaned.to_original(start, end)
        return self._start + start, self._start + end

    def in_clause(self, words: Stretch, opinions: Sequence[Opinion]) -> list[int]:
        """The positions of the opinions that share a clause with `words`.

        One with neither aspect nor expression counts if no other opinion is there.
        """
        clauses = [clause for clause in self._clauses if _gap(clause, words) < 0]
        places = [_places(opinion) for opinion in opinions]
        there = [
            index
            for index, own in enumerate(places)
            if any(_gap(clause, place) < 0 for clause in clauses for place in own)
        ]
        return there or [index for index, own in enumerate(places) if not own]

    def owners(self, words: Stretch, opinions: Sequence[Opinion]) -> list[int]:
        """Of those, the ones that hold `words`, or else the nearest: many write no commas."""
        gaps = {
            index: max(-1, min((_gap(words, p) for p in _places(opinions[index])), default=0))
            for index in self.in_clause(words, opinions)
        }
        least = min(gaps.values(), default=0)
        return [index for index, gap in gaps.items() if gap == least]

    def _cuts(self) -> Iterator[int]:
        start = 0
        for match in _BOUNDARY.finditer(self.text):
            if match[0] != "," or not _CONDITION.match(self.text, start):
                yield match.start()
            start = match.end()


def overlaps(words: Stretch, span: Span | None) -> bool:
    return span is not None and _gap(words, (span.start, span.end)) < 0


def _places(opinion: Opinion) -> list[Stretch]:
    return [(span.start, span.end) for span in (opinion.aspect, opinion.expression) if span]


def _gap(one: Stretch, other: Stretch) -> int:
    """How many characters lie between two stretches: less than none if they overlap."""
    return max(one[0], other[0]) - min(one[1], other[1])
