"""Tell a name that can be acted on ("refund delay") from one that cannot ("app", "never again")."""

import re
from enum import IntEnum
from functools import lru_cache

from aspectra.graph.linking.phrases import forms


class Specificity(IntEnum):
    SPECIFIC = 0
    BROAD = 1  # a part of the business, and nothing to do about it: "customer service"
    VERDICT = 2  # the thing as a whole, or what the writer will do about it


_VERDICT = re.compile(
    r"overall|.* overall|(would|will|may) .*|(not )?recommend(ed|ation)?|leaving|staying|returned"
    r"|(un|re)installing|switching (provider|model|brand)|regret .*|thanks|overrated|wants more"
    r"|.*\bcompetitors( better)?|(below|met|exceeded|exceeds) expectations"
    r"|nothing special|declining quality|reputation|time wasted"
)
# What people call the thing that they are reviewing.
_WHOLE = frozenset(
    """airline app application bank book brand business company course device employer everything
    experience firm game hotel insurer it item job organisation organization place platform product
    program provider purchase restaurant shop software stay store stuff they thing this""".split()
)
# A name made only of these and the words above could head any complaint.
_GENERAL = frozenset(
    """addictive and bad boring care challenging client community concept convenience coworker
    culture customer developer ease easy effectiveness efficiency enjoyment entertaining environment
    ethics expectation feature for fun functionality gameplay gaming general good grabbing great
    gripping honesty impact improvement innovation inspiring issue management meet met mobile money
    mood more need no not of off ongoing other outcome people performance policy poor practice
    problem quality relatable relaxing reliability ride rip scam service shopping staff suitability
    support team technology the to treatment trust unfair unpolished untrustworthy usability use
    usefulness user value well work working""".split()
)
_BROAD = re.compile(r"(missing|new) features?|hard to use|(content|driver) quality")


def specificity(name: str) -> Specificity:
    """Of a topic or an aspect, by its words alone."""
    name = name.lower()
    words = [set(forms(word)[0]) for word in name.split()]
    if _VERDICT.fullmatch(name) or all(word & _WHOLE or "the" in word for word in words):
        return Specificity.VERDICT
    if _BROAD.fullmatch(name) or all(word & _WHOLE or word & _GENERAL for word in words):
        return Specificity.BROAD
    return Specificity.SPECIFIC


@lru_cache(maxsize=4096)
def telling_words(name: str) -> frozenset[str]:
    """The stems of the words that make a name specific."""
    plain = _WHOLE | _GENERAL | {"too", "many", "time", "slow", "high", "low", "wrong", "long"}
    words = (forms(word)[0] for word in name.lower().split())
    return frozenset(min(each, key=len)[:4] for each in words if plain.isdisjoint(each))
