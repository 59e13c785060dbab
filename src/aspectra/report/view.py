"""What the page shows for some of the reviews: all of them, or one group's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aspectra.report.quotes import Quote, Quotes
from aspectra.report.wording import Scale
from aspectra.summary import comparisons, findings
from aspectra.summary.catalogue import ANYTHING, Heading
from aspectra.summary.counts import Counts, Tally
from aspectra.summary.dimensions import Dimensions
from aspectra.summary.ledger import Feeling
from aspectra.summary.ratings import Cost
from aspectra.summary.specificity import Specificity

_FIXES, _LIKES, _REQUESTS, _COSTS, _CHARTED, _WATCHED = 6, 5, 5, 12, 6, 30
_INSIDE = 60
# A period with fewer reviews has its counts written out, and no bar.
_FEWEST_CHARTED = 5
# The piles that Side by side offers, and the first of them that it starts with.
_OFFERED_FIXES, _OFFERED_CATEGORIES, _FIRST_COMPARED = 10, 12, 4


class Series(NamedTuple):
    """A heading's complaints in each period. `top` is the share that fills a bar."""

    heading: Heading
    counts: list[int]
    top: float


@dataclass(frozen=True)
class Trend:
    reviews: list[int]
    means: list[float | None]
    recent: int
    rises: list[comparisons.Rise]
    series: list[Series]
    fewest: int = _FEWEST_CHARTED


@dataclass(frozen=True)
class SideBySide:
    """`differences` has the (group, pile) that stand out. The first pile is any complaint."""

    piles: list[tuple[Heading, Feeling]]
    first: list[int]
    differences: dict[tuple[int, int], bool]


