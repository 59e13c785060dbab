"""Align examples with what the encoder reads, and gather their labels into items."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from aspectra.analysis.decoding.terms import BEGIN, INSIDE, OUTSIDE
from aspectra.model.manifest import SchemeInfo
from aspectra.opinions import POLARITIES, Example, Layer, Opinion, Polarity, Span
from aspectra.text.passages import Excerpt, Passage
from aspectra.text.segmenter import Draft, Segmenter
from aspectra.text.words import lower_words
from aspectra.training.augment.made_up_categories import Remark, Statement, stems_of
from aspectra.training.data.candidates import Label, candidates_in, tokens_of
from aspectra.training.data.items import (
    IGNORED,
    UNFILED,
    Asked,
    Categories,
    Item,
    Match,
    Mention,
    Tags,
)
from aspectra.training.data.schemes import under
from aspectra.training.data.splits import Split, sentence_keys
from aspectra.training.data.subjects import Subjects

# An example under each scheme that it teaches.
_Named = Sequence[tuple[SchemeInfo, Example]]
# Expressions that are marked by another convention count for this much.
_OTHER_EXPRESSIONS = 0.3


def without_withheld(draft: Draft, withheld: Collection[str]) -> Draft:
    """A test sentence may not be another's context either."""

    def is_free(start: int, end: int) -> bool:
        start, end = draft.cleaned.to_original(start, end)
        return not any(key in withheld for key in sentence_keys(draft.text[start:end]))

    kept = [each for each in draft.sentences if not withheld or is_free(each.start, each.end)]
    return draft._replace(sentences=kept)


