"""`auto`: choose a scheme for some texts by its cues, the words that give its domain away."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from aspectra.model.manifest import SchemeInfo
from aspectra.model.model import Model, Scheme
from aspectra.text.words import lower_words

DEFAULT_SCHEME = "general"
# A long review of anything has a cue or two in passing.
_MOST_WORDS_TO_A_CUE = 60
# The winner needs this share of all the texts, and this share of those that vote: more where
# they are few, up to all of one.
_TURNOUT = 0.2
_MAJORITY = 0.55
# A product's reviews also tell of its delivery, so this scheme's votes count against no other.
_SELLS_ANYTHING = "shops"
# Format 1. A quarter of hotel reviews mention a meal, so a domain's cues must be in half of the
# texts or, where those are short, be as dense as in its own reviews.
_CUE_SHARE = 0.5
_SHORT_TEXT_CUE_DENSITY = 0.015


def guess_scheme(model: Model, texts: Iterable[str]) -> Scheme | None:
    """The scheme whose domain the texts are plainly about, or else the default."""
    choose = by_vote if model.finds_expressions else by_density
    name = choose([scheme.info for scheme in model.schemes.values()], texts)
    return default_scheme(model) if name is None else model.schemes[name]


def default_scheme(model: Model) -> Scheme | None:
    return model.schemes.get(DEFAULT_SCHEME) or next(iter(model.schemes.values()), None)


def by_vote(schemes: Sequence[SchemeInfo], texts: Iterable[str]) -> str | None:
    """Each text votes for the scheme with most cues in it. A clear majority wins, or none does.

    Domains borrow each other's words: a shop's reviews name its shirts, and an airline's its meals.
    """
    cues = {scheme.name: frozenset(scheme.cues) for scheme in schemes}
    sample = [words for text in texts if (words := lower_words(text))]
    votes = Counter(filter(None, (_vote(cues, words) for words in sample)))
    for name, count in votes.most_common(1):
        if name != _SELLS_ANYTHING:
            del votes[_SELLS_ANYTHING]
        needed = _MAJORITY * votes.total() + (1 - _MAJORITY) * math.sqrt(votes.total())
        if count >= max(_TURNOUT * len(sample), needed):
            return name
    return None


def _vote(cues: dict[str, frozenset[str]], words: Sequence[str]) -> str | None:
    hits = {name: sum(map(each.__contains__, words)) for name, each in cues.items()}
    most = max(hits.values(), default=0)
    leaders = [name for name in hits if hits[name] == most]
    return leaders[0] if len(leaders) == 1 and most * _MOST_WORDS_TO_A_CUE >= len(words) else None


def by_density(schemes: Sequence[SchemeInfo], texts: Iterable[str]) -> str | None:
    """The rule of format 1, whose few cues were chosen for it."""
    sample = [words for text in texts if (words := lower_words(text))]
    total = sum(map(len, sample))

    def evidence(scheme: SchemeInfo) -> float:
        cues = set(scheme.cues)
        hits = [sum(word in cues for word in words) for words in sample]
        share = sum(map(bool, hits)) / max(len(hits), 1)
        return max(share / _CUE_SHARE, sum(hits) / max(total, 1) / _SHORT_TEXT_CUE_DENSITY)

    best = max(schemes, key=evidence, default=None)
    return best.name if best and evidence(best) >= 1 else None
