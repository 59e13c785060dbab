"""Compose new training sentences from labelled ones, so that a term's polarity is its own.

Most real sentences have one mood, from which a model learns to ignore which term it is asked
about. These have opposite clauses, negations and headings. They are English, their labels follow
by rule from the corpus's, and nothing is composed from validation or test sentences.
"""

import random
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from aspectra.opinions import Example, Layer, Opinion, Polarity, Span
from aspectra.training.augment.adjectives import ADVERBS, COPULA, OPPOSITE, Phrasebook
from aspectra.training.augment.edits import joined, replaced
from aspectra.training.data.splits import Split
from aspectra.training.recipe import TrainingSettings

_SHORT = 110
_TRIES = 200
_VERBS = {
    Polarity.POSITIVE: ("love", "like", "enjoy", "recommend"),
    Polarity.NEGATIVE: ("hate", "dislike"),
}
_AFTER = re.compile(
    rf" (?:here )?(?P<verb>{COPULA})(?P<no>n't| not)? (?:{ADVERBS} )*(?P<word>[a-z]+)"
    r"(?! (?:and|or) (?!the |i |it |we |they |a |my ))(?=$|[ .,;!])"
    rf"(?:, (?:{ADVERBS} )*(?P<next>[a-z]+))?"
)
_BEFORE = re.compile(
    rf"(?<!not )(?<!, )(?<!and )\b(?P<all>(?:{ADVERBS} )*(?P<word>[a-z]+)) $", re.I
)
_VERB_BEFORE = re.compile(
    r"\b(?:I|we) (?P<word>love|like|enjoy|recommend|hate|dislike)e?d? (?:the|their|its|this) $",
    re.I,
)
_COORDINATED = re.compile(r"(?:,| and| or| &|, and|/) ?(?:the |their )?")


def compose_splits(splits: Sequence[Split], settings: TrainingSettings) -> Iterator[Split]:
    """The sentences that each corpus's `composed` asks for, with enough for every epoch."""
    wanted = [split for split in splits if split.settings.composed]
    phrasebook = Phrasebook(e for split in splits for e in split.training if wanted)
    for split in wanted:
        count = split.settings.composed
        composer = Composer(split.training, phrasebook, f"{settings.seed}/{split.name}")
        # Twice as many as are drawn, so that few are drawn twice.
        made = list(composer.compose(2 * count * settings.epochs))
        yield replace(
            split, training=made, settings=split.settings.model_copy(update={"per_epoch": count})
        )


