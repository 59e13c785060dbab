"""The few sentences at the top of the page, which can be pasted into an e-mail."""

from collections.abc import Iterator, Sequence

from aspectra.report.view import View
from aspectra.report.wording import counted, listed, percent, short
from aspectra.summary.catalogue import ANYTHING, Heading
from aspectra.summary.findings import Finding
from aspectra.summary.ledger import Feeling
from aspectra.summary.specificity import Specificity

# The parts of a sentence. The page makes a heading bold.
Sentence = list[str | Heading]
_FEW = 5


def brief(view: View) -> list[Sentence]:
    parts = (_overview, _fixes, _rise, _difference, _likes, _requests)
    return [sentence for part in parts if (sentence := list(part(view)))]


def _overview(view: View) -> Iterator[str | Heading]:
    counts, groups = view.counts, view.dimensions.groups
    feelings = (Feeling.COMPLAINT, Feeling.PRAISE, Feeling.REQUEST)
    complain, praise, ask = (counts.of(ANYTHING, each) / counts.reviews for each in feelings)
    shares = [
        f"{percent(complain)} complain about something",
        f"{percent(praise)} praise something",
    ]
    if ask:
        shares.append(f"{percent(ask)} ask for something")
    where = f" for {short(groups.names[view.group])}" if groups and view.group is not None else ""
    yield f"Of {counted(counts.reviews)}{where}, {listed(shares)}."
    if view.scale and view.mean is not None and view.dimensions.outcomes:
        yield {
            "rating": " The average rating is {}.",
            "yes": " Of those who answered yes or no, {} said yes.",
            "nps": " The net promoter score is {}.",
        }[view.dimensions.outcomes.scale].format(view.scale.figure(view.mean))


def _fixes(view: View) -> Iterator[str | Heading]:
    if not view.fixes.ranked:
        return
    first, *others = view.fixes.ranked[:3]
    share = percent(first.reviews / view.counts.reviews)
    yield from (
        "Fix first: ",
        first.heading,
        f", a complaint in {counted(first.reviews)} ({share})",
    )
    if view.scale and (cost := view.fixes.costs.get(first.heading)):
        yield f", {view.scale.phrase(cost.mean)} against {view.scale.figure(cost.others)}"
        yield " for the rest"
    yield ". That is little to go on." if first.reviews < _FEW else "."
    if others:
        yield from (" Then " if first.reviews < _FEW else " Next: ", *_several(others), ".")


def _rise(view: View) -> Iterator[str | Heading]:
    periods = view.dimensions.periods
    rises = sorted(view.risen.values(), key=lambda rise: rise.heading.specificity)
    if not (rises and periods and view.trend):
        return
    rise = rises[0]
    yield "Complaints"
    if rise.heading != ANYTHING:
        yield from (" about ", rise.heading)
    yield f" have risen from {percent(rise.before / rise.before_total)} of reviews to "
    yield f"{percent(rise.after / rise.after_total)} since {periods.name(view.trend.recent)}."


def _difference(view: View) -> Iterator[str | Heading]:
    """The complaint that one group makes most in excess of the others."""
    table, groups = view.side_by_side, view.dimensions.groups
    if not (table and groups):
        return
    total = sum(group.counts.reviews for group in view.groups)
    found = []
    for (number, column), higher in table.differences.items():
        heading, feeling = table.piles[column]
        if higher and feeling == Feeling.COMPLAINT and heading != ANYTHING:
            own = view.groups[number].counts
            count = own.of(heading, feeling)
            others = sum(group.counts.of(heading, feeling) for group in view.groups) - count
            elsewhere = others / (total - own.reviews)
            rank = (heading.specificity == Specificity.SPECIFIC, count - elsewhere * own.reviews)
            found.append((rank, number, heading, count / own.reviews, elsewhere))
    if found:
        _, number, heading, share, elsewhere = max(found, key=lambda each: each[0])
        yield from (f"{short(groups.names[number])} stands out for ", heading)
        yield f": {percent(share)} of its reviews complain of it, against {percent(elsewhere)} of"
        yield " the others."


def _likes(view: View) -> Iterator[str | Heading]:
    if view.likes:
        yield from ("Most praised: ", *_several(view.likes[:3]), ".")


def _requests(view: View) -> Iterator[str | Heading]:
    if view.requests:
        yield from ("Most asked for: ", *_several(view.requests[:2]), ".")


def _several(found: Sequence[Finding]) -> Iterator[str | Heading]:
    for place, each in enumerate(found):
        if place:
            yield " and " if place == len(found) - 1 else ", "
        yield each.heading
        yield f" ({each.reviews:,})" if place else f" ({counted(each.reviews)})"
