"""What each complaint costs in stars, in the share who say yes, or in net promoter score."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from aspectra.summary.catalogue import Heading
from aspectra.summary.counts import Counts
from aspectra.summary.ledger import Feeling
from aspectra.summary.statistics import Reals, Z, regress

_RECOMMEND = re.compile(r"recomm|promoter|(?<![a-z])(?:nps|ltr)(?![a-z])", re.IGNORECASE)
_FEWEST_RATED = 3
_MOST_INPUTS, _REVIEWS_AN_INPUT = 30, 8


@dataclass(frozen=True)
class Outcomes:
    """A number for each review, or NaN, whose mean is the figure that people quote.

    On the scale "yes" that is 0 or 100. On "nps" it is -100 for a detractor (0 to 6), 0 for a
    passive and 100 for a promoter (9 or 10).
    """

    scale: Literal["rating", "yes", "nps"]
    values: Reals

    @classmethod
    def of(cls, ratings: Reals, question: str) -> "Outcomes":
        given = np.unique(ratings[~np.isnan(ratings)]).tolist()
        if given == [0, 1] or (given in ([0], [1]) and _RECOMMEND.search(question)):
            return cls("yes", 100 * ratings)
        if (
            _RECOMMEND.search(question)
            and set(given) <= set(range(11))
            and max(given, default=0) > 7
        ):
            return cls("nps", 100 * np.sign(ratings - ratings.clip(7, 8)))
        return cls("rating", ratings)

    def given(self, reviews: np.ndarray) -> Reals:
        values: Reals = self.values[reviews]
        return values[~np.isnan(values)]

    def mean(self, reviews: np.ndarray) -> float | None:
        given = self.given(reviews)
        return float(given.mean()) if len(given) else None


class Cost(NamedTuple):
    """The mean outcome of the rated reviews that make a complaint, and that of the rest.

    `effect` is the difference that it makes with the other complaints held equal, give or take
    `margin` at 95%. The margin is infinite where the complaints cannot be told apart.
    """

    reviews: int
    mean: float
    others: float
    effect: float
    margin: float


def costs(counts: Counts, outcomes: Outcomes, headings: Sequence[Heading]) -> dict[Heading, Cost]:
    """For as many of the first `headings` as the rated reviews can bear, in one regression.

    The complaints under the remaining ones are held equal together. Bare verdicts must not be
    among them: "never again" is the rating in words, and would take the blame from its cause.
    """
    rated = counts.members[~np.isnan(outcomes.values[counts.members])]
    values = outcomes.values[rated]
    if len(values) <= _FEWEST_RATED or values.min() == values.max():
        return {}
    room = min(_MOST_INPUTS, max(1, len(values) // _REVIEWS_AN_INPUT))
    places = np.full(counts.catalogue.reviews, -1)
    places[rated] = np.arange(len(rated))
    columns: dict[Heading, np.ndarray] = {}
    rest = np.zeros(len(rated), bool)
    for heading in headings:
        rows = places[counts.holders(heading, Feeling.COMPLAINT)]
        rows = rows[rows >= 0]
        if len(columns) < room and _FEWEST_RATED <= len(rows) < len(rated):
            columns[heading] = np.zeros(len(rated), bool)
            columns[heading][rows] = True
        else:
            rest[rows] = True
    inputs = np.column_stack([*columns.values(), rest, np.ones(len(rated))])
    effects, errors = regress(inputs, values)
    return {
        heading: Cost(
            int(made.sum()),
            float(values[made].mean()),
            float(values[~made].mean()),
            float(effect),
            float(Z * error),
        )
        for (heading, made), effect, error in zip(columns.items(), effects, errors, strict=False)
    }
