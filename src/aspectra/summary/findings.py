"""What to fix first, what is liked and what is asked for, each as specifically as can be said."""

import math
from collections.abc import Mapping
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
# Beside a broad topic, a specific one with a smaller share of its reviews than this is rare.
_BROAD_SHARE = 1 / 25
_CATEGORY_WEIGHT = 1 / 4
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


def categories_of(counts: Counts, feeling: Feeling) -> list[Heading]:
    found = counts.ranked("category", feeling)
    return [heading for heading in found if heading.specificity != Specificity.VERDICT]


def too_broad(counts: Counts, feeling: Feeling) -> list[Heading]:
    return [h for h in candidates(counts, feeling) if h.specificity == Specificity.BROAD]


def leaders(
    counts: Counts, feeling: Feeling, most: int, weights: Mapping[Heading, float] | None = None
) -> list[Finding]:
    """First what is specific, then what is broad, then what is rare, each the commonest first.

    `weights` multiply the numbers of reviews. What has only doubtful opinions is left out.
    """
    detail, weight = counts.catalogue.detail, weights or {}
    details = candidates(counts, feeling)[:_CONSIDERED]
    categories = categories_of(counts, feeling)
    # Without topics, a category says more than the aspect "service" or "quality" does.
    if detail == "aspect":
        details = [
            heading
            for heading in details
            if heading.specificity == Specificity.SPECIFIC
            or counts.usual_category(heading, feeling) is None
        ]
        details += categories

    broad = [h for h in details if h.kind == "topic" and h.specificity == Specificity.BROAD]
    fewest = max([_FEWEST[detail], *(counts.of(each, feeling) * _BROAD_SHARE for each in broad)])

    def order(heading: Heading) -> tuple[bool, bool, float]:
        reviews = counts.of(heading, feeling)
        if heading.kind == "category":
            return False, False, -reviews * _CATEGORY_WEIGHT * weight.get(heading, 1.0)
        is_broad = heading.specificity == Specificity.BROAD
        return reviews < fewest, is_broad, -reviews * weight.get(heading, 1.0)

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
    found: dict[Heading, Cost] = {}
    weights: dict[Heading, float] = {}
    # Categories hold their aspects, so each kind has a regression of its own.
    kinds = [candidates(counts, Feeling.COMPLAINT)]
    if counts.catalogue.detail == "aspect":
        kinds.insert(0, categories_of(counts, Feeling.COMPLAINT))
    if outcomes:
        given = outcomes.given(counts.members)
        for headings in kinds:
            found |= (own := costs(counts, outcomes, headings))
            # A few rated reviews cannot speak for many unrated ones.
            if own and 2 * len(given) >= counts.reviews:
                weights |= _weights(own, float(given.std()))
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
