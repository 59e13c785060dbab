"""Align examples with passages, and gather all that the corpora say about each passage."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from aspectra.analysis.decoding.terms import BEGIN, INSIDE, OUTSIDE
from aspectra.model.manifest import SchemeInfo
from aspectra.opinions import POLARITIES, Example, Layer, Opinion, Polarity, Span
from aspectra.text.passages import Passage
from aspectra.text.segmenter import Segmenter
from aspectra.text.words import lower_words
from aspectra.training.augment.made_up_categories import Remark, Statement, stems_of
from aspectra.training.data.splits import Split, sentence_keys

IGNORED = -100


class Tags(NamedTuple):
    tags: list[int]
    weight: float
    output: int  # which of the tagger's


class Categories(NamedTuple):
    scheme: int
    target: Tensor  # (m, 3)
    weight: float
    variant: bool


class Match(NamedTuple):
    scheme: int
    tokens: range
    own: Tensor  # (m,) the term's categories
    present: Tensor  # (m,) the sentence's


class Asked(NamedTuple):
    """An opinion whose expression is to be found. `category` is a scheme and a row of it."""

    term: range
    category: tuple[int, int] | None
    polarity: int


@dataclass
class Item:
    """One encoder pass and its targets. A scheme is known by its position in the model."""

    ids: tuple[int, ...]
    frequency: float = 0.0  # how many times an epoch it is drawn, on average
    tags: list[Tags] = field(default_factory=list)
    polarities: list[tuple[range, int]] = field(default_factory=list)
    links: dict[range, int] = field(default_factory=dict)  # a term's tokens, its entity's row
    categories: list[Categories] = field(default_factory=list)
    matches: list[Match] = field(default_factory=list)
    # The first and last token of each right answer, where (0, 0) is "none".
    expressions: dict[Asked, list[tuple[int, int]]] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)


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

    With `pairs`, each term gets an item of its own. A passage with one of the `withheld` sentences
    is left out, and the rest of its text is kept.
    """

    def __init__(
        self,
        segmenter: Segmenter,
        schemes: Sequence[SchemeInfo],
        *,
        pairs: bool = False,
        tags: bool = True,
        withheld: Collection[str] = (),
    ) -> None:
        self._pairs, self._tags = pairs, tags
        self._segmenter = segmenter
        self._schemes = list(schemes)
        self._withheld = frozenset(withheld)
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
        used = frozenset(o.category for e in split.training for o in e.opinions if o.category)
        for example in split.training:
            passages = self._passages(example)
            placed = len(passages) == 1 or all(map(_place, example.opinions))
            if split.schemes and not placed:
                self.skipped["texts too long for one pass, whose categories have no place"] += 1
            self.skipped["terms that hold only white space or markup"] += sum(
                not any(p.words_in(o.aspect.start, o.aspect.end) for p in passages)
                for o in example.opinions
                if o.aspect
            )
            categorised = placed and Layer.CATEGORIES in example.layers
            for passage in passages:
                if self._withheld and self._withheld & sentence_keys(passage.sentence.text):
                    continue
                read.append(passage)
                item = self._item(passage.ids, frequency)
                here = [o for o in example.opinions if len(passages) == 1 or _in(passage, o)]
                if terms:
                    mentions += self._add_polarities(passage, here, frequency)
                if self._pairs:
                    continue
                if terms and self._tags:
                    _add_tags(item, passage, example, split)
                if placed:
                    item.remarks.append(
                        _remark(passage, example, here, used if categorised else ())
                    )
                for scheme in split.schemes if categorised else ():
                    self._add_categories(item, passage, here, scheme, split, terms=terms)
                if terms and placed and Layer.EXPRESSIONS in example.layers:
                    self._add_expressions(item, passage, here, split)
        return read, mentions

    def _item(self, ids: tuple[int, ...], frequency: float) -> Item:
        item = self._items.setdefault(ids, Item(ids))
        item.frequency = max(item.frequency, frequency)
        return item

    def _add_polarities(
        self, passage: Passage, opinions: Sequence[Opinion], frequency: float
    ) -> Iterator[Mention]:
        for opinion in opinions:
            if words := _words_of(passage, opinion.aspect):
                tokens = passage.tokens_of(words)
                ids = self._segmenter.pair(passage.ids, tokens) if self._pairs else passage.ids
                item = self._item(ids, frequency)
                label = (tokens, POLARITIES.index(opinion.polarity))
                if label not in item.polarities:
                    item.polarities.append(label)
                    yield Mention(item, passage, words)

    def _passages(self, example: Example) -> list[Passage]:
        # An opinion with no place may be anywhere, so its text stays whole.
        if all(map(_place, example.opinions)):
            spans = [s for o in example.opinions for s in (o.aspect or o.sentence, o.expression)]
            unbroken = [(span.start, span.end) for span in spans if span]
        else:
            unbroken = [(0, len(example.text))]
        return self._segmenter.passages(example.text, unbroken=unbroken)

    def _add_categories(
        self,
        item: Item,
        passage: Passage,
        opinions: Sequence[Opinion],
        scheme: SchemeInfo,
        split: Split,
        *,
        terms: bool,
    ) -> None:
        index, size, settings = self._schemes.index(scheme), len(scheme.names), split.settings
        target = torch.zeros(size, 3)
        covered: dict[range, Tensor] = {}
        for opinion in opinions:
            if (row := scheme.row_of(opinion.category)) is not None:
                target[row, POLARITIES.index(opinion.polarity)] = 1
                if tokens := _tokens_of(passage, opinion.aspect):
                    covered.setdefault(tokens, torch.zeros(size))[row] = 1
        # A category with two polarities in one sentence gets half of each.
        target /= target.sum(dim=1, keepdim=True).clamp(min=1)
        # Such a corpus may have a name of its own for what the scheme files elsewhere.
        doubtful = settings.own_queries and any(scheme.row_of(o.category) is None for o in opinions)
        if settings.category_weight and not doubtful:
            label = Categories(index, target, settings.category_weight, settings.own_queries)
            item.categories.append(label)
        if terms:
            present = target.sum(dim=1)
            item.matches += [Match(index, tokens, own, present) for tokens, own in covered.items()]

    def _add_expressions(
        self, item: Item, passage: Passage, opinions: Sequence[Opinion], split: Split
    ) -> None:
        for opinion in opinions:
            term, words = (_tokens_of(passage, s) for s in (opinion.aspect, opinion.expression))
            rows = [(self._schemes.index(s), s.row_of(opinion.category)) for s in split.schemes]
            categories = [(scheme, row) for scheme, row in rows if row is not None]
            # A term is also asked about with no category, as it is when none is detected.
            for category in [*categories, None] if term else [*categories]:
                asked = Asked(term, category, POLARITIES.index(opinion.polarity))
                answers = item.expressions.setdefault(asked, [])
                if (answer := (words[0], words[-1]) if words else (0, 0)) not in answers:
                    answers.append(answer)


