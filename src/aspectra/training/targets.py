"""Align examples with passages, and gather all that the corpora say about each passage."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from aspectra.analysis.terms import BEGIN, INSIDE, OUTSIDE
from aspectra.opinions import POLARITIES, Example, Layer, Opinion, Span
from aspectra.text.passages import Passage, Segmenter
from aspectra.training.schemes import SchemeDefinition
from aspectra.training.splits import Split

IGNORED = -100


@dataclass
class Item:
    """One encoder pass and its targets. A scheme is known by its position in the model."""

    ids: tuple[int, ...]
    frequency: float = 0.0  # how many times an epoch it is drawn, on average
    tags: list[tuple[list[int], float]] = field(default_factory=list)
    polarities: list[tuple[range, int]] = field(default_factory=list)
    links: dict[range, int] = field(default_factory=dict)  # a term's tokens, its entity's row
    # scheme, target (m, 3), weight
    categories: list[tuple[int, Tensor, float]] = field(default_factory=list)
    # scheme, tokens, the term's categories (m,), the sentence's categories (m,)
    matches: list[tuple[int, range, Tensor, Tensor]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Mention:
    """A term with a polarity: some `words` of a passage, which `item` encodes."""

    item: Item
    passage: Passage
    words: range

    @property
    def place(self) -> tuple[Passage, range]:
        return self.passage, self.words

    @property
    def tokens(self) -> range:
        return self.passage.tokens_of(self.words)


class Aligner:
    """Builds items. `skipped` counts the labels that could not be used, by reason.

    With `pairs`, each term gets an item of its own.
    """

    def __init__(
        self, segmenter: Segmenter, schemes: Sequence[SchemeDefinition], *, pairs: bool = False
    ) -> None:
        self._pairs = pairs
        self._segmenter = segmenter
        self._schemes = list(schemes)
        self._items: dict[tuple[int, ...], Item] = {}
        self.skipped: Counter[str] = Counter()

    @property
    def items(self) -> list[Item]:
        return [
            item for item in self._items.values() if item.tags or item.polarities or item.categories
        ]

    def add(self, split: Split, *, terms: bool) -> tuple[list[Passage], list[Mention]]:
        """Add a corpus's training examples, and return their passages and mentions."""
        read: list[Passage] = []
        mentions: list[Mention] = []
        frequency = (split.settings.per_epoch or len(split.training)) / max(len(split.training), 1)
        for example in split.training:
            passages = self._passages(example)
            placed = len(passages) == 1 or all(o.aspect or o.sentence for o in example.opinions)
            if split.schemes and not placed:
                self.skipped["texts too long for one pass, whose categories have no place"] += 1
            self.skipped["terms that hold only white space or markup"] += sum(
                not any(p.words_in(o.aspect.start, o.aspect.end) for p in passages)
                for o in example.opinions
                if o.aspect
            )
            translations = [
                (scheme, scheme.translate(example))
                for scheme in split.schemes
                if placed and Layer.CATEGORIES in example.layers
            ]
            read += passages
            for passage in passages:
                item = self._item(passage.ids, frequency)
                if terms:
                    mentions += self._add_polarities(passage, example, frequency)
                    if not self._pairs:
                        _add_tags(item, passage, example, split.settings.tagger_weight)
                for scheme, translated in translations:
                    here = [o for o in translated.opinions if len(passages) == 1 or _in(passage, o)]
                    self._add_categories(item, passage, here, scheme, split, terms=terms)
        return read, mentions

    def _item(self, ids: tuple[int, ...], frequency: float) -> Item:
        item = self._items.setdefault(ids, Item(ids))
        item.frequency = max(item.frequency, frequency)
        return item

    def _add_polarities(
        self, passage: Passage, example: Example, frequency: float
    ) -> Iterator[Mention]:
        for opinion in example.opinions:
            if (words := _words_of(passage, opinion.aspect)) and _in(passage, opinion):
                tokens = passage.tokens_of(words)
                ids = self._segmenter.pair(passage.ids, tokens) if self._pairs else passage.ids
                item = self._item(ids, frequency)
                label = (tokens, POLARITIES.index(opinion.polarity))
                if label not in item.polarities:
                    item.polarities.append(label)
                    yield Mention(item, passage, words)

    def _passages(self, example: Example) -> list[Passage]:
        # A category with neither a term nor a sentence may be anywhere, so its text stays whole.
        places = [opinion.aspect or opinion.sentence for opinion in example.opinions]
        if all(places):
            unbroken = [(place.start, place.end) for place in places if place]
        else:
            unbroken = [(0, len(example.text))]
        return self._segmenter.passages(example.text, unbroken=unbroken)

    def _add_categories(
        self,
        item: Item,
        passage: Passage,
        opinions: Sequence[Opinion],
        scheme: SchemeDefinition,
        split: Split,
        *,
        terms: bool,
    ) -> None:
        index, names = self._schemes.index(scheme), scheme.names
        target = torch.zeros(len(names), 3)
        covered: dict[range, Tensor] = {}
        for opinion in opinions:
            if opinion.category is not None:
                row = names.index(opinion.category)
                target[row, POLARITIES.index(opinion.polarity)] = 1
                if words := _words_of(passage, opinion.aspect):
                    covered.setdefault(passage.tokens_of(words), torch.zeros(len(names)))[row] = 1
        # A category with two polarities in one sentence gets half of each.
        target /= target.sum(dim=1, keepdim=True).clamp(min=1)
        if split.settings.category_weight:
            item.categories.append((index, target, split.settings.category_weight))
        if terms:
            present = target.sum(dim=1)
            item.matches += [(index, tokens, own, present) for tokens, own in covered.items()]


def _add_tags(item: Item, passage: Passage, example: Example, tagger_weight: float) -> None:
    if Layer.TERMS in example.layers and tagger_weight:
        tags = [IGNORED] * len(passage.ids)
        for word in passage.words:
            tags[word.first] = OUTSIDE
        for span in (*example.unrated, *(opinion.aspect for opinion in example.opinions)):
            for position, index in enumerate(_words_of(passage, span)):
                tags[passage.words[index].first] = INSIDE if position else BEGIN
        item.tags.append((tags, tagger_weight))


def _words_of(passage: Passage, span: Span | None) -> range:
    return passage.words_in(span.start, span.end) if span else range(0)


def _in(passage: Passage, opinion: Opinion) -> bool:
    place = opinion.aspect or opinion.sentence
    return (
        place is not None and place.start < passage.owned.stop and passage.owned.start < place.end
    )
