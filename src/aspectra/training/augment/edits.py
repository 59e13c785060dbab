"""Join and edit labelled texts, keeping every offset right."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from aspectra.opinions import Example, Layer, Opinion, Span


def joined(parts: Sequence[Example | str]) -> Example:
    """One sentence from several. It labels the layers that all of them label."""
    text, layers = "", frozenset(Layer)
    opinions: list[Opinion] = []
    unrated: list[Span] = []
    for place, part in enumerate(parts, 1):
        if isinstance(part, str):
            text += part
            continue
        shift = len(text)
        ends = [s.end for o in part.opinions for s in (o.aspect, o.expression) if s]
        kept = max([len(part.text.rstrip(" .!?")), *ends, *(s.end for s in part.unrated)])
        text += part.text if place == len(parts) else part.text[:kept]
        moved = _moved(part, text, lambda span, by=shift: (span.start + by, span.end + by))  # type: ignore[misc]
        opinions += moved.opinions
        unrated += moved.unrated
        layers &= part.layers
    return Example(text, tuple(opinions), layers, tuple(unrated))


def replaced(
    example: Example, start: int, end: int, words: str, *, keep_terms: bool = False
) -> Example | None:
    """The example with `words` for a stretch. None if that would cut into a term.

    A term that is exactly the stretch becomes the new words, unless `keep_terms`.
    """
    for term in (*example.unrated, *(o.aspect for o in example.opinions if o.aspect)):
        same = (term.start, term.end) == (start, end)
        if term.start < end and start < term.end and (keep_terms or not same):
            return None
    growth = len(words) - (end - start)

    def place(span: Span) -> tuple[int, int]:
        first = span.start + growth if span.start >= end else min(span.start, start)
        return first, span.end if span.end <= start else max(span.end, end) + growth

    return _moved(example, example.text[:start] + words + example.text[end:], place)


def _moved(example: Example, text: str, place: Callable[[Span], tuple[int, int]]) -> Example:
    def move(span: Span | None) -> Span | None:
        return Span.of(text, *place(span)) if span else None

    opinions = (
        replace(o, aspect=move(o.aspect), expression=move(o.expression), sentence=None)
        for o in example.opinions
    )
    unrated = (Span.of(text, *place(span)) for span in example.unrated)
    return Example(text, tuple(opinions), example.layers, tuple(unrated))
