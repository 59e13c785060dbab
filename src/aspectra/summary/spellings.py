"""Merge spellings: "Rooms" with "room", "waitress" with "waiter", "app crash" with "app crashes".

Each function takes the spellings with the commonest first, and gives each group's name and its
spellings in that order.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from aspectra.graph.linking.phrases import forms, name_key

_DETERMINERS = ("the ", "a ", "an ", "my ", "our ", "their ", "this ")
_PADDING = frozenset("a an the of issue issues problem problems".split())


def singulars(keys: Iterable[str]) -> dict[str, str]:
    """Each key's singular, where that is among the keys too. This is the one rule for plurals."""
    known = set(keys)
    return {key: next((form for form in forms(key)[0][1:] if form in known), key) for key in known}


def group_topics(topics: Sequence[str]) -> dict[str, list[str]]:
    """By their words, in any order and number: "login problems" is "login"."""
    words = {topic: [*map(spelling_key, topic.lower().split())] for topic in topics}
    singular = singulars(word for each in words.values() for word in each)
    groups = defaultdict(list)
    for topic, each in words.items():
        meant = [word for word in each if word not in _PADDING] or each
        groups[frozenset(map(singular.__getitem__, meant))].append(topic)
    return {listed[0]: listed for listed in groups.values()}


def group_aspects(
    spellings: Sequence[str], links: Mapping[tuple[str, str | None], int]
) -> dict[str, list[str]]:
    """`links` counts how often each spelling was linked to each entity, or to none.

    A spelling is in one group, that of its usual entity. Were each mention to follow its own link,
    the odd one that the gate rejected would make a second "room".
    """
    keys = {words: spelling_key(words) for words in spellings}
    singular = singulars(keys.values())
    bases = {words: singular[key] for words, key in keys.items()}
    linked: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
    for (words, entity), count in links.items():
        if words in bases:
            linked[bases[words]][entity] += count
    groups = defaultdict(list)
    for words, base in bases.items():
        entity = max(linked[base], key=linked[base].__getitem__, default=None)
        groups[entity, None if entity else base].append(words)
    named: defaultdict[str, list[str]] = defaultdict(list)
    for listed in groups.values():
        alike = len({bases[words] for words in listed}) == 1
        named[listed[0] if alike else _common_name(listed)] += listed
    return dict(named)


def _common_name(spellings: Sequence[str]) -> str:
    """Always the customers' own word, since an entity's label may be "apparatus" for "setup".

    "picture quality" must not be counted under the name "sound quality".
    """
    heads = [words.rpartition(" ")[2] for words in spellings]
    shared = len(set(singulars(heads).values())) == 1
    single = (words for words in spellings if " " not in words)
    return next(single, heads[0] if shared else spellings[0])


def spelling_key(words: str) -> str:
    """What "the wi-fi" and "wifi" share, and "C" and "C++" do not."""
    bare = words.partition(" ")[2] if words.startswith(_DETERMINERS) else words
    return name_key(bare) + bare[len(bare.rstrip("+#")) :] or words