class Aligner:
    """Builds items. `skipped` counts the labels that could not be used, by reason.

    With `pairs`, each term gets an item of its own. With `subjects`, the items are for a model
    whose unit is the opinion. The `withheld` sentences are left out of their texts.
    """

    def __init__(
        self,
        segmenter: Segmenter,
        schemes: Sequence[SchemeInfo],
        *,
        terms: bool = True,
        pairs: bool = False,
        tags: bool = True,
        remarks: bool = False,
        subjects: Subjects | None = None,
        withheld: Collection[str] = (),
    ) -> None:
        self._terms, self._pairs, self._tags, self._remarks = terms, pairs, tags, remarks
        self._segmenter, self._subjects, self._withheld = segmenter, subjects, withheld
        self._positions = {scheme.name: position for position, scheme in enumerate(schemes)}
        self._items: dict[tuple[int, ...], Item] = {}
        self.skipped: Counter[str] = Counter()

    @property
    def items(self) -> list[Item]:
        return [
            item for item in self._items.values() if item.tags or item.polarities or item.categories
        ]

    def add(self, split: Split) -> tuple[list[Passage], list[Mention]]:
        """Add a corpus's training examples, and return their passages and mentions."""
        read: list[Passage] = []
        mentions: list[Mention] = []
        used = frozenset(o.category for e in split.training for o in e.opinions if o.category)
        drafts = list(map(self._draft, split.training))
        kept = [without_withheld(draft, self._withheld) for draft in drafts]
        for example, draft, left, excerpts in zip(
            split.training, drafts, kept, self._segmenter.segment(kept), strict=True
        ):
            read += [passage for excerpt in excerpts for passage in excerpt]
            whole = len(left.sentences) == len(draft.sentences)
            # What has no place may be anywhere, so it is known only of a text that is read at once.
            known = all(map(_place, example.opinions)) or (whole and len(excerpts) == 1)
            if whole:
                self._count_losses(example, excerpts, lost=bool(split.schemes) and not known)
            categorised = known and Layer.CATEGORIES in example.layers
            named = [(s, x) for s in split.schemes if categorised and (x := under(s, example))]
            for excerpt in excerpts:
                alone = whole and len(excerpts) == len(excerpt) == 1
                mentions += self._add_excerpt(excerpt, example, named, split, alone=alone)
                if known and not (self._segmenter.context or self._pairs):
                    [passage] = excerpt
                    here = [o for o in example.opinions if alone or _in(passage, o)]
                    item = self._items[passage.ids]
                    if self._remarks:
                        item.remarks.append(
                            _remark(passage, example, here, used if categorised else ())
                        )
                    if self._terms and Layer.EXPRESSIONS in example.layers:
                        self._add_expressions(item, passage, here, split)
        return read, mentions

    def _draft(self, example: Example) -> Draft:
        spans = [s for o in example.opinions for s in (o.aspect or o.sentence, o.expression)]
        unbroken = [(span.start, span.end) for span in spans if span]
        # Without context, only a text that stays whole is read at once.
        if not (self._segmenter.context or all(map(_place, example.opinions))):
            unbroken = [(0, len(example.text))]
        return self._segmenter.split(example.text, unbroken=unbroken)

    def _count_losses(self, example: Example, excerpts: Sequence[Excerpt], *, lost: bool) -> None:
        self.skipped["texts too long for one pass, whose categories have no place"] += lost
        self.skipped["terms that hold only white space or markup"] += sum(
            not any(tokens_of(passage, opinion.aspect) for each in excerpts for passage in each)
            for opinion in example.opinions
            if opinion.aspect
        )

    def _add_excerpt(
        self, excerpt: Excerpt, example: Example, named: _Named, split: Split, *, alone: bool
    ) -> Iterator[Mention]:
        """`alone` says that the excerpt is the example's one sentence."""
        frequency = (split.settings.per_epoch or len(split.training)) / len(split.training)
        item, every = self._item(excerpt[0].ids, frequency), range(len(example.opinions))
        by_sentence = alone or all(map(_place, example.opinions))
        for passage in excerpt:
            here = [i for i in every if alone or _in(passage, example.opinions[i])]
            if self._terms:
                opinions = [example.opinions[i] for i in here]
                yield from self._add_polarities(passage, opinions, frequency)
            if by_sentence and not self._pairs:
                self._add_categories(item, [passage], here, named, split)
            if self._subjects:
                labels = [self._label(example, i, named, split) for i in here]
                item.candidates += candidates_in(passage, example, labels)
        if not by_sentence:
            self._add_categories(item, excerpt, every, named, split)
        if self._terms and self._tags and not self._pairs:
            _add_term_tags(item, excerpt, example, split)
        if self._subjects:
            item.lay_out(excerpt)
            item.schemes = tuple({*item.schemes, *(self._positions[s.name] for s, _ in named)})
            _add_expression_tags(item, excerpt, example, split)

    def _item(self, ids: tuple[int, ...], frequency: float) -> Item:
        item = self._items.setdefault(ids, Item(ids))
        item.frequency = max(item.frequency, frequency)
        return item

    def _add_polarities(
        self, passage: Passage, opinions: Sequence[Opinion], frequency: float
    ) -> Iterator[Mention]:
        for opinion in opinions:
            if (span := opinion.aspect) and (words := passage.words_in(span.start, span.end)):
                tokens = passage.tokens_of(words)
                ids = self._segmenter.pair(passage.ids, tokens) if self._pairs else passage.ids
                item = self._item(ids, frequency)
                label = (tokens, POLARITIES.index(opinion.polarity))
                if label not in item.polarities:
                    item.polarities.append(label)
                    yield Mention(item, passage, words)

    def _label(self, example: Example, index: int, named: _Named, split: Split) -> Label:
        assert self._subjects is not None
        opinion, weight, categories = example.opinions[index], split.settings.category_weight, []
        for scheme, translated in named:
            position = self._positions[scheme.name]
            row = scheme.row_of(translated.opinions[index].category)
            if not split.settings.own_queries:
                categories.append((position, UNFILED if row is None else row, weight))
            elif row is not None:  # its lines between the categories are drawn elsewhere
                categories.append((position, row, weight / 2))
        return Label(opinion, *self._subjects.rows_of(example, opinion), tuple(categories))

    def _add_categories(
        self,
        item: Item,
        passages: Sequence[Passage],
        here: Sequence[int],
        named: _Named,
        split: Split,
    ) -> None:
        settings, tokens = split.settings, range(passages[0].tokens.start, passages[-1].tokens.stop)
        for scheme, example in named:
            index, opinions = self._positions[scheme.name], [example.opinions[i] for i in here]
            rows = [(o, row) for o in opinions if (row := scheme.row_of(o.category)) is not None]
            present = sorted({(row, POLARITIES.index(o.polarity)) for o, row in rows})
            # Such a corpus may have a name of its own for what the scheme files elsewhere.
            doubtful = settings.own_queries and len(rows) < len(opinions)
            anchored = Layer.EXPRESSIONS in example.layers and all(o.expression for o in opinions)
            if settings.category_weight and not doubtful:
                weight, variant = settings.category_weight, settings.own_queries
                item.categories.append(
                    Categories(index, present, weight, variant, tokens, anchored)
                )
            if self._terms and not self._subjects:
                covered: dict[range, list[int]] = {}
                for opinion, row in rows:
                    if term := tokens_of(passages[0], opinion.aspect):
                        covered.setdefault(term, []).append(row)
                every = [row for row, _ in present]
                item.matches += [Match(index, term, own, every) for term, own in covered.items()]

    def _add_expressions(
        self, item: Item, passage: Passage, opinions: Sequence[Opinion], split: Split
    ) -> None:
        for opinion in opinions:
            term, words = (tokens_of(passage, s) for s in (opinion.aspect, opinion.expression))
            rows = [(self._positions[s.name], s.row_of(opinion.category)) for s in split.schemes]
            categories = [(scheme, row) for scheme, row in rows if row is not None]
            # A term is also asked about with no category, as it is when none is detected.
            for category in [*categories, None] if term else [*categories]:
                asked = Asked(term, category, POLARITIES.index(opinion.polarity))
                answers = item.expressions.setdefault(asked, [])
                if (answer := (words[0], words[-1]) if words else (0, 0)) not in answers:
                    answers.append(answer)