def _add_tags(item: Item, passage: Passage, example: Example, split: Split) -> None:
    if Layer.TERMS in example.layers and split.settings.tagger_weight:
        tags = [IGNORED] * len(passage.ids)
        for word in passage.words:
            tags[word.first] = OUTSIDE
        for span in (*example.unrated, *(opinion.aspect for opinion in example.opinions)):
            for position, index in enumerate(_words_of(passage, span)):
                tags[passage.words[index].first] = INSIDE if position else BEGIN
        item.tags.append(Tags(tags, split.settings.tagger_weight, split.tagger))


def _remark(
    passage: Passage, example: Example, opinions: Sequence[Opinion], categories: Collection[str]
) -> Remark:
    statements = []
    for opinion in opinions:
        tokens = _tokens_of(passage, opinion.aspect)
        term = opinion.aspect.text if opinion.aspect and tokens else ""
        words = f"{term} {opinion.expression.text if opinion.expression else ''}"
        # Where expressions are not labelled, a neutral term is most often a mere mention.
        if opinion.polarity == Polarity.NEUTRAL and Layer.EXPRESSIONS not in example.layers:
            words = term = ""
        head = "".join(lower_words(term)[-1:])
        polarity = POLARITIES.index(opinion.polarity)
        statements.append(Statement(polarity, opinion.category, stems_of(words), tokens, head))
    return Remark(frozenset(categories), stems_of(passage.sentence.text), tuple(statements))


def _words_of(passage: Passage, span: Span | None) -> range:
    return passage.words_in(span.start, span.end) if span else range(0)


def _tokens_of(passage: Passage, span: Span | None) -> range:
    words = _words_of(passage, span)
    return passage.tokens_of(words) if words else range(0)


def _place(opinion: Opinion) -> Span | None:
    """An opinion is where it is expressed, which in a whole review may be far from its term."""
    return opinion.expression or opinion.aspect or opinion.sentence


def _in(passage: Passage, opinion: Opinion) -> bool:
    place = _place(opinion)
    return (
        place is not None and place.start < passage.owned.stop and passage.owned.start < place.end
    )
