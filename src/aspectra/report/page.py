"""Choose what the page shows, and fill in its template."""

from collections.abc import Iterator

from aspectra.opinions import Polarity
from aspectra.report import charts, quotes
from aspectra.report.category_labels import Labels
from aspectra.report.study import Study
from aspectra.report.templating import Assets
from aspectra.results.table_columns import storable
from aspectra.summary import findings
from aspectra.summary.counts import ANYTHING, Subject
from aspectra.summary.periods import spelt
from aspectra.summary.statistics import wilson

ASSETS = Assets("aspectra.report")
MOST_CATEGORIES, MOST_ASPECTS = 1000, 400
_CHARTS, _COMPARED, _RATED = 6, 6, 12
_LONGEST_LABEL = 80


def render(study: Study, name: str) -> str:
    breakdown = study.breakdown
    labels = Labels(scheme for _, scheme, _ in study.facts.sources)
    categories, aspects = breakdown.ranked("category"), breakdown.ranked("aspect")
    listed = [*categories[:MOST_CATEGORIES], *aspects[:MOST_ASPECTS]]
    shown = {subject: number for number, subject in enumerate(listed)}

    def label(subject: Subject) -> str:
        if subject == ANYTHING:
            return "Any complaint"
        return _short(labels.of(subject.name) if subject.kind == "category" else subject.name)

    # What the categories have no place for is known by its aspect.
    topics = [c for c in categories if c in shown and not labels.is_verdict(c.name)]
    topics += filter(shown.__contains__, breakdown.uncategorised())
    topics.sort(key=lambda topic: -breakdown.whole.of(topic).mentions)

    def most(polarity: Polarity) -> list[Subject]:
        counts = {subject: getattr(breakdown.whole.of(subject), polarity) for subject in listed}
        found = [*filter(counts.__getitem__, topics)] or filter(counts.__getitem__, listed)
        return sorted(found, key=lambda subject: -counts[subject])

    def named(subject: Subject, polarity: Polarity, count: int) -> list[tuple[Subject, int]]:
        found = breakdown.aspects[subject, polarity].most_common()
        return [pair for pair in found if pair[0] in shown][:count]

    disliked = most(Polarity.NEGATIVE)
    fixes, by_ratings = findings.priorities(breakdown, disliked)
    gaps = findings.rating_gaps(breakdown, disliked)
    has_trend = sum(bool(period.reviews) for period in breakdown.periods) > 1
    rises = findings.rises(breakdown.periods, [ANYTHING, *disliked]) if has_trend else []
    risen = [rise.subject for rise in rises if rise.subject != ANYTHING]
    charted = [*dict.fromkeys([*risen, *disliked])][:_CHARTS]
    sliced = {*charted, *disliked[:_COMPARED], *topics[:_COMPARED], *fixes[:3]}
    found = quotes.gather(study.reviews, shown, sliced)
    periods, groups = study.periods.labels if study.periods else [], [*map(_short, study.groups)]
    recent = findings.first_recent(breakdown.periods) if has_trend else 0
    data = {
        "subjects": [[subject.kind, label(subject)] for subject in listed],
        "periods": periods,
        "recent": recent,
        "groups": groups,
        "sampled": len(found.rows) < found.opinions,
    }
    page = ASSETS.render(
        "report.html",
        script="report.js",
        styles=["report.css"],
        name=name,
        study=study,
        facts=study.facts,
        breakdown=breakdown,
        whole=breakdown.whole,
        anything=ANYTHING,
        shown=shown,
        categories=categories,
        aspects=aspects,
        liked=most(Polarity.POSITIVE),
        disliked=disliked,
        fixes=fixes[:3],
        by_ratings=by_ratings,
        gaps={gap.subject: gap for gap in gaps},
        most_rated=_RATED,
        has_trend=has_trend,
        has_expressions=any(breakdown.expressions.values()),
        rises=rises,
        recent=recent,
        periods=periods,
        overall_series=charts.complaints_over_time(breakdown.periods, [ANYTHING]),
        series=charts.complaints_over_time(breakdown.periods, charted),
        groups=groups,
        compared=topics[:_COMPARED],
        quotes=found,
        quoted=f"[{','.join(found.rows)}]",
        about=list(_about(study)),
        counts_of=lambda subjects: list(map(breakdown.whole.of, subjects)),
        data=quotes.for_script(data),
        label=label,
        named=named,
        short=_short,
        pieces=quotes.pieces,
        percent=charts.percent,
        wilson=wilson,
        spelt=spelt,
    )
    return storable(page)


def _about(study: Study) -> Iterator[tuple[str, int | str]]:
    facts, columns, whole = study.facts, study.columns, study.breakdown.whole
    yield from {
        "Records": facts.records,
        "Texts analysed": facts.analysed,
        "Blank texts": facts.blank,
        "Failed texts": facts.failed,
    }.items()
    if facts.repeats:
        yield "Repeats left out", facts.repeats
    yield "Opinions", facts.opinions
    for title, values in zip(
        ("Model", "Scheme", "Text column"), zip(*facts.sources, strict=True), strict=False
    ):
        yield title, ", ".join(dict.fromkeys(value or "none" for value in values))
    if columns.dates:
        dated = sum(period.reviews for period in study.breakdown.periods)
        yield "Date column", columns.dates
        yield "Reviews with no date", whole.reviews - dated
    if columns.ratings:
        yield "Rating column", columns.ratings
        yield "Reviews with no rating", whole.reviews - whole.rating.count


def _short(text: str) -> str:
    text = quotes.readable(text)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"
