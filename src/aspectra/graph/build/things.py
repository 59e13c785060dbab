"""The things that customers name: a list of synonyms and senses, and a rule for the rest."""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import Self

from aspectra.graph.linking.offline import stems, strict_candidates
from aspectra.graph.linking.phrases import can_be_name, forms, name_key, term_words
from aspectra.text.words import lower_words

# A term that is not listed becomes a thing when this many texts have it in lower case,
_FEWEST_TEXTS = 3
# and they are this share of its texts. People's names and brands have capitals.
_LOWER_CASE_SHARE = 0.7
_LONGEST_TERM = 3


@dataclass(frozen=True)
class Thing:
    """One sense. `domains` and `description` tell it from others that share one of its `names`."""

    label: str
    names: Sequence[str] = ()
    domains: Sequence[str] = ()
    description: str = ""

    @property
    def id(self) -> str:
        return f"feedback:{self.label.replace(' ', '_')}"


@dataclass
class Things:
    """`whole_only` has the keys of names that mean something else as a longer term's head."""

    things: list[Thing] = field(default_factory=list)
    senses: dict[str, list[int]] = field(default_factory=dict)
    whole_only: set[str] = field(default_factory=set)
    left_out: frozenset[str] = frozenset()
    offensive: frozenset[str] = frozenset()

    @classmethod
    def listed(cls) -> Self:
        """The English list, things.toml."""
        data = tomllib.loads(resources.files(__package__).joinpath("things.toml").read_text())
        words = {key: set(map(name_key, listed)) for key, listed in data["words"].items()}
        known = cls(
            whole_only=words["whole_only"],
            left_out=frozenset(words["vague"] | words["proper"]),
            offensive=frozenset(words["offensive"]),
        )
        for label, names in data["synonyms"].items():
            known.add(Thing(label, names))
        for label, sense in data["senses"].items():
            known.add(Thing(label, **sense))
        return known

    def add(self, thing: Thing) -> None:
        for key in dict.fromkeys(map(name_key, [thing.label, *thing.names])):
            self.senses.setdefault(key, []).append(len(self.things))
        self.things.append(thing)

    def learn(self, terms: Iterable[tuple[str, str]]) -> None:
        """Add the common nouns among (term, text) pairs that name nothing yet."""
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for term, text in dict.fromkeys(terms):
            # A text with no capitals does not show which of its words are names.
            if not text.islower() and not self._candidates(term):
                spellings[name_key(term)][" ".join(term.split())] += 1
        for key in sorted(spellings, key=len, reverse=True):
            if singular := next((form for form in forms(key)[0][1:] if form in spellings), None):
                spellings[singular] += spellings.pop(key)
        for key in sorted(spellings, key=lambda key: (len(key), key)):
            lower = Counter({s: count for s, count in spellings[key].items() if s == s.lower()})
            if lower.total() < max(_FEWEST_TEXTS, _LOWER_CASE_SHARE * spellings[key].total()):
                continue
            [(label, _)] = lower.most_common(1)
            if self._can_be_thing(label):
                self.add(Thing(label, sorted({s.lower() for s in spellings[key]})))
                # Nobody has read it, so it may be as ambiguous as the "bar" of "task bar".
                self.whole_only.update(map(name_key, spellings[key]))

    def meant(self, term: str, text: str, domain: str) -> Thing | None:
        """The sense that is listed for the domain, or else whose description the text is like."""
        senses = [self.things[row] for row in self._candidates(term)]
        if len(senses) < 2:
            return next(iter(senses), None)
        where = set(lower_words(domain))
        words = {word for word in stems(lower_words(text)) if len(word) > 3}

        def fit(sense: Thing) -> tuple[bool, bool, int]:
            shared = words.intersection(stems(lower_words(sense.description)))
            return not where.isdisjoint(sense.domains), not sense.domains, len(shared)

        return max(senses, key=fit)

    def _candidates(self, term: str) -> dict[int, float]:
        return strict_candidates(self.senses, self.whole_only, term_words(term))

    def _can_be_thing(self, term: str) -> bool:
        keys = [key for key in map(name_key, term_words(term)) if key]
        return (
            0 < len(keys) <= _LONGEST_TERM
            and can_be_name(keys)
            and not any(character.isdigit() for character in term)
            and self.left_out.isdisjoint(forms(name_key(term))[0])
            and self.offensive.isdisjoint(form for key in keys for form in forms(key)[0])
        )
