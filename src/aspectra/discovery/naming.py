"""The third stage: give each group a name, a description and topics."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from aspectra.arrays import Floats, Ints, unit
from aspectra.codebook.wording import topic_key
from aspectra.discovery.quotes import one_line
from aspectra.discovery.subjects import Embed, Subjects
from aspectra.discovery.vectors import Gathered
from aspectra.opinions import OVERALL, Opinion
from aspectra.summary.specificity import Specificity, specificity
from aspectra.text.fillers import is_filler

_PLAIN = re.compile(r"[^\W\d_][\w'&-]{1,19}(?: [\w'&-]{1,20}){0,2}")
_STEM = 4
# In a domain that it does not know, the model gives topics of others. A topic is trusted if this
# share of its sentences have one of its words, and counts this much where they lack some.
_GROUNDED, _PARAPHRASE = 0.4, 0.25
_CANDIDATES, _DESCRIBING = 14, 8
# What counts in a name beside its likeness to the group: how many use it, its mood, its vagueness.
_USE, _MOOD, _VAGUE = 0.2, 0.4, 0.2
# A second word joins a name if it is unlike the first, and nearly as common and as fitting.
_UNLIKE, _RIVAL, _AS_NEAR = 0.5, 0.5, 0.8
# A topic is listed under the group that has this share of its opinions.
_TOPIC_SHARE, _MOST_TOPICS = 0.75, 12
# A phrase of a description has this cosine with the name, and this share of its uses in the group.
_AKIN, _OWN_SHARE = 0.3, 0.5


class Wording(NamedTuple):
    """`place` is the name's, and `fit` its cosine with the group's centre.

    `uses` counts the group's reviews that have the name's words. `described` are the places of
    the description's phrases.
    """

    name: str
    description: str
    topics: tuple[str, ...]
    place: Floats
    fit: float
    uses: float
    described: Floats


class Namer:
    """Words groups of the `subjects`, from the model's topics and the reviews' own words."""

    def __init__(
        self, gathered: Gathered, subjects: Subjects, embed: Embed, vocabulary: Collection[str]
    ) -> None:
        self._subjects, self._embed = subjects, embed
        self._reviews = gathered.reviews[subjects.rows].tolist()
        opinions = [gathered.opinions[row] for row in subjects.rows.tolist()]
        trusted = _trusted_topics(opinions, vocabulary)
        topics = [o.topic if o.topic and o.topic in trusted else "" for o in opinions]
        offered = list(map(_phrases_of, opinions, topics))
        keys = {
            phrase: key
            for phrase, _ in Counter(phrase for own in offered for phrase in own).most_common()
            if _is_plain(phrase)
            and (key := topic_key(phrase)) not in {OVERALL, *subjects.own_names}
        }
        self._spellings = {key: phrase for phrase, key in reversed(keys.items())}
        self._phrases = [{keys[p]: w for p, w in own.items() if p in keys} for own in offered]
        self._topics = [keys.get(topic) for topic in topics]
        self._topic_counts = Counter(self._topics)
        self._uses = self._uses_among(range(len(opinions)))

    def word(self, members: Ints) -> Wording | None:
        """For these positions among the subjects. None if no two of their reviews share a word."""
        uses = self._uses_among(members.tolist())
        weights = {key: count**2 / self._uses[key] for key, count in uses.items()}
        keys = sorted(weights, key=lambda key: -weights[key])[:_CANDIDATES]
        if not any(uses[key] > 1 for key in keys):
            return None
        phrases = [self._spellings[key] for key in keys]
        places = np.array([self._embed(phrase) for phrase in phrases])
        fits = places @ unit(self._subjects.points[members].mean(axis=0))
        merits = (
            fits
            + _USE * np.log([weights[key] for key in keys])
            - _MOOD * np.abs(places @ self._subjects.mood)
            - _VAGUE * np.array([specificity(phrase) is Specificity.VERDICT for phrase in phrases])
        )
        order = np.argsort(-merits, kind="stable").tolist()
        first, *others = [index for index in order if uses[keys[index]] > 1]
        rivals = (
            other
            for other in others[:3]
            if places[first] @ places[other] < _UNLIKE
            and weights[keys[other]] >= _RIVAL * weights[keys[first]]
            and fits[other] >= _AS_NEAR * fits[first]
            and " " not in phrases[first] + phrases[other]
        )
        chosen = [first, *rivals][:2]
        # A stray word in a description would draw in its own kind.
        near = (places @ places[chosen].T).max(axis=1) >= _AKIN
        near &= [uses[key] >= _OWN_SHARE * self._uses[key] for key in keys]
        described = [index for index in order if near[index] or index in chosen][:_DESCRIBING]
        return Wording(
            " and ".join(phrases[index] for index in chosen),
            ", ".join(phrases[index] for index in described),
            self._topics_of(members),
            unit(places[chosen].sum(axis=0)),
            float(fits[first]),
            sum(uses[keys[index]] for index in chosen),
            places[described],
        )

    def _uses_among(self, members: Iterable[int]) -> dict[str, float]:
        """How many reviews use each phrase."""
        by_review = {
            (self._reviews[member], key): weight
            for member in members
            for key, weight in self._phrases[member].items()
        }
        uses: dict[str, float] = defaultdict(float)
        for (_, key), weight in by_review.items():
            uses[key] += weight
        return uses

    def _topics_of(self, members: Ints) -> tuple[str, ...]:
        own = Counter(self._topics[member] for member in members.tolist())
        return tuple(
            self._spellings[key]
            for key, count in own.most_common()
            if key and count >= max(2, _TOPIC_SHARE * self._topic_counts[key])
        )[:_MOST_TOPICS]


def _phrases_of(opinion: Opinion, topic: str) -> dict[str, float]:
    """What an opinion might be headed by, and how much it counts for each."""
    said, aspect = _words_said(opinion, topic), one_line(opinion.aspect).lower()
    whole = {topic: 1.0 if all(said.values()) else _PARAPHRASE}
    last = [word for word in topic.split()[-1:] if said.get(word)]
    return whole | dict.fromkeys([*last, aspect, aspect.rpartition(" ")[2]], 1.0)


def _words_said(opinion: Opinion, topic: str) -> dict[str, bool]:
    """Whether the opinion's sentence has each of the topic's words, in some form."""
    sentence = opinion.sentence.text.lower() if opinion.sentence else ""
    words = (word for word in topic.split() if not is_filler(word))
    return {word: bool(re.search(rf"\b{re.escape(word[:_STEM])}", sentence)) for word in words}


def _trusted_topics(opinions: Sequence[Opinion], vocabulary: Collection[str]) -> set[str]:
    """One that is only an expression, such as "really helpful", is a mood and not a subject."""
    grounded = defaultdict(list)
    for opinion in opinions:
        if opinion.topic and (opinion.aspect or opinion.topic in vocabulary):
            grounded[opinion.topic].append(any(_words_said(opinion, opinion.topic).values()))
    return {topic for topic, found in grounded.items() if sum(found) >= _GROUNDED * len(found)}


def _is_plain(phrase: str) -> bool:
    words = phrase.split()
    return bool(_PLAIN.fullmatch(phrase)) and not (is_filler(words[0]) or is_filler(words[-1]))
