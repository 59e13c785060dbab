"""What counts as a gold or a predicted item, for each kind of score."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from aspectra.evaluation.scores import ScoredItem
from aspectra.model.manifest import SchemeInfo
from aspectra.opinions import Example, Opinion, Polarity


def term_items(opinions: Iterable[Opinion], *, with_polarity: bool) -> set[ScoredItem]:
    """Exact spans. A term that has two categories is still one term."""
    return {
        (o.polarity.value if with_polarity else "term", (o.aspect.start, o.aspect.end))
        for o in opinions
        if o.aspect
    }


def category_items(opinions: Iterable[Opinion]) -> set[ScoredItem]:
    """(category, polarity) pairs, with repeats collapsed."""
    return {(o.category, o.polarity) for o in opinions if o.category is not None}


def gold_category_items(example: Example) -> set[ScoredItem]:
    """The pairs that the Hier-GCN paper scores: a category with two polarities is dropped.

    The paper also leaves out every sentence for which this gives nothing.
    """
    pairs = category_items(example.opinions)
    polarities = Counter(category for category, _ in pairs)
    return {pair for pair in pairs if polarities[pair[0]] == 1}


def in_scheme(scheme: SchemeInfo, examples: Iterable[Example]) -> list[Example]:
    """The examples, with ENTITY#ATTRIBUTE labels mapped onto a coarser scheme.

    A scheme's `covers` say how, and a label that they leave out is dropped. A scheme without any
    covers each entity that has the name of one of its categories. Other labels stay as they are.
    """
    entities = {name.upper().replace(" ", "_"): name for name in scheme.names}

    def mapped(opinion: Opinion) -> Opinion:
        entity, mark, _ = (opinion.category or "").partition("#")
        if not mark or opinion.category in scheme.names:
            return opinion
        if scheme.covers:
            return replace(opinion, category=scheme.name_for(opinion.category))
        return replace(opinion, category=entities.get(entity.upper(), opinion.category))

    return [replace(e, opinions=tuple(map(mapped, e.opinions))) for e in examples]


def given_terms(example: Example) -> list[tuple[tuple[int, int], Polarity]]:
    """The spans to classify, each with its gold polarity."""
    return list(
        dict.fromkeys(
            ((o.aspect.start, o.aspect.end), o.polarity) for o in example.opinions if o.aspect
        )
    )
