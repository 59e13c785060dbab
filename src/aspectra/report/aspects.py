"""Group the spellings of an aspect: "Rooms" with "room", and "waitress" with "waiter"."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from aspectra.graph.names import forms, name_key
from aspectra.opinions import Opinion

_DETERMINERS = ("the ", "a ", "an ", "my ", "our ", "their ", "this ")


def spelling(opinion: Opinion) -> str:
    return " ".join(opinion.aspect.text.lower().split()) if opinion.aspect else ""


class Spellings:
    """Gathers the spellings in a set of results, and the entities that each was linked to."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._entities: defaultdict[str, Counter[str | None]] = defaultdict(Counter)

    def add(self, opinions: Iterable[Opinion]) -> None:
        for opinion in opinions:
            if words := spelling(opinion):
                self._counts[words] += 1
                self._entities[_key(words)][opinion.entity.id if opinion.entity else None] += 1

    def groups(self) -> list[list[str]]:
        """Each group's spellings, the commonest first.

        A spelling is in one group, that of its usual entity. Were each mention to follow its own
        link, the odd one that the gate rejected would make a second "room".
        """
        bases = {
            key: next((form for form in forms(key)[0][1:] if form in self._entities), key)
            for key in self._entities
        }
        linked: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
        for key, base in bases.items():
            linked[base] += self._entities[key]
        groups = defaultdict(list)
        for words, _ in self._counts.most_common():
            base = bases[_key(words)]
            entity = linked[base].most_common(1)[0][0]
            groups[entity, None if entity else base].append(words)
        return list(groups.values())


def _key(words: str) -> str:
    bare = next((words.removeprefix(d) for d in _DETERMINERS if words.startswith(d)), words)
    # "C" and "C++" differ, as "wi-fi" and "wifi" do not.
    return name_key(bare) + bare[len(bare.rstrip("+#")) :] or words