class View:
    """`group` is None for the whole, which then has its `groups`' views."""

    def __init__(
        self,
        counts: Counts,
        dimensions: Dimensions,
        quotes: Quotes,
        group: int | None = None,
        groups: Sequence["View"] = (),
    ) -> None:
        self.counts, self.dimensions, self._quotes = counts, dimensions, quotes
        self.group, self.groups = group, groups
        self.detail = counts.catalogue.detail
        outcomes = dimensions.outcomes
        self.scale = Scale.of(outcomes) if outcomes else None
        self.mean = outcomes.mean(counts.members) if outcomes else None
        self.fixes = findings.fixes(counts, outcomes, _FIXES)
        self.has_requests = counts.of(ANYTHING, Feeling.REQUEST) > 0
        self.silent = counts.reviews - counts.of(ANYTHING)

    @cached_property
    def likes(self) -> list[findings.Finding]:
        return findings.leaders(self.counts, Feeling.PRAISE, _LIKES)

    @cached_property
    def requests(self) -> list[findings.Finding]:
        return findings.leaders(self.counts, Feeling.REQUEST, _REQUESTS)

    @cached_property
    def too_broad(self) -> list[Heading]:
        """Those that are passed over, though they are commoner than a fix that is listed."""
        ranked = self.fixes.ranked
        least = min((each.reviews for each in ranked), default=0)
        named = {each.heading for each in ranked}
        broad = findings.too_broad(self.counts, Feeling.COMPLAINT)
        common = (h for h in broad if self.counts.of(h, Feeling.COMPLAINT) > least)
        return [heading for heading in common if heading not in named][:4]

    @cached_property
    def costs(self) -> list[tuple[Heading, Cost]]:
        """The fixes' and the commonest other complaints', the dearest first."""
        known = {h: cost for h, cost in self.fixes.costs.items() if np.isfinite(cost.margin)}
        first = [each.heading for each in self.fixes.ranked if each.heading in known]
        chosen = [*dict.fromkeys([*first, *known])][:_COSTS]
        return sorted(((h, known[h]) for h in chosen), key=lambda pair: pair[1].effect)

    @property
    def cost_range(self) -> tuple[float, float]:
        """The ends of the costs' axis, which holds every interval and zero."""
        ends = [cost.effect + side * cost.margin for _, cost in self.costs for side in (-1, 1)]
        return min(-1e-9, *ends), max(0.0, *ends)

    @cached_property
    def trend(self) -> Trend | None:
        dimensions, counts = self.dimensions, self.counts
        periods, numbers = dimensions.periods, dimensions.period_numbers
        size = len(periods.starts) if periods else 0
        reviews = comparisons.per_period(numbers, counts.members, size)
        if sum(map(bool, reviews)) < 2:
            return None
        recent = comparisons.first_recent(reviews)
        mixed = dimensions.groups and not dimensions.groups.are_periods
        strata = [group.counts for group in self.groups] if mixed else []
        fixes = [each.heading for each in self.fixes.ranked]
        commonest = findings.candidates(counts, Feeling.COMPLAINT)[:_WATCHED]
        watched = [*dict.fromkeys([ANYTHING, *fixes, *commonest, *self._faulted_categories])]
        rises = comparisons.rises(counts, strata, numbers, recent, watched)
        risen = [rise.heading for rise in rises if not rise.of_mix][:_CHARTED]
        charted = {
            heading: comparisons.per_period(
                numbers, counts.holders(heading, Feeling.COMPLAINT), size
            )
            for heading in [ANYTHING, *risen, *fixes]
        }

        def top(*rows: list[int]) -> float:
            pairs = (pair for row in rows for pair in zip(row, reviews, strict=True))
            return max((k / n for k, n in pairs if k and n >= _FEWEST_CHARTED), default=1)

        anything = charted.pop(ANYTHING)
        shared = top(*charted.values())
        series = [Series(ANYTHING, anything, top(anything))]
        series += [Series(heading, row, shared) for heading, row in charted.items()]
        outcomes, own = dimensions.outcomes, numbers[counts.members]
        means = [outcomes.mean(counts.members[own == n]) for n in range(size)] if outcomes else []
        return Trend(reviews, means, recent, rises, series)

    @cached_property
    def risen(self) -> dict[Heading, comparisons.Rise]:
        rises = self.trend.rises if self.trend else []
        return {rise.heading: rise for rise in rises if not rise.of_mix}

    @cached_property
    def side_by_side(self) -> SideBySide | None:
        if not self.groups:
            return None
        fixes = findings.leaders(self.counts, Feeling.COMPLAINT, _OFFERED_FIXES)
        own = (each for group in self.groups[:_OFFERED_FIXES] for each in group.fixes.ranked[:1])
        complaints = [each.heading for each in (*self.fixes.ranked, *own, *fixes)]
        complaints += self._faulted_categories[:_OFFERED_CATEGORIES]
        piles = [(h, Feeling.COMPLAINT) for h in dict.fromkeys([ANYTHING, *complaints])]
        piles += [(each.heading, Feeling.PRAISE) for each in self.likes]
        piles += [(each.heading, Feeling.REQUEST) for each in self.requests[:3]]
        differences = comparisons.differences([group.counts for group in self.groups], piles)
        fixed = range(1, min(len(self.fixes.ranked), _FIRST_COMPARED) + 1)
        return SideBySide(piles, list(fixed), differences)

    def main_source(self, heading: Heading) -> tuple[int, int]:
        """The group that has most of a heading's recent complaints, and how many it has."""
        assert self.trend
        periods, start = self.dimensions.period_numbers, self.trend.recent
        held = (group.counts.holders(heading, Feeling.COMPLAINT) for group in self.groups)
        counts = [int((periods[reviews] >= start).sum()) for reviews in held]
        return counts.index(max(counts)), max(counts)

    def best(self, heading: Heading, feeling: Feeling, most: int) -> list[Quote]:
        return self._quotes.best(self.counts, heading, feeling, most)

    def expressions(self, heading: Heading, feeling: Feeling) -> list[str]:
        return self._quotes.expressions(self.counts, heading, feeling)

    def inside(self, category: Heading) -> list[tuple[Heading, Tally]]:
        return self.counts.within(category, self.detail, _INSIDE)

    def faulted_in(self, category: Heading) -> list[tuple[Heading, int]]:
        inside = (
            each for each in self.inside(category) if each[0].specificity != Specificity.VERDICT
        )
        found = [(heading, tally.negative) for heading, tally in inside if tally.negative]
        return sorted(found, key=lambda pair: -pair[1])

    def counted(self, headings: Sequence[Heading], feeling: Feeling) -> list[tuple[Heading, int]]:
        return [(heading, self.counts.of(heading, feeling)) for heading in headings]

    def largest(self, headings: Sequence[Heading]) -> int:
        """The count that fills a table's bar."""
        feelings = (Feeling.COMPLAINT, Feeling.PRAISE)
        return max(1, *(self.counts.of(h, feeling) for h in headings for feeling in feelings))

    @staticmethod
    def verdicts_later(headings: Sequence[Heading], first: int) -> list[Heading]:
        """The same order, but for the `first`, which are the commonest that are no verdicts."""
        leading = [each for each in headings if each.specificity != Specificity.VERDICT][:first]
        return [*dict.fromkeys([*leading, *headings])]

    @staticmethod
    def commonest(inside: Sequence[tuple[Heading, Tally]], feeling: Feeling) -> list[str]:
        """The names of the three that are most often praised, or complained about."""
        counts = {h: t.positive if feeling == Feeling.PRAISE else t.negative for h, t in inside}
        found = sorted(filter(counts.__getitem__, counts), key=lambda heading: -counts[heading])
        return [heading.label for heading in found[:3]]

    @cached_property
    def _faulted_categories(self) -> list[Heading]:
        return findings.categories_of(self.counts, Feeling.COMPLAINT)[:_WATCHED]
