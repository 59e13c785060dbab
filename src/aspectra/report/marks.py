"""Where an opinion stands in its text, and which of its words the page marks."""

import html
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

from aspectra.opinions import Mode, Opinion, Span

ASPECT, EXPRESSION, DECISIVE = 1, 2, 4
LONGEST = 360
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
# No character has such a number, and Python refuses to read one of thousands of digits.
_ENDLESS_ENTITY = re.compile(r"&(?=#[0-9]{20})")
_TURNS = re.compile("[\u202a-\u202e\u2066-\u2069]")
# Text whose offsets are not the same once it is made readable and counted as JavaScript counts.
_SHIFTING = re.compile("[&<\u202a-\u202e\u2066-\u2069\U00010000-\U0010ffff]")
# Deleting one of these may tip the model, and is no reason to give a person.
_FILLERS = frozenset(
    """a about also am an and are as at be been being by did do does for from had has have he her
    here him his i if in is it it's its just me my of on or our really s she so than that the their
    them then there these they this those to us very was we were what when which who will with would
    you your""".split()
)
_Span = TypeVar("_Span", bound=Span)


class Marked(NamedTuple):
    """An opinion's sentence, its marks as (start, end, kind), and the entities that decided it."""

    start: int
    end: int
    marks: list[tuple[int, int, int]]
    related: list[str]

    def window(self, length: int) -> tuple[int, int, int]:
        """The part to quote, and which ends of a long sentence are cut: 1 the start, 2 the end."""
        start, end = self.start, self.end or length
        if end - start <= LONGEST:
            return start, end, 0
        middle = self.marks[0][0] if self.marks else start
        first = max(start, min(middle - LONGEST // 2, end - LONGEST))
        return first, first + LONGEST, (first > start) + 2 * (first + LONGEST < end)


class Piece(NamedTuple):
    """A stretch of a sentence, and the sum of its marks."""

    text: str
    marks: int


def mark(opinion: Opinion) -> tuple[int, int, list[tuple[int, int, int]], list[str]]:
    """A `Marked`'s fields. An explanation counts only if the opinion changes without it."""
    marks, related = [], []
    if span := opinion.expression:
        marks.append((span.start, span.end, EXPRESSION))
    if span := opinion.aspect:
        marks.append((span.start, span.end, ASPECT))
    if why := opinion.explanation:
        if why.mode in (Mode.TEXT, Mode.BOTH):
            marks += [(w.start, w.end, DECISIVE) for w in why.words if _is_telling(w.text)]
        if why.mode in (Mode.GRAPH, Mode.BOTH):
            related = [entity.label[:80] for entity in why.entities[:3]]
    span = opinion.sentence
    return (span.start, span.end, marks, related) if span else (0, 0, marks, related)


def _is_telling(word: str) -> bool:
    return word.lower().replace("\u2019", "'") not in _FILLERS and bool(word.strip(".,;:!?-'\"() "))


def with_own_text(text: str, opinions: Sequence[Opinion]) -> tuple[str, Sequence[Opinion]]:
    """These as they are, or, if the text was edited since, the sentences in its place."""
    for opinion in opinions:
        if (own := opinion.sentence) and text[own.start : own.end] != own.text:
            break
    else:
        return text, opinions
    sentences = [each.sentence or Span(text, 0, len(text)) for each in opinions]
    distinct = list(dict.fromkeys(sentences))
    starts = dict(
        zip(distinct, accumulate([0, *(len(s.text) + 1 for s in distinct)]), strict=False)
    )
    moved = [_moved(o, s, starts[s] - s.start) for o, s in zip(opinions, sentences, strict=True)]
    return " ".join(sentence.text for sentence in distinct) + " ", moved


def _moved(opinion: Opinion, sentence: Span, shift: int) -> Opinion:
    def move(span: _Span) -> _Span:
        return replace(span, start=span.start + shift, end=span.start + shift + len(span.text))

    why = opinion.explanation
    return replace(
        opinion,
        sentence=move(sentence),
        aspect=opinion.aspect and move(opinion.aspect),
        expression=opinion.expression and move(opinion.expression),
        explanation=why and replace(why, words=tuple(map(move, why.words))),
    )


def pieces(text: str, opinion: Marked) -> list[Piece]:
    """The sentence, cut where its marks change. Of a long one, the part around the opinion."""
    first, last, cut = opinion.window(len(text))
    inner = (at for span in opinion.marks for at in span[:2] if first < at < last)
    found = [
        Piece(readable(text[a:b]), sum({m for start, end, m in opinion.marks if start <= a < end}))
        for a, b in pairwise(sorted({first, last, *inner}))
    ]
    before, after = ([Piece("…", 0)] if cut & end else [] for end in (1, 2))
    return [*before, *found, *after]


def for_browser(text: str, offsets: Sequence[int]) -> tuple[str, Sequence[int]]:
    """The text made readable, and these offsets into that in UTF-16 units."""
    if not _SHIFTING.search(text):
        return text, offsets
    cuts = sorted({0, len(text), *offsets})
    parts = [readable(text[a:b]) for a, b in pairwise(cuts)]
    sizes = (len(part.encode("utf-16-le", "surrogatepass")) // 2 for part in parts)
    moved = dict(zip(cuts, accumulate(sizes, initial=0), strict=True))
    return "".join(parts), [moved[offset] for offset in offsets]


def readable(text: str) -> str:
    """Without the line-break tags and entities of scraped text, or marks that reverse a line."""
    return _TURNS.sub("", html.unescape(_ENDLESS_ENTITY.sub("&amp;", _LINE_BREAK.sub(" ", text))))
