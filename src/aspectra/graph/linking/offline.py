"""The offline linker: a term's longest known name, in the sense that fits its sentence.

"The battery is bad" has no word that rules out artillery. But its words tell which of the training
domains it is like, and each domain's other terms say which senses belong there. Words that the
sentence shares with a sense's description or neighbours count as well.
"""

import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from aspectra.arrays import Floats
from aspectra.graph.linking.phrases import forms, head_phrases, name_key, phrases

# On the scale of a log relatedness. They were chosen on SemEval-2014's training terms.
_RANK_COST = 0.05
_HEAD_BONUS = 0.7
_CUE_BONUS = 0.7
# At full weight, a name that one domain uses most would overrule the rest of its sentence.
_NAME_WEIGHT = 0.5

Senses = Mapping[str, Sequence[int]]
Finder = Callable[[Sequence[str]], dict[int, float]]


@dataclass(frozen=True, eq=False)
class Lexicon:
    """N entities, each known by its row, and D domains.

    `senses` maps a name's key to its rows, the likeliest first. `cues` are each entity's telling
    words, parted by spaces. `relatedness` is (N, D), and `evidence` (len(words), D) is the log
    probability of each of `words` in each domain. A lexicon made from labels has `whole_only`,
    and links by `strict_candidates`.
    """

    ids: Sequence[str]
    labels: Sequence[str]
    cues: Sequence[str]
    senses: Senses
    words: Sequence[str]
    relatedness: Floats
    evidence: Floats
    whole_only: Sequence[str] | None = None

    def choose(
        self, senses: Mapping[int, float], term: Sequence[str], sentence: Iterable[str]
    ) -> int | None:
        """The best of a term's `candidates`, given its words and all of its sentence's."""
        found = dict(senses)
        if len(found) < 2:
            return next(iter(found), None)
        rows, own = list(found), stems(term)
        words = stems(sentence)
        others = set(words).difference(own)
        for row in rows:
            found[row] += _CUE_BONUS * len(others.intersection(self.cues[row].split()))
        # P(sense) is the sum over the domains of P(domain | words) P(sense | domain).
        known = [word for word in words if word in self._word_rows]
        weights = [_NAME_WEIGHT if word in own[-1:] else 1.0 for word in known]
        logits = np.dot(weights, self.evidence[[self._word_rows[word] for word in known]])
        odds = self.relatedness[rows] * np.exp(np.minimum([*found.values()], 50))[:, None]
        return rows[int((odds @ (np.exp(logits - logits.max()) / odds.sum(axis=0))).argmax())]

    @cached_property
    def candidates(self) -> Callable[[tuple[str, ...]], Mapping[int, float]]:
        """As the function of that name. Reviews repeat their terms, so the latest are kept."""
        return lru_cache(maxsize=4096)(candidate_finder(self.senses, self.whole_only))

    def titled(self, title: str) -> int | None:
        """The row for a Wikipedia page. One that has since been renamed is found by its alias."""
        row = self._pages.get(title)
        return next(iter(self.senses.get(name_key(title), ())), None) if row is None else row

    @cached_property
    def _word_rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _pages(self) -> dict[str, int]:
        titles = (each.removeprefix("dbpedia:").replace("_", " ") for each in self.ids)
        return {title: row for row, title in enumerate(titles)}


def candidate_finder(senses: Senses, whole_only: Iterable[str] | None) -> Finder:
    if whole_only is None:
        return partial(candidates, senses)
    return partial(strict_candidates, senses, frozenset(whole_only))


def strict_candidates(
    senses: Senses, whole_only: Container[str], term: Sequence[str]
) -> dict[int, float]:
    """The senses of the whole term, or else of its head, unless that name is `whole_only`.

    "Garlic sauce" is a sauce, but a "task bar" is no bar, and no task either.
    """
    for key, is_whole in head_phrases(term):
        if name := next((form for form in forms(key)[0] if form in senses), None):
            return dict.fromkeys(senses[name], 0.0) if is_whole or name not in whole_only else {}
    return {}


def candidates(senses: Senses, term: Sequence[str]) -> dict[int, float]:
    """The senses of the longest phrases in a term that are names, each with its head start."""
    for group in phrases(term):
        found: dict[int, float] = {}
        for phrase in group:
            nouns, verbs = forms(phrase.key)
            for key in nouns if any(noun in senses for noun in nouns) else verbs:
                for rank, row in enumerate(senses.get(key, ())):
                    start = _HEAD_BONUS * phrase.is_head - _RANK_COST * math.log1p(rank)
                    found[row] = max(start, found.get(row, start))
        if found:
            return found
    return {}


def stems(words: Iterable[str]) -> list[str]:
    """The distinct words in order, in lower case and without a last "s"."""
    return list({word.lower().removesuffix("s"): None for word in words if word.isalpha()})
