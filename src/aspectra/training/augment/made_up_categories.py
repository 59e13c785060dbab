"""Made-up categories, worded afresh at every step, from which the head learns to read descriptions.

A few fixed schemes would be learned by heart. A topic is a listed one, one of a
corpus's own categories, or a word that heads several terms.
"""

import random
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib import resources
from typing import NamedTuple

from aspectra.model.schemes import describe_category
from aspectra.text.words import lower_words

_ENDING = re.compile(r"(?<=\w{4})(?:y|ies?)$|(?<=ch|sh|ss|.x)es$|(?<=\w\w[^s])s$")
_FEWEST_FOR_A_CATEGORY = 30
_FEWEST_FOR_A_WORD = 4
# Questions in a step, for short names and for descriptions.
_QUESTIONS = {False: 24, True: 14}
_DESCRIBED_SHARE = 0.35
_JOINED_SHARE = 0.12
_WORD_TOPIC_SHARE = 0.25


class Statement(NamedTuple):
    """An opinion, with the stems of its term and expression, and its term's tokens and head."""

    polarity: int
    category: str | None
    stems: frozenset[str]
    tokens: range
    head: str


class Remark(NamedTuple):
    """What one corpus says about a passage. `categories` are all that the corpus uses."""

    categories: frozenset[str]
    stems: frozenset[str]
    statements: tuple[Statement, ...]


@dataclass(frozen=True, eq=False)
class Topic:
    names: tuple[str, ...]
    categories: frozenset[str] = frozenset()
    words: tuple[str, ...] = ()
    stems: frozenset[str] = frozenset()
    open: bool = False

    def statements_in(self, remark: Remark) -> list[Statement] | None:
        """The opinions about this topic, or None if the labels do not tell."""
        if not self.categories.isdisjoint(remark.categories):
            return [s for s in remark.statements if s.category in self.categories]
        found = [s for s in remark.statements if not self.stems.isdisjoint(s.stems)]
        telling = self.stems and (remark.categories or not self.open)
        return found if found or (telling and self.stems.isdisjoint(remark.stems)) else None


class Question(NamedTuple):
    """A wording for one topic, or for two together."""

    wording: str
    topics: tuple[Topic, ...]

    def statements_in(self, remark: Remark) -> list[Statement] | None:
        answers = [topic.statements_in(remark) for topic in self.topics]
        found = [statement for answer in answers for statement in answer or ()]
        return found if found or None not in answers else None


class Topics:
    def __init__(self, remarks: Iterable[Remark]) -> None:
        statements = [statement for remark in remarks for statement in remark.statements]
        categories = Counter(s.category for s in statements if s.category)
        self._broad = _written_topics(list(categories))
        written = {stem for topic in self._broad for stem in topic.stems}
        self._broad += [
            Topic((describe_category(name).description,), frozenset([name]))
            for name, count in sorted(categories.items())
            if count >= _FEWEST_FOR_A_CATEGORY and "#" in name and "POLARITY" not in name
        ]
        heads = Counter(s.head for s in statements if len(s.head) > 2)
        self._by_head = {
            head: Topic((head,), stems=stems_of(head))
            for head, count in heads.items()
            if count >= _FEWEST_FOR_A_WORD and written.isdisjoint(stems_of(head))
        }
        self._by_key: dict[str, list[Topic]] = defaultdict(list)
        for topic in self._broad:
            for key in (*topic.categories, *topic.stems):
                self._by_key[key].append(topic)

    def ask(self, remarks: Sequence[Remark], chance: random.Random) -> list[Question]:
        """Mostly topics that these passages have. All are short or all long, to spare padding."""
        described = chance.random() < _DESCRIBED_SHARE
        count = _QUESTIONS[described]
        present = [t for r in remarks for s in r.statements if (t := self._pick(r, s, chance))]
        chance.shuffle(present)
        topics = [*dict.fromkeys(present)][: count * 5 // 6]
        topics += chance.choices(self._broad, k=count - len(topics))
        questions = []
        for topic in topics:
            if chance.random() < _JOINED_SHARE:
                pair = chance.sample([topic, chance.choice(self._broad)], 2)
                wording = " and ".join(min(chance.choices(t.names, k=3), key=len) for t in pair)
                questions.append(Question(wording, tuple(pair)))
            else:
                questions.append(Question(_wording(topic, described, chance), (topic,)))
        return questions

    def _pick(self, remark: Remark, statement: Statement, chance: random.Random) -> Topic | None:
        keys = [statement.category or "", *sorted(statement.stems)]
        near = [topic for key in keys for topic in self._by_key.get(key, ())]
        broad = [topic for topic in near if statement in (topic.statements_in(remark) or ())]
        narrow = self._by_head.get(statement.head)
        if narrow and chance.random() < _WORD_TOPIC_SHARE * (1 if broad else 2):
            return narrow
        return chance.choice(broad) if broad else None


def stems_of(text: str) -> frozenset[str]:
    """Crude, but the same for a word and its plural."""
    return frozenset(_ENDING.sub("", word) for word in lower_words(text))


def _written_topics(categories: Sequence[str]) -> list[Topic]:
    def covered(category: str, patterns: Sequence[str]) -> bool:
        matching = (p for p in patterns if fnmatchcase(category, p.removeprefix("!")))
        return not next(matching, "!").startswith("!")

    table = tomllib.loads(
        resources.files(__package__).joinpath("made_up_categories.toml").read_text("utf-8")
    )
    return [
        Topic(
            tuple(entry["names"].split(", ")),
            frozenset(c for c in categories if covered(c, entry.get("covers", "").split())),
            tuple(entry.get("words", "").split()),
            stems_of(entry.get("words", "")),
            entry.get("open", False),
        )
        for entry in table["topics"]
    ]


def _wording(topic: Topic, described: bool, chance: random.Random) -> str:
    name = chance.choice([topic.names[0], *topic.names])
    if not described:
        return name
    others = [
        each
        for each in dict.fromkeys(topic.names + topic.words[:8])
        if each != name and " " not in each
    ]
    plain = name.removeprefix("the ")
    forms = [f"the {plain}", f"comments about the {plain}", f"anything to do with {plain}"]
    if len(others) >= 3:
        a, b, c = chance.sample(others, 3)
        forms += [f"{name}, {a} and {b}", f"{name}: {a}, {b} or {c}", f"the {plain} and its {a}"]
        forms += [f"{name}, such as {a} or {b}", f"{a}, {b}, {c}", f"{name} or {a}"]
    return chance.choice(forms)
