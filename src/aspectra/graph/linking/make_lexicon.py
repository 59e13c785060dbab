"""Make a model's lexicon: which of a graph's entities it knows, and where each belongs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from aspectra.arrays import Floats
from aspectra.graph.folder import Graph, GraphEntity, Usage
from aspectra.graph.linking.offline import (
    Finder,
    Lexicon,
    Senses,
    candidate_finder,
    candidates,
    stems,
)
from aspectra.graph.linking.phrases import can_be_name, forms, name_key, phrases
from aspectra.graph.linking.relatedness import relatedness, shares_by_usage
from aspectra.text.words import lower_words

_MOST_WALKED_EDGES = 3_000_000
_NEIGHBOURS = 12
_FAMILIARITY = 0.3
# A word that is said of more than this share of the entities tells none of them apart.
_COMMON_CUE_SHARE = 0.015
# Each domain's word counts are smoothed with this many words of all the domains.
_SMOOTHING_WORDS = 5_000
_LONGEST_MENTION = 3
_SENTENCES_FOR_A_NAME = 20
_FEWEST_MENTIONS = 2

Words = Sequence[str]


@dataclass(frozen=True)
class Domain:
    """The sentences of a corpus or a file of reviews, and its labelled terms, as words."""

    sentences: Sequence[Words]
    terms: Sequence[Words] = ()


@dataclass(frozen=True)
class Selection:
    """A lexicon, with each row's entity and what the graph says about it and its neighbours."""

    lexicon: Lexicon
    entities: list[GraphEntity]
    texts: list[tuple[str, str]]


def select_entities(
    graph: Graph, domains: Sequence[Domain], *, titles: Iterable[str], prune: bool, limit: int
) -> Selection:
    """Every sense of the training terms and of `titles`, and others up to `limit` entities.

    With `prune`, the others are those that the sentences mention most. Without it, they are the
    graph's best connected, so a graph within the limit is kept whole.
    """
    keys = [p.key for d in domains for term in d.terms for group in phrases(term) for p in group]
    senses = graph.senses([*_with_forms(keys), *map(name_key, titles)])
    kept = {entity.index for listed in senses.values() for entity in listed}
    mentions = _mentions(domains) if prune else {}
    names = _with_forms(mentions) if prune else graph.best_connected_names(limit)
    senses |= graph.senses(names)
    whole = _describe(graph, senses, [domain for domain in domains if domain.terms])

    if prune:
        wanted = [whole.entities[row].index for row in _most_mentioned(whole.lexicon, mentions)]
    else:
        wanted = [entity.index for name in names for entity in senses.get(name, ())]
    for index in wanted:
        if len(kept) < limit:
            kept.add(index)
    return _only(whole, [row for row, entity in enumerate(whole.entities) if entity.index in kept])


def _describe(
    graph: Graph, senses: Mapping[str, Sequence[GraphEntity]], domains: Sequence[Domain]
) -> Selection:
    by_index = {entity.index: entity for listed in senses.values() for entity in listed}
    entities = [by_index[index] for index in sorted(by_index)]
    row_of = {entity.index: row for row, entity in enumerate(entities)}
    rows = {key: [row_of[entity.index] for entity in senses[key]] for key in sorted(senses)}
    near = graph.neighbour_labels(list(row_of), _NEIGHBOURS)
    texts = [
        (f"{e.label} {e.description or ''}", " ".join(near.get(e.index, ()))) for e in entities
    ]
    words, evidence = _evidence(domains)
    if graph.usage:
        related = _usage_shares(graph.usage, entities, rows, domains)
    else:
        related = _relatedness(graph, list(row_of), rows, domains)
    lexicon = Lexicon(
        ids=[entity.id for entity in entities],
        labels=[entity.label for entity in entities],
        cues=_cues(texts),
        senses=rows,
        words=words,
        relatedness=related,
        evidence=evidence,
        whole_only=graph.usage.whole_only if graph.usage else None,
    )
    return Selection(lexicon, entities, texts)


def _only(whole: Selection, rows: Sequence[int]) -> Selection:
    old, moved = whole.lexicon, {row: place for place, row in enumerate(rows)}
    senses = {key: [moved[r] for r in listed if r in moved] for key, listed in old.senses.items()}
    lexicon = replace(
        old,
        ids=[old.ids[row] for row in rows],
        labels=[old.labels[row] for row in rows],
        cues=[old.cues[row] for row in rows],
        senses={key: listed for key, listed in senses.items() if listed},
        relatedness=old.relatedness[list(rows)],
    )
    return Selection(lexicon, [whole.entities[r] for r in rows], [whole.texts[r] for r in rows])


def _usage_shares(
    usage: Usage, entities: Sequence[GraphEntity], senses: Senses, domains: Sequence[Domain]
) -> Floats:
    find = candidate_finder(senses, usage.whole_only)
    seeds = np.stack([_seeds(find, domain.terms, len(entities)) for domain in domains])
    uses = np.array([[counts.get(e.id, 0) for e in entities] for counts in usage.domains.values()])
    return shares_by_usage(uses, seeds).astype(np.float32)


