"""A graph from labelled feedback: the things that its aspects name, related by their labels."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from aspectra.corpora.benchmarks import Corpus
from aspectra.errors import InputError
from aspectra.graph.build.spool import SourceCounts, Spool
from aspectra.graph.build.things import Thing, Things
from aspectra.graph.folder import Usage
from aspectra.graph.linking.phrases import name_key
from aspectra.opinions import OVERALL, Example, Opinion
from aspectra.text.words import lower_words

# How much it says of two things that they share a topic, a category, or only a text.
_WEIGHTS = {"topic": 1.0, "category": 0.6, "text": 0.5}
# A bare verdict can be about anything. SemEval's is "LAPTOP#GENERAL".
_VERDICTS = frozenset([OVERALL, "general"])
_MOST_IN_A_CONTEXT = 150
# In the place of their true number, so that a small file's pairs are held to the same bar.
_USUAL_THINGS = 1000
_NEIGHBOURS = 4
_LEAST_SIMILARITY = 0.12
# By those weights: two mentions in a topic, three in a category, or four in texts.
_FEWEST_SHARED_MENTIONS = 1.7
# Two things that were each named once look alike by chance, as if each had this much else.
_DOUBT = 25.0


class Context(NamedTuple):
    """A topic or a category, within one domain: an airline's "price" is not an insurer's."""

    domain: str
    kind: str
    name: str


def count_labels(corpus: Corpus) -> SourceCounts:
    """A source's "lines" are its texts here."""
    unused = sum(not any(o.aspect for o in example.opinions) for example in corpus.examples)
    if unused == len(corpus.examples):
        raise InputError(f"{corpus.name} labels no aspect, and a graph is made of aspects.")
    return SourceCounts(corpus.name, "labels", lines=len(corpus.examples), unused=unused)


def spool_labels(corpora: Sequence[Corpus], spool: Spool, language: str) -> Usage:
    """All the corpora make one set of entities, so they are read together."""
    things = Things.listed() if language == "en" else Things()
    things.learn(
        (opinion.aspect.text, example.text)
        for corpus in corpora
        for example in corpus.examples
        for opinion in example.opinions
        if opinion.aspect
    )
    used: dict[str, Thing] = {}
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    contexts: dict[Context, Counter[str]] = defaultdict(Counter)
    for corpus in corpora:
        for example in corpus.examples:
            domain = f"{corpus.name} {example.scheme or ''}".strip()
            for opinion in example.opinions:
                term = opinion.aspect.text if opinion.aspect else ""
                if thing := things.meant(term, example.text, domain):
                    used[thing.id] = thing
                    uses[domain][thing.id] += 1
                    for context in _contexts(domain, example, opinion):
                        contexts[context][thing.id] += 1

    names = set()
    for thing in used.values():
        spool.add("labels", thing.id, thing.label)
        if thing.description:
            spool.add("descriptions", thing.id, thing.description)
        for name in (thing.label, *thing.names):
            spool.add("aliases", thing.id, name)
            names.add(name_key(name))
    for a, b in _edges(_similarities(contexts)):
        spool.add("links", a, b)
    return Usage(sorted(things.whole_only & names), {d: dict(uses[d]) for d in sorted(uses)})


def _contexts(domain: str, example: Example, opinion: Opinion) -> Iterator[Context]:
    if not (opinion.topic or opinion.category):
        yield Context(domain, "text", example.text)
    for kind, name in (("topic", opinion.topic), ("category", opinion.category)):
        if name and _VERDICTS.isdisjoint(lower_words(name)):
            yield Context(domain, kind, name)


def _similarities(contexts: Mapping[Context, Counter[str]]) -> dict[tuple[str, str], float]:
    """The cosine of two things' contexts. One that many things share counts for little."""
    products: dict[tuple[str, str], float] = defaultdict(float)
    shared: dict[tuple[str, str], float] = defaultdict(float)
    squares: dict[str, float] = defaultdict(lambda: _DOUBT)
    for context, counts in contexts.items():
        weight = _WEIGHTS[context.kind] * math.log1p(_USUAL_THINGS / len(counts))
        values = {e: weight * math.sqrt(n) for e, n in counts.most_common(_MOST_IN_A_CONTEXT)}
        if len(values) > 1:
            for entity, value in values.items():
                squares[entity] += value**2
        for a, b in combinations(sorted(values), 2):
            products[a, b] += values[a] * values[b]
            shared[a, b] += _WEIGHTS[context.kind] * min(counts[a], counts[b])
    return {
        (a, b): products[a, b] / math.sqrt(squares[a] * squares[b])
        for (a, b), mentions in shared.items()
        if mentions >= _FEWEST_SHARED_MENTIONS
    }


def _edges(similarities: Mapping[tuple[str, str], float]) -> Iterator[tuple[str, str]]:
    """Pairs that are among each other's nearest, and the best that join what those leave apart."""
    nearer: Counter[str] = Counter()
    groups: dict[str, set[str]] = {}
    for a, b in sorted(similarities, key=lambda pair: (-similarities[pair], pair)):
        if similarities[a, b] < _LEAST_SIMILARITY:
            break
        small, large = sorted((groups.setdefault(end, {end}) for end in (a, b)), key=len)
        if small is not large or max(nearer[a], nearer[b]) < _NEIGHBOURS:
            yield a, b
        if small is not large:
            large |= small
            groups.update(dict.fromkeys(small, large))
        nearer.update((a, b))
