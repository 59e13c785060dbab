"""What to fix first, what is liked and what is asked for, each as specifically as can be said."""

import math
from collections.abc import Mapping
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from aspectra.summary.catalogue import Heading
from aspectra.summary.counts import Counts
from aspectra.summary.ledger import Feeling
from aspectra.summary.ratings import Cost, Outcomes, costs
from aspectra.summary.specificity import Specificity, telling_words
from aspectra.summary.statistics import Z

_CONSIDERED = 80
_FEWEST = {"topic": 2, "aspect": 3}
# How far complaints are taken to differ in cost, and the least that one costs, in standard
# deviations of the rating.
_SPREAD, _LEAST_COST = 0.3, 0.1


class Finding(NamedTuple):
    """A heading and its reviews. `related` are its near twins, which have their own counts."""

    heading: Heading
    reviews: int
    category: Heading | None
    related: list[Heading]


class Fixes(NamedTuple):
    ranked: list[Finding]
    costs: dict[Heading, Cost]
    by_cost: bool


def candidates(counts: Counts, feeling: Feeling) -> list[Heading]:
    """The topics that are more than a verdict, the commonest first. Without topics, aspects."""
    found = counts.ranked(counts.catalogue.detail, feeling)
    return [heading for heading in found if heading.specificity != Specificity.VERDICT]


def too_broad(counts: Counts, feeling: Feeling) -> list[Heading]:
    return [h for h in candidates(counts, feeling) if h.specificity == Specificity.BROAD]


def leaders(
    counts: Counts, feeling: Feeling, most: int, weights: Mapping[Heading, float] | None = None
) -> list[Finding]:
    """First what is specific and repeated, then what is broad, then what was said once or twice.

    `weights` multiply the numbers of reviews. What has only doubtful opinions is left out.
    """
    detail, weight = counts.catalogue.detail, weights or {}
    details = candidates(counts, feeling)[:_CONSIDERED]
    categories = counts.ranked("category", feeling)
    categories = [c for c in categories if c.specificity != Specificity.VERDICT]
    # Without topics, a category says more than the aspect "service" or "quality" does.
    if detail == "aspect" and categories:
        specific = [heading for heading in details if heading.specificity == Specificity.SPECIFIC]
        unplaced = (h for h in details if counts.usual_category(h, feeling) is None)
        details = [*dict.fromkeys([*specific, *unplaced]), *categories]

    def order(heading: Heading) -> tuple[bool, int, float]:
        reviews = counts.of(heading, feeling)
        rare = reviews < _FEWEST[detail] and heading.kind == detail
        return rare, heading.specificity, -reviews * weight.get(heading, 1.0)

    ranked = sorted(details or categories, key=order)
    found: list[Finding] = []
    for heading in ranked:
        words = telling_words(heading.name) if heading.kind == "topic" else frozenset()
        alike = [each for each in found if words & telling_words(each.heading.name)]
        if (len(found) == most and not alike) or not counts.is_sure(heading, feeling):
            continue
        category = counts.usual_category(heading, feeling) if heading.kind == detail else None
        own = Finding(heading, counts.of(heading, feeling), category, [])
        if twin := next((each for each in alike if _is_twin(own, each)), None):
            twin.related.append(heading)
        elif len(found) < most:
            found.append(own)
    return found


def fixes(counts: Counts, outcomes: Outcomes | None, most: int) -> Fixes:
    """Complaints, weighed by what they cost where ratings can tell."""
    headings = candidates(counts, Feeling.COMPLAINT)
    if counts.catalogue.detail == "aspect":
        plain = leaders(counts, Feeling.COMPLAINT, most)
        if any(each.heading.kind == "category" for each in islice(plain, 3)):
            headings = [each.heading for each in plain]
    found = costs(counts, outcomes, headings) if outcomes else {}
    given = outcomes.given(counts.members) if outcomes else ()
    weights = {}
    # A few rated reviews cannot speak for many unrated ones.
    if outcomes and found and 2 * len(given) >= counts.reviews:
        weights = _weights(found, float(outcomes.given(counts.members).std()))
    return Fixes(leaders(counts, Feeling.COMPLAINT, most, weights), found, bool(weights))


def _weights(found: Mapping[Heading, Cost], deviation: float) -> dict[Heading, float]:
    """Each complaint's harm over the usual harm, towards which an uncertain one is drawn.

    Harm is halfway between the plain gap and the cost with the others held equal. Ratings have a
    floor, so the cost alone makes little of whatever is said alongside other complaints.
    """
    known = {heading: cost for heading, cost in found.items() if math.isfinite(cost.margin)}
    if not any(cost.effect + cost.margin < 0 for cost in known.values()):
        return {}
    harms = {heading: (c.others - c.mean - c.effect) / 2 for heading, c in known.items()}
    least = _LEAST_COST * deviation
    usual = max(least, fmean(harms.values(), [cost.reviews for cost in known.values()]))
    weights = {}
    for heading, cost in known.items():
        trust = 1 / (1 + (cost.margin / Z / (_SPREAD * deviation)) ** 2)
        weights[heading] = max(least, usual + trust * (harms[heading] - usual)) / usual
    return weights


def _is_twin(later: Finding, earlier: Finding) -> bool:
    """As "annoying ads" is of "too many ads". A large pile with a word of its own stands alone."""
    own, other = telling_words(later.heading.name), telling_words(earlier.heading.name)
    nested = own <= other or other <= own
    return later.category == earlier.category and (nested or 2 * later.reviews <= earlier.reviews)