def _relatedness(
    graph: Graph, indices: Sequence[int], senses: Senses, domains: Sequence[Domain]
) -> Floats:
    find = candidate_finder(senses, None)
    seeds = np.stack([_seeds(find, domain.terms, len(indices)) for domain in domains])
    seeded = [indices[row] for row in np.flatnonzero(seeds.sum(axis=0)).tolist()]
    pairs = graph.edges_near(seeded, indices, _MOST_WALKED_EDGES)
    nodes, numbers = np.unique(np.concatenate([indices, pairs.ravel()]), return_inverse=True)
    ours, ends = np.split(numbers.astype(np.int64), [len(indices)])
    starts = np.zeros((len(domains), len(nodes)))
    starts[:, ours] = seeds
    columns = [relatedness(ends.reshape(-1, 2), each)[ours] for each in starts]
    familiar = [_familiarity(senses, domain.terms, len(indices)) for domain in domains]
    return (np.stack(columns, axis=1) * np.stack(familiar, axis=1)).astype(np.float32)


def _familiarity(senses: Senses, terms: Sequence[Words], size: int) -> NDArray[np.float64]:
    """Of "battery" and "life" in "battery life", favour the one that is often a term by itself."""
    factors = np.ones(size)
    for key, count in Counter(name_key(term[0]) for term in terms if len(term) == 1).items():
        rows = list(candidates(senses, [key]))
        factors[rows] = np.maximum(factors[rows], (1 + count) ** _FAMILIARITY)
    return factors


def _seeds(find: Finder, terms: Sequence[Words], size: int) -> NDArray[np.float64]:
    """Where walks start. A term counts for more when it is common, and when it has few senses."""
    seeds = np.zeros(size)
    for rows, count in Counter(tuple(find(term)) for term in terms).items():
        odds = 1 / np.arange(1, len(rows) + 1)
        seeds[list(rows)] += np.sqrt(count) * (odds / odds.sum()) ** 2
    shares: NDArray[np.float64] = seeds / max(seeds.sum(), 1)
    return shares


def _evidence(domains: Sequence[Domain]) -> tuple[list[str], Floats]:
    """Naive Bayes over the domains. One domain needs no words to be told from the others."""
    counters = [Counter(w for words in d.sentences for w in stems(words)) for d in domains]
    total = sum(counters, Counter[str]()) if len(domains) > 1 else Counter()
    words = sorted(word for word in total if total[word] >= _FEWEST_MENTIONS)
    counts = np.array([[c[word] for c in counters] for word in words]).reshape(-1, len(domains))
    smoothed = counts + _SMOOTHING_WORDS * counts.sum(axis=1, keepdims=True) / max(counts.sum(), 1)
    return words, np.log(smoothed / smoothed.sum(axis=0)).astype(np.float32)


def _cues(texts: Sequence[tuple[str, str]]) -> list[str]:
    listed = [stems(lower_words(" ".join(pair))) for pair in texts]
    counts = Counter(word for words in listed for word in words)
    most = max(_COMMON_CUE_SHARE * len(texts), 3)
    return [" ".join(w for w in words if counts[w] <= most and len(w) > 2) for words in listed]


def _with_forms(keys: Iterable[str]) -> list[str]:
    return list({form: None for key in keys for group in forms(key) for form in group})


def _mentions(domains: Sequence[Domain]) -> dict[str, list[tuple[float, Words]]]:
    """Some of each phrase's sentences from every domain, and how many each stands for."""
    found: dict[str, list[tuple[float, Words]]] = defaultdict(list)
    for domain in domains:
        counts = Counter(key for words in domain.sentences for key in _phrases_in(words))
        taken: Counter[str] = Counter()
        for words in domain.sentences:
            for key in _phrases_in(words):
                if counts[key] >= _FEWEST_MENTIONS and taken[key] < _SENTENCES_FOR_A_NAME:
                    taken[key] += 1
                    found[key].append((max(counts[key] / _SENTENCES_FOR_A_NAME, 1), words))
    return found


def _phrases_in(words: Words) -> Iterator[str]:
    keys = list(filter(None, map(name_key, words)))
    for start in range(len(keys)):
        for stop in range(start + 1, min(start + _LONGEST_MENTION, len(keys)) + 1):
            if can_be_name(keys[start:stop]):
                yield "".join(keys[start:stop])


def _most_mentioned(
    lexicon: Lexicon, mentions: Mapping[str, Sequence[tuple[float, Words]]]
) -> list[int]:
    counts: dict[int, float] = defaultdict(float)
    for key, sentences in mentions.items():
        senses = lexicon.candidates((key,))
        for count, words in sentences:
            if (row := lexicon.choose(senses, [key], words)) is None:
                break
            counts[row] += count
    return sorted(counts, key=lambda row: (-counts[row], row))