class Composer:
    """Makes sentences from one corpus. `phrasebook` holds the words of all the corpora."""

    def __init__(self, examples: Sequence[Example], phrasebook: Phrasebook, seed: str) -> None:
        self._chance = random.Random(seed)
        self._words = phrasebook
        self._all = [e for e in examples if e.opinions and len(e.text) < 2 * _SHORT]
        short = [e for e in self._all if len(e.text) < _SHORT]
        self._sides = {
            polarity: [e for e in short if {o.polarity for o in e.opinions} == {polarity}]
            for polarity in OPPOSITE
        }
        self._terms = [o for e in self._all for o in e.opinions if o.aspect]
        self._layers = frozenset().union(*(e.layers for e in self._all))

    def compose(self, count: int) -> Iterator[Example]:
        """Up to `count` sentences: fewer if the corpus gives the rules nothing to work on."""
        kinds: dict[Callable[[Example], Example | None], float]
        kinds = {self._contrast: 3.0, self._under_heading: 0.5}
        if self._terms and self._words.usable:
            kinds = {self._contrast: 1.5, self._under_heading: 1, self._clauses: 2, self._list: 1}
            kinds[self._reverse] = 4
            if Layer.EXPRESSIONS not in self._layers and Layer.CATEGORIES not in self._layers:
                kinds[self._swap] = 2
        for kind in self._chance.choices([*kinds], [*kinds.values()], k=count if self._all else 0):
            made = (kind(self._chance.choice(self._all)) for _ in range(_TRIES))
            if example := next(filter(None, made), None):
                yield example

    def _contrast(self, _: Example) -> Example | None:
        """Praise and a complaint about different things."""
        if not all(self._sides.values()):
            return None
        first, second = map(self._chance.choice, self._chance.sample([*self._sides.values()], 2))
        if _subjects(first.opinions) & _subjects(second.opinions):
            return None
        link = self._chance.choice([", but ", " but ", ", ", "; ", ", and ", ", although ", " - "])
        return joined([first, link, second])

    def _clauses(self, example: Example) -> Example | None:
        """The sentence, then up to three clauses of the opposite polarity to one of its terms."""
        target = self._chance.choice(example.opinions)
        if not target.aspect or len(example.text) > 1.3 * _SHORT:
            return None
        polarity = OPPOSITE.get(target.polarity) or self._chance.choice([*OPPOSITE])
        clauses = [self._phrase(polarity, 1.0) for _ in range(self._chance.choice([1, 2, 2, 3]))]
        if _subjects(example.opinions) & _subjects(o for c in clauses for o in c.opinions):
            return None
        links = [self._chance.choice([", but ", " but ", ", and "]), ", ", " and "]
        parts = [part for pair in zip(links, clauses, strict=False) for part in pair]
        return joined([example, *parts, "."])

    def _list(self, _: Example) -> Example:
        """As in "Soggy fries, friendly staff"."""
        polarities = [*self._chance.sample([*OPPOSITE], 2), self._chance.choice([*OPPOSITE])]
        phrases = [self._phrase(p, 0.3) for p in polarities[: self._chance.choice([2, 2, 3])]]
        links = ["", *self._chance.choices([", ", ", ", " but ", " and "], k=2)]
        return joined([part for pair in zip(links, phrases, strict=False) for part in pair])

    def _under_heading(self, _: Example) -> Example | None:
        """A bare term, or a short remark, in a list of pros or cons."""
        polarity = self._chance.choice([*OPPOSITE, Polarity.NEGATIVE])
        heading = ("Pros: " if polarity == Polarity.POSITIVE else "Cons: ") + self._chance.choice(
            ["", "", "- "]
        )
        if not self._terms or self._chance.random() < 0.25:
            side = self._sides[polarity]
            return joined([heading, self._chance.choice(side)]) if side else None
        items: list[Example | str] = []
        for term in self._chance.choices(self._terms, k=self._chance.choice([1, 1, 2])):
            assert term.aspect is not None
            text = term.aspect.text
            opinion = Opinion(
                aspect=Span.of(text, 0, len(text)),
                category=self._words.usual_category(term),
                polarity=polarity,
            )
            items += [", ", self._labelled(text, opinion)]
        return joined([heading, *items[1:]])

    def _reverse(self, example: Example) -> Example | None:
        """Turn one term's polarity round, or that of several, and leave the others as they are."""
        changed = None
        for index in self._chance.sample(range(len(example.opinions)), len(example.opinions)):
            changed = self._reversed(changed or example, index) or changed
            if changed and self._chance.random() < 0.7:
                break
        return changed

    def _reversed(self, example: Example, index: int) -> Example | None:
        opinion, text, chance = example.opinions[index], example.text, self._chance
        term, opposite = opinion.aspect, OPPOSITE.get(opinion.polarity)
        if not term or not opposite or not _stands_alone(example, opinion):
            return None
        antonym = self._words.adjective(term.text, opposite, chance)
        after = _AFTER.match(text, term.end)
        if after and after["next"] and self._words.polarity(after["next"]):
            return None  # "is solid, sleek and light"
        before = _BEFORE.search(text, 0, term.start)
        verb = _VERB_BEFORE.search(text, 0, term.start)
        negate = chance.random() < (0.55 if opposite == Polarity.NEGATIVE else 0.4)
        if after and after["no"] and self._words.polarity(after["word"]) == opposite:
            edit = (*after.span("no"), "")
        elif after and not after["no"] and self._words.polarity(after["word"]) == opinion.polarity:
            no = chance.choice([" not", " not", " not", "n't", " never"])
            edit = (after.end("verb"),) * 2 + (no,) if negate else (*after.span("word"), antonym)
        elif before and self._words.polarity(before["word"]) == opinion.polarity:
            edit = (
                (before.start("all"),) * 2 + ("not ",)
                if negate
                else (*before.span("word"), antonym)
            )
        elif verb and verb["word"].lower() in _VERBS[opinion.polarity]:
            no = chance.choice(["don't ", "do not ", "did not ", "never "]) + verb["word"]
            words = no if negate else chance.choice(_VERBS[opposite])
            edit = (verb.start("word"), text.index(" ", verb.end("word")), words)
        else:
            return None
        if not (result := replaced(example, *edit, keep_terms=True)):
            return None
        opinions = list(result.opinions)
        opinions[index] = replace(opinions[index], polarity=opposite)
        # Where the expression now starts and ends is not known. Nor is the category, if the corpus
        # does not tie it to the term, or if the new word may change it: "the food is pricey".
        unknown = {Layer.EXPRESSIONS}
        usual = self._words.usual_category(opinion, antonym)
        if not (usual if edit[2] == antonym else opinion.category):
            unknown.add(Layer.CATEGORIES)
        return replace(result, opinions=tuple(opinions), layers=result.layers - unknown)

    def _swap(self, example: Example) -> Example | None:
        """Another term in a term's place, so that the tagger has to read the context."""
        old, new = (self._chance.choice(side).aspect for side in (example.opinions, self._terms))
        if not old or not new:
            return None
        return replaced(example, old.start, old.end, self._words.kindred(new.text, self._chance))

    def _phrase(self, polarity: Polarity, clause_share: float) -> Example:
        """ "service is slow", or "slow service"."""
        term = self._chance.choice(self._terms)
        assert term.aspect is not None
        name = term.aspect.text
        word = self._words.adjective(name, polarity, self._chance)
        if self._chance.random() < clause_share:
            article = self._chance.choice(["", "the "])
            verbs = ["are", "were"] if re.search("[^su]s$", name) else ["is", "is", "was"]
            text = f"{article}{name} {self._chance.choice(verbs)} {word}"
            term_at, word_at = len(article), len(text) - len(word)
        else:
            text, term_at, word_at = f"{word} {name}", len(word) + 1, 0
        opinion = Opinion(
            aspect=Span.of(text, term_at, term_at + len(name)),
            category=self._words.usual_category(term, word),
            polarity=polarity,
            expression=Span.of(text, word_at, word_at + len(word)),
        )
        return self._labelled(text, opinion)

    def _labelled(self, text: str, opinion: Opinion) -> Example:
        layers = {Layer.TERMS, Layer.EXPRESSIONS}
        return Example(
            text,
            (opinion,),
            frozenset(layers | ({Layer.CATEGORIES} if opinion.category else set())),
        )


def _subjects(opinions: Iterable[Opinion]) -> set[str]:
    return {
        name for o in opinions for name in (o.category, o.aspect and o.aspect.text.lower()) if name
    }


def _stands_alone(example: Example, opinion: Opinion) -> bool:
    """In "the food and the wine are great", one word speaks for both."""
    assert opinion.aspect is not None
    own = opinion.aspect
    others = [o.aspect for o in example.opinions if o is not opinion and o.aspect]
    return not any(
        other == own
        or _COORDINATED.fullmatch(
            example.text, min(own.end, other.end), max(own.start, other.start)
        )
        for other in others
    )
