"""Read ratings in numbers, stars or words, and rank the columns that may hold them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from aspectra.tables.columns.vocabulary import OWN, is_question, name_words

_NUMBER = r"(\d{1,3}(?:[.,]\d+)?)"
_RATING = re.compile(
    rf"(?:rated )?{_NUMBER}(?: ?(?:/|out of|of) ?\d+(?:\.0)?)?(?: ?(?:stars?|★))?"
    r"(?: ?[-=:(\u2013] ?[^\W\d].{0,50})?"
)
_LABEL_FIRST = re.compile(rf"([a-z ]{{2,40}}?)[ \n:=(-]*{_NUMBER}\)?")
_SPELT = {word: n for n, word in enumerate("one two three four five".split(), 1)}

_STRONGLY = r"very|extremely|strongly|highly|completely|totally|definitely|really"
_LIKED = "satisfied happy pleased good positive likely agree easy helpful useful well".split()
_DISLIKED = (
    "dissatisfied unsatisfied unhappy displeased disappointed bad poor negative unlikely disagree "
    "difficult unhelpful poorly"
).split()
_GRADED = re.compile(
    rf"(?:(?P<strong>{_STRONGLY}) |(?P<none>not at all )|(?P<not>not (?:very |so |too )?)"
    r"|(?:somewhat|fairly|quite|slightly|moderately|mostly|rather|tend to) )?"
    rf"(?:(?P<liked>{'|'.join(_LIKED)})|{'|'.join(_DISLIKED)})(?P<end> at all)?"
)
_POINTS = {
    1: "terrible|awful|horrible|detractor|definitely not|definitely would not",
    2: "below average|probably not|probably would not",
    3: "neutral|average|fair|ok|okay|mixed|satisfactory|acceptable|undecided|passive|maybe"
    r"|might or might not|neither [\w ]+ n?or [\w ]+",
    4: "above average|great|probably|probably yes|probably would",
    5: "excellent|outstanding|exceptional|amazing|promoter"
    "|definitely|definitely yes|definitely would",
}
_WORDED = [(point, re.compile(pattern)) for point, pattern in _POINTS.items()]
_FOR = (
    "yes|y|true|recommended|recommend|would recommend|good|positive|like|liked|up|thumbs up|👍"
    "|satisfied"
)
_AGAINST = (
    "no|n|false|not recommended|would not recommend|do not recommend|bad|negative|dislike|disliked"
    "|down|thumbs down|👎|unsatisfied|dissatisfied|not satisfied"
)
_VERDICTS = dict.fromkeys(_FOR.split("|"), 1.0) | dict.fromkeys(_AGAINST.split("|"), 0.0)
# What stands for a rating that was not given. Zendesk writes "offered".
_UNRATED = re.compile(
    r"n/?a|not applicable|(?:i )?(?:don.?t|do not) know|not sure|no opinion|(?:un)?offered|-+"
    r"|null|none|nan|prefer not to (?:say|answer)|(?:did not|no) answer|not answered"
)

_NAMES = "rating stars star overall ratings score nps csat satisfaction".split()
_ASKED = "rate satisfied recommend scale happy".split()
_PLAINLY_RATED = re.compile(r"^.{0,20}satisfied$|^very (?:poor|bad)$", re.IGNORECASE)
_VERDICT_NAMES = frozenset("recommend recommended verdict voted thumbs".split())
_OTHER_NUMBERS = frozenset(
    "count total helpful helpfulness votes average avg mean confidence sentiment".split()
)
READABLE_SHARE = 0.7


@lru_cache(maxsize=1024)
def read_rating(cell: str) -> float | None:
    """As in 4, "4,5", "4/5", "4.0 out of 5 stars", "4 - Good", "Good (4)", "FOUR" and "★★★★☆"."""
    cell = _folded(cell)
    if cell and not cell.strip("★⭐☆"):
        return float(len(cell.replace("☆", "")))
    if match := _RATING.fullmatch(str(_SPELT.get(cell, cell))):
        return float(match[1].replace(",", "."))
    match = _LABEL_FIRST.fullmatch(cell)
    return float(match[2].replace(",", ".")) if match and _point(match[1]) else None


@dataclass(frozen=True)
class Scale:
    """How one column spells its ratings. `words` are those that it does not give the usual point.

    A worded scale runs from 1 to 5, and a verdict is 1 or 0.
    """

    top: float = math.inf
    words: Mapping[str, float] = field(default_factory=dict)
    ends_only: tuple[float, float] | None = None  # numbers, with words for the lowest and highest
    note: str = ""

    def read(self, cell: str) -> float | None:
        rating = read_rating(cell)
        if rating is None:
            rating = self._read_words(_folded(cell))
        return rating if rating is not None and rating <= self.top else None

    def share(self, sample: Sequence[str]) -> float:
        """How much of a column reads as ratings, apart from "N/A" and the like."""
        given = _given(sample)
        readable = [c for c in given if self.read(c) is not None or read_rating(c) is not None]
        return len(readable) / max(len(given), 1)

    def _read_words(self, cell: str) -> float | None:
        if cell in self.words:
            return self.words[cell]
        point = _point(cell)
        if point and self.ends_only:
            low, high = self.ends_only
            return {1: low, 3: (low + high) / 2, 5: high}.get(point)
        return point and float(point)


def scale_of(sample: Sequence[str]) -> Scale:
    """Surveys code "don't know" as 99, which is no rating out of ten."""
    given = _given(sample)
    numbers = [rating for rating in map(read_rating, given) if rating is not None]
    if numbers:
        on_ten = [number for number in numbers if number <= 10]
        if len(on_ten) < READABLE_SHARE * len(numbers):
            return Scale(100 if max(numbers) <= 100 else math.inf)
        return Scale(
            10, ends_only=(0, 10) if max(on_ten) > 7 else (1, 7) if max(on_ten) > 5 else None
        )
    spellings = set(given)
    if spellings <= _VERDICTS.keys():
        return Scale(1, _VERDICTS, note="Its verdicts count as 1 and 0.")
    # "Poor, fair, good, very good, excellent" has its middle at "good".
    words = {"very good": 4.0} if "excellent" in spellings else {}
    if {"excellent", "very good", "good"} <= spellings and "average" not in spellings:
        words |= {"good": 3.0, "fair": 2.0, "poor": 1.0}
    return Scale(5, words, note="Its words count from 1, the worst, to 5.")


def rating_rank(column: str, caption: str, sample: Sequence[str]) -> tuple[int, ...] | None:
    """How likely a column is to be the review's rating, the likeliest lowest, or None.

    First "review_rating", then "rating", which may be the shop's, then "food_rating". A survey's
    question comes after those, and a verdict last.
    """
    ranks = [_rank(each, sample) for each in (column, caption) if each]
    best = min(filter(None, ranks), default=None)
    if best is None and _OTHER_NUMBERS.isdisjoint(name_words(column)):
        # These words are a rating under any name. Agreement may be with a complaint.
        best = (3,) if any(_PLAINLY_RATED.search(cell) for cell in sample) else None
    return best if best and scale_of(sample).share(sample) >= READABLE_SHARE else None


def _rank(name: str, sample: Sequence[str]) -> tuple[int, ...] | None:
    words, asks = name_words(name), is_question(name)
    asks = asks or words[:2] in (["rate", "us"], ["rate", "our"], ["rate", "your"], ["rate", "the"])
    terms = [*_NAMES, *(_ASKED if asks or words == ["rate"] else ())]
    known = [terms.index(word) for word in words if word in terms]
    known += [len(terms)] if words[:2] == ["how", "was"] else []
    if not known and _VERDICT_NAMES.isdisjoint(words):
        return None
    counted = words[:2] in (["number", "of"], ["num", "ratings"], ["how", "many"])
    if (counted and "stars" not in words) or not (asks or _OTHER_NUMBERS.isdisjoint(words)):
        return None
    scale = scale_of(sample)
    highest = max(scale.read(cell) or 0 for cell in sample)
    if not known or scale.top == 1:
        return (4,) if scale.top <= 10 and (highest <= 1 or "recommend" in words) else None
    # A score may as well be a count of votes, or a probability.
    if "score" in words or words == ["rate"]:
        plausible = scale.top <= 10 and highest > 1
    else:
        plausible = scale.top <= 100 and highest > 0
    if not plausible:
        return None
    if asks:
        return (2, "overall" not in words, "recommend" not in words)
    return (1, len(set(words) - {*terms, *OWN}), OWN.isdisjoint(words), min(known))


def _point(words: str) -> int | None:
    """A worded rating's place from 1 to 5."""
    if match := _GRADED.fullmatch(words):
        if match["none"] or match["not"]:
            return (1 if match["none"] or match["end"] else 2) if match["liked"] else None
        step = 2 if match["strong"] else 1
        return 3 + step if match["liked"] else 3 - step
    return next((point for point, pattern in _WORDED if pattern.fullmatch(words)), None)


def _given(sample: Sequence[str]) -> list[str]:
    return [cell for cell in map(_folded, sample) if not _UNRATED.fullmatch(cell)]


def _folded(cell: str) -> str:
    return " ".join(cell[:100].lower().replace("\ufe0f", "").replace("_", " ").split())
