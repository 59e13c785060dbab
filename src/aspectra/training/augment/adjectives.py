"""What the training labels say about words: which adjectives praise, and what they are said of."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from aspectra.opinions import Example, Opinion, Polarity, Span

OPPOSITE = {Polarity.POSITIVE: Polarity.NEGATIVE, Polarity.NEGATIVE: Polarity.POSITIVE}
COPULA = "(?:is|was|are|were)"
ADVERBS = "(?:very|really|so|quite|extremely|always|also|just|pretty|super|absolutely)"
# "I was pleased" describes the writer, and "is well made" is not "is well".
_BEFORE = re.compile(rf"(?<!\b[Ii] )(?<!\b[Ww]e )\b{COPULA} (?:{ADVERBS} )?$")
_AFTER = re.compile(r"[.,!;]| and | but |$")
_ADJECTIVE = re.compile(rf"(?:{ADVERBS} )?(?!not$)([a-z]{{3,}})")
_FEWEST = 3
_AGREEMENT = 0.85


class Phrasebook:
    """An adjective is a one-word expression seen after "is", nearly always with one polarity."""

    def __init__(self, examples: Iterable[Example]) -> None:
        polarities: dict[str, Counter[Polarity]] = defaultdict(Counter)
        predicates: Counter[str] = Counter()
        said: dict[str, set[str]] = defaultdict(set)
        self._categories: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._by_head: dict[str, list[str]] = defaultdict(list)
        for example in examples:
            for opinion in example.opinions:
                term, expression = opinion.aspect, opinion.expression
                match = _ADJECTIVE.fullmatch(expression.text.lower()) if expression else None
                if expression and match:
                    polarities[match[1]][opinion.polarity] += 1
                    predicates[match[1]] += _is_predicate(example.text, expression)
                if term and match:
                    said[_head(term.text)].add(match[1])
                if term and opinion.category:
                    for word in {"", match[1] if match else ""}:
                        self._categories[_head(term.text), word][opinion.category] += 1
                if term:
                    self._by_head[_head(term.text)].append(term.text)
        self._polarity = {
            word: best
            for word, counts in polarities.items()
            for best, count in counts.most_common(1)
            if predicates[word]
            and count >= _FEWEST
            and count >= _AGREEMENT * counts.total()
            and best in OPPOSITE
        }
        self._said = {head: sorted(words) for head, words in said.items()}
        # Each is listed as often as the root of its count, so that rare ones get a turn.
        self._any = {
            side: [
                word
                for word, polarity in self._polarity.items()
                for _ in range(int(predicates[word] ** 0.5) if polarity == side else 0)
            ]
            for side in OPPOSITE
        }

    @property
    def usable(self) -> bool:
        return all(self._any.values())

    def polarity(self, word: str) -> Polarity | None:
        return self._polarity.get(word.lower())

    def adjective(self, term: str, polarity: Polarity, chance: random.Random) -> str:
        """Usually one that somebody said of this term, if anybody did."""
        known = [w for w in self._said.get(_head(term), ()) if self._polarity.get(w) == polarity]
        return chance.choice(
            known if chance.random() < len(known) / (len(known) + 0.5) else self._any[polarity]
        )

    def usual_category(self, opinion: Opinion, adjective: str = "") -> str | None:
        """The opinion's category, if it is also the usual one for its term with this adjective."""
        assert opinion.aspect is not None
        counts = self._categories.get((_head(opinion.aspect.text), adjective), Counter())
        usual = opinion.category and counts[opinion.category] > counts.total() / 2
        return opinion.category if usual else None

    def kindred(self, term: str, chance: random.Random) -> str:
        """The term, or another with the same last word: "ram slot" for "card slot"."""
        others = self._by_head.get(_head(term), [])
        return chance.choice(others) if others and chance.random() < 0.3 else term


def _is_predicate(text: str, words: Span) -> bool:
    return bool(_BEFORE.search(text, 0, words.start) and _AFTER.match(text, words.end))


def _head(term: str) -> str:
    return term.lower().rpartition(" ")[2]
