"""Give SemEval's sentences the expressions that ASTE and ASQP marked in their tokenised copies."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from aspectra.opinions import Example, Layer, Opinion, Span
from aspectra.text.markup import clean
from aspectra.text.words import sentence_key


def with_expressions(examples: Iterable[Example], donors: Iterable[Example]) -> list[Example]:
    """The `examples`, in order, each with the expressions of the same sentence among `donors`.

    Opinions are paired by aspect, polarity and, where both have one, category. An aspect with two
    expressions becomes two opinions. An example gains `Layer.EXPRESSIONS` only if all of its
    donor's expressions found an opinion; otherwise it is left as it was.
    """
    copies = defaultdict(list)
    for donor in donors:
        if Layer.EXPRESSIONS in donor.layers:
            copies[sentence_key(donor.text)].append(donor)
    enriched = []
    for example in examples:
        offers = [] if Layer.EXPRESSIONS in example.layers else copies[sentence_key(example.text)]
        taken = filter(None, (_take(example, donor) for donor in offers))
        enriched.append(max(taken, key=_expressions, default=example))
    return enriched


def _expressions(example: Example) -> int:
    return sum(opinion.expression is not None for opinion in example.opinions)


def _take(example: Example, donor: Example) -> Example | None:
    ours, theirs = _letters(example.text), _letters(donor.text)

    def moved(span: Span | None) -> Span | None:
        inside = [
            place
            for place, (start, _) in zip(ours, theirs, strict=True)
            if span and span.start <= start < span.end
        ]
        return Span.of(example.text, inside[0][0], inside[-1][1]) if inside else None

    found: list[dict[Span | None, None]] = [{} for _ in example.opinions]
    for given in donor.opinions:
        if expression := moved(given.expression):
            partners = _partners(replace(given, aspect=moved(given.aspect)), example.opinions)
            if not partners:
                return None
            for place in partners:
                found[place][expression] = None
    if not any(found):
        return None
    opinions = tuple(
        replace(opinion, expression=expression)
        for opinion, expressions in zip(example.opinions, found, strict=True)
        for expression in [*expressions] or [opinion.expression]
    )
    return replace(example, opinions=opinions, layers=example.layers | {Layer.EXPRESSIONS})


def _letters(text: str) -> list[tuple[int, int]]:
    """Where each character of the text's `sentence_key` lies in the text."""
    cleaned = clean(text)
    return [
        cleaned.to_original(place, place + 1)
        for place, character in enumerate(cleaned.text)
        for folded in character.casefold()
        if folded.isalnum()
    ]


def _partners(given: Opinion, opinions: Sequence[Opinion]) -> list[int]:
    """The places of the opinions that say what `given` says."""
    alike = {
        place: opinion.aspect
        for place, opinion in enumerate(opinions)
        if opinion.polarity == given.polarity
        and (opinion.category == given.category or not (opinion.category and given.category))
    }
    if (aspect := given.aspect) is None:
        return [place for place in alike if alike[place] is None]
    named = {place: span for place, span in alike.items() if span}
    here = [place for place, s in named.items() if s.start < aspect.end and aspect.start < s.end]
    # ASQP has no offsets, so of a word that occurs twice it may have been given the other one.
    key = sentence_key(aspect.text)
    return here or [place for place, span in named.items() if sentence_key(span.text) == key]
