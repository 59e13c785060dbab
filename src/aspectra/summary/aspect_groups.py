"""Group the spellings of an aspect: "Rooms" with "room", and "waitress" with "waiter"."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from aspectra.graph.linking.phrases import forms, name_key
from aspectra.opinions import Entity, Opinion

_DETERMINERS = ("the ", "a ", "an ", "my ", "our ", "their ", "this ")


def spelling(opinion: Opinion) -> str:
    return " ".join(opinion.aspect.text.lower().split()) if opinion.aspect else ""


class Spellings:
    """Gathers the spellings in a set of results, and the entities that each was linked to."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._entities: defaultdict[str, Counter[Entity | None]] = defaultdict(Counter)

    def add(self, opinions: Iterable[Opinion]) -> None:
        for opinion in opinions:
            if words := spelling(opinion):
                self._counts[words] += 1
                self._entities[_key(words)][opinion.entity] += 1

    def groups(self) -> dict[str, list[str]]:
        """Each group's name and its spellings, the commonest first.

        A spelling is in one group, that of its usual entity. Were each mention to follow its own
        link, the odd one that the gate rejected would make a second "room".
        """
        bases = {
            key: next((form for form in forms(key)[0][1:] if form in self._entities), key)
            for key in self._entities
        }
        linked: defaultdict[str, Counter[Entity | None]] = defaultdict(Counter)
        for key, base in bases.items():
            linked[base] += self._entities[key]
        groups = defaultdict(list)
        for words, _ in self._counts.most_common():
            base = bases[_key(words)]
            entity = linked[base].most_common(1)[0][0]
            groups[entity, None if entity else base].append(words)
        named: defaultdict[str, list[str]] = defaultdict(list)
        for listed in groups.values():
            alike = len({bases[_key(words)] for words in listed}) == 1
            named[listed[0] if alike else _common_name(listed)] += listed
        return dict(named)


def _common_name(spellings: Sequence[str]) -> str:
    """Always the customers' own word, since an entity's label may be "apparatus" for "setup".

    "picture quality" must not be counted under the name "sound quality".
    """
    first = spellings[0]
    head = first.rpartition(" ")[2]
    shared = all(words.rpartition(" ")[2].startswith(head.removesuffix("s")) for words in spellings)
    return next((words for words in spellings if " " not in words), head if shared else first)


def _key(words: str) -> str:
    bare = next((words.removeprefix(d) for d in _DETERMINERS if words.startswith(d)), words)
    # "C" and "C++" differ, as "wi-fi" and "wifi" do not.
    return name_key(bare) + bare[len(bare.rstrip("+#")) :] or words
