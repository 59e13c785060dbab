"""Apply a codebook's rules to an analysis, whether it is new or stored. No model is needed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from aspectra.codebook.clauses import Sentence, overlaps
from aspectra.codebook.codebook import Codebook
from aspectra.codebook.wording import Phrasebook, topic_key
from aspectra.opinions import Analysis, Opinion, Span
from aspectra.text.words import sentence_key


class Rules:
    """A function from an analysis to an analysis. Calling it on its own result changes nothing.

    `ignore` outranks `unless`, that outranks `keywords`, those `topics`, and those the model.
    """

    def __init__(self, codebook: Codebook) -> None:
        self.codebook = codebook
        entries = codebook.categories
        self._order = {name: position for position, name in enumerate(entries)}
        self._ignored = frozenset(map(sentence_key, codebook.ignore))
        self._keywords = Phrasebook((w, name) for name, e in entries.items() for w in e.keywords)
        self._unless = Phrasebook((w, name) for name, e in entries.items() for w in e.unless)
        self._renamed = codebook.renamed_topics()
        self._heirs = codebook.replaced_categories()
        listed = [(t, name) for name, entry in reversed(entries.items()) for t in entry.topics]
        # A topic that is renamed takes its category along, unless its new name has one.
        self._homes = (
            {topic_key(self._renamed.get(topic_key(t), t)): name for t, name in listed}
            | {topic_key(topic): name for topic, name in listed}
            | {topic.strip().casefold(): name for topic, name in listed}
        )

    def __call__(self, analysis: Analysis) -> Analysis:
        kept = tuple(opinion for opinion in self.decide(analysis) if opinion)
        return replace(analysis, opinions=kept)

    def labels(self, known: Mapping[str, str]) -> dict[str, str]:
        """The categories that opinions can end in, given the labels of those that a model has."""
        names = dict.fromkeys([*known, *self.codebook.categories])
        return {name: known.get(name, name) for name in names if name not in self._heirs}

    def decide(self, analysis: Analysis) -> list[Opinion | None]:
        """What becomes of each of the analysis's opinions, in their order: None if it goes."""
        opinions = analysis.opinions
        decided: list[Opinion | None] = [None] * len(opinions)
        if self._ignores(analysis.text):
            return decided
        whole = Span(analysis.text, 0, len(analysis.text))
        by_sentence: dict[Span, list[int]] = defaultdict(list)
        for index, opinion in enumerate(opinions):
            by_sentence[opinion.sentence or whole].append(index)
        for sentence, indices in by_sentence.items():
            if not self._ignores(sentence.text):
                own = self._in_sentence(sentence, [opinions[index] for index in indices])
                for index, ruled in zip(indices, own, strict=True):
                    decided[index] = ruled
        return decided

    def _ignores(self, text: str) -> bool:
        return bool(self._ignored) and sentence_key(text) in self._ignored

    def _in_sentence(self, span: Span, opinions: Sequence[Opinion]) -> list[Opinion | None]:
        barred: list[set[str]] = [set() for _ in opinions]
        claims: list[list[tuple[bool, int, int, str]]] = [[] for _ in opinions]
        if self._keywords or self._unless:
            sentence = Sentence(span)
            for start, end, name in self._unless.find(sentence.text):
                for index in sentence.in_clause(sentence.locate(start, end), opinions):
                    barred[index].add(name)
            for start, end, name in self._keywords.find(sentence.text):
                words = sentence.locate(start, end)
                for index in sentence.owners(words, opinions):
                    # A keyword in the aspect wins, then the longer one, then the first category.
                    elsewhere = not overlaps(words, opinions[index].aspect)
                    claims[index].append((elsewhere, start - end, self._order[name], name))
        ruled = [
            self._file(opinion, [claim[-1] for claim in sorted(own)], never)
            for opinion, own, never in zip(opinions, claims, barred, strict=True)
        ]
        return _without_repeats(opinions, ruled)

    def _file(self, opinion: Opinion, by_keyword: Sequence[str], barred: set[str]) -> Opinion:
        topic, by_topic = opinion.topic, None
        # A model without topics has only the aspect's words to go by.
        if subject := topic or (opinion.aspect and opinion.aspect.text):
            if (key := topic_key(subject)) in self._renamed:
                subject = topic = self._renamed[key]
            by_topic = self._homes.get(subject.casefold()) or self._homes.get(topic_key(subject))
        wanted = (n for n in (*by_keyword, by_topic, opinion.category) if n and n not in barred)
        heirs = (self._heirs.get(name, name) for name in wanted)
        category = next((name for name in heirs if name not in barred), None)
        return replace(opinion, category=category, topic=topic)


def _without_repeats(before: Sequence[Opinion], after: Sequence[Opinion]) -> list[Opinion | None]:
    """A rule can leave an opinion about nothing, or make one out of two."""

    def said(opinion: Opinion) -> Opinion:
        return replace(opinion, confidence=1.0, explanation=None)

    pairs = list(zip(before, after, strict=True))
    seen = {said(new) for old, new in pairs if new == old}
    kept: list[Opinion | None] = []
    for old, new in pairs:
        empty = not (new.aspect or new.expression or new.category or new.topic)
        kept.append(None if new != old and (empty or said(new) in seen) else new)
        seen.add(said(new))
    return kept