def _tags(excerpt: Excerpt, spans: Iterable[Span | None]) -> list[int]:
    tags = [IGNORED] * len(excerpt[0].ids)
    marked = [span for span in spans if span]
    for passage in excerpt:
        for word in passage.words:
            tags[word.first] = OUTSIDE
        for span in marked:
            for position, index in enumerate(passage.words_in(span.start, span.end)):
                tags[passage.words[index].first] = INSIDE if position else BEGIN
    return tags


def _add_term_tags(item: Item, excerpt: Excerpt, example: Example, split: Split) -> None:
    if Layer.TERMS in example.layers and split.settings.tagger_weight:
        tags = _tags(excerpt, (*example.unrated, *(o.aspect for o in example.opinions)))
        item.tags.append(Tags(tags, split.settings.tagger_weight, split.tagger))


def _add_expression_tags(item: Item, excerpt: Excerpt, example: Example, split: Split) -> None:
    if Layer.EXPRESSIONS in example.layers:
        own = split.settings.own_expressions
        tags = _tags(excerpt, (opinion.expression for opinion in example.opinions))
        item.expression_tags.append(Tags(tags, _OTHER_EXPRESSIONS if own else 1.0, int(own)))


def _remark(
    passage: Passage, example: Example, opinions: Sequence[Opinion], categories: Collection[str]
) -> Remark:
    statements = []
    for opinion in opinions:
        tokens = tokens_of(passage, opinion.aspect)
        term = opinion.aspect.text if opinion.aspect and tokens else ""
        words = f"{term} {opinion.expression.text if opinion.expression else ''}"
        # Where expressions are not labelled, a neutral term is most often a mere mention.
        if opinion.polarity == Polarity.NEUTRAL and Layer.EXPRESSIONS not in example.layers:
            words = term = ""
        head = "".join(lower_words(term)[-1:])
        polarity = POLARITIES.index(opinion.polarity)
        statements.append(Statement(polarity, opinion.category, stems_of(words), tokens, head))
    return Remark(frozenset(categories), stems_of(passage.sentence.text), tuple(statements))


def _place(opinion: Opinion) -> Span | None:
    """An opinion is where it is expressed, which in a whole review may be far from its term."""
    return opinion.expression or opinion.aspect or opinion.sentence


def _in(passage: Passage, opinion: Opinion) -> bool:
    place = _place(opinion)
    return (
        place is not None and place.start < passage.owned.stop and passage.owned.start < place.end
    )
